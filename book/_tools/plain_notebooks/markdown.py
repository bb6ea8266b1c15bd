"""Write nodes as the Markdown that JupyterLab, Colab and VS Code have in common.

Each paragraph and each equation takes one line, which no list or quotation around it can break.
"""

import base64
import mimetypes
import re
import textwrap
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from html import escape as escape_html

from .book import Book
from .labels import Target
from .page import Page
from .syntax import MarkupError, Node

Form = Callable[["Writer", Node], str]


@dataclass(frozen=True)
class Writer:
    """Writes the text of one notebook. ``forms`` says how to write each kind of node."""

    book: Book
    page: Page
    forms: Mapping[str, Form]

    def write(self, node: Node) -> str:
        if node.kind not in self.forms:
            raise MarkupError(f"there is no plain form of {node.kind}")
        return self.forms[node.kind](self, node)

    def inline(self, nodes: Iterable[Node]) -> str:
        return "".join(map(self.write, nodes))

    def blocks(self, nodes: Iterable[Node]) -> str:
        return paragraphs(*map(self.write, nodes))

    def cite(self, text: str, target: Target) -> str:
        """Link to the target's section. Within a notebook, only a heading is worth a link."""
        if target.page is not self.page:
            return f"[{text}]({target.address})"
        if target.node.kind == "heading" and target.section:
            return f"[{text}]({target.address.removeprefix(self.page.notebook)})"
        return text


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def escape(text: str) -> str:
    text = re.sub(r"[\\`*_~]|(?<=\])\(", r"\\\g<0>", text).replace("<", "&lt;")
    # The viewers disagree on how to escape a dollar, but none reads maths across an element.
    return text.replace("$", "<span>&#36;</span>").replace("\n", " ")


def code(text: str) -> str:
    return f"`` {text} ``" if "`" in text else f"`{text}`"


def fence(text: str, language: str = "") -> str:
    ticks = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{ticks}{language}\n{text.rstrip()}\n{ticks}"


def quotation(text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in text.splitlines())


def fold(summary: str, text: str) -> str:
    return f"<details><summary>{escape_html(summary)}</summary>\n\n{text}\n\n</details>"


def item(text: str, marker: str = "- ") -> str:
    return marker + textwrap.indent(text, " " * len(marker)).lstrip()


def table(rows: list[list[str]], rules: list[str] | None = None) -> str:
    def cell(text: str) -> str:
        # Some viewers take out the maths before they split a row, and others after.
        def spell_bars(maths: re.Match[str]) -> str:
            return maths[0].replace(r"\|", r"\Vert ").replace("|", r"\vert{}")

        return re.sub(r"\$.+?\$", spell_bars, text).replace("|", r"\|")

    head, *body = rows
    lines = [head, rules or ["---"] * len(head), *body]
    return "\n".join(f"| {' | '.join(map(cell, line))} |" for line in lines)


def equation(tex: str, number: str | None = None) -> str:
    tex = " ".join(tex.split())
    if r"\\" in tex and not re.match(r"\\begin\{(align|gather|equation|multline)", tex):
        tex = rf"\begin{{aligned}} {tex} \end{{aligned}}"  # as Sphinx does
    return rf"$${tex} \tag{{{number.strip('()')}}}$$" if number else f"$${tex}$$"


def image(writer: Writer, source: str, alt: str) -> str:
    """Embed the image, so that the notebook needs no other file."""
    data = base64.b64encode((writer.page.path.parent / source).read_bytes()).decode()
    return f"![{escape(alt)}](data:{mimetypes.guess_type(source)[0]};base64,{data})"


def definitions(writer: Writer, node: Node) -> str:
    """A definition list becomes a list whose items begin with their terms, in bold."""
    items, terms = [], []
    for child in node.children:
        if child.kind == "dt":
            term = writer.inline(child.children)
            terms.append(term if "**" in term else f"**{term}**")
        else:
            lead = f"{', '.join(terms)}: " if terms else ""
            items.append(item(lead + writer.blocks(child.children)))
            terms = []
    return "\n".join(items)


def _paragraph(writer: Writer, node: Node) -> str:
    # A computed number at the start must not begin a list.
    return re.sub(r"^(\d+)([.)] )", r"\1\\\2", writer.inline(node.children))


def _heading(writer: Writer, node: Node) -> str:
    page = writer.page
    number = f"{page.chapter}. " if page.chapter and node is page.heading else ""
    return f"{'#' * int(node.options['tag'][1])} {number}{writer.inline(node.children)}"


def _list(writer: Writer, node: Node) -> str:
    numbered = enumerate(node.children, int(node.options.get("start", 1)))
    return "\n".join(
        item(writer.blocks(child.children), f"{n}. " if node.kind == "ordered_list" else "- ")
        for n, child in numbered
    )


def _table(writer: Writer, node: Node) -> str:
    rows = [row.children for section in node.children for row in section.children]
    rules = {"text-align:right": "---:", "text-align:center": ":---:"}
    return table(
        [[writer.inline(cell.children) for cell in row] for row in rows],
        [rules.get(cell.options.get("style", ""), ":---") for cell in rows[0]],
    )


def _link(writer: Writer, node: Node) -> str:
    text, address = writer.inline(node.children), node.options["href"]
    if re.match(r"https?:|mailto:", address):
        return f"[{text}]({address})"
    if address.endswith(".md"):
        page = writer.book.page(address, writer.page)
        return f"[{text or escape(page.title)}]({page.notebook})"
    target = writer.book.target(address.removeprefix("#"))
    return writer.cite(text or escape(target.name), target)


def _equation(writer: Writer, node: Node) -> str:
    return equation(node.text, writer.book.labels.names.get(node))


FORMS: dict[str, Form] = {
    "amsmath": _equation,
    "blockquote": lambda writer, node: quotation(writer.blocks(node.children)),
    "bullet_list": _list,
    "code_block": lambda _, node: fence(node.text),
    "code_inline": lambda _, node: code(node.text),
    "dl": definitions,
    "em": lambda writer, node: f"*{writer.inline(node.children)}*",
    "fence": lambda _, node: fence(node.text, node.options["info"]),
    "front_matter": lambda *_: "",
    "hardbreak": lambda *_: "<br>",
    "heading": _heading,
    "hr": lambda *_: "---",
    "html_block": lambda _, node: node.text.strip(),
    "html_inline": lambda _, node: node.text,
    "image": lambda writer, node: image(writer, node.options["src"], node.text),
    "link": _link,
    "math_block": _equation,
    "math_block_label": _equation,
    "math_inline": lambda _, node: f"${' '.join(node.text.split())}$",
    "myst_line_comment": lambda *_: "",
    "myst_target": lambda *_: "",
    "ordered_list": _list,
    "paragraph": _paragraph,
    "softbreak": lambda *_: " ",
    "strong": lambda writer, node: f"**{writer.inline(node.children)}**",
    "table": _table,
    "text": lambda _, node: escape(node.text),
}
