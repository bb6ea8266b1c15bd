"""Durations: the exact law against enumeration, and the estimator against the exact law."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import hmmlit as hl
from hmmlit.theory import duration_pmf, empirical_duration_pmf, stay_lengths


def chain(initial, transition):
    return hl.HMM(initial, transition, hl.Poisson(np.ones(len(initial))))


@settings(derandomize=True, max_examples=20, deadline=None, database=None)
@given(st.integers(0, 10**6), st.sampled_from([[3], [2, 0], [1, 2, 3]]))
def test_a_given_entry_law_against_all_paths(seed, states):
    rng = np.random.default_rng(seed)
    model, entry = hl.random_model(hl.topology.ergodic(4), 2, rng), rng.dirichlet([1] * len(states))
    exact = np.zeros(4)
    for d in range(1, 5):
        for path in itertools.product(*[states] * d, set(range(4)) - set(states)):
            exact[d - 1] += (
                entry[states.index(path[0])] * model.transition[path[:-1], path[1:]].prod()
            )
    np.testing.assert_allclose(duration_pmf(model, states, 4, entry), exact, rtol=1e-12)


def test_the_default_is_the_first_stay_given_that_there_is_one():
    model = chain(
        [0.9, 0.1, 0, 0], [[0.5, 0.1, 0.2, 0.2], [0, 0.5, 0, 0.5], [0, 0, 0.8, 0.2], [0, 0, 0, 1]]
    )
    first, second = 0.1 + 0.9 * 0.2, 0.9 * 0.4
    d = np.arange(1, 9)
    exact = (first * stats.geom.pmf(d, 0.5) + second * stats.geom.pmf(d, 0.2)) / (first + second)
    np.testing.assert_allclose(duration_pmf(model, [1, 2], 8), exact)


def test_tiny_probabilities_do_not_cancel():
    model = chain([1, 0, 0], [[1, 1e-30, 3e-30], [1, 0, 0], [1e-20, 0, 1]])
    np.testing.assert_allclose(duration_pmf(model, [1, 2], 2), [0.25, 0.75e-20])


def test_a_stay_without_end_has_no_mass():
    assert not duration_pmf(hl.examples.diary_model(), ["ill", "well"], 5).any()


def test_names_come_before_positions():
    diary = hl.examples.diary_model()
    for states, ill in [(["well", "ill"], 1), ([1, 0], 0), ([(0, 0), (0, 1)], (0, 1))]:
        assert duration_pmf(diary.replace(states=states), ill, 1) == pytest.approx([0.4])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((2, 5), "no state 2"),
        (([], 5), "at least one"),
        (([0, 0], 5), "none twice"),
        ((0, 0), "max_duration"),
        ((0, 10**12), "limit"),
        ((1, 5), "never enters"),
        ((0, 5, [0.5, 0.5]), "2 probabilities for 1"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(ValueError, match=message):
        duration_pmf(chain([1, 0], np.eye(2)), *arguments)


@settings(derandomize=True, max_examples=50, deadline=None, database=None)
@given(st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=6), min_size=1, max_size=4))
def test_stays_are_the_runs_of_each_path(paths):
    expected = []
    for path in paths:
        runs = [(inside, len(list(run))) for inside, run in itertools.groupby(path, bool)]
        expected += [(n, k == len(runs) - 1) for k, (inside, n) in enumerate(runs) if inside]
    assert list(zip(*stay_lengths(paths, [1, 2]))) == expected


def test_the_estimator_is_right_where_both_histograms_are_wrong():
    model = chain([1, 0], [[0.5, 0.5], [0.2, 0.8]])
    paths = model.sample(10, 20_000, rng=0).states
    exact = duration_pmf(model, 1, 6)
    np.testing.assert_allclose(empirical_duration_pmf(paths, 1, 6), exact, atol=0.01)
    lengths, censored = stay_lengths(paths, 1)
    assert min((lengths == 1).mean(), (lengths[~censored] == 1).mean()) > exact[0] + 0.05


def test_the_estimator_against_scipy():
    paths = hl.examples.diary_model().sample(8, 50, rng=0).states
    lengths, censored = stay_lengths(paths, 0)
    # A stay that is cut off at length d is known to be longer than d - 1.
    sample = stats.CensoredData.right_censored(lengths - censored, censored)
    exact = np.diff(stats.ecdf(sample).cdf.evaluate(np.arange(13)))
    np.testing.assert_allclose(empirical_duration_pmf(paths, 0, 12), exact, atol=1e-12)


def test_paths_that_say_nothing_are_refused():
    with pytest.raises(ValueError, match="never visit"):
        empirical_duration_pmf([0, 0], 1, 3)
    with pytest.raises(ValueError, match="missing"):
        stay_lengths([0, None, 0], 0)
