"""Serve a built book on loopback, open its pages in Chromium, and list what is wrong with them."""

import contextlib
import functools
import os
import shutil
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import sync_playwright

HTML = Path(__file__).parents[2] / "_build" / "html"
DESKTOP = {"width": 1280, "height": 900}
PHONE = {"width": 390, "height": 750}
NARROW = {"width": 520, "height": 750}
PAPER = {"width": 680, "height": 1000}  # A4, within its margins
CHECKS = (Path(__file__).parent / "checks.js").read_text(encoding="utf-8")
BROWSERS = ("chromium", "chromium-browser", "google-chrome")


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serve(folder):
    """Yield the address at which ``folder`` is served."""
    handler = functools.partial(QuietHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


@contextlib.contextmanager
def chromium():
    path = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, BROWSERS)), None)
    if not path:
        raise RuntimeError("Chromium is not on PATH: install it, or give its path in CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])


@contextlib.contextmanager
def visit(browser, site, path, **options):
    """Yield a loaded page and a growing list of its faults. No request leaves ``site``."""
    faults = []

    def refuse(route):
        faults.append(f"outside request: {route.request.url}")
        route.abort()

    def note_status(response):
        if response.status >= 400:
            faults.append(f"missing file: {response.url}")

    def note_refusal(message):
        # A page opened as a file may not fetch another, which a script may catch and hide.
        if message.type == "error" and "file:" in message.text:
            faults.append(f"refused: {message.text}")

    with browser.new_context(viewport=DESKTOP, **options) as context:
        context.route(lambda url: not url.startswith(site), refuse)
        page = context.new_page()
        page.on("response", note_status)
        page.on("pageerror", lambda error: faults.append(f"script error: {error.message}"))
        page.on("console", note_refusal)
        page.goto(site + path)
        page.evaluate("window.MathJax?.startup?.promise")
        yield page, faults


def content_faults(page):
    """Check the page on paper, then unfolded at three widths. It is left at the desktop's."""
    page.add_style_tag(content="* {transition: none !important}")  # measure settled layouts
    page.evaluate(CHECKS)
    faults = _print_faults(page)
    faults += _run(page, NARROW, "maths", "markup", "images", "inlineScrollbars")
    faults += _run(page, PHONE, "overflow", "cutEquations", "scrolling")
    faults += _zoom_faults(page)
    faults += _run(page, DESKTOP, "overflow", "cutEquations", "scrolling")
    return faults + _slider_faults(page)


def _run(page, size, *checks):
    page.set_viewport_size(size)
    script = "async names => (await checks.settle(), names.flatMap(name => checks[name]()))"
    return page.evaluate(script, checks)


def _print_faults(page):
    theme = page.evaluate("document.documentElement.dataset.theme")
    set_theme = "theme => document.documentElement.dataset.theme = theme"
    page.evaluate(set_theme, "dark")
    page.emulate_media(media="print")
    faults = _run(page, PAPER, "paper")
    page.evaluate("checks.unfold()")
    faults += _run(page, PAPER, "overflow", "cutOnPaper")
    page.emulate_media(media="screen")
    page.evaluate("checks.settle().then(checks.unfold)")
    page.evaluate(set_theme, theme)
    return faults


def _zoom_faults(page):
    """On a phone, enlarge the first figure with a tap and the last with the keyboard."""
    figures, large = page.locator("article figure img"), page.locator("dialog[open] img")
    if not figures.count():
        return []
    faults = []
    for means, act in (
        ("a tap", figures.first.click),
        ("Enter", lambda: figures.last.press("Enter")),
    ):
        act()
        if not large.count() or large.bounding_box()["width"] < 2 * PHONE["width"]:
            faults.append(f"figure not enlarged by {means}")
        page.keyboard.press("Escape")
    page.evaluate("document.activeElement.blur()")
    page.mouse.move(0, 0)
    return faults


def _slider_faults(page):
    faults = []
    for number, figure in enumerate(page.locator(".hmmlit-slider").all(), 1):
        control = figure.locator("input[type=range]")
        start, frames, readouts = control.input_value(), set(), set()
        for key in ("Home", "ArrowRight", "End"):
            control.press(key)
            frames.add(figure.locator("img").get_attribute("src"))
            readouts.add(figure.locator("output").inner_text())
        control.fill(start)
        if len(frames) == 1 or len(readouts) == 1:
            faults.append(f"slider {number} does not respond")
    return faults
