"""The book's Sphinx extension: parallel pages, run times and notebook downloads."""

import re
import shutil
from pathlib import Path
from typing import Any

import sphinx.builders
from docutils import nodes
from jupyter_client import KernelManager
from myst_nb.sphinx_ import NbMetadataCollector
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.util import logging
from sphinx.util.typing import ExtensionMetadata
from sphinx_proof.domain import ProofDomain

logger = logging.getLogger(__name__)


def one_page_a_task(pages: list[str], n_processes: int) -> list[list[str]]:
    """Replace Sphinx's runs of a dozen pages, which would leave a core idle for minutes."""
    # Sphinx starts a task on each process at once, then takes the rest from the end.
    return [[page] for page in pages[:n_processes] + pages[n_processes:][::-1]]


def allow_parallel_reading(app: Sphinx, config: Config) -> None:
    # Both act only after the pages are read, but do not say that they are safe.
    for name in ("sphinx-mathjax-offline", "sphinx_multitoc_numbering"):
        app.extensions[name].parallel_read_safe = True
    # sphinx-proof merges its data elsewhere, but lacks this method, which Sphinx requires.
    ProofDomain.merge_domaindata = lambda *_: None


def raise_lead_figure(app: Sphinx, doctree: nodes.document) -> None:
    """Show the figure of the cell tagged ``lead`` under the card, though it is computed later."""
    cell = doctree.next_node(lambda node: "tag_lead" in _classes(node))
    if cell is None:
        return
    figure = cell.next_node(nodes.figure)
    card = doctree.next_node(lambda node: "chapter-card" in _classes(node))
    if figure is None or card is None or not figure["names"]:
        logger.warning("a cell tagged lead needs a named figure, and a card", location=cell)
        return
    link = addnodes.pending_xref(
        "",
        nodes.inline(text=figure["names"][0]),
        refdomain="std",
        reftype="numref",
        reftarget=figure["names"][0],
        refdoc=app.env.docname,
        refexplicit=False,
    )
    note = nodes.paragraph(classes=["lead-note"])
    note += [nodes.Text("This draws "), link, nodes.Text(", at the top of the page.")]
    figure.parent.replace(figure, note)
    output = nodes.container("", figure, classes=["cell_output", "lead-figure"])
    card.parent.insert(card.parent.index(card) + 1, output)


def _classes(node: nodes.Node) -> list[str]:
    return node["classes"] if isinstance(node, nodes.Element) else []


def offer_notebook(app: Sphinx, page: str, template: str, context: dict[str, Any], _: Any) -> None:
    """Add the executed notebook to the download menu, as the theme does only beside Binder."""
    executed = Path(app.outdir).parent / "jupyter_execute" / f"{page}.ipynb"
    if executed.exists():
        copy = Path(app.outdir) / "_sources" / f"{page}.ipynb"
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(executed, copy)
        context["ipynb_source"] = f"{page}.ipynb"


def drop_backlinks(app: Sphinx, page: str, template: str, context: dict[str, Any], _: Any) -> None:
    """Remove the links from source listings to the API, which go astray for re-exported names."""
    if page.startswith("_modules/"):
        context["body"] = re.sub(r'<a class="viewcode-back".*?</a>\n?', "", context["body"])


def print_run_times(app: Sphinx, error: Exception | None) -> None:
    for page, data in sorted(NbMetadataCollector.get_doc_data(app.env).items()):
        if "exec_data" in data:
            print(f"{data['exec_data']['runtime']:6.1f} s  {page}")


def setup(app: Sphinx) -> ExtensionMetadata:
    sphinx.builders.make_chunks = one_page_a_task
    KernelManager.transport_encryption.default_value = "auto"  # or each kernel prints a warning
    app.connect("config-inited", allow_parallel_reading)
    app.connect("doctree-read", raise_lead_figure, priority=400)
    app.connect("html-page-context", offer_notebook, priority=400)
    app.connect("html-page-context", drop_backlinks)
    app.connect("build-finished", print_run_times)
    return {"parallel_read_safe": True}
