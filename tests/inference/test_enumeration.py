"""Every inference call against all paths enumerated."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import hmmlit as hl
from hmmlit.training.counts import expected_counts
from tests.reference import FAMILIES, enumerate_paths, example_model


@st.composite
def problems(draw, family):
    """A model with zeros anywhere, on either side of a block of eight states, and gappy data."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n = draw(st.sampled_from([1, 2, 3, 5, 8, 9, 17]))
    mask = (rng.random((n, n)) < draw(st.sampled_from([0.2, 0.6, 1.0]))) | np.eye(n)[
        rng.permutation(n)
    ].astype(bool)
    first = (rng.random(n) < 0.5) | (np.arange(n) == rng.integers(n))
    model = example_model(family, hl.topology.from_mask(mask, first), rng)
    lengths = draw(st.lists(st.integers(1, 5 if n <= 5 else 3), min_size=1, max_size=6))
    values = model.sample(lengths, rng=rng).observations.values.astype(float)
    values[rng.random(values.shape) < draw(st.sampled_from([0, 0.3]))] = np.nan
    return model, hl.Sequences(values, lengths)


@pytest.mark.parametrize("family", FAMILIES)
@settings(max_examples=20, derandomize=True, deadline=None, database=None)
@given(st.data())
def test_a_batch_agrees_with_enumeration(family, chooser):
    model, data = chooser.draw(problems(family))
    listed = [enumerate_paths(model, x) for x in data]
    close = {"rtol": 1e-11, "atol": 1e-11}
    np.testing.assert_allclose(
        model.log_likelihood(data), [e.log_likelihood for e in listed], **close
    )
    np.testing.assert_allclose(
        model.posterior(data).values, np.vstack([e.posterior for e in listed]), **close
    )
    weights = np.arange(len(data)) / 2
    pairs = sum(w * e.transitions for w, e in zip(weights, listed))
    np.testing.assert_allclose(expected_counts(model, data, weights).transition, pairs, **close)
    for x, e, filtered, path, log_prob in zip(
        data, listed, model.filter(data), *model.viterbi(data)
    ):
        t = len(x) // 2
        np.testing.assert_allclose(
            filtered[t], enumerate_paths(model, x[: t + 1]).posterior[-1], **close
        )
        own = e.log_joint[(e.paths == path).all(axis=1)][0]
        np.testing.assert_allclose([log_prob, own], e.log_joint.max(), **close)


def test_sequences_give_the_same_answers_together_and_alone():
    model = hl.random_model(hl.topology.ergodic(11), 4, rng=0)
    data = [[1], [0, 3, 2], [2, 2, 0, 1, 3]]
    for k, x in enumerate(data):
        assert model.log_likelihood(data)[k] == pytest.approx(model.log_likelihood(x), rel=1e-14)
        np.testing.assert_allclose(model.posterior(data)[k], model.posterior(x), rtol=1e-13)
        np.testing.assert_array_equal(model.viterbi(data).path[k], model.viterbi(x).path)


def test_sampled_paths_follow_the_posterior():
    model, x = hl.random_model(hl.topology.left_right(3), 3, rng=1), [0, 2, 1, 1]
    listed = enumerate_paths(model, x)
    drawn = model.sample_paths([[1], x], 20_000, rng=0)[1]
    seen = np.bincount(np.ravel_multi_index(drawn.T, [3] * 4), minlength=81)
    expected = 20_000 * np.exp(listed.log_joint - listed.log_likelihood)
    assert not seen[expected == 0].any()
    assert stats.chisquare(seen[expected > 0], expected[expected > 0]).pvalue > 1e-4


def test_samples_follow_the_model():
    model = hl.random_model(hl.topology.cyclic(3), 2, rng=2)
    observations, states = model.sample(3, 40_000, rng=0)
    codes = observations.values.reshape(-1, 3) @ [4, 2, 1]
    every = [[c >> 2, c >> 1 & 1, c & 1] for c in range(8)]
    expected = 40_000 * np.exp([enumerate_paths(model, x).log_likelihood for x in every])
    assert stats.chisquare(np.bincount(codes), expected).pvalue > 1e-4
    paths = states.values.reshape(-1, 3)
    assert model.transition[paths[:, :-1], paths[:, 1:]].all()


@pytest.mark.parametrize("nudge", [0, 1e-15, -1e-15])
def test_ties_go_to_the_lowest_state_whatever_the_rounding(nudge):
    row = [0.5 - nudge, 0.5 + nudge]
    model = hl.HMM(row, [row, row], hl.Categorical([[0.3, 0.7]] * 2))
    assert not model.viterbi([0, 1, 1, 0] * 500).path.any()
