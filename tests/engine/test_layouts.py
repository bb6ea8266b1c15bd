"""Sequences that run side by side give what each gives alone, however they are shared out."""

import numpy as np
import pytest

import hmmlit as hl
from hmmlit._engine.chunks import cut_between
from hmmlit._engine.jit import kernel
from hmmlit._engine.recursions.groups import N_CLASSES, plan
from hmmlit._engine.vectors import simd
from hmmlit.data.sequences import offsets_of
from hmmlit.training.counts import expected_counts
from tests.reference import example_model


def assert_as_alone(model, data, rng):
    weights = rng.uniform(0, 2, len(data))
    alone = [expected_counts(model, x) for x in data]
    for together, parts in zip(expected_counts(model, data, weights), zip(*alone), strict=True):
        expected = np.tensordot(weights, parts, 1)
        np.testing.assert_allclose(together, expected, rtol=1e-10, atol=1e-10)
    for call in (model.log_likelihood, model.filter, model.posterior):
        for found, x in zip(call(data), data, strict=True):
            np.testing.assert_allclose(found, call(x), rtol=1e-12, atol=1e-12)
    for path, log_prob, x in zip(*model.viterbi(data), data, strict=True):
        np.testing.assert_array_equal(path, model.viterbi(x).path)
        assert log_prob == pytest.approx(model.viterbi(x).log_prob, rel=1e-12)


@pytest.mark.parametrize("n_states", [1, 3, 4, 5, 8, 9, 12, 13, 17])
@pytest.mark.parametrize("topology", ["ergodic", "banded"])
@pytest.mark.parametrize("family", ["categorical", "poisson", "full mixture"])
def test_ragged_batches_of_any_state_count(n_states, topology, family):
    rng = np.random.default_rng(n_states)
    model = example_model(family, hl.topology.resolve(topology, n_states), rng)
    data, _ = model.sample([1, 2, 31, 32, 33, 34, 65, 300, *rng.integers(1, 70, 13)], rng=rng)
    assert_as_alone(model, data, rng)


@pytest.mark.parametrize("n_states", [2, 7, 10])
@pytest.mark.parametrize("topology", ["left-right", "cyclic"])
def test_data_that_runs_against_the_chain_and_needs_wide_numbers(n_states, topology):
    rng = np.random.default_rng(n_states)
    emission = hl.Gaussian(20.0 * np.arange(n_states), np.ones(n_states))
    model = hl.uniform_model(hl.topology.resolve(topology, n_states), emission)
    data = [rng.uniform(0, 20 * n_states, length) for length in rng.integers(20, 45, 13)]
    assert_as_alone(model, data, rng)


def test_ties_are_broken_alike():
    model = hl.uniform_model(hl.topology.ergodic(11), "ab")
    assert not model.viterbi(["abba"] * 8).path.values.any()


@kernel
def planned(offsets, order, sizes):
    count = len(offsets) - 1
    plan(simd.address(offsets), count, 0, 8, simd.address(order), simd.address(sizes))


def test_like_lengths_are_grouped_and_an_outlier_runs_alone():
    lengths = np.array([5, 20] * 8 + [1000])
    order, sizes = np.empty(17, int), np.empty(17 + N_CLASSES, int)
    planned(offsets_of(lengths), order, sizes)
    assert lengths[order].tolist() == [1000] + [20] * 8 + [5] * 8
    assert sizes[[0, 1, 9]].tolist() == [1, 8, 8]


@pytest.mark.parametrize("count", [1, 2, 15, 16, 17, 23, 1000])
def test_chunks_hold_each_sequence_once(count):
    rng = np.random.default_rng(count)
    offsets = offsets_of(np.ceil(rng.lognormal(5, 2, count + 3)).astype(int))
    for size in (1, 100, 10_000, 10**9):
        chunks = cut_between(offsets, 2, 2 + count, size, work=40)
        held = [k for chunk in chunks for k in range(count + 3)[chunk.sequences]]
        assert held == list(range(2, 2 + count))
        for sequences, steps, own in chunks:
            assert len(own) > 1
            assert np.array_equal(own + steps.start, offsets[sequences.start : sequences.stop + 1])
