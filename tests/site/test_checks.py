"""Each check of the site finds the fault that it is for."""

import pytest

from tests.site.browser import HTML, content_faults, serve, visit
from tests.site.links import broken_links

IMAGE = "_static/file.png"
MATHJAX = '<script src="_static/mathjax/tex-chtml.js"></script>'
SLIDER = f'<input type="range"><img src="{IMAGE}" alt="A frame"><output>1</output>'
SCROLLS = 'style="overflow-x: auto"'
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


def test_a_request_to_another_server_is_found(check, site):
    url = site + "_static/doctools.js"
    assert check(f'<script src="{url}"></script>') == [f"outside request: {url}"]


def test_broken_links_are_found(tmp_path):
    links = ["page.html", "#here", "page.html#here", "gone.html", "#there"]
    page = tmp_path / "page.html"
    page.write_text('<p id="here"></p>' + "".join(f'<a href="{link}"></a>' for link in links))
    assert broken_links(page) == ["gone.html", "#there"]
