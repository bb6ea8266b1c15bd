"""Link the package's names in code to the API reference, as sphinx-codeautolink infers them."""

import html
import re
from typing import Any

from hmmlit_links import reference
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util.typing import ExtensionMetadata
from sphinx_codeautolink.extension import SphinxCodeAutoLink
from sphinx_codeautolink.extension.block import CodeBlockAnalyser, construct_name_pattern

BLOCK = re.compile(r"(?<=<pre>).*?(?=</pre>)", re.DOTALL)


def prepare(app: Sphinx, env: BuildEnvironment) -> None:
    api = reference(env)
    # It looks an object up by where it is defined, and the reference by where it is exported.
    app.config.codeautolink_inventory_map.update(api.by_origin)
    # No other library has a reference here, and following their names would import them all.
    for blocks in env.sphinx_codeautolink_transforms.values():
        for block in blocks:
            ours = [name for name in block.names if name.import_components[0] == "hmmlit"]
            block.names = ours if api.entries else []


def apply_links(
    state: SphinxCodeAutoLink, app: Sphinx, page: str, _: str, context: dict[str, Any], __: Any
) -> None:
    """Stand in for the extension's own step, which parses each page's HTML several times over."""
    blocks = app.env.sphinx_codeautolink_transforms.get(page)
    if not blocks:
        return
    names = {_key(block.source): block.names for block in blocks}

    def with_links(block: re.Match[str]) -> str:
        lines = block[0].split("\n")
        for name in names.get(_key(html.unescape(re.sub(r"<.*?>", "", block[0]))), []):
            span = slice(name.lineno - 1, name.end_lineno)
            text = "\n".join(lines[span])
            # Names come in order of evaluation, so `a.b = a.b` is linked from the right.
            for match in list(re.finditer(construct_name_pattern(name), text))[-1:]:
                start, end, target = match.end(1), match.end(), name.resolved_location
                url = "../" * page.count("/") + state.inventory[target]
                link = f'<a class="sphinx-codeautolink-a" href="{url}" title="{target}">'
                lines[span] = f"{text[:start]}{link}{text[start:end]}</a>{text[end:]}".split("\n")
        return "\n".join(lines)

    context["body"] = BLOCK.sub(with_links, context["body"])


def _key(source: str) -> str:
    """Sphinx leaves doctest flags out of what it shows."""
    return re.sub(r" *# doctest:.*", "", source).rstrip()


def setup(app: Sphinx) -> ExtensionMetadata:
    SphinxCodeAutoLink.apply_links = apply_links
    # It drops a title on leaving each section, and those of exercises have none.
    CodeBlockAnalyser.depart_section = lambda *_: None
    app.setup_extension("hmmlit_links")
    app.setup_extension("sphinx_codeautolink")
    app.connect("env-updated", prepare, priority=400)
    return {"parallel_read_safe": True}
