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

    with browser.new_context(viewport=DESKTOP, **options) as context:
        context.route(lambda url: not url.startswith(site), refuse)
        page = context.new_page()
        page.on("response", note_status)
        page.on("pageerror", lambda error: faults.append(f"script error: {error.message}"))
        page.goto(site + path)
        page.evaluate("window.MathJax?.startup?.promise")
        yield page, faults


def content_faults(page):
    """Unfold everything on the page, then check it at desktop and at phone width."""
    page.add_style_tag(content="* {transition: none !important}")  # measure settled layouts
    page.evaluate(CHECKS)
    page.evaluate("checks.unfold()")
    faults = page.evaluate("[...checks.maths(), ...checks.markup(), ...checks.images()]")
    faults += _slider_faults(page)
    for size in (PHONE, DESKTOP):
        page.set_viewport_size(size)
        faults += page.evaluate("[...checks.overflow(), ...checks.cutEquations()]")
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
