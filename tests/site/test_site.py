"""The book that `make book` built, as a reader's browser sees it."""

from pathlib import Path

import pytest
import yaml
from playwright.sync_api import expect

from tests.site.browser import HTML, PHONE, content_faults, visit
from tests.site.links import api_entries, broken_links, parse, stray_evidence, unlinked_names
from tests.site.search import search_faults
from tests.snapshots import snapshot

PAGES = sorted(
    path.relative_to(HTML).as_posix()
    for path in HTML.rglob("*.html")
    if "_static" not in path.parts and path != HTML / "index.html"
)
INTERACTIVE = [page for page in PAGES if 'class="hmmlit-slider' in (HTML / page).read_text("utf-8")]
SCORECARD = HTML / "book/scorecard.html"
FIRST_RESULTS = {
    "Viterbi": "foundations/viterbi.html",
    "Baum-Welch": "foundations/baum-welch.html",
    "baum welch": "foundations/baum-welch.html",
    "forward-backward": "foundations/forward-backward.html",
    "ensemble": "foundations/ensemble.html",
    "path counting": "foundations/path-counting.html",
    "stationarity": "bilmes/stationarity.html",
    "stationary": "bilmes/stationarity.html",
    "duration": "bilmes/durations.html",
    "mutual information": "bilmes/correlation.html",
    "capacity": "bilmes/capacity.html",
    "condition number": "davis-lovell/conditioning.html",
    "pseudocount": "davis-lovell/why.html",
    "trellis": "glossary.html#term-Trellis",
    "D10": "scorecard.html#d10",
    "baum_welch": "api.html#hmmlit.baum_welch",
    "hl.fit": "api.html#hmmlit.fit",
}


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
    assert faults + broken_links(HTML / path) + unlinked_names(HTML / path, api_entries(HTML)) == []


def test_there_are_four_interactive_figures_or_more():
    assert sum(len(parse(HTML / path).select(".hmmlit-slider")) for path in INTERACTIVE) >= 4


@pytest.mark.parametrize("path", INTERACTIVE)
def test_interactive_figures_show_a_frame_without_scripts(browser, site, path):
    with browser.new_page(java_script_enabled=False) as page:
        page.goto(site + path)
        for figure in page.locator(".hmmlit-slider").all():
            assert figure.locator("img").evaluate("image => image.naturalWidth") > 0


def test_search_puts_a_subject_first_and_quotes_plain_text(browser, site):
    assert search_faults(browser, site, FIRST_RESULTS) == []


def test_search_works_where_the_book_is_opened_as_files(browser, site):
    assert search_faults(browser, f"{HTML.as_uri()}/", {"Viterbi": FIRST_RESULTS["Viterbi"]}) == []


def test_each_scorecard_entry_links_to_its_claim_and_finding(site):
    entries = [entry["id"] for entry in parse(SCORECARD).select(".scorecard-entry")]
    assert entries == [f"b{k}" for k in range(1, 17)] + [f"d{k}" for k in range(1, 18)]
    assert stray_evidence(SCORECARD) == []


def test_a_scorecard_link_lands_with_its_claim_in_view(browser, site):
    with visit(browser, site, "book/scorecard.html") as (page, _):
        page.set_viewport_size(PHONE)
        page.locator("#b16 .evidence a").click()
        page.wait_for_url("**#claim-b16")
        page.evaluate("MathJax.startup.promise.then(() => document.fonts.ready)")
        expect(page.locator("#claim-b16 .admonition-title")).to_be_in_viewport()


def test_the_front_page_repeats_a_chapters_figure(site):
    front, chapter = (
        Path(parse(HTML / f"book/{page}.html").select_one("#why-lead img")["src"]).name
        for page in ("index", "davis-lovell/why")
    )
    assert front == chapter


def test_a_method_of_a_model_links_to_the_api(site):
    page = parse(HTML / "book/foundations/viterbi.html")
    assert page.select(".cell_input a[href$='api.html#hmmlit.HMM.viterbi']")
