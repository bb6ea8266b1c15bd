"""The book's Sphinx extension for the layout of a page: lead figures and source listings."""

import re
from typing import Any

from docutils import nodes
from jupyter_client import KernelManager
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.util import logging
from sphinx.util.typing import ExtensionMetadata

logger = logging.getLogger(__name__)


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


def drop_backlinks(app: Sphinx, page: str, template: str, context: dict[str, Any], _: Any) -> None:
    """Remove the links from source listings to the API, which go astray for re-exported names."""
    if page.startswith("_modules/"):
        context["body"] = re.sub(r'<a class="viewcode-back".*?</a>\n?', "", context["body"])


def setup(app: Sphinx) -> ExtensionMetadata:
    KernelManager.transport_encryption.default_value = "auto"  # or each kernel prints a warning
    app.connect("doctree-read", raise_lead_figure, priority=400)
    app.connect("html-page-context", drop_backlinks)
    return {"parallel_read_safe": True}
