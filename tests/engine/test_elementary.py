import numba
import numpy as np

from hmmlit._engine.vectors import elementary, simd


@numba.njit
def exp_and_log2(x, exps, logs):
    for at in range(0, len(x), simd.LANES):
        value = simd.load(simd.address(x), at)
        simd.store(simd.address(exps), at, elementary.exp(0.0 - value))
        simd.store(simd.address(logs), at, elementary.log2(value))


def test_exp_and_log_are_right_to_rounding_from_subnormals_up():
    x = np.r_[0, 5e-324, 1e-310, 1, 1 - 1e-16, 2, 0.5, 700, np.geomspace(1e-300, 700, 8000)]
    exps, logs = np.empty_like(x), np.empty_like(x)
    exp_and_log2(x, exps, logs)
    np.testing.assert_allclose(exps, np.exp(-x), rtol=1e-15)
    assert logs[0] == -np.inf
    np.testing.assert_allclose(logs[1:], np.log2(x[1:]), rtol=1e-15)
