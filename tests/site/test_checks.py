"""Each check of the site finds the fault that it is for."""

import pytest

from tests.site.browser import HTML, content_faults, serve, visit
from tests.site.links import broken_links, stray_evidence, unlinked_names
from tests.site.search import search_faults

IMAGE = "_static/file.png"
MATHJAX = '<script src="_static/mathjax/tex-chtml.js"></script>'
SLIDER = f'<input type="range"><img src="{IMAGE}" alt="A frame"><output>1</output>'
FIGURE = f'<figure style="break-inside: avoid"><img src="{IMAGE}" alt="A figure"></figure>'
WIDE = '<div style="width: 500px">Wide</div>'
TABLE = f"<table><tr><th>Name</th><td>{WIDE}</td></tr></table>"
SCROLLS = "overflow-x: auto"
CUE = f"{SCROLLS}; border-right: 14px solid; background: url({IMAGE})"
SUM = rf'<div class="math">\[{"x + " * 14} x\]</div><style>mjx-container {{{CUE}}}</style>'
INLINE = r'<span class="math" style="display: inline-block; overflow-x: scroll">\(x\)</span>'
FAULTS = [
    ("TeX error", MATHJAX + r'<span class="math">\(x^1^2\)</span>'),
    ("TeX error", MATHJAX + r'<span class="math">\(\nosuchcommand\)</span>'),
    ("TeX not rendered", r'<span class="math">\(x\)</span>'),
    ("raw markup", "<p>It is $x$.</p>"),
    ("raw markup", "<p>It is {eval}</p>"),
    ("raw markup", "<p>It is np.float64(1.5).</p>"),
    ("stray output", '<div class="cell_output"><pre>&lt;Axes: &gt;</pre></div>'),
    ("broken image", '<img src="data:image/png;base64,AAAA" alt="A figure">'),
    ("no alt text", f'<img src="{IMAGE}" alt="{IMAGE}">'),
    ("missing file", '<script src="nowhere.js"></script>'),
    ("script error", "<script>nothing()</script>"),
    ("slider 1 does not respond", f'<div class="hmmlit-slider">{SLIDER}</div>'),
    ("overflow at 390 px", '<details><p style="width: 500px">Wide</p></details>'),
    ("equation cut at 390 px", MATHJAX + SUM),
    ("clipped at 390 px", f'<pre style="overflow: hidden">{"x" * 60}</pre>'),
    ("no scroll cue at 390 px", f'<div style="{SCROLLS}">{WIDE}</div>'),
    ("row names scroll away at 390 px", f'<div style="{CUE}">{TABLE}</div>'),
    ("scrollbar on inline maths", MATHJAX + INLINE),
    ("cut in print", f'<pre style="{CUE}">{"x = 1; " * 30}</pre>'),
    ("printed in the dark theme", "<style>[data-theme=dark] article {color: white}</style>"),
    ("control printed", '<details class="hide"><summary>Show the code</summary></details>'),
    ("folded in print", '<div class="solution"><p style="visibility: hidden">So.</p></div>'),
    ("caption may leave its figure", "<figure><figcaption>A figure.</figcaption></figure>"),
]


@pytest.fixture
def check(browser, site, tmp_path):
    def check(body):
        (tmp_path / "_static").symlink_to(HTML / "_static")
        head = '<!doctype html><link rel="icon" href="data:,">'
        (tmp_path / "page.html").write_text(f"{head}<article>{body}</article>")
        with serve(tmp_path) as address, visit(browser, address, "page.html") as (page, faults):
            return content_faults(page) + faults

    return check


@pytest.mark.parametrize(("expected", "body"), FAULTS)
def test_a_fault_is_found(check, expected, body):
    (fault,) = check(body)
    assert fault.startswith(expected)


def test_a_figure_that_does_not_enlarge_is_found(check):
    assert check(FIGURE) == ["figure not enlarged by a tap", "figure not enlarged by Enter"]


def test_a_request_to_another_server_is_found(check, site):
    url = site + "_static/doctools.js"
    assert check(f'<script src="{url}"></script>') == [f"outside request: {url}"]


def test_broken_links_are_found(tmp_path):
    links = ["page.html", "#here", "page.html#here", "gone.html", "#there"]
    page = tmp_path / "page.html"
    page.write_text('<p id="here"></p>' + "".join(f'<a href="{link}"></a>' for link in links))
    assert broken_links(page) == ["gone.html", "#there"]


@pytest.mark.parametrize(
    ("expected", "link", "excerpt"),
    [
        ("wrong first result", "api.html", "The best path"),
        ("TeX in an excerpt", "viterbi.html", r"The best path \(q^*\)"),
        ("folded code in an excerpt", "viterbi.html", "Show the code fig, ax = plt.subplots()"),
        ("refused", "viterbi.html", "<script>fetch('viterbi.html').catch(() => {})</script>"),
    ],
)
def test_a_fault_of_search_is_found(browser, tmp_path, expected, link, excerpt):
    (tmp_path / "search.html").write_text(
        '<div id="search-results"><p class="search-summary">1 result.</p>'
        f'<li><a href="{link}">A page</a><p class="context">{excerpt}</p></li></div>'
    )
    faults = search_faults(browser, f"{tmp_path.as_uri()}/", {"Viterbi": "viterbi.html"})
    assert faults
    assert all(fault.startswith(expected) for fault in faults)


def test_names_without_a_link_to_the_api_are_found(tmp_path):
    page = tmp_path / "page.html"
    page.write_text(
        '<article><code class="literal">hl.fit</code><a><code class="literal">hl.load</code></a>'
        '<div class="cell_input"><pre>hl.fit(<a href="api.html#hmmlit.load">hl.load</a>())</pre>'
    )
    assert unlinked_names(page, {"hmmlit.fit", "hmmlit.load"}) == [
        "no API link in prose: hl.fit",
        "no API link in code: hmmlit.fit",
    ]


def test_scorecard_links_that_miss_their_evidence_are_found(tmp_path):
    def finding(id, verdict="holds"):
        return (
            f'<div class="hmmlit-finding" data-claim="{id}" data-verdict="{verdict}">'
            "<span>So it is.</span></div>"
        )

    (tmp_path / "chapter.html").write_text(
        "".join(
            f'<div class="claim" id="claim-{id}">Claim {id} </div>{finding(id)}'
            for id in ("B1", "B2", "B3", "B4")
        )
    )
    entries = [
        ("B1", "#claim-B1", "holds"),
        ("B2", "", "holds"),
        ("B3", "#claim-B1", "holds"),
        ("B4", "#claim-B4", "does not hold"),
    ]
    (tmp_path / "scorecard.html").write_text(
        "".join(
            f'<div class="scorecard-entry" id="{id}">{finding(id, verdict)}'
            f'<p class="evidence"><a href="chapter.html{place}"></a></p></div>'
            for id, place, verdict in entries
        )
    )
    assert stray_evidence(tmp_path / "scorecard.html") == ["B2", "B3", "B4"]
