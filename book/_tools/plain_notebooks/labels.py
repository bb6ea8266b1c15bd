"""Number figures, equations, theorems and exercises as the site does, and note where each is."""

from collections import Counter
from dataclasses import dataclass
from urllib.parse import quote

from . import syntax
from .page import Page
from .syntax import Node

THEOREMS = ("corollary", "definition", "example", "lemma", "proposition", "remark", "theorem")
_NOUNS = {"{figure}": "Fig.", "{exercise}": "Exercise"}
_NOUNS |= {f"{{prf:{kind}}}": kind.capitalize() for kind in THEOREMS}


@dataclass(frozen=True)
class Target:
    """Something to cite, by the words ``name``.

    JupyterLab removes a notebook's own anchors, so a link can lead only to the ``section``.
    """

    page: Page
    section: str
    name: str
    node: Node

    @property
    def address(self) -> str:
        return self.page.notebook + fragment(self.section)


def fragment(heading: str) -> str:
    """The part of an address that leads to a heading in Jupyter."""
    return "#" + quote(heading.replace(" ", "-"), safe="") if heading else ""


class Labels:
    """``names`` has the likes of "Fig. 3.1" and "(3.1)", and ``targets`` all that has a label."""

    def __init__(self, pages: list[Page]) -> None:
        self.names: dict[Node, str] = {}
        self.targets: dict[str, Target] = {}
        counts: Counter[tuple[int | None, str]] = Counter()
        for page in pages:
            # The site lifts the lead figure to the top. Pages with no number share one count.
            for node in sorted(syntax.walk(page.nodes), key=lambda node: "lead" not in node.tags):
                if (noun := _noun(node)) is not None:
                    counts[page.chapter, noun] += 1
                    number = ".".join(
                        str(n) for n in (page.chapter, counts[page.chapter, noun]) if n
                    )
                    self.names[node] = f"{noun} {number}" if noun else f"({number})"
            self._locate(page)

    def _locate(self, page: Page) -> None:
        section, waiting = "", []
        for node in syntax.walk(page.nodes):
            if node.kind == "myst_target":
                waiting.append(node.text)
                continue
            name = self.names.get(node, section or page.title)
            if node.kind == "heading":
                name = syntax.words(node.children)
                plain = all(part.kind != "math_inline" for part in syntax.walk(node.children))
                section = name if plain and node is not page.heading else ""
            for label in waiting + _labels(node):
                self.targets[label.lower()] = Target(page, section, name, node)
            waiting = []


def _noun(node: Node) -> str | None:
    """What a numbered node is called: nothing, for an equation."""
    if node.kind == "cell":
        return "Fig." if node.children else None
    if node.kind in ("math_block_label", "{math}"):
        return "" if _labels(node) else None
    return None if "nonumber" in node.options else _NOUNS.get(node.kind)


def _labels(node: Node) -> list[str]:
    if node.kind == "math_block_label":
        return [f"equation-{node.options['info']}"]
    if node.kind == "{math}":
        return [f"equation-{node.options['label']}"] if "label" in node.options else []
    if node.kind == "{claim}":
        return [f"claim-{node.text}"]
    if node.kind == "{glossary}":
        return [
            f"term-{syntax.words(term.children)}" for term in node.children if term.kind == "dt"
        ]
    options = node.options.get("mystnb", {}).get("figure", node.options)
    return [options[key] for key in ("label", "name") if key in options]
