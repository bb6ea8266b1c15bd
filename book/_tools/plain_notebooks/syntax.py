"""Parse a MyST page into a tree whose directives, roles and code cells are nodes like any other."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import jupytext
from markdown_it.renderer import RendererHTML
from markdown_it.tree import SyntaxTreeNode
from myst_parser.config.main import MdParserConfig
from myst_parser.parsers.mdit import create_md_parser
from myst_parser.parsers.options import options_to_items
from sphinx.directives.code import LiteralIncludeReader

# Directives whose argument and body are not Markdown.
VERBATIM = {"{code}", "{code-block}", "{eval}", "{eval-rst}", "{math}", "{raw}"}

_PARSER = create_md_parser(
    MdParserConfig(enable_extensions={"amsmath", "colon_fence", "deflist", "dollarmath"}),
    RendererHTML,
)


class MarkupError(Exception):
    """A page has markup that a plain notebook cannot show."""


@dataclass(eq=False)
class Node:
    """A piece of a page.

    ``kind`` is markdown-it's name for it, a role's or directive's name in braces, or ``"cell"``.
    A directive's ``text`` is its argument, which ``title`` holds parsed. A cell's ``text`` is its
    code, its ``options`` are its metadata, and its ``children`` are its caption.
    """

    kind: str
    text: str = ""
    children: list["Node"] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)
    title: list["Node"] = field(default_factory=list)

    @property
    def tags(self) -> list[str]:
        return list(self.options.get("tags", []))


def walk(nodes: Iterable[Node]) -> Iterator[Node]:
    """Yield the nodes and all that they hold, in the order of the page."""
    for node in nodes:
        yield node
        yield from walk(node.title + node.children)


def words(nodes: Iterable[Node]) -> str:
    """The text of some nodes without its markup."""
    return "".join(" " if node.kind == "softbreak" else node.text for node in walk(nodes))


def read(path: Path) -> list[Node]:
    """Parse a page, whether or not it runs code."""
    if not runs_code(path):
        return parse(path.read_text("utf-8"), path.parent)
    nodes = []
    for cell in jupytext.read(path, fmt="myst").cells:
        if cell.cell_type == "code":
            caption = cell.metadata.get("mystnb", {}).get("figure", {}).get("caption", "")
            nodes.append(Node("cell", cell.source, parse(caption), dict(cell.metadata)))
        else:
            nodes += parse(cell.source, path.parent)
    return nodes


def runs_code(path: Path) -> bool:
    return bool(re.match(r"---\n(.+\n)*?kernelspec:", path.read_text("utf-8")))


def parse(markdown: str, folder: Path = Path()) -> list[Node]:
    """Parse blocks of MyST. Included files are looked for in ``folder``."""
    return _convert(SyntaxTreeNode(_PARSER.parse(markdown)).children, folder)


def parse_inline(markdown: str) -> list[Node]:
    return _convert(SyntaxTreeNode(_PARSER.parseInline(markdown)).children, Path())


def _convert(trees: list[SyntaxTreeNode], folder: Path) -> list[Node]:
    nodes = []
    for tree in trees:
        fence = tree.type in ("fence", "colon_fence") and re.match(r"\s*(\{.+?\})(.*)", tree.info)
        if fence:
            nodes.append(_directive(fence[1], fence[2].strip(), tree.content, folder))
        elif tree.type == "myst_role":
            nodes.append(Node(f"{{{tree.meta['name']}}}", tree.content.strip()))
        elif tree.type == "inline":
            nodes += _convert(tree.children, folder)
        else:
            options = {**tree.attrs, "tag": tree.tag, "info": tree.info, "tight": tree.hidden}
            nodes.append(Node(tree.type, tree.content, _convert(tree.children, folder), options))
    return nodes


def _directive(kind: str, argument: str, content: str, folder: Path) -> Node:
    options, body = _split_options(content)
    if kind in VERBATIM:
        return Node(kind, argument, options=options | {"body": body})
    if kind == "{glossary}":
        return Node(kind, children=list(_glossary_entries(body)))
    if kind == "{literalinclude}":
        options |= {"dedent": int(options.get("dedent", 0))}
        config: Any = SimpleNamespace(source_encoding="utf-8")
        code, _ = LiteralIncludeReader(str(folder / argument), options, config).read()
        return Node("{code}", "python", options={"body": code})
    if kind == "{include}":
        body = (folder / argument).read_text("utf-8")
    return Node(kind, argument, parse(body, folder), options, parse_inline(argument))


def _split_options(content: str) -> tuple[dict[str, Any], str]:
    if match := re.match(r"---\n(.*?)^---\n?", content, re.DOTALL | re.MULTILINE):
        block = match[1]
    elif match := re.match(r"(:[\w-]+:.*\n?)+", content):
        block = re.sub(r"^:", "", match[0], flags=re.MULTILINE)
    else:
        return {}, content
    return dict(options_to_items(block)[0]), content[match.end() :]


def _glossary_entries(body: str) -> Iterator[Node]:
    """A glossary has terms at the margin, and under them their indented definition."""
    for terms, definition in re.findall(r"((?:^\S.*\n)+)((?:^(?: .*)?\n)+)", f"{body}\n", re.M):
        yield from (Node("dt", children=parse_inline(term)) for term in terms.splitlines())
        yield Node("dd", children=parse(textwrap.dedent(definition)))
