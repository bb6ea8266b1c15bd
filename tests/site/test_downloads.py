"""The site offers each notebook, the archive and the wheel, and they agree with its pages."""

import io
import re
import zipfile

import nbformat
import pytest

from book._tools.plain_notebooks.book import ROOT, Book
from book._tools.plain_notebooks.page import START, contents
from book._tools.plain_notebooks.preface import ARCHIVE, wheel_name
from tests.site.browser import HTML, visit
from tests.site.links import parse
from tests.snapshots import snapshot

FOLDER = HTML / "notebooks"
NOTEBOOKS = {name.removeprefix("book/"): file for name, *_, file in contents(ROOT)}


@pytest.fixture(scope="module")
def book():
    return Book()


def downloaded(browser, site, path, click):
    with visit(browser, site, path) as (page, _):
        with page.expect_download() as download:
            click(page)
        return download.value.suggested_filename, download.value.path().read_bytes()


@pytest.mark.parametrize("page", snapshot.pages())
def test_a_pages_button_offers_its_notebook(page):
    path = HTML / "book" / f"{page}.html"
    (link,) = parse(path).select("a.btn-download-notebook-button")
    file = (path.parent / link["href"]).resolve()
    assert file == FOLDER / NOTEBOOKS[page]
    notebook = nbformat.read(file, 4)
    nbformat.validate(notebook)
    assert wheel_name(ROOT) in notebook.cells[1].source


def test_the_button_saves_a_file(browser, site):
    def click(page):
        page.locator(".dropdown-download-buttons > button").click()
        page.locator("a.btn-download-notebook-button").click()

    name, data = downloaded(browser, site, "book/foundations/viterbi.html", click)
    assert name == NOTEBOOKS["foundations/viterbi"] and data == (FOLDER / name).read_bytes()


@pytest.mark.parametrize("page", NOTEBOOKS)
def test_a_notebook_numbers_things_as_its_page_does(book, page):
    soup = parse(HTML / "book" / f"{page}.html")
    names = {
        label: target.name
        for label, target in book.labels.targets.items()
        if target.page.name == f"book/{page}" and target.node in book.labels.names
    }
    on_site = {label: soup.find(id=label).select_one(".caption-number, .eqno") for label in names}
    assert {label: tag.text.strip("# ") for label, tag in on_site.items()} == names


def test_the_archive_has_every_notebook_with_its_data_and_the_wheel(browser, site):
    def click(page):
        page.get_by_role("link", name=ARCHIVE).click()

    _, data = downloaded(browser, site, "book/reference/notebooks.html", click)
    archive = zipfile.ZipFile(io.BytesIO(data))
    files = {
        name.removeprefix("hmmlit-notebooks/"): archive.read(name) for name in archive.namelist()
    }
    assert set(files) >= {START, *NOTEBOOKS.values(), "diary.csv", wheel_name(ROOT)}
    assert files == {
        path.name: path.read_bytes() for path in FOLDER.iterdir() if path.name != ARCHIVE
    }


def test_the_wheel_holds_the_package_and_nothing_else(browser, site):
    def click(page):
        page.get_by_role("link", name=wheel_name(ROOT)).click()

    _, data = downloaded(browser, site, "book/reference/notebooks.html", click)
    wheel = zipfile.ZipFile(io.BytesIO(data))
    assert wheel.testzip() is None
    package = {name for name in wheel.namelist() if not re.match(r"hmmlit-.*\.dist-info/", name)}
    sources = {path.relative_to(ROOT).as_posix() for path in (ROOT / "hmmlit").rglob("*.py")}
    assert package == sources | {"hmmlit/py.typed"}
