"""Link the package's names in prose to the API reference, whether in roles or in inline code."""

import functools
import inspect
import pkgutil
import re
from collections import defaultdict

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import logging
from sphinx.util.nodes import make_refnode
from sphinx.util.typing import ExtensionMetadata

logger = logging.getLogger(__name__)

#: A dotted name, perhaps called.
NAME = re.compile(r"(\.?[A-Za-z_][\w.]*\w)(\([^()]*\))?")
#: What a page's own code defines or passes by name.
OWN_NAME = re.compile(r"\b(?:def|class) (\w+)|\b(\w+) ?=(?!=)")
NO_LINKS = (nodes.reference, nodes.title, nodes.rubric, addnodes.desc_signature)


def lookup(name: str) -> object:
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError):
        return None


def origin(name: str) -> str | None:
    """Return the dotted name under which a function, class or property is defined."""
    value = lookup(name)
    value = value.fget if isinstance(value, property) else value
    if hasattr(value, "__qualname__") and hasattr(value, "__module__"):
        return f"{value.__module__}.{value.__qualname__}"
    return None


class Reference:
    """The entries of the API reference, and the ways in which a page may name them."""

    def __init__(self, env: BuildEnvironment) -> None:
        objects = env.get_domain("py").objects
        self.entries = {name: entry for name, entry in objects.items() if not entry.aliased}
        self.by_origin = {place: name for name in self.entries if (place := origin(name))}
        self.by_ending = defaultdict(list)
        for name in self.entries:
            parts = name.split(".")
            for start in range(1, len(parts)):
                self.by_ending[".".join(parts[start:])].append(name)

    def exact(self, name: str) -> str | None:
        """Return the entry for a full name. A field's entry is that of its class."""
        if name in self.entries:
            return name
        if entry := self.by_origin.get(origin(name)):
            return entry
        owner, _, field = name.rpartition(".")
        if inspect.isclass(cls := lookup(owner)):
            documented = re.search(
                rf"^\s*(\w+, )*{re.escape(field)}\b.* :", cls.__doc__ or "", re.M
            )
            if documented or hasattr(cls, field) or field in inspect.get_annotations(cls):
                return self.exact(owner)
        return None

    def guess(self, name: str, own: set[str]) -> str | None:
        """Return the entry that a name in prose must mean, or None if there is any doubt."""
        first, _, rest = name.partition(".")
        if first in ("hl", "hmmlit"):
            return self.exact(f"hmmlit.{rest}") if rest else None
        if first in ("", "model"):
            method = f"hmmlit.HMM.{rest}"
            return method if self.by_ending.get(rest) == [method] else None
        if first in own or len(candidates := self.by_ending.get(name, [])) != 1:
            return None
        (entry,) = candidates
        # Alone, a method's name may be another library's, and a plain word may be anything.
        is_part = self.entries[entry].objtype in ("method", "property", "attribute", "module")
        is_word = name.isalpha() and name.islower() and entry != f"hmmlit.{name}"
        return None if not rest and (is_part or is_word) else entry

    def link(self, app: Sphinx, page: str, name: str, label: nodes.Node) -> nodes.reference:
        entry = self.entries[name]
        return make_refnode(app.builder, page, entry.docname, entry.node_id, label, name)


reference = functools.lru_cache(maxsize=1)(Reference)


def resolve_role(
    app: Sphinx, env: BuildEnvironment, node: addnodes.pending_xref, label: nodes.Element
) -> nodes.reference | None:
    """Resolve a role that names an inherited method, a field or a re-exported function."""
    api, target = reference(env), node["reftarget"]
    if node.get("refdomain") != "py" or not target.startswith("hmmlit.") or not api.entries:
        return None
    if entry := api.exact(target):
        return api.link(app, env.docname, entry, label)
    logger.warning(f"{target} is not in the API reference", location=node, type="ref")
    return None


def link_inline_code(app: Sphinx, doctree: nodes.document, page: str) -> None:
    api = reference(app.env)
    if not api.entries:
        return
    code = "\n".join(block.astext() for block in doctree.findall(nodes.literal_block))
    own = {defined or assigned for defined, assigned in OWN_NAME.findall(code)}
    for literal in list(doctree.findall(nodes.literal)):
        match = NAME.fullmatch(literal.astext())
        if match and _may_link(literal) and (entry := api.guess(match[1], own)):
            literal.replace_self(api.link(app, page, entry, literal.deepcopy()))


def _may_link(node: nodes.Node | None) -> bool:
    return node is None or (not isinstance(node, NO_LINKS) and _may_link(node.parent))


def setup(app: Sphinx) -> ExtensionMetadata:
    app.connect("env-updated", lambda *_: reference.cache_clear(), priority=300)
    app.connect("missing-reference", resolve_role)
    app.connect("doctree-resolved", link_inline_code)
    return {"parallel_read_safe": True}
