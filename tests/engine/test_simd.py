import numba
import numpy as np
import pytest

from hmmlit._engine.vectors import simd

NEEDS_AVX512 = pytest.mark.skipif(not simd._has_avx512(), reason="needs AVX-512")


@pytest.mark.parametrize("avx512", [False, pytest.param(True, marks=NEEDS_AVX512)])
def test_permute_takes_the_lanes_that_numpy_takes(avx512, monkeypatch):
    monkeypatch.setattr(simd, "_has_avx512", lambda: avx512)

    @numba.njit
    def permute(values, lanes):
        for at in range(0, values.size, simd.LANES):
            value, chosen = simd.load(simd.address(values), at), simd.load(simd.address(lanes), at)
            simd.store(simd.address(values), at, simd.permute(value, chosen))

    rng, shape = np.random.default_rng(0), (100, simd.LANES)
    values, lanes = rng.normal(size=shape), rng.integers(-16, 64, size=shape)
    expected = np.take_along_axis(values, lanes % simd.LANES, axis=1)
    permute(values, lanes.astype(float))
    np.testing.assert_array_equal(values, expected)
    assert avx512 <= ("permvar" in permute.inspect_llvm(permute.signatures[0]))


def test_masked_loads_and_stores_touch_only_the_first_lanes():
    @numba.njit
    def copy(source, target, n_read, n_written):
        value = simd.load_first(simd.address(source), 1, n_read, -1.0)
        simd.store_first(simd.address(target), 1, n_written, value)

    for n_read, n_written in np.ndindex(10, 10):
        source, target, expected = np.arange(10.0), np.zeros(10), np.zeros(10)
        copy(source, target, n_read, n_written)
        lanes = np.arange(min(n_written, simd.LANES))
        expected[1 + lanes] = np.where(lanes < n_read, source[1 + lanes], -1)
        np.testing.assert_array_equal(target, expected)
