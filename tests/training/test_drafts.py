"""A trainer's one loop gives the same whether it is compiled or Python runs it."""

from functools import partial

import numpy as np
import pytest

import hmmlit as hl
from hmmlit._engine import loops
from tests.reference import example_model

SHORT = {"max_iter": 6, "tol": 0}
TRAINERS = {
    "baum-welch": partial(hl.baum_welch, pseudocount=0.3, weights=[1, 2, 0.5, 1], **SHORT),
    "frozen": partial(hl.baum_welch, pseudocount=0.3, frozen=["initial", "emission"], **SHORT),
    "ensemble": partial(hl.ensemble_average, rng=0, pseudocount=0.5, unvisited="skip", **SHORT),
    "path counting": partial(hl.viterbi_path_counting, loops=3, rng=0, count_first_twice=True),
}


@pytest.mark.parametrize("family", ["categorical", "diagonal", "full"])
@pytest.mark.parametrize("train", TRAINERS.values(), ids=TRAINERS)
def test_compiled_and_in_python_alike(family, train, monkeypatch):
    rng = np.random.default_rng(0)
    start = example_model(family, hl.topology.ergodic(3), rng)
    values = start.sample(80, rng=rng).observations.astype(float)
    values[rng.random(values.shape) < 0.05] = np.nan
    data, finished, run = hl.Sequences(values, [30, 9, 21, 20]), [], loops.run_compiled
    monkeypatch.setattr(loops, "run_compiled", lambda *job: finished.append(run(*job)) or True)
    compiled = train(start, data)
    assert finished == [True]
    monkeypatch.setattr(loops, "is_small", lambda *_: False)
    plain = train(start, data)
    assert finished == [True]
    np.testing.assert_allclose(compiled.history, plain.history, rtol=1e-10)
    np.testing.assert_allclose(compiled.model.transition, plain.model.transition, rtol=1e-8)
    for name, array in plain.model.emission.parameters.items():
        np.testing.assert_allclose(getattr(compiled.model.emission, name), array, rtol=1e-8)


def test_a_cap_that_is_never_reached_changes_no_ensemble():
    start = hl.random_model(hl.topology.ergodic(3), 4, rng=0)
    data = start.sample(200, 6, rng=1).observations
    low, high = (hl.ensemble_average(start, data, 0, tol=1e-3, max_iter=k) for k in (1000, 10**6))
    np.testing.assert_allclose(low.model.emission.probs, high.model.emission.probs)


@pytest.mark.parametrize("train", TRAINERS.values(), ids=TRAINERS)
def test_an_impossible_step_is_named_in_the_whole_data(train):
    start = hl.HMM([1], [[1]], hl.Categorical([[0.5, 0.5, 0]]))
    with pytest.raises(hl.ImpossibleSequenceError, match=r"sequence 2 \('c'\), step 1"):
        train(start, hl.Sequences([[0], [1, 1], [0, 2], [1]], names="abcd"))
