"""What a notebook has that its page does not: how to run it, its data, and the way to the next."""

import itertools
from pathlib import Path

from .book import Book
from .markdown import Form, Writer, escape, fence, paragraphs, quotation
from .needs import Needs, needs, project
from .page import START, Page

ARCHIVE = "hmmlit-notebooks.zip"


def wheel_name(root: Path) -> str:
    return f"hmmlit-{project(root)['version']}-py3-none-any.whl"


def install_commands(wanted: Needs, root: Path, pip: str) -> list[str]:
    """The wheel has a command of its own, which another package's failure cannot undo."""
    groups = [[wheel_name(root)], wanted.packages, wanted.data and ["--no-deps", *wanted.data]]
    return [" ".join([pip, "install", *group]) for group in groups if group]


def how_to_run(book: Book, page: Page) -> str:
    commands = install_commands(needs([page], book.root), book.root, "%pip")
    return quotation(
        paragraphs(
            "**The numbers and verdicts in the text and captions are the published run's.** They do"
            " not change when you run the cells, but the outputs and figures are your own.",
            "**To install** (not needed under `make lab`): hmmlit is not on PyPI. Take its wheel"
            " from the notebooks' archive, or from the book's page *Get the notebooks*. Put it"
            " beside this notebook, and run this once in a new cell, on Python 3.11 or later."
            " Links to other notebooks work in the archive's folder.",
            fence("\n".join(commands), "text"),
        )
    )


def contents(book: Book) -> str:
    """The end of the start page."""
    parts = [
        paragraphs(f"### {escape(part)}", "\n".join(f"- {_link(page)}" for page in pages))
        for part, pages in itertools.groupby(book.pages[1:], lambda page: page.part)
    ]
    return paragraphs("## Contents", *parts)


def welcome(book: Book) -> str:
    """The top of the start page."""
    commands = install_commands(needs(book.pages, book.root), book.root, "%pip")
    return quotation(
        paragraphs(
            "**This is the book as notebooks.** Open a chapter from the [contents](#Contents) and"
            " run all its cells. Then change the values of its parameters, and run it again."
            " The numbers and verdicts in the text are the published run's.",
            "**To install** what every chapter needs (not needed under `make lab`), run this once"
            " in a new cell, on Python 3.11 or later. The wheel is in this folder.",
            fence("\n".join(commands), "text"),
        )
    )


def neighbours(book: Book, page: Page) -> str:
    position = book.pages.index(page)
    before, after = book.pages[1:position][-1:], book.pages[position + 1 :][:1]
    links = [f"Previous: {_link(other)}" for other in before] + [f"[Contents]({START}#Contents)"]
    return paragraphs("---", " · ".join(links + [f"Next: {_link(other)}" for other in after]))


def data_cell(path: Path) -> str:
    """Code that restores a data file, so that a notebook runs without its folder."""
    lines = "".join(f"        {line!r}\n" for line in path.read_text("utf-8").splitlines(True))
    return (
        f"# Write the example file {path.name}, unless it is here already\n"
        "import pathlib\n\n"
        f"if not pathlib.Path({path.name!r}).exists():\n"
        f"    pathlib.Path({path.name!r}).write_bytes((\n{lines}    ).encode())"
    )


def downloads(book: Book, prefix: str | None) -> str:
    """The table of the page "Get the notebooks". On the site its files are under ``prefix``."""

    def offer(name: str) -> str:
        return f"`{name}`" if prefix is None else f'<a href="{prefix}{name}" download>{name}</a>'

    def notebook(page: Page) -> str:
        return f"[{page.notebook}]({page.notebook})" if prefix is None else offer(page.notebook)

    def extras(page: Page) -> str:
        packages, data = needs([page], book.root)
        return ", ".join(packages + [pin.partition("==")[0] for pin in data]) or "nothing"

    commands = install_commands(needs(book.pages, book.root), book.root, "pip")
    commands += ["pip install jupyterlab", f"jupyter lab {START}"]
    rows = [f"| {notebook(page)} | {extras(page)} |" for page in book.pages if page.cells]
    return paragraphs(
        f"- {offer(ARCHIVE)} has every page as a notebook, with their data and the wheel.\n"
        f"- {offer(wheel_name(book.root))} is the wheel alone, which installs the package.",
        "Unpack the archive, and in its folder run these, with Python 3.11 or later and preferably"
        " in a new virtual environment:",
        fence("\n".join(commands), "text"),
        "Or take one notebook and the wheel. Each notebook begins with its own commands.",
        "\n".join(["| Notebook | Needs, besides the wheel |", "|:---|:---|", *rows]),
    )


def _link(page: Page) -> str:
    number = f"{page.chapter}. " if page.chapter else ""
    return f"[{number}{escape(page.title)}]({page.notebook})"


def _downloads(writer: Writer, _: object) -> str:
    return downloads(writer.book, None)


FORMS: dict[str, Form] = {"{downloads}": _downloads}
