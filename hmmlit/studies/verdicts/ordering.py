"""The verdict on what path counting gives up: D2."""

import pandas as pd

from hmmlit.studies import ordering
from hmmlit.studies.claims import Finding, Verdict, claim


def _events(trials: pd.DataFrame, method: str) -> pd.Series:
    """Count the trials in which the order mattered, and those in which the likelihood fell."""
    return (trials.loc[trials["method"] == method, ["shift", "fall"]] > ordering.NOTICEABLE).sum()


@claim(
    "D2",
    where="§2.3",
    statement="Unlike Baum-Welch, path counting depends on the order of the sequences, and need "
    "not raise the training likelihood at each loop.",
    rule="Each effect must occur at least once, by more than 10⁻⁸, and never for Baum-Welch. Holds "
    "if both occur in the setting of the paper's Fig. 11; holds with conditions if that takes "
    "banded models, more sequences or a smaller initial_val; otherwise does not hold.",
    page="foundations/path-counting",
)
def _d2() -> Finding:
    table = ordering.guarantees()
    paper_setting = {"topology": "left-right", "n_distinct": 5, "initial_val": 5}
    is_own = (table[list(paper_setting)] == pd.Series(paper_setting)).all(axis=1)
    own, other = (_events(table[rows], "path-counting") for rows in (is_own, ~is_own))
    control = _events(table, "baum-welch")
    verdict = Verdict.HOLDS if own.all() else Verdict.CONDITIONS
    return Finding(
        verdict if (own + other).all() and not control.any() else Verdict.FAILS,
        f"In {is_own.sum() // 2} trials of the paper's setting, reversing the sequences (noise "
        f"off) changes {own['shift']} models and the likelihood falls in {own['fall']} runs. With "
        f"banded models, more data or smaller seeds, the counts are {other['shift']} and "
        f"{other['fall']} of {(~is_own).sum() // 2}. For Baum-Welch they are {control['shift']} "
        f"and {control['fall']}.",
    )
