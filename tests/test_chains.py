"""Tied chains against closed forms."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

import hmmlit as hl
from hmmlit.chains import expand, fit, parallel, series, state

D = np.arange(31)


def added(a, b):
    return series(a[0], b[0]), np.convolve(a[1], b[1])[: len(D)]


def mixed(a, b, share):
    return parallel(a[0], b[0], weights=[share, 1 - share]), share * a[1] + (1 - share) * b[1]


NESTED = st.recursive(
    st.sampled_from([0, 0.3, 0.9]).map(lambda a: (state(a), stats.geom.pmf(D, 1 - a))),
    lambda inner: (
        st.builds(added, inner, inner)
        | st.builds(mixed, inner, inner, st.sampled_from([0, 0.2, 0.5]))
    ),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(NESTED)
def test_series_convolve_and_parallels_mix_at_any_depth(case):
    chain, exact = case
    np.testing.assert_allclose(chain.pmf(30), exact[1:], atol=1e-14)
    assert chain.mean == pytest.approx(chain.pmf(1000) @ np.arange(1, 1001))


def test_a_series_is_negative_binomial():
    np.testing.assert_allclose(
        series(*[state(0.7)] * 4).pmf(30), stats.nbinom.pmf(D[1:] - 4, 4, 0.3)
    )


def test_expanding_into_equal_branches_changes_no_probability():
    diary = hl.examples.diary_model()
    larger = expand(diary, {"well": parallel(state(0.8), state(0.8), weights=[0.3, 0.7])})
    x = diary.sample(40, rng=0).observations
    assert larger.log_likelihood(x) == pytest.approx(diary.log_likelihood(x))


def test_an_expanded_state_has_the_chains_duration_and_its_old_successors():
    model = hl.random_model(hl.topology.ergodic(3), 2, rng=0)
    chain = series(parallel(state(0.1), state(0.8)), state(0.5))
    larger = expand(model, {1: chain})
    np.testing.assert_allclose(
        hl.theory.duration_pmf(larger, ["1.1", "1.2", "1.3"], 20), chain.pmf(20)
    )
    old, new = model.transition[1], larger.transition[3]
    assert new[0] / new[4] == pytest.approx(old[0] / old[2])


def test_training_keeps_the_tying():
    model = expand(hl.examples.diary_model(), {"ill": series(state(0.3), state(0.6))})
    trained = hl.baum_welch(model, model.sample(200, rng=0).observations, 5, tol=0).model
    probs = trained.emission.probs
    assert (probs[1] == probs[2]).all() and (probs[1] != model.emission.probs[1]).all()


def test_a_censored_geometric_has_its_closed_form():
    # 1 + 4 + 2 + 6 self-transitions, and two exits.
    result = fit(state(0.5), [2, 5, 3, 7], censored=[False, False, True, True])
    assert result.chain.moves[0, 0] == pytest.approx(13 / 15) and result.converged


def test_the_fit_reaches_the_maximum_that_an_optimiser_finds():
    rng = np.random.default_rng(0)
    long = 4 + rng.negative_binomial(4, 0.2, 400)
    lengths = np.where(rng.random(400) < 0.4, rng.geometric(0.5, 400), long)

    def loss(p):
        short, long = stats.geom.pmf(lengths, p[1]), stats.nbinom.pmf(lengths - 4, 4, p[2])
        return -np.log(p[0] * short + (1 - p[0]) * long).sum()

    best = optimize.minimize(loss, [0.5] * 3, bounds=[(0.05, 0.95)] * 3)
    result = fit(parallel(state(0.3), series(*[state(0.6)] * 4)), lengths, tol=1e-10)
    assert result.history[-1] == pytest.approx(-best.fun, abs=1e-4)
    assert (np.diff(result.history) > -1e-9).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: state(1), "below 1"),
        (lambda: state(np.nan), "below 1"),
        (lambda: series(), "one or more"),
        (lambda: series(0.5, 0.5), "one or more"),
        (lambda: series(*[state(0.5)] * 20_000), "limit"),
        (lambda: parallel(state(0), weights=[0.5, 0.5]), "2 weights for 1"),
        (lambda: expand(state(0).model, {"end": state(0)}), "never left"),
        (lambda: fit(series(state(0.5), state(0.5)), [4, 1]), r"durations\[1\] is 1; no path"),
        (lambda: fit(state(0.5), [1.5]), "whole number"),
        (lambda: fit(state(0.5), [10**12]), "limit"),
        (lambda: fit(state(0.5), [3], censored=[True]), "at least one False"),
    ],
)
def test_refusals(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
