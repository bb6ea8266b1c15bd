"""The plain form of claims and of their verdicts, which are the published run's."""

from .directives import box
from .markdown import Form, Writer, escape
from .roles import UNPUBLISHED
from .syntax import Node


def _claim(writer: Writer, node: Node) -> str:
    title = escape(f"Claim {node.text} ({node.options['where']})")
    return box(title, writer.blocks(node.children))


def _statement(writer: Writer, node: Node) -> str:
    return writer.write(writer.book.target(f"claim-{node.text}").node.children[0])


def _verdict(writer: Writer, node: Node) -> str:
    claim = writer.book.target(f"claim-{node.text}")
    if (finding := writer.book.findings.get(node.text)) is None:
        return UNPUBLISHED
    return f"{writer.cite(f'**{finding.verdict.capitalize()}**', claim)}. {escape(finding.result)}"


FORMS: dict[str, Form] = {
    "{claim}": _claim,
    "{statement}": _statement,
    "{verdict}": _verdict,
}
