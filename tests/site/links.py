"""Find broken and missing links in a built site, without a browser."""

import functools
import re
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


def unlinked_names(page, entries):
    """The ``hl.`` names in the page's prose and code that have an API entry, but no link to it."""
    article = parse(page).article
    found = []
    for code in article.select("code.literal") if article else []:
        name = re.fullmatch(r"hl\.([\w.]+)(\([^()]*\))?", code.text)
        if (
            name
            and f"hmmlit.{name[1]}" in entries
            and not code.find_parent(["a", "h1", "h2", "h3"])
        ):
            found.append(f"no API link in prose: hl.{name[1]}")
    for block in article.select(".cell_input pre") if article else []:
        linked = {link["href"].partition("#")[2] for link in block.select("a[href]")}
        code = "".join(text for text in block.strings if not _is_comment_or_string(text))
        called = {f"hmmlit.{name}" for name in re.findall(r"\bhl\.([\w.]+)\(", code)}
        found += [f"no API link in code: {name}" for name in sorted(called & entries - linked)]
    return found


def _is_comment_or_string(text):
    return text.parent.name == "span" and text.parent.get("class", [" "])[0][0] in "cs"


@functools.cache
def api_entries(html):
    return {entry["id"] for entry in parse(html / "book/reference/api.html").select("dt[id]")}


def stray_evidence(scorecard):
    """The entries whose link does not lead to their claim, with the same finding after it."""
    stray = []
    for entry in parse(scorecard).select(".scorecard-entry"):
        id, url = entry["id"].upper(), urlsplit(entry.select_one(".evidence a")["href"])
        box = parse((scorecard.parent / url.path).resolve()).find(id=url.fragment, class_="claim")
        finding = box and box.find_next(attrs={"data-claim": id})
        said = entry.select_one(".hmmlit-finding")
        if not (
            finding
            and box.text.split()[:2] == ["Claim", id]
            and finding["data-verdict"] == said["data-verdict"]
            and finding.span.text in said.text
        ):
            stray.append(id)
    return stray
