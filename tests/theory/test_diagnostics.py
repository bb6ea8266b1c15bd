import numpy as np
import pytest
from scipy.special import entr

import hmmlit as hl

MODELS = [
    hl.random_model(hl.topology.resolve(name, n_states), 3, rng=n_states, concentration=0.5)
    for name in ("ergodic", "left-right", "cyclic")
    for n_states in (2, 3, 4)
]


def joint_law(model, length):
    """Tabulate p(q, x) from the factorisation alone, on axes Q_1, X_1, Q_2, X_2 and so on."""
    probs = model.emission.probs
    joint = model.initial[:, None] * probs
    for _ in range(length - 1):
        joint = joint[..., None, None] * model.transition[:, None, :, None] * probs
    return joint


def conditional_information(joint, first, second, given):
    """Give I(first; second | given) in nats, for three sets of axes."""

    def entropy(axes):
        return entr(joint.sum(axis=tuple(set(range(joint.ndim)) - axes))).sum()

    u, v, w = set(first), set(second), set(given)
    return entropy(u | w) + entropy(v | w) - entropy(u | v | w) - entropy(w)


@pytest.mark.parametrize("model", MODELS)
def test_a_residual_is_what_least_squares_leaves(model):
    rows = np.hstack([model.transition, model.emission.probs])
    for state, residual in enumerate(hl.theory.state_residuals(model)):
        others = np.delete(rows, state, axis=0).T
        fitted = others @ np.linalg.lstsq(others, rows[state])[0]
        assert residual == pytest.approx(np.linalg.norm(rows[state] - fitted))


def test_a_copied_state_leaves_the_other_residuals_right():
    transition = [[0.5, 0.25, 0.25], [0.2, 0.4, 0.4], [0.2, 0.4, 0.4]]
    probs = [[0.9, 0.1], [0.3, 0.7], [0.3, 0.7]]
    first, copy = np.hstack([transition, probs])[:2]
    distance = np.linalg.norm(first - copy * (first @ copy) / (copy @ copy))
    residuals = hl.theory.state_residuals(hl.HMM([1, 0, 0], transition, hl.Categorical(probs)))
    np.testing.assert_allclose(residuals, [distance, 0, 0], atol=1e-9)


def test_a_lone_state_keeps_its_whole_length():
    model = hl.HMM([1], [[1]], hl.Categorical([[0.5, 0.5]]))
    assert hl.theory.state_residuals(model) == pytest.approx([np.sqrt(1.5)])


@pytest.mark.parametrize("model", MODELS)
def test_context_information_matches_the_joint_table_and_bounds_filtering(model):
    joint = joint_law(model, 4)
    measured = hl.theory.context_information(model, 4)
    assert measured[0] == 0
    for step in range(1, 4):
        state, symbol, past = [2 * step], [2 * step + 1], range(1, 2 * step, 2)
        expected = conditional_information(joint, state, [2 * step - 2], symbol)
        assert measured[step] == pytest.approx(expected, abs=1e-12)
        assert conditional_information(joint, state, past, symbol) <= measured[step] + 1e-12


@pytest.mark.parametrize(
    ("transition", "probs"),
    [([[0.3, 0.7], [0.3, 0.7]], [[0.6, 0.4], [0.1, 0.9]]), ([[0.9, 0.1], [0.2, 0.8]], np.eye(2))],
    ids=["no memory", "visible states"],
)
def test_context_adds_nothing(transition, probs):
    model = hl.HMM([0.5, 0.5], transition, hl.Categorical(probs))
    np.testing.assert_allclose(hl.theory.context_information(model, 5), 0, atol=1e-12)


def test_bad_arguments_are_named():
    counts = hl.HMM([1], [[1]], hl.Poisson([2.0]))
    with pytest.raises(TypeError, match="categorical emissions, not Poisson"):
        hl.theory.state_residuals(counts)
    with pytest.raises(TypeError, match="categorical emissions, not Poisson"):
        hl.theory.context_information(counts, 3)
    with pytest.raises(ValueError, match="length"):
        hl.theory.context_information(MODELS[0], 0)
