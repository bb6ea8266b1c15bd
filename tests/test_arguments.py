"""An argument that would have no effect is refused."""

import io
import subprocess
import sys

import pandas as pd
import pytest

import hmmlit as hl

MODEL, DATA = hl.examples.diary_model(), [hl.examples.DIARY] * 2
TABLE = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=2), "x": [1, 2]})
COUNTS = hl.HMM([1], [[1]], hl.Poisson([2]))
CALLS = [
    ("covariance", lambda: hl.fit(DATA, 2, covariance="full")),
    ("covariance", lambda: hl.compare(DATA, covariance="full")),
    ("covariance", lambda: hl.supervised(DATA, DATA, covariance="full")),
    ("n_components", lambda: hl.HMMClassifier(n_components=2).fit(DATA, [0, 1])),
    ("symbols", lambda: hl.fit([1, 2], 2, COUNTS.emission, symbols=3)),
    ("max_iter", lambda: hl.fit(DATA, 2, trainer="path-counting", max_iter=5)),
    ("max_iter", lambda: hl.HMMClassifier(trainer="path-counting", tol=1).fit(DATA, [0, 1])),
    ("variance_floor", lambda: hl.baum_welch(MODEL, DATA, variance_floor=0.1)),
    ("variance_floor", lambda: hl.viterbi_training(COUNTS, [1, 2], variance_floor=0.1)),
    ("variance_floor", lambda: hl.ensemble_average(MODEL, DATA, variance_floor=0.1)),
    ("variance_floor", lambda: hl.viterbi_path_counting(MODEL, DATA, variance_floor=0.1)),
    (
        "variance_floor",
        lambda: hl.maximum_mutual_information([MODEL] * 2, DATA, [0, 1], variance_floor=1),
    ),
    ("date_format", lambda: hl.tables.from_frame(TABLE, "x", date_format="%Y")),
    ("date_format", lambda: hl.tables.from_frame(TABLE, "x", time="day", date_format="%Y")),
    ("encoding", lambda: hl.read_csv(io.StringIO("a,b"), encoding="cp1252")),
    ("rng", lambda: hl.plots.durations(MODEL, rng=0)),
    ("bins", lambda: hl.theory.estimate_mutual_information("abab", 1, bins=4)),
]


@pytest.mark.parametrize(("name", "call"), CALLS)
def test_an_idle_argument_is_refused(name, call):
    with pytest.raises(ValueError, match=f"{name} (is only|and tol are not) for"):
        call()


def test_a_variance_floor_reaches_a_gaussian():
    start = hl.HMM([1], [[1]], hl.Gaussian([0.0], [1.0]))
    result = hl.baum_welch(start, [0.0, 1.0, 0.0], variance_floor=100)
    assert result.model.emission.covariances.min() > 100


def test_the_choice_of_path_counting_can_be_fitted():
    data = MODEL.sample(10, 10, rng=0).observations
    table = hl.compare(data, 2, trainer="path-counting", restarts=1, tol=1e-2, rng=0)
    assert "tol" not in table.choice or table.choice["trainer"] != "path-counting"
    hl.fit(data, **table.choice, rng=0)


def test_a_topology_is_taken_by_name():
    masks = hl.topology.cyclic(3)
    assert hl.random_model("cyclic", 2, 0, n_states=3) == hl.random_model(masks, 2, 0)
    assert hl.uniform_model("cyclic", 2, n_states=3) == hl.uniform_model(masks, 2)
    with pytest.raises(ValueError, match="n_states must be"):
        hl.random_model("cyclic", 2)
    with pytest.raises(ValueError, match="3 states, not 4"):
        hl.uniform_model(masks, 2, n_states=4)


def test_every_public_name_resolves_after_a_bare_import():
    code = "import hmmlit as hl; hl.tables.decode; [getattr(hl, name) for name in hl.__all__]"
    subprocess.run([sys.executable, "-c", code], check=True)
