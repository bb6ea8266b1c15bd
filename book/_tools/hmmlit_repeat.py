"""Repeat on one page what another page computed, once all have run.

``{repeat-figure} name`` shows a chapter's figure again, with its caption and a link to it.
"""

from collections.abc import Iterator
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx.util import docname_join, logging
from sphinx.util.docutils import SphinxDirective, SphinxRole
from sphinx.util.nodes import make_refnode
from sphinx.util.typing import ExtensionMetadata

logger = logging.getLogger(__name__)


class Pending(nodes.Inline, nodes.Element):
    """The place of a role or directive, with its ``name`` and its ``text``."""


class PendingRole(SphinxRole):
    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        node = Pending(name=self.name, text=self.text)
        self.set_source_info(node)
        return [node], []


class PendingDirective(SphinxDirective):
    required_arguments = 1
    final_argument_whitespace = True

    def run(self) -> list[nodes.Node]:
        node = Pending(name=self.name, text=self.arguments[0])
        self.set_source_info(node)
        return [node]


class Filler(SphinxPostTransform):
    """Replaces each pending node by what the method ``fill_<name>`` yields, if there is one."""

    default_priority = 3  # before outputs are chosen and references are resolved

    def run(self, **_: Any) -> None:
        self._doctrees: dict[str, nodes.document] = {}
        for node in list(self.document.findall(Pending)):
            if fill := getattr(self, f"fill_{node['name'].replace('-', '_')}", None):
                node.replace_self(list(fill(node)))

    def link(self, page: str, id: str | None, label: nodes.Node) -> nodes.reference:
        return make_refnode(self.app.builder, self.env.docname, page, id, label)

    def copy(self, page: str, id: str) -> nodes.Element:
        """Return a copy of an element of any page, whose links and maths work on this one."""
        if page not in self._doctrees:
            self._doctrees[page] = self.env.get_doctree(page)
        elements = self._doctrees[page].findall(nodes.Element)
        copy = next(element for element in elements if id in element["ids"]).deepcopy()
        for element in copy.findall(nodes.Element):
            element["ids"] = []
            if isinstance(element, addnodes.pending_xref):
                element["refdoc"] = self.env.docname
                if element["reftype"] == "doc":
                    element["reftarget"] = "/" + docname_join(page, element["reftarget"])
            elif isinstance(element, nodes.math | nodes.math_block):
                # Sphinx loads MathJax only on pages that had maths when it read them.
                self.env.domaindata["math"]["has_equations"][self.env.docname] = True
        return copy


class FillFigures(Filler):
    def fill_repeat_figure(self, node: Pending) -> Iterator[nodes.Node]:
        name = node["text"]
        if name not in (labels := self.env.domaindata["std"]["anonlabels"]):
            logger.warning(f"there is no figure {name}", location=node, type="ref")
            return
        page, id = labels[name]
        figure = self.copy(page, id)
        figure["ids"] = [id]
        source = self.link(page, id, nodes.Text(self.env.titles[page].astext()))
        figure.next_node(nodes.caption).extend([nodes.Text(" From "), source])
        yield nodes.container("", figure, classes=["cell_output", "lead-figure"])


def setup(app: Sphinx) -> ExtensionMetadata:
    app.add_directive("repeat-figure", PendingDirective)
    app.add_post_transform(FillFigures)
    return {"parallel_read_safe": True}
