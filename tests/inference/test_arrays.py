"""The door itself: plain arrays in, with no model and no family."""

import numpy as np
import pytest

import hmmlit as hl
from hmmlit import inference
from tests.reference import enumerate_paths, example_model, log_densities

HALVES = [0.5, 0.5], np.full((2, 2), 0.5)


def test_every_answer_agrees_with_all_paths_enumerated():
    rng = np.random.default_rng(0)
    model = example_model("diagonal", hl.topology.banded(3), rng)
    data = model.sample([4, 1, 6], rng=rng).observations
    problem = model.initial, model.transition, log_densities(model.emission, data.values)
    listed = [enumerate_paths(model, x) for x in data]
    scores = [np.logaddexp.reduce(each.log_joint) for each in listed]

    smoothed = inference.smooth(*problem, data.offsets)
    np.testing.assert_allclose(inference.score(*problem, data.offsets), scores)
    np.testing.assert_allclose(smoothed.log_likelihood, scores)
    np.testing.assert_allclose(smoothed.posterior, np.vstack([each.posterior for each in listed]))
    np.testing.assert_allclose(smoothed.first, sum(each.posterior[0] for each in listed))
    np.testing.assert_allclose(smoothed.transitions, sum(each.transitions for each in listed))
    last = inference.filter(*problem, data.offsets)[data.offsets[1:] - 1]
    np.testing.assert_allclose(last, [each.posterior[-1] for each in listed])
    paths, best = inference.viterbi(*problem, data.offsets)
    assert paths.tolist() == [q for each in listed for q in each.paths[each.log_joint.argmax()]]
    np.testing.assert_allclose(best, [each.log_joint.max() for each in listed])


def test_a_long_sequence_keeps_every_posterior_beside_its_counts():
    model = hl.HMM([1, 0], [[0.9, 0.1], [0.2, 0.8]], hl.Gaussian([0, 2], [1, 1]))
    x = model.sample(80_000, rng=0).observations
    smoothed = inference.smooth(model.initial, model.transition, model.emission.log_density(x))
    np.testing.assert_allclose(smoothed.posterior, model.posterior(x), atol=1e-12)
    np.testing.assert_allclose(smoothed.transitions.sum(axis=0), smoothed.posterior[1:].sum(axis=0))


def test_a_known_state_is_a_mask():
    evidence = np.array([[0, 0], [-np.inf, 0], [0, 0]])
    posterior = inference.smooth([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], evidence).posterior
    np.testing.assert_allclose(posterior, [[0.1, 0.9], [0, 1], [0.1, 0.9]])


def test_a_matrix_that_is_changed_between_calls_is_read_again():
    transition, evidence = np.eye(9), np.where(np.eye(9)[[0, 8]], 0, -np.inf)
    assert inference.score(np.eye(9)[0], transition, evidence) == -np.inf
    transition[0] = np.eye(9)[8]
    assert inference.score(np.eye(9)[0], transition, evidence) == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((*HALVES, np.zeros((4, 3))), r"shape \(4, 3\), not \(steps, states\) = \(4, 2\)"),
        ((*HALVES, np.zeros(4)), "evidence has shape"),
        ((*HALVES, [[0, np.nan]]), r"evidence\[0, 1\]"),
        ((*HALVES, np.zeros((4, 2)), [0, 5]), "rise from 0 to 4"),
        ((*HALVES, np.zeros((4, 2)), [0, 3, 3, 4]), "rise from 0 to 4"),
        ((*HALVES, np.zeros((4, 2)), np.array([0, 5, 4], np.uint8)), "rise from 0 to 4"),
        (([1.0], HALVES[1], np.zeros((4, 2))), "initial has 1 states"),
        (([0.5, 0.5], np.ones((2, 2)), np.zeros((4, 2))), "row 0 of transition"),
        ((*HALVES, [[0, 0], [0, 0], [-np.inf] * 2], [0, 1, 3]), "sequence 1, step 1"),
    ],
)
@pytest.mark.parametrize("call", [inference.filter, inference.smooth, inference.viterbi])
def test_bad_arrays_are_refused(call, arguments, message):
    with pytest.raises(ValueError, match=message):
        call(*arguments)
