"""Find broken links in a built site, without a browser."""

import functools
from urllib.parse import unquote, urlsplit

from bs4 import BeautifulSoup


@functools.cache
def parse(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


@functools.cache
def _anchors(path):
    return {tag["id"] for tag in parse(path).select("[id]")}


def broken_links(page):
    """The page's links that lead to no file, or to no place in it. Other sites are not asked."""
    broken = []
    for link in parse(page).select("a[href]"):
        url = urlsplit(link["href"])
        if url.scheme or url.netloc:
            continue
        target = (page.parent / unquote(url.path)).resolve() if url.path else page
        if not target.is_file() or (url.fragment and unquote(url.fragment) not in _anchors(target)):
            broken.append(link["href"])
    return broken
