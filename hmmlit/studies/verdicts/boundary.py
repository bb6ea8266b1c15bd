"""Verdicts on the maps of which trainer wins where: D3 to D6, and D16."""

from collections.abc import Sequence

import pandas as pd

from hmmlit.studies.boundary import panel, slope
from hmmlit.studies.claims import Finding, Verdict, claim

PAGE = "davis-lovell/boundary"
RULE = (
    "Each part of the claim names a winner in a set of cells. Does not hold if, in some part, "
    "more cells are decided against that winner than for it. Holds if every part has 90% of its "
    "cells decided for it, and every trend that the paper states is decided in the stated "
    "direction; otherwise holds with conditions."
)


def judge(parts: Sequence[pd.Series], trends: Sequence[int] = ()) -> Verdict:
    """Apply the rule to signs that are 1 for the claim, -1 against it, and 0 if undecided."""
    if any(signs.sum() < 0 for signs in parts):
        return Verdict.FAILS
    confirmed = all((signs == 1).mean() >= 0.9 for signs in parts)
    return Verdict.HOLDS if confirmed and all(t == 1 for t in trends) else Verdict.CONDITIONS


def _tally(signs: pd.Series) -> str:
    return f"wins {(signs == 1).sum()} and loses {(signs == -1).sum()} of {len(signs)} cells"


def _trend(letter: str) -> tuple[list[int], str]:
    signs = [slope(panel(letter), axis).sign for axis in ("n_symbols", "length")]
    words = [{1: "grows", 0: "has no clear trend", -1: "shrinks"}[sign] for sign in signs]
    return signs, "its lead {} with M and {} with length".format(*words)


@claim(
    "D3",
    where="Fig. 4a",
    statement="Baum-Welch beats the ensemble on one distinct sequence, and loses on more.",
    rule=RULE,
    page=PAGE,
)
def _d3() -> Finding:
    one, more = -panel("a").query("n_distinct == 1")["sign"], panel("a").query("n_distinct > 1")
    return Finding(
        judge([one, more["sign"]]),
        f"On one sequence Baum-Welch {_tally(one)}; on more, the ensemble {_tally(more['sign'])}.",
    )


@claim(
    "D4",
    where="Fig. 4b",
    statement="The ensemble beats Baum-Welch at every alphabet size M and length, and by more as "
    "they grow.",
    rule=RULE,
    page=PAGE,
)
def _d4() -> Finding:
    signs, (trends, words) = panel("b")["sign"], _trend("b")
    return Finding(judge([signs], trends), f"The ensemble {_tally(signs)}; {words}.")


@claim(
    "D5",
    where="Fig. 5",
    statement="Path counting beats both other trainers at every number of states and of distinct "
    "sequences.",
    rule=RULE,
    page=PAGE,
)
def _d5() -> Finding:
    c, d = panel("c")["sign"], panel("d")["sign"]
    return Finding(
        judge([c, d]),
        f"Path counting {_tally(c)} against the ensemble, and {_tally(d)} against Baum-Welch.",
    )


@claim(
    "D6",
    where="Fig. 6",
    statement="Path counting beats the ensemble, most for large alphabets and short sequences, "
    "and Baum-Welch, most for large alphabets and long sequences.",
    rule=RULE,
    page=PAGE,
)
def _d6() -> Finding:
    e, f = panel("e")["sign"], panel("f")["sign"]
    (e_trends, e_words), (f_trends, f_words) = _trend("e"), _trend("f")
    return Finding(
        judge([e, f], [e_trends[0], -e_trends[1], *f_trends]),
        f"Against the ensemble, path counting {_tally(e)}, and {e_words}. "
        f"Against Baum-Welch it {_tally(f)}, and {f_words}.",
    )


@claim(
    "D16",
    where="§6",
    statement="Baum-Welch is generally best below three sequences, and path counting above.",
    rule=RULE,
    page=PAGE,
)
def _d16() -> Finding:
    a, c, d = (panel(letter)["sign"] for letter in "acd")
    n_distinct = a.index.get_level_values("n_distinct")
    # To be best is to beat both others, so a cell's sign is the lower of the two.
    few, many = (-a).clip(upper=-d)[n_distinct < 3], c.clip(upper=d)[n_distinct > 3]
    return Finding(
        judge([few, many]),
        f"Below three sequences Baum-Welch {_tally(few)}; above, path counting {_tally(many)}.",
    )
