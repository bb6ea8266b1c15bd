"""A Sphinx extension that spreads the book's pages over the cores and reports their run times."""

import sphinx.builders
from jupyter_client import KernelManager
from myst_nb.sphinx_ import NbMetadataCollector
from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata

# These pages reuse the chapters' studies through the cache, so they run last.
SUMMARIES = ("book/index", "book/scorecard")


def one_page_a_task(pages: list[str], n_processes: int) -> list[list[str]]:
    """Replace Sphinx's runs of a dozen pages, which would leave a core idle for minutes."""
    order = sorted(pages, key=lambda page: page in SUMMARIES)
    # Sphinx starts a task on each process at once, then takes the rest from the end.
    return [[page] for page in order[:n_processes] + order[n_processes:][::-1]]


def print_run_times(app: Sphinx, error: Exception | None) -> None:
    for page, data in sorted(NbMetadataCollector.get_doc_data(app.env).items()):
        if "exec_data" in data:
            print(f"{data['exec_data']['runtime']:6.1f} s  {page}")


def setup(app: Sphinx) -> ExtensionMetadata:
    sphinx.builders.make_chunks = one_page_a_task
    KernelManager.transport_encryption.default_value = "auto"  # or each kernel prints a warning
    # It only copies files when the build ends, but does not say that it is safe.
    app.extensions["sphinx-mathjax-offline"].parallel_read_safe = True
    app.connect("build-finished", print_run_times)
    return {"parallel_read_safe": True}
