"""The book's Sphinx extension for downloads: plain notebooks, their archive and the wheel.

They are written only by a build that includes the page that lists them. So the preview of a chapter
neither waits for them, nor depends on the state of other pages.
"""

import shutil
from pathlib import Path
from typing import Any

from docutils import nodes
from plain_notebooks import bundle, preface
from plain_notebooks.book import Book
from plain_notebooks.page import contents
from plain_notebooks.syntax import MarkupError
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.util import logging
from sphinx.util.docutils import SphinxDirective
from sphinx.util.typing import ExtensionMetadata

PAGE = "book/reference/notebooks"
FOLDER = "notebooks"
WORKING_COPIES = "my-notebooks"

logger = logging.getLogger(__name__)


class DownloadsDirective(SphinxDirective):
    """Links to all the files, with the commands that install what they need."""

    def run(self) -> list[nodes.Node]:
        prefix = "../" * self.env.docname.count("/") + f"{FOLDER}/"
        return self.parse_text_to_nodes(preface.downloads(Book(Path(self.env.srcdir)), prefix))


def ignore_working_copies(app: Sphinx, config: Config) -> None:
    config.exclude_patterns = [*config.exclude_patterns, WORKING_COPIES]


def offer_notebook(app: Sphinx, page: str, template: str, context: dict[str, Any], _: Any) -> None:
    """Add the page's notebook to the theme's download menu, which looks in ``_sources``."""
    if PAGE in app.env.found_docs and "kernelspec" in app.env.metadata.get(page, {}):
        notebooks = {name: notebook for name, *_, notebook in contents(Path(app.srcdir))}
        context["ipynb_source"] = f"../{FOLDER}/{notebooks[page]}"


def collect_pages(app: Sphinx) -> list[Any]:
    """Add no page. This is the last event at which a warning still fails the build."""
    if PAGE in app.env.found_docs:
        write_downloads(app)
    return []


def write_downloads(app: Sphinx) -> None:
    book = Book(Path(app.srcdir))
    # A build of one page suppresses warnings of this type, which concern other pages.
    for page in book.stale:
        logger.warning(f"a notebook lacks its numbers: make snapshots PAGE={page}", type="ref")
    try:
        files = bundle.files(book)
    except MarkupError as fault:
        logger.warning(f"there are no notebooks, because of {fault}", type="ref")
        return
    folder = Path(app.outdir) / FOLDER
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for name, data in files.items():
        (folder / name).write_bytes(data)
    bundle.write_archive(files, folder / preface.ARCHIVE)


def setup(app: Sphinx) -> ExtensionMetadata:
    app.add_directive("downloads", DownloadsDirective)
    app.connect("config-inited", ignore_working_copies)
    app.connect("html-page-context", offer_notebook, priority=400)
    app.connect("html-collect-pages", collect_pages)
    return {"parallel_read_safe": True}
