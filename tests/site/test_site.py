"""The book that `make book` built, as a reader's browser sees it."""

import nbformat
import pytest
import yaml
from nbclient import NotebookClient
from playwright.sync_api import expect

from tests.site.browser import HTML, content_faults, visit
from tests.site.links import broken_links, parse
from tests.snapshots import snapshot

PAGES = sorted(
    path.relative_to(HTML).as_posix()
    for path in HTML.rglob("*.html")
    if "_static" not in path.parts and path != HTML / "index.html"
)
INTERACTIVE = [page for page in PAGES if 'class="hmmlit-slider' in (HTML / page).read_text("utf-8")]


def test_every_source_file_is_a_page(site):
    sources = snapshot.BOOK.rglob("*.md")
    names = {f"book/{path.relative_to(snapshot.BOOK).with_suffix('.html')}" for path in sources}
    assert {name for name in names if "/." not in name} <= set(PAGES)


def test_the_root_leads_to_the_front_page(browser, site):
    root = yaml.safe_load((snapshot.BOOK.parent / "_toc.yml").read_text("utf-8"))["root"]
    with browser.new_page() as page:
        page.goto(site + "index.html")
        expect(page).to_have_url(f"{site}{root}.html")


@pytest.mark.parametrize("path", PAGES)
def test_a_page_has_no_fault(browser, site, path):
    with visit(browser, site, path) as (page, faults):
        faults += content_faults(page)
    assert faults + broken_links(HTML / path) == []


def test_there_are_four_interactive_figures_or_more():
    assert sum(len(parse(HTML / path).select(".hmmlit-slider")) for path in INTERACTIVE) >= 4


@pytest.mark.parametrize("path", INTERACTIVE)
def test_interactive_figures_show_a_frame_without_scripts(browser, site, path):
    with browser.new_page(java_script_enabled=False) as page:
        page.goto(site + path)
        for figure in page.locator(".hmmlit-slider").all():
            assert figure.locator("img").evaluate("image => image.naturalWidth") > 0


def test_search_finds_viterbi(browser, site):
    with visit(browser, site, "search.html?q=Viterbi") as (page, faults):
        result = page.locator("#search-results a[href*='foundations/viterbi.html']")
        expect(result.first).to_be_visible(timeout=30_000)
    assert faults == []


def download(page):
    """The notebook behind the page's download button."""
    path = HTML / "book" / f"{page}.html"
    (link,) = parse(path).select("a.btn-download-notebook-button")
    return nbformat.read(path.parent / link["href"], 4)


@pytest.mark.parametrize("page", snapshot.pages())
def test_a_download_holds_the_code_that_nbval_runs(page):
    notebook = download(page)
    nbformat.validate(notebook)
    downloaded = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    assert downloaded == [cell.source for cell in snapshot.cells(page) if cell.cell_type == "code"]


def test_a_download_runs_outside_the_checkout(tmp_path):
    notebook = download("foundations/viterbi")
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
