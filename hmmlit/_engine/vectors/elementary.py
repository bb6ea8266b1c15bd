"""The exponential and the logarithm of a vector, to the last bit or two."""

import math

import numpy as np

from hmmlit._engine.jit import inline
from hmmlit._engine.vectors import simd
from hmmlit._engine.vectors.simd import Vector

LOG_TWO = math.log(2.0)
BITS_PER_NAT = 1 / LOG_TWO

# log 2 in two parts, so that an exponent times the first part is not rounded.
_LOG_TWO_HEAD = 0.693145751953125
_LOG_TWO_TAIL = 1.4286068203094173e-06
_exp_series = simd.polynomial([1 / math.factorial(k) for k in range(13)])
_atanh_series = simd.polynomial([2 * BITS_PER_NAT / k for k in range(1, 22, 2)])


@inline
def split_exp(x: Vector) -> tuple[Vector, Vector]:
    """Write exp(x) as mantissa * 2 ** exponent, which cannot underflow."""
    exponent = simd.nearest_integer(x * BITS_PER_NAT)
    rest = simd.multiply_add(exponent, -_LOG_TWO_HEAD, x)
    rest = simd.multiply_add(exponent, -_LOG_TWO_TAIL, rest)
    rest = simd.minimum(simd.maximum(rest, -0.36), 0.36)  # binds only where x has no digits left
    return simd.where_greater(x, -np.inf, _exp_series(rest), 0.0), exponent


@inline
def exp(x: Vector) -> Vector:
    """Take the exponential of numbers that are not positive."""
    mantissa, exponent = split_exp(x)
    return mantissa * simd.power_of_two(exponent)


@inline
def split(x: Vector) -> tuple[Vector, Vector]:
    """Write a probability as mantissa * 2 ** exponent, with the mantissa between √½ and √2."""
    lifted = x * 2.0**64  # so that subnormal floats have an exponent to read
    exponent = simd.exponent_of(lifted * math.sqrt(2.0))
    mantissa = lifted * simd.power_of_two(0.0 - exponent)
    return mantissa, simd.where_greater(x, 0.0, exponent - 64.0, -np.inf)


@inline
def log2(x: Vector) -> Vector:
    """Take the logarithm to base two; minus infinity at zero."""
    mantissa, exponent = split(x)
    ratio = (mantissa - 1.0) / (mantissa + 1.0)
    return simd.multiply_add(ratio, _atanh_series(ratio * ratio), exponent)
