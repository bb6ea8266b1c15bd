"""The book's pages, in reading order."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import yaml

from . import syntax
from .syntax import Node

START = "00-start.ipynb"


@dataclass(eq=False)
class Page:
    """A page, with a ``name`` such as ``book/foundations/viterbi``."""

    name: str
    path: Path
    part: str
    chapter: int | None
    notebook: str
    nodes: list[Node]

    @property
    def heading(self) -> Node:
        return next(node for node in self.nodes if node.kind == "heading")

    @property
    def title(self) -> str:
        return syntax.words(self.heading.children)

    @property
    def cells(self) -> list[Node]:
        return [node for node in self.nodes if node.kind == "cell"]

    @property
    def data_files(self) -> list[Path]:
        return files_named(self.path.parent, [cell.text for cell in self.cells])


def files_named(folder: Path, code: list[str]) -> list[Path]:
    """The CSV files in a page's folder that its code names."""
    return sorted(path for path in folder.glob("*.csv") if path.name in "\n".join(code))


def contents(root: Path) -> Iterator[tuple[str, str, int | None, str]]:
    """Yield each page's name, part, chapter number and notebook, from ``_toc.yml`` alone.

    The notebooks share one folder, where their names sort the chapters into reading order.
    """
    toc = yaml.safe_load((root / "_toc.yml").read_text("utf-8"))
    yield toc["root"], "", None, START
    numbers = itertools.count(1)
    for part in toc["parts"]:
        for entry in part["chapters"]:
            name = entry["file"]
            if part.get("numbered"):
                chapter = next(numbers)
                yield name, part["caption"], chapter, f"{chapter:02}-{Path(name).name}.ipynb"
            else:
                yield name, part["caption"], None, "-".join(name.split("/")[1:]) + ".ipynb"


def read_pages(root: Path) -> list[Page]:
    return [
        Page(name, path := root / f"{name}.md", part, chapter, notebook, syntax.read(path))
        for name, part, chapter, notebook in contents(root)
    ]
