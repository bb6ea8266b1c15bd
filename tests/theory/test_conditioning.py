import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hmmlit as hl
from hmmlit.theory import inverse_condition_number

seeded = settings(derandomize=True, deadline=None, max_examples=30)
models = st.builds(
    lambda n, m, seed: hl.random_model(hl.topology.ergodic(n), m, seed),
    st.integers(2, 6),
    st.integers(1, 6),
    st.integers(0, 1000),
)


def by_eigenvalues(rows):
    eigenvalues = np.linalg.eigvalsh(rows @ rows.T)
    return np.sqrt(eigenvalues[0] / eigenvalues[-1])


def augmented(model):
    return np.hstack([model.transition, model.emission.probs])


@pytest.mark.parametrize("p", [0.5, 0.7, 1.0])
def test_symmetric_two_state_model_has_a_closed_form(p):
    rows = [[p, 1 - p], [1 - p, p]]
    model = hl.HMM([0.5, 0.5], rows, hl.Categorical(rows))
    assert inverse_condition_number(model) == pytest.approx(2 * p - 1, abs=1e-12)


@seeded
@given(models)
def test_agrees_with_the_eigenvalues_of_the_gram_matrix(model):
    assert inverse_condition_number(model) == pytest.approx(by_eigenvalues(augmented(model)))


@seeded
@given(models, st.integers(0, 1000))
def test_weighting_never_lowers_it_and_ignores_scale_and_labels(model, seed):
    rng = np.random.default_rng(seed)
    occupancy, order = rng.random(model.n_states), rng.permutation(model.n_states)
    weighted = inverse_condition_number(model, occupancy)
    assert inverse_condition_number(model) - 1e-12 <= weighted <= 1
    relabelled = inverse_condition_number(model.permute(order), 50 * occupancy[order])
    assert relabelled == pytest.approx(weighted)


@seeded
@given(models)
def test_equal_occupancy_is_plain_and_zero_drops_the_state(model):
    occupancy = np.ones(model.n_states)
    plain = inverse_condition_number(model)
    assert inverse_condition_number(model, occupancy) == pytest.approx(plain)
    occupancy[0] = 0
    without = by_eigenvalues(augmented(model)[1:])
    assert inverse_condition_number(model, occupancy) == pytest.approx(without)


@pytest.mark.parametrize("occupancy", [[1], [0, 0], [1, -1], [1, np.nan], [1, np.inf]])
def test_bad_occupancy_is_refused(occupancy):
    with pytest.raises(ValueError, match="occupancy must"):
        inverse_condition_number(hl.examples.diary_model(), occupancy)


def test_other_families_are_refused():
    with pytest.raises(TypeError, match="categorical emissions, not Poisson"):
        inverse_condition_number(hl.HMM([1], [[1]], hl.Poisson([2.0])))
