import numpy as np
import pytest

import hmmlit as hl
from hmmlit.studies import foundations
from hmmlit.studies.claims import Verdict
from hmmlit.studies.verdicts.foundations import _b1, _d1


def test_the_joint_law_is_the_product_along_a_path():
    joint = foundations.joint_law(hl.examples.diary_model(), 3)
    assert joint[0, 0, 1, 1, 1, 2] == pytest.approx(0.8 * 0.7 * 0.2 * 0.4 * 0.6 * 0.5)
    assert joint.sum() == pytest.approx(1)


def test_two_coins_become_dependent_given_their_parity():
    joint = (np.indices((2, 2, 2)).sum(axis=0) % 2 == 0) / 4
    assert foundations.conditional_information(joint, [0], [1], []) == pytest.approx(0)
    assert foundations.conditional_information(joint, [0], [1], [2]) == pytest.approx(np.log(2))


@pytest.mark.parametrize(
    ("test", "study", "column", "value"),
    [
        (_b1, "independence", "past_future", 1e-6),
        (_b1, "independence", "observation", 1e-6),
        (_b1, "independence", "marginal", 1e-6),
        (_d1, "ascent", "gain", -1e-6),
        (_d1, "ascent", "filled", 1),
    ],
)
def test_one_bad_row_overturns_a_verdict(monkeypatch, test, study, column, value):
    rows = getattr(foundations, study)(n_trials=2)
    monkeypatch.setattr(foundations, study, lambda: rows)
    assert test().verdict == Verdict.HOLDS
    rows.loc[3, column] = value
    assert test().verdict == Verdict.FAILS
