"""Arrange a page in cells, with drawing code and solutions folded."""

import itertools
from collections.abc import Iterator
from typing import Any

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from . import claims, directives, markdown, preface, roles
from .book import Book
from .markdown import Writer
from .page import START, Page
from .syntax import MarkupError, Node

FORMS = markdown.FORMS | roles.FORMS | directives.FORMS | claims.FORMS | preface.FORMS
KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}
FOLDS = {"hide-cell", "hide-input", "remove-cell", "remove-input"}
KEPT_TAGS = ("parameters", "raises-exception")
COLLAPSED = "jp-MarkdownHeadingCollapsed"


def notebook(book: Book, page: Page) -> NotebookNode:
    try:
        title, *body = _cells(Writer(book, page, FORMS))
    except MarkupError as error:
        raise MarkupError(f"{page.name}.md: {error}") from None
    if page.notebook == START:
        before, after = [new_markdown_cell(preface.welcome(book))], preface.contents(book)
    else:
        before = [new_markdown_cell(preface.how_to_run(book, page))] if page.cells else []
        before += [_folded(preface.data_cell(path)) for path in page.data_files]
        after = preface.neighbours(book, page)
    cells = [title, *before, *body, new_markdown_cell(after)]
    for number, cell in enumerate(cells):
        # Random ids would make every notebook look new each time. Colab reads the second copy.
        cell.id = f"cell-{number}"
        if cell.metadata.get(COLLAPSED):
            cell.metadata.id = cell.id
    collapsed = [cell.id for cell in cells if cell.metadata.get(COLLAPSED)]
    metadata = {
        "colab": {"collapsed_sections": collapsed},
        "kernelspec": KERNEL,
        "language_info": {"name": "python"},
    }
    result = new_notebook(cells=cells, metadata=metadata)
    nbformat.validate(result)
    return result


def _cells(writer: Writer) -> Iterator[NotebookNode]:
    nodes = iter(writer.page.nodes)
    outside: list[Node] = []
    for node in nodes:
        if node.kind != "{solution-start}":
            outside.append(node)
            continue
        yield from _ordinary(writer, outside)
        inside = list(itertools.takewhile(lambda node: node.kind != "{solution-end}", nodes))
        outside = list(itertools.islice(nodes, 1))
        ends_section = all(n.kind in ("heading", "{exercise}", "myst_target") for n in outside)
        title = directives.solution_title(writer, node)
        yield from _solution(writer, title, node.children + inside, ends_section)
    yield from _ordinary(writer, outside)


def _ordinary(writer: Writer, nodes: list[Node]) -> Iterator[NotebookNode]:
    for group in _groups(writer.page, nodes):
        node = group[0]
        if node.kind != "cell":
            if text := writer.blocks(group):
                yield new_markdown_cell(text)
            continue
        if FOLDS.isdisjoint(node.tags):
            yield new_code_cell(node.text, metadata=_tags(node))
        else:
            purpose = (
                f"Draw {writer.book.labels.names[node]}" if node.children else "Show the result"
            )
            yield _folded(f"# {purpose}\n{node.text}", _tags(node))
        if node.children:
            yield new_markdown_cell(directives.caption(writer, node))


def _solution(
    writer: Writer, title: str, nodes: list[Node], ends_section: bool
) -> Iterator[NotebookNode]:
    """Fold each cell, and the heading over them: only that keeps their outputs hidden once run."""
    yield new_markdown_cell(f"#### {title}", metadata={COLLAPSED: ends_section})
    summaries = itertools.chain(["Show the solution"], itertools.repeat("Show more"))
    for group in _groups(writer.page, nodes):
        node = group[0]
        if node.kind == "cell":
            yield _folded(f"# {title}\n{node.text}", _tags(node))
            text = directives.caption(writer, node) if node.children else ""
        else:
            text = writer.blocks(group)
        if text:
            yield new_markdown_cell(markdown.fold(next(summaries), text))


def _groups(page: Page, nodes: list[Node]) -> list[list[Node]]:
    """Share out the nodes among cells: code and the title stand alone, and a heading leads."""
    groups: list[list[Node]] = []
    for node in nodes:
        follows_loner = not groups or groups[-1][0].kind == "cell" or groups[-1][0] is page.heading
        if follows_loner or node.kind in ("cell", "heading", "{claim}", "{eval-rst}", "{exercise}"):
            groups.append([])
        groups[-1].append(node)
    return groups


def _tags(node: Node) -> dict[str, Any]:
    tags = [tag for tag in node.tags if tag in KEPT_TAGS]
    return {"tags": tags} if tags else {}


def _folded(source: str, metadata: dict[str, Any] | None = None) -> NotebookNode:
    """JupyterLab and VS Code show only the first line of such a cell, and Colab shows a button."""
    hidden = {"jupyter": {"source_hidden": True}, "cellView": "form"}
    return new_code_cell(source, metadata=hidden | (metadata or {}))
