import pandas as pd
import pytest

from hmmlit.studies import ordering
from hmmlit.studies.claims import Verdict
from hmmlit.studies.verdicts import ordering as verdicts


def test_only_path_counting_depends_on_order_or_falls():
    largest = ordering.guarantees(n_trials=10).groupby("method")[["shift", "fall"]].max()
    assert (largest.loc["baum-welch"] < ordering.NOTICEABLE).all()
    assert (largest.loc["path-counting"] > 1e-3).all()


def test_large_seeds_make_the_order_matter_less():
    table = ordering.sensitivity(n_trials=10).query("change == 'shuffled' and n_train == 10")
    spread = table.groupby("initial_val")["effect"].std()
    assert 0 < spread[5] < spread[0.3]


@pytest.mark.parametrize(
    ("own", "other", "control", "expected"),
    [
        ((1, 1), (0, 0), (0, 0), Verdict.HOLDS),
        ((1, 0), (0, 1), (0, 0), Verdict.CONDITIONS),
        ((1, 0), (1, 0), (0, 0), Verdict.FAILS),
        ((1, 1), (1, 1), (0, 1), Verdict.FAILS),
    ],
)
def test_the_verdict_follows_its_rule(monkeypatch, own, other, control, expected):
    rows = [
        ("left-right", 5, 5, "path-counting", *own),
        ("banded", 5, 5, "path-counting", *other),
        ("banded", 5, 5, "baum-welch", *control),
    ]
    columns = ["topology", "n_distinct", "initial_val", "method", "shift", "fall"]
    monkeypatch.setattr(ordering, "guarantees", lambda: pd.DataFrame(rows, columns=columns))
    assert verdicts._d2().verdict == expected
