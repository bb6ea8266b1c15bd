"""The built API reference has an entry for every public name."""

import inspect
from pkgutil import resolve_name

import hmmlit as hl
from tests.site.browser import HTML
from tests.site.links import api_entries


def public_names(module):
    """Yield the dotted names in ``__all__``, or else those that the module itself defines."""
    own = [
        name
        for name, value in vars(module).items()
        if name[0] != "_" and getattr(value, "__module__", None) == module.__name__
    ]
    for name in getattr(module, "__all__", own):
        value = getattr(module, name)
        if inspect.ismodule(value):
            yield from public_names(value)
        else:
            yield f"{module.__name__}.{name}"


def is_alias(name, listed):
    return callable(value := resolve_name(name)) and id(value) in listed


def test_every_public_name_is_in_the_api_reference():
    methods = [
        f"hmmlit.{cls.__name__}.{name}"
        for cls in (hl.HMM, hl.Sequences, hl.Emission)
        for name, value in vars(cls).items()
        if name[0] != "_" and inspect.isroutine(value)
    ]
    names = {*public_names(hl), *methods}
    assert {"hmmlit.fit", "hmmlit.topology.banded", "hmmlit.HMM.viterbi"} <= names
    entries = api_entries(HTML)
    # A name that two modules export needs only one entry.
    listed = {id(resolve_name(name)) for name in names & entries}
    assert sorted(name for name in names - entries if not is_alias(name, listed)) == []
