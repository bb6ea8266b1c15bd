import numpy as np
import pytest

import hmmlit as hl
from hmmlit import theory


def split_first_state(model, share=0.3):
    rows = np.r_[np.arange(model.n_states), 0]
    scale = np.r_[share, np.ones(model.n_states - 1), 1 - share]
    transition = model.transition[np.ix_(rows, rows)] * scale
    return hl.HMM(model.initial[rows] * scale, transition, model.emission.take(rows))


@pytest.mark.parametrize("n", [1, 2, 5, 30])
@pytest.mark.parametrize("family", ["categorical", "gaussian", "poisson"])
def test_splitting_a_state_changes_nothing_but_a_nudge_does(n, family):
    values = np.random.default_rng(n).random((n, 1)) + 0.1
    make = {
        "categorical": lambda v: hl.Categorical(np.c_[v, np.ones(n)] / (v + 1)),
        "gaussian": lambda v: hl.Gaussian(v, values),
        "poisson": hl.Poisson,
    }[family]
    model = hl.random_model(hl.topology.ergodic(n), make(values), rng=0)
    assert theory.same_process(model, split_first_state(model))
    assert not theory.same_process(model, model.replace(emission=make(values + 1e-5)))


def test_a_difference_that_shows_only_after_sixty_steps():
    def counter(n):
        transition = np.eye(n)[np.r_[1:n, n - 1]]
        return hl.HMM(np.eye(n)[0], transition, hl.Categorical([[0.5, 0.5]] * (n - 1) + [[1, 0]]))

    assert not theory.same_process(counter(61), counter(62))
    assert theory.same_process(counter(61), split_first_state(counter(61)))


def test_agrees_with_enumeration_on_coarse_models():
    rng, answers = np.random.default_rng(0), []

    def draw():
        rows = np.array([[0, 1], [0.5, 0.5], [1, 0]])[rng.integers(3, size=5)]
        return hl.HMM(rows[0], rows[1:3], hl.Categorical(rows[3:]))

    for _ in range(300):
        a, b = draw(), draw()
        answers.append(np.allclose(theory.sequence_law(a, 5), theory.sequence_law(b, 5)))
        assert theory.same_process(a, b) == answers[-1]
    assert 0 < sum(answers) < len(answers)


def test_a_mixture_is_an_hmm_with_equal_rows():
    mixture = hl.HMM([1], [[1]], hl.GaussianMixture([[0.3, 0.7]], [[0.0, 4.0]], [[1.0, 2.0]]))
    states = hl.HMM([0.3, 0.7], [[0.3, 0.7]] * 2, hl.Gaussian([[0.0], [4.0]], [[[1.0]], [[2.0]]]))
    assert theory.same_process(mixture, states)
    assert not theory.same_process(mixture, states.replace(transition=np.eye(2)))


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        (hl.Categorical([[0.5, 0.5]], "ab"), hl.Categorical([[0.5, 0.5]], "ba"), "alphabets"),
        (hl.Categorical([[1.0]]), hl.Poisson([1.0]), "not comparable"),
        (hl.Gaussian([[1.0]], [[1.0]]), hl.Poisson([1.0]), "not comparable"),
        (hl.Poisson([[1.0, 2.0]]), hl.Poisson([1.0]), "2 and 1 features"),
    ],
)
def test_models_of_different_observations_are_refused(first, second, message):
    with pytest.raises(ValueError, match=message):
        theory.same_process(hl.HMM([1], [[1]], first), hl.HMM([1], [[1]], second))
