import itertools

import numpy as np
import pytest
from scipy import stats

import hmmlit as hl
from hmmlit import theory


@pytest.mark.parametrize(("n", "order"), [(3, 1), (3, 2), (2, 4)])
def test_first_order_matches_a_sum_over_higher_order_paths(n, order):
    rng = np.random.default_rng(order)
    initial = rng.dirichlet(np.ones(n**order)).reshape((n,) * order)
    transition, rates = rng.dirichlet(np.ones(n), initial.shape), rng.uniform(1, 6, n)
    x, total = [1, 5, 0, 3, 7], 0.0
    for q in itertools.product(range(n), repeat=5):
        steps = [transition[q[t - order : t + 1]] for t in range(order, 5)]
        total += initial[q[:order]] * np.prod(steps) * stats.poisson.pmf(x, rates[list(q)]).prod()
    model = theory.first_order(initial, transition, hl.Poisson(rates), "abc"[:n])
    assert model.log_likelihood(x) == pytest.approx(np.log(total))
    assert [window[0] for window in model.states] == ["abc"[i] for i in model.tied]


def test_first_order_refuses_bad_shapes_and_too_many_states():
    emission = hl.Poisson([1, 2])
    with pytest.raises(ValueError, match=r"needs shape \(2, 2, 2\)"):
        theory.first_order(np.full((2, 2), 0.25), np.eye(2), emission)
    with pytest.raises(ValueError, match="16,384 first-order states"):
        theory.first_order(np.full((2,) * 14, 0.5**14), np.full((2,) * 15, 0.5), emission)


@pytest.mark.parametrize(("m", "length"), [(1, 3), (4, 1), (2, 6), (3, 3)])
def test_from_law_is_exact_with_zeros_in_the_law(m, length):
    rng = np.random.default_rng(0)
    law = rng.random((m,) * length)
    law[law < np.median(law)] = 0
    law /= law.sum()
    np.testing.assert_allclose(theory.sequence_law(theory.from_law(law), length), law)


def test_from_law_refuses_too_many_prefixes():
    with pytest.raises(ValueError, match="prefixes"):
        theory.from_law(np.full((2,) * 14, 0.5**14))
