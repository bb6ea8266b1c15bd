import numpy as np
import pytest

import hmmlit as hl
from tests.reference import enumerate_paths

START = hl.random_model(hl.topology.from_mask(np.tri(3).T), 4, rng=0)  # it may start anywhere
DATA = hl.Sequences([*START.sample([5, 1, 4, 5], rng=1).observations, [2, None, 0]])


def normalise(counts):
    return counts / counts.sum(axis=-1, keepdims=True)


def algorithm_3_1(
    loops, initial_val, recurrent_frac, sequential=True, hard=True, count_first_twice=False
):
    """The paper's steps one by one, with the best path found by listing all paths."""
    rng, allowed = np.random.default_rng(7), START.transition > 0
    pi, a, b = (
        initial_val * loops * (p > 0.0)
        for p in (START.initial, START.transition, START.emission.probs)
    )
    for _ in range(loops):
        for k, x in enumerate(DATA):
            if sequential or k == 0:
                known = pi.copy(), a.copy(), b.copy()
            noise = np.zeros((3, 3))
            noise[allowed] = rng.random(allowed.sum())
            noisy = known[1] + known[1].max() / recurrent_frac * noise
            model = hl.HMM(
                normalise(known[0]), normalise(noisy), hl.Categorical(normalise(known[2]))
            )
            listed = enumerate_paths(model, x)
            states = (
                np.eye(3)[listed.paths[listed.log_joint.argmax()]] if hard else listed.posterior
            )
            pi += states[0]
            a += states[:-1].T @ states[1:] if hard else listed.transitions
            states[0] *= 1 + count_first_twice
            b += states.T @ (x[:, None] == np.arange(4))
    return hl.HMM(normalise(pi), normalise(a), hl.Categorical(normalise(b)))


@pytest.mark.parametrize("start", [START, START.replace(tied=range(3))], ids=["compiled", "python"])
@pytest.mark.parametrize(
    "options", [{}, {"sequential": False}, {"hard": False}, {"count_first_twice": True}], ids=str
)
@pytest.mark.parametrize("settings", [(10, 5.0, 1.25), (3, 0.1, 4.0)])
def test_it_follows_the_paper_step_by_step(start, settings, options):
    expected = algorithm_3_1(*settings, **options)
    result = hl.viterbi_path_counting(start, DATA, *settings, rng=7, **options)
    np.testing.assert_allclose(result.model.initial, expected.initial)
    np.testing.assert_allclose(result.model.transition, expected.transition)
    np.testing.assert_allclose(result.model.emission.probs, expected.emission.probs)
    assert result.history[-1] == pytest.approx(expected.log_likelihood(DATA).sum())
    assert (len(result.history), result.converged) == (settings[0], None)


def test_without_noise_the_seed_does_not_matter():
    first, second = (
        hl.viterbi_path_counting(START, DATA, recurrent_frac=np.inf, rng=s) for s in (0, 1)
    )
    assert first.model == second.model


def test_it_separates_gaussian_states():
    truth = hl.HMM([1, 0], [[0.9, 0.1], [0, 1]], hl.Gaussian([0, 6], [1, 1]))
    data, _ = truth.sample(25, 40, rng=0)
    model = hl.viterbi_path_counting(truth, data, loops=5, initial_val=1, rng=0).model
    assert model.emission.means[:, 0] == pytest.approx([0, 6], abs=1)


@pytest.mark.parametrize("name", ["loops", "initial_val", "recurrent_frac"])
def test_zero_settings_are_refused(name):
    with pytest.raises(ValueError, match=name):
        hl.viterbi_path_counting(START, DATA, **{name: 0})
