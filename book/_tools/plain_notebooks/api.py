"""Stand in for autodoc: list what the API page documents, with the docstrings."""

import inspect
import pkgutil
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from .syntax import MarkupError

_DIRECTIVE = re.compile(r"^\.\. ([\w:]+):: *(.*)\n((?:(?: .*)?\n)*)", re.MULTILINE)
_OPTION = re.compile(r"^ +:([\w-]+): *(.*)", re.MULTILINE)


@dataclass(frozen=True)
class Entry:
    name: str
    value: object
    text: str
    is_member: bool = False

    @property
    def call(self) -> str:
        """The signature without its annotations, or nothing for what cannot be called."""
        try:
            signature = inspect.signature(self.value)  # type: ignore[arg-type]
        except (TypeError, ValueError):
            return ""
        bare = [
            parameter.replace(annotation=parameter.empty)
            for parameter in signature.parameters.values()
            if parameter.name != "self"
        ]
        return f"{self.name.rpartition('.')[2]}{inspect.Signature(bare)}"


def entries(rst: str) -> Iterator[Entry]:
    """Yield what a block of autodoc directives documents."""
    module = ""
    for kind, name, body in _DIRECTIVE.findall(f"{rst}\n"):
        if kind in ("currentmodule", "module", "py:currentmodule", "py:module"):
            module = name
        elif kind == "py:data":
            yield Entry(f"{module}.{name}", None, textwrap.dedent(body).strip())
        elif kind.startswith("auto") and kind != "autosummary":
            name = name if name.startswith("hmmlit") else f"{module}.{name}"
            module = name if kind == "automodule" else module
            yield from _documented(name, _find(name), dict(_OPTION.findall(body)))
        else:
            raise MarkupError(f"there is no plain form of the reStructuredText directive {kind}")


def _find(name: str) -> object:
    try:
        return pkgutil.resolve_name(name)
    except AttributeError:
        raise MarkupError(f"the API page lists {name}, which the package lacks") from None


def _documented(
    name: str, value: object, options: dict[str, str], is_member: bool = False
) -> Iterator[Entry]:
    has_own_text = callable(value) or inspect.ismodule(value) or inspect.isdatadescriptor(value)
    if has_own_text or isinstance(value, cached_property):
        yield Entry(name, value, inspect.getdoc(value) or "", is_member)
    else:
        yield Entry(name, None, repr(value), is_member)
    if "members" not in options:
        return
    chosen, excluded = (
        options.get(key, "").replace(",", " ").split() for key in ("members", "exclude-members")
    )
    for member in chosen or _public_members(value):
        if member not in excluded:
            inner = getattr(value, member)
            nested = {"members": ""} if inspect.isclass(inner) else {}
            yield from _documented(f"{name}.{member}", inner, nested, inspect.isclass(value))


def _public_members(value: object) -> list[str]:
    def is_own(name: str, member: object) -> bool:
        if inspect.isclass(value):
            return inspect.isroutine(member) or isinstance(member, property | cached_property)
        if hasattr(value, "__all__"):
            return name in value.__all__ and not inspect.ismodule(member)
        if callable(member):
            return inspect.getmodule(member) is value
        return name.isupper()

    return [name for name, item in vars(value).items() if name[0] != "_" and is_own(name, item)]
