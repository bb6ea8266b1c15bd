import numpy as np
import pytest
from scipy import stats

import hmmlit as hl
from hmmlit import theory

DIARY = hl.examples.diary_model()


def between(joint, first, second):
    def entropy(axes):
        return stats.entropy(np.einsum(joint, range(joint.ndim), axes).ravel())

    return entropy(first) + entropy(second) - entropy(first + second)


@pytest.mark.parametrize("shape", ["ergodic", "left-right"])
def test_the_theorems_quantities_match_the_joint_law_written_out(shape):
    probs = np.array([[0.6, 0.4, 0], [0.1, 0.2, 0.7], [0, 0.5, 0.5]])
    model = hl.random_model(hl.topology.resolve(shape, 3), hl.Categorical(probs), rng=1)
    a = model.transition
    joint = np.einsum("i,ij,jk,ix,jy,kz->xyzijk", model.initial, a, a, probs, probs, probs)
    found = theory.accuracy_conditions(joint.sum(axis=(3, 4, 5)), model)
    for t in range(3):
        others = [s for s in range(3) if s != t]
        expected = [
            between(joint, *pair) for pair in [([t], others), (others, [3 + t]), ([t], [3 + t])]
        ]
        np.testing.assert_allclose([values[t] for values in found[:3]], expected, atol=1e-12)
    assert found.met == (True, True, True)


def test_each_condition_can_fail():
    copies = np.eye(3) / 3
    forgetful = hl.HMM([1 / 3] * 3, np.full((3, 3), 1 / 3), hl.Categorical(np.eye(3)))
    assert theory.accuracy_conditions(copies, forgetful).met == (False, True, True)
    assert theory.accuracy_conditions(copies, DIARY).met == (False, False, False)


@pytest.mark.parametrize("n", [1, 2, 3, 5])
def test_the_bounds_never_exceed_the_true_state_count(n):
    law = theory.sequence_law(hl.random_model(hl.topology.ergodic(n), 3, n, concentration=0.5), 6)
    assert theory.state_bound(law) <= theory.rank_bound(law) == n


def test_shared_information_from_data_with_gaps():
    model = DIARY.replace(initial=[2 / 3, 1 / 3])
    words = model.sample(100_000, rng=0).observations.copy()
    words[::17] = None
    value, error = theory.estimate_shared_information([words], width=2)
    exact = theory.shared_information(theory.sequence_law(model, 5))[2]
    assert abs(value - exact) < 4 * error < exact / 3
    assert np.isnan(theory.estimate_shared_information("ab").value)
    with pytest.raises(ValueError, match="must be symbols"):
        theory.estimate_shared_information([0.5, 1.5, 2.5])


@pytest.mark.parametrize(
    ("law", "message"),
    [
        (np.ones((2, 3)) / 6, "equal size"),
        (np.ones((2, 2)), "law sums to 4"),
        ([[1.5, -0.5], [0, 0]], r"law\[0, 1\]"),
        ([np.nan, 1], r"law\[0\]"),
        (np.ones((2, 2)) / 4, "2 symbols, but the model has 3"),
    ],
)
def test_bad_laws_are_refused(law, message):
    with pytest.raises(ValueError, match=message):
        theory.accuracy_conditions(law, DIARY)
