"""Write the passages that ``_static/search.js`` ranks and quotes.

Sphinx's own search scores every mention alike, and cuts its excerpts from pages that it fetches,
with their TeX and folded code. A browser refuses those fetches where the book is opened as files.
"""

import json
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata

UNSEEN = (nodes.raw, nodes.comment, nodes.math_block, nodes.system_message, nodes.image)
FOLDED = {"dropdown", "toctree-wrapper", "lead-note", "evidence", "tag_hide-cell"}
SIGNS = {"times": "×", "le": "≤", "ge": "≥", "to": "→", "mid": "|", "log": "log", ",": " "}


@dataclass
class Passage:
    """A ``section``, a glossary ``term``, a scorecard's ``claim`` or an ``api`` entry."""

    kind: str
    anchor: str
    heading: str
    prose: list[str] = field(default_factory=list)
    code: list[str] = field(default_factory=list)


def plain_maths(tex: str) -> str:
    """Write simple maths as text, and the rest as an ellipsis."""

    def sign(command: re.Match[str]) -> str:
        name = command[1].replace("lambda", "lamda")  # as Unicode spells it
        case = "CAPITAL" if name[0].isupper() else "SMALL"
        try:
            return SIGNS.get(name) or unicodedata.lookup(f"GREEK {case} LETTER {name}")
        except KeyError:
            return command[0]

    text = re.sub(r"\\([A-Za-z]+|,)", sign, tex)
    return "…" if re.search(r"[\\{}^_]", text) else text


def words(node: nodes.Node) -> str:
    if isinstance(node, nodes.Text):
        return re.sub(r"([_^])\{(.*?)\}", r"\1(\2)", node.astext())  # as docstrings write maths
    if isinstance(node, nodes.math):
        return plain_maths(node.astext())
    return "" if isinstance(node, UNSEEN) else "".join(map(words, node.children))


def opened_by(node: nodes.Element) -> Passage | None:
    """Return the empty passage that starts at this node, if one does."""
    if isinstance(node, nodes.section) and isinstance(node.next_node(), nodes.title):
        is_page = isinstance(node.parent, nodes.document)
        return Passage("section", "" if is_page else node["ids"][0], words(node[0]))
    if isinstance(node, addnodes.desc) and node[0]["ids"]:
        return Passage("api", node[0]["ids"][0], node[0]["ids"][0])
    if isinstance(node, nodes.definition_list_item) and node[0]["ids"]:
        terms = [words(term) for term in node.children if isinstance(term, nodes.term)]
        return Passage("term", node[0]["ids"][0], ", ".join(terms))
    if "scorecard-entry" in node["classes"]:
        return Passage("claim", node["ids"][0], words(node[0]))
    return None


def passages(node: nodes.Node, current: Passage, folded: bool = False) -> Iterator[Passage]:
    """Add a node's visible text to the current passage, and yield those that start within it."""
    if not isinstance(node, nodes.Element) or isinstance(node, UNSEEN):
        return
    classes = set(node["classes"])
    if classes & FOLDED:
        return
    children = node.children
    if passage := opened_by(node):
        yield (current := passage)
        children = [child for child in children[1:] if not isinstance(child, nodes.term)]
    if isinstance(node, nodes.literal_block | nodes.doctest_block):
        if not folded and "output" not in classes:
            current.code.append(node.astext().strip())
    elif isinstance(node, nodes.paragraph | nodes.caption):
        current.prose.append(words(node))
    elif (
        isinstance(node, nodes.term | nodes.title) and "chapter-card" not in node.parent["classes"]
    ):
        current.prose.append(f"{words(node)}:")
    else:
        for child in children:
            yield from passages(child, current, folded or "tag_hide-input" in classes)


class Index:
    def __init__(self) -> None:
        self.pages: dict[str, dict[str, Any]] = {}

    def add_page(self, app: Sphinx, doctree: nodes.document, page: str) -> None:
        found = list(passages(doctree, Passage("section", "", "")))
        self.pages[page] = {
            "url": app.builder.get_target_uri(page),
            "title": words(app.env.titles[page]),
            "passages": [
                vars(passage)
                | {"prose": " ".join(" ".join(passage.prose).split())}
                | {"code": "\n".join(passage.code)}
                for passage in found
            ],
        }

    def write(self, app: Sphinx, error: Exception | None) -> None:
        if error is not None:
            return
        # An incremental build writes only the pages that changed.
        for page in sorted(app.env.found_docs - self.pages.keys()):
            app.env.get_and_resolve_doctree(page, app.builder)
        pages = json.dumps([self.pages[page] for page in sorted(self.pages)])
        path = Path(app.outdir) / "_static" / "passages.js"
        path.write_text(f"const BOOK_PAGES = {pages};\n", encoding="utf-8")


def add_scripts(app: Sphinx, page: str, *_: Any) -> None:
    if page == "search":
        for script in ("passages.js", "search.js"):
            app.add_js_file(script, loading_method="defer")


def setup(app: Sphinx) -> ExtensionMetadata:
    index = Index()
    app.connect("doctree-resolved", index.add_page, priority=900)
    app.connect("html-page-context", add_scripts)
    app.connect("build-finished", index.write)
    return {"parallel_read_safe": True}
