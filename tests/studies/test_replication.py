"""The studies behind the replication chapters, at small sizes."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import hmmlit as hl
from hmmlit.studies import boundary, classification, conditioning, gestures, paper, protocol, starts
from hmmlit.studies.claims import Verdict
from hmmlit.studies.intervals import summarise
from hmmlit.studies.verdicts.boundary import judge


def test_panels_cover_the_papers_grids_and_add_up():
    a, c, d = (boundary.panel(letter, n_trials=2)["mean"] for letter in "acd")
    assert a.unstack().shape == (10, 8)
    assert (a + c).to_numpy() == pytest.approx(d.to_numpy())
    assert boundary.panel("b", n_trials=2)["mean"].unstack().shape == (10, 12)


def test_slope_is_the_regression_on_the_trials():
    trials = pd.DataFrame(paper.FIG3_GRID * 200)
    noise = np.random.default_rng(0).normal(size=len(trials))
    trials["gain"] = 0.02 * trials["length"] + noise
    cells = summarise(trials, "gain", ["n_symbols", "length"])
    found, fit = boundary.slope(cells, "length"), stats.linregress(trials["length"], trials["gain"])
    assert found.mean == pytest.approx(fit.slope)
    assert found.high - found.mean == pytest.approx(1.96 * fit.stderr, rel=0.03)


@pytest.mark.parametrize(
    ("signs", "trends", "verdict"),
    [
        ([1] * 9 + [0], [1], Verdict.HOLDS),
        ([1] * 9 + [0], [0], Verdict.CONDITIONS),
        ([1] * 8 + [0, -1], [], Verdict.CONDITIONS),
        ([1, 0, -1, -1], [1], Verdict.FAILS),
    ],
)
def test_the_rule_for_maps_can_give_each_verdict(signs, trends, verdict):
    assert judge([pd.Series([1]), pd.Series(signs)], trends) is verdict


def test_both_kinds_of_start_see_the_same_data():
    frame = starts.unconstrained(n_trials=3)
    spread = frame.groupby(["method", "trial"])["quality"].std()
    assert (spread["truth"] == 0).all()
    assert (spread["baum-welch"] > 0).all()


def test_cyclic_initial_laws_stay_as_set():
    peaks = starts.cyclic(n_trials=5).pivot(index="trial", columns="method", values="peak")
    assert peaks["flat"].to_numpy() == pytest.approx(1 / 5)
    assert (peaks["averaged"] > 1 / 5).all()


def test_figure_9_spans_the_range_and_pairs_each_fit_with_its_truth():
    frame = conditioning.across_generators(n_trials=40)
    assert frame["true_icn"].min() < 0.3 < 0.85 < frame["true_icn"].max()
    wide = frame.pivot(index="trial", columns="method")
    assert wide["true_icn", "ensemble"].tolist() == wide["icn", "truth"].tolist()
    gap = wide["quality", "ensemble"] - wide["quality", "truth"]
    assert wide["excess", "ensemble"].tolist() == gap.tolist()


def test_true_models_classify_at_the_bayes_rate():
    rng, setting = np.random.default_rng(0), paper.FIG11.replace(n_test=20_000)
    first, second = protocol.draw(rng, setting), protocol.draw(rng, setting)
    laws = [hl.theory.sequence_law(data.truth, 5) for data in (first, second)]
    tests = first.test, second.test
    rate = classification.correct(first.truth, second.truth, tests) / 40_000
    assert rate == pytest.approx(np.maximum(*laws).sum() / 2, abs=0.01)
    assert classification.correct(first.truth, first.truth, tests) == 20_000


def test_splits_are_disjoint_stratified_and_two_to_one():
    labels = np.repeat(["a", "b"], [9, 30])
    train, test = gestures.split(labels, 12, np.random.default_rng(0))
    assert ["".join(labels[rows]) for rows in train + test] == ["a" * 6, "b" * 8, "aaa", "bbbb"]
    assert len(set(np.concatenate(train + test))) == 21


def test_shuffling_removes_position_and_nothing_else():
    rows = gestures.trial(np.random.default_rng(0), "splice", trainers={})
    frame = pd.DataFrame(rows).assign(trial=0)
    counted = frame[frame["method"] == "iid"].groupby("condition")["predicted"].agg(list)
    assert counted["recorded"] == counted["shuffled"]
    accuracy = gestures.accuracies(frame).loc[0]
    assert accuracy["recorded", "positions"] > 85
    assert accuracy["shuffled", "positions"] < 60
