"""Every reader's notebook is whole and plain, as read by a Markdown parser that is not ours."""

import functools
import re
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup
from nbconvert.filters import markdown2html_mistune

from book._tools.plain_notebooks import roles
from book._tools.plain_notebooks.book import ROOT, Book
from book._tools.plain_notebooks.notebook import notebook
from book._tools.plain_notebooks.page import START, contents
from tests.snapshots import snapshot

NOTEBOOKS = {name.removeprefix("book/"): file for name, *_, file in contents(ROOT)}
MATHS = re.compile(r"\$\$.+?\$\$|\$.+?\$")
RAW = re.compile(r"\{[\w:-]+\}|:::|^:[\w-]*:? |^\([\w-]+\)=|^\.\. |\*\*|`|\$|\]\(|\| *:?--")


@functools.cache
def generated():
    book = Book()
    return {page.notebook: notebook(book, page) for page in book.pages}


@functools.cache
def rendered(file):
    cells = [cell for cell in generated()[file].cells if cell.cell_type == "markdown"]
    html = "\n".join(markdown2html_mistune(cell.source) for cell in cells)
    soup = BeautifulSoup(html, "html.parser")
    for pilcrow in soup.select("a.anchor-link"):
        pilcrow.decompose()
    return soup


def leads_somewhere(address, origin):
    url = urlsplit(address)
    file = url.path or origin
    if url.scheme or file not in generated():
        return url.scheme in ("http", "https")
    headings = {tag.text.replace(" ", "-") for tag in rendered(file).select("h1, h2, h3, h4")}
    return not url.fragment or unquote(url.fragment) in headings


def test_every_page_has_a_notebook_and_the_chapters_sort_in_reading_order():
    assert set(snapshot.pages()) <= set(NOTEBOOKS)
    assert len(set(NOTEBOOKS.values())) == len(NOTEBOOKS)
    numbered = [file for file in NOTEBOOKS.values() if file[0].isdigit()]
    assert numbered == sorted(NOTEBOOKS.values())[: len(numbered)]
    linked = {link["href"] for link in rendered(START).select("a")}
    assert set(NOTEBOOKS.values()) - linked <= {START}


@pytest.mark.parametrize("file", NOTEBOOKS.values())
def test_a_notebook_has_no_raw_markup(file):
    strings = rendered(file).find_all(string=True)
    text = "".join(" " if part.find_parent(["code", "pre"]) else part for part in strings)
    assert [line for line in MATHS.sub("", text).splitlines() if RAW.search(line)] == []
    assert not re.search(r"\{[\w:-]+\}<code>", str(rendered(file)))
    assert text.count(roles.UNPUBLISHED) == 0, "run `make snapshots`"


@pytest.mark.parametrize("file", NOTEBOOKS.values())
def test_a_notebook_has_no_dead_link(file):
    addresses = [link["href"] for link in rendered(file).select("a")]
    assert [address for address in addresses if not leads_somewhere(address, file)] == []
    assert all(image["src"].startswith("data:") for image in rendered(file).select("img"))


@pytest.mark.parametrize("page", snapshot.pages())
def test_a_notebook_holds_the_code_that_nbval_runs(page):
    source, plain = (
        [cell for cell in cells if cell.cell_type == "code"]
        for cells in (snapshot.cells(page), generated()[NOTEBOOKS[page]].cells)
    )
    for original, copy in zip(source, plain[len(snapshot.data_files(page)) :], strict=True):
        tags = original.metadata.get("tags", [])
        folded = copy.metadata.get("jupyter", {}).get("source_hidden", False)
        assert (copy.source.partition("\n")[2] if folded else copy.source) == original.source
        assert folded or "hide-input" not in tags
        assert ("parameters" in copy.metadata.get("tags", [])) == ("parameters" in tags)
