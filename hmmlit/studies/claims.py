"""The register of the papers' claims, and the scorecard computed from it."""

import enum
import functools
import importlib
import pkgutil
from collections.abc import Callable
from typing import NamedTuple

import pandas as pd

from hmmlit.studies import verdicts
from hmmlit.studies.cache import cached


class Verdict(enum.StrEnum):
    """What became of a claim. Each value prints as its words.

    Examples
    --------
    >>> Verdict.CONDITIONS
    holds with conditions
    """

    HOLDS = "holds"
    CONDITIONS = "holds with conditions"
    FAILS = "does not hold"
    UNTESTABLE = "cannot be tested"

    def __repr__(self) -> str:
        return self.value


class Finding(NamedTuple):
    """What a claim's test returns: the verdict, and our result in one sentence."""

    verdict: Verdict
    result: str


class Entry(NamedTuple):
    """One row of the scorecard: a claim, the rule that judges it, and the outcome."""

    id: str
    where: str
    statement: str
    rule: str
    page: str
    verdict: Verdict
    result: str


Test = Callable[[], Finding]
_CLAIMS: dict[str, Callable[[], Entry]] = {}


def claim(id: str, *, where: str, statement: str, rule: str, page: str) -> Callable[[Test], Test]:
    """Register the decorated function as the test of a claim.

    Parameters
    ----------
    id : str
        The paper's letter and a number, such as ``"B2"``.
    where : str
        The paper's section or figure.
    statement : str
        The claim, in our words.
    rule : str
        How the run decides the verdict.
    page : str
        The chapter that holds the evidence, as a path under ``book/`` with no suffix.
    """

    def register(test: Test) -> Test:
        if id in _CLAIMS:
            raise ValueError(f"claim {id} is registered twice")
        _CLAIMS[id] = functools.cache(lambda: Entry(id, where, statement, rule, page, *test()))
        return test

    return register


def finding(id: str) -> Entry:
    """Test one claim, running the study that it needs.

    Returns
    -------
    Entry
        A named tuple of ``id``, ``where``, ``statement``, ``rule``, ``page``, ``verdict`` and
        ``result``.

    Examples
    --------
    >>> finding("B2").where
    '§3.1'
    """
    ids = claim_ids()
    if id not in ids:
        raise ValueError(f"there is no claim {id!r}; the claims are {', '.join(ids)}")
    return cached(_entry)(id)


def _entry(id: str) -> Entry:
    # Cached by id, because tests made in a loop share one name.
    return _CLAIMS[id]()


def scorecard(ids: list[str] | None = None) -> pd.DataFrame:
    """Test the claims in ``ids``. By default that is all of them, which takes minutes.

    Returns
    -------
    pandas.DataFrame
        One row a claim, indexed by id, with the fields that :func:`finding` gives.

    Examples
    --------
    >>> scorecard(["B2", "B3"])["where"].tolist()
    ['§3.1', '§3.2']
    """
    entries = [finding(id) for id in (claim_ids() if ids is None else ids)]
    return pd.DataFrame(entries, columns=Entry._fields).set_index("id")


def claim_ids() -> list[str]:
    """The ids of all claims, by paper and then by number."""
    for module in pkgutil.iter_modules(verdicts.__path__, f"{verdicts.__name__}."):
        importlib.import_module(module.name)
    return sorted(_CLAIMS, key=lambda id: (id[0], int(id[1:])))
