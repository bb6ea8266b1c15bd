"""The book's Sphinx extension for claims: it pairs each with the finding that a chapter computed.

A ``claim`` directive states a claim and its rule, and a later cell displays its ``Finding``. The
roles ``statement`` and ``verdict`` repeat them on any page, once all pages have run.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

from bs4 import BeautifulSoup
from docutils import nodes
from docutils.parsers.rst import directives
from sphinx.application import Sphinx
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx.util import logging
from sphinx.util.docutils import SphinxDirective, SphinxRole
from sphinx.util.nodes import make_refnode
from sphinx.util.typing import ExtensionMetadata

logger = logging.getLogger(__name__)


@dataclass
class Claim:
    """A claim as its chapter states it, and what the chapter's run found."""

    id: str
    page: str
    where: str
    statement: nodes.paragraph
    rule: list[nodes.Node]
    verdict: str
    result: str
    table: str

    @property
    def anchor(self) -> str:
        return f"claim-{self.id.lower()}"


class ClaimDirective(SphinxDirective):
    """The first paragraph states the claim, and the rest is the rule that judges it."""

    required_arguments = 1
    has_content = True
    option_spec: ClassVar = {"where": directives.unchanged_required}

    def run(self) -> list[nodes.Node]:
        id, where = self.arguments[0], self.options["where"]
        box = nodes.admonition(classes=["claim"], ids=[f"claim-{id.lower()}"], claim=id, where=where)
        box += nodes.title(text=f"Claim {id} ({where})")
        self.state.nested_parse(self.content, self.content_offset, box)
        return [box]


class pending_claim(nodes.Inline, nodes.Element):
    """A role's place, until every page has run."""


class ClaimRole(SphinxRole):
    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        node = pending_claim(role=self.name, claim=self.text)
        self.set_source_info(node)
        return [node], []


def claims_on(page: str, doctree: nodes.document) -> Iterator[Claim]:
    outputs = (raw.astext() for raw in doctree.findall(nodes.raw))
    soups = (BeautifulSoup(html, "html.parser") for html in outputs if "hmmlit-finding" in html)
    found = {soup.div["data-claim"]: soup.div for soup in soups}
    for box in doctree.findall(nodes.admonition):
        if "claim" not in box:
            continue
        if (finding := found.pop(box["claim"], None)) is None:
            logger.warning(f"no cell displays a finding for {box['claim']}", location=page)
            continue
        _, statement, *rule = box.deepcopy().children
        outcome = finding["data-verdict"], finding.span.text, str(finding.table or "")
        yield Claim(box["claim"], page, box["where"], statement, rule, *outcome)
    for id in found:
        logger.warning(f"no directive states the claim {id}", location=page)


def collect(app: Sphinx, doctree: nodes.document) -> None:
    page = app.env.docname
    app.env.metadata[page]["claims"] = list(claims_on(page, doctree))


class RepeatClaims(SphinxPostTransform):
    default_priority = 5  # before references are resolved

    def run(self, **_: Any) -> None:
        pages = self.env.metadata.values()
        claims = {claim.id: claim for page in pages for claim in page.get("claims", [])}
        for node in list(self.document.findall(pending_claim)):
            claim = claims.get(node["claim"])
            if claim is None:
                logger.warning(f"there is no claim {node['claim']}", location=node, type="ref")
                node.replace_self([])
            elif node["role"] == "statement":
                node.replace_self(claim.statement.deepcopy().children)
            else:
                verdict = nodes.strong(text=claim.verdict.capitalize())
                link = make_refnode(
                    self.app.builder, self.env.docname, claim.page, claim.anchor, verdict
                )
                node.replace_self([link, nodes.Text(f". {claim.result}")])


def setup(app: Sphinx) -> ExtensionMetadata:
    app.add_directive("claim", ClaimDirective)
    for role in ("statement", "verdict"):
        app.add_role(role, ClaimRole())
    app.add_post_transform(RepeatClaims)
    app.connect("doctree-read", collect)
    return {"parallel_read_safe": True}
