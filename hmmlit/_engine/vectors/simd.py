"""Vectors of eight floats, and pointers to load them from, for use inside kernels.

LLVM maps a vector to whatever registers the processor has. Nothing here checks bounds.
Wherever a vector is expected, a plain number stands for eight copies of itself.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import binding, ir
from numba.core import types
from numba.core.registry import cpu_target
from numba.extending import intrinsic, lower_builtin, type_callable

from hmmlit._engine.vectors.instructions import (
    FLOATS,
    INT32,
    INTEGERS,
    LANES,
    VECTOR,
    call,
    instruction,
    lower,
    nothing,
    place,
    shuffle,
    spread,
)

Vector: TypeAlias = Any
Pointer: TypeAlias = Any

_intrinsic: Any = intrinsic  # its stubs do not know that kernels leave out the first argument
# LLVM 22 dropped this argument of masked loads and stores, which then assume no alignment.
_ALIGNMENT = [INT32(8)] if binding.llvm_version_info < (22,) else []

for _operator, _name in [
    (operator.add, "fadd"),
    (operator.sub, "fsub"),
    (operator.mul, "fmul"),
    (operator.truediv, "fdiv"),
]:
    type_callable(_operator)(lambda context: lambda a, b: VECTOR if VECTOR in (a, b) else None)
    for _kinds in [(VECTOR, VECTOR), (VECTOR, types.Number), (types.Number, VECTOR)]:
        lower_builtin(_operator, *_kinds)(lower(getattr(ir.IRBuilder, _name)))


@_intrinsic
def address(context: Any, array: Any) -> Any:
    """Point at the first element of a C-ordered array, which the caller must keep alive."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.make_array(array)(context, builder, args[0]).data

    return (types.CPointer(array.dtype)(array), generate) if array.layout == "C" else None


@_intrinsic
def advance(context: Any, pointer: Any, count: Any) -> Any:
    """Point `count` elements further on."""
    return pointer(pointer, types.intp), lambda c, builder, s, args: builder.gep(args[0], [args[1]])


@instruction(types.none)
def keep_loops_short(builder: Any) -> Any:
    """Stop LLVM from unrolling this function's loops, most of which go round once or twice."""
    builder.function.attributes.add("optsize")
    return nothing()


@instruction(types.none)
def keep_alive(builder: Any, *arrays: Any) -> Any:
    """Use arrays, so that numba does not free them while pointers into them are in use."""
    return nothing()


@instruction(types.none)
def keep_as_branch(builder: Any) -> Any:
    """Stop LLVM from working out a rare branch every time, and choosing its result afterwards."""
    builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)
    return nothing()


def _first(builder: Any, count: Any) -> Any:
    return builder.icmp_signed("<", INTEGERS(list(range(LANES))), spread(builder, count))


@instruction(VECTOR, spread_from=2)
def load(builder: Any, pointer: Any, at: Any) -> Any:
    """Read eight floats."""
    return builder.load(place(builder, pointer, at), align=8)


@instruction(VECTOR, spread_from=3)
def load_first(builder: Any, pointer: Any, at: Any, count: Any, fill: Any) -> Any:
    """Read at most `count` floats, and take the other lanes from `fill`."""
    arguments = place(builder, pointer, at), *_ALIGNMENT, _first(builder, count), fill
    return call(builder, "llvm.masked.load.v8f64.p0", FLOATS, *arguments)


@instruction(VECTOR, spread_from=4)
def gather(builder: Any, pointer: Any, at: Any, stride: Any, count: Any) -> Any:
    """Read at most `count` floats that lie `stride` apart; the other lanes are zero."""
    value = FLOATS(None)
    for lane in map(at.type, range(LANES)):
        inside = builder.select(builder.icmp_signed("<", lane, count), lane, at.type(0))
        place = builder.gep(pointer, [builder.add(at, builder.mul(inside, stride))])
        value = builder.insert_element(value, builder.load(place), lane)
    return builder.select(_first(builder, count), value, FLOATS(0.0))


@instruction(VECTOR, spread_from=1)
def first_lanes(builder: Any, count: Any) -> Any:
    """Make ones in the first `count` lanes and zeros in the others."""
    return builder.uitofp(_first(builder, count), FLOATS)


@instruction(types.none, spread_from=2)
def store(builder: Any, pointer: Any, at: Any, value: Any) -> Any:
    """Write eight floats."""
    builder.store(value, place(builder, pointer, at), align=8)
    return nothing()


@instruction(types.none, spread_from=3)
def store_first(builder: Any, pointer: Any, at: Any, count: Any, value: Any) -> Any:
    """Write at most `count` floats."""
    arguments = value, place(builder, pointer, at), *_ALIGNMENT, _first(builder, count)
    call(builder, "llvm.masked.store.v8f64.p0", ir.VoidType(), *arguments)
    return nothing()


@instruction(VECTOR)
def splat(builder: Any, value: Any) -> Any:
    """Make eight copies of a number."""
    return value


@instruction(VECTOR, spread_from=1)
def spread_bits(builder: Any, integer: Any) -> Any:
    """Make eight copies of an integer's bits, to be chosen between but not computed with."""
    return builder.bitcast(spread(builder, integer), FLOATS)


@instruction(VECTOR)
def from_bits(builder: Any, bits: Any) -> Any:
    """Turn the integers that `spread_bits` made into floats."""
    return builder.sitofp(builder.bitcast(bits, INTEGERS), FLOATS)


@instruction(types.float64)
def first_lane(builder: Any, value: Any) -> Any:
    """Read lane 0."""
    return builder.extract_element(value, INT32(0))


@instruction(VECTOR)
def with_lane(builder: Any, value: Any, lane: Any, new: Any) -> Any:
    """Replace one lane."""
    return builder.select(builder.fcmp_ordered("==", FLOATS(list(range(LANES))), lane), new, value)


def _has_avx512() -> bool:
    _, _, features = cpu_target.target_context.codegen().magic_tuple()
    return "+avx512f" in features


@instruction(VECTOR)
def permute(builder: Any, value: Any, lanes: Any) -> Any:
    """Fill each lane from the lane of `value` that `lanes` names there, modulo eight."""
    numbers = builder.fptosi(lanes, INTEGERS)
    if _has_avx512():  # one instruction, which LLVM does not find inside a loop
        return call(builder, "llvm.x86.avx512.permvar.df.512", FLOATS, value, numbers)
    chosen, numbers = FLOATS(None), builder.and_(numbers, INTEGERS(LANES - 1))
    for lane in map(INT32, range(LANES)):
        found = builder.extract_element(value, builder.extract_element(numbers, lane))
        chosen = builder.insert_element(chosen, found, lane)
    return chosen


@instruction(VECTOR)
def multiply_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    """Compute a * b + c."""
    return call(builder, "llvm.fmuladd.v8f64", FLOATS, a, b, c)


@instruction(VECTOR)
def where_greater(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """Choose `then` where a > b, and `otherwise` elsewhere and where either is NaN."""
    return builder.select(builder.fcmp_ordered(">", a, b), then, otherwise)


@instruction(VECTOR)
def maximum(builder: Any, a: Any, b: Any) -> Any:
    """Take the larger in each lane; b where a is NaN."""
    return where_greater(builder, a, b, a, b)


@instruction(VECTOR)
def minimum(builder: Any, a: Any, b: Any) -> Any:
    """Take the smaller in each lane; b where a is NaN."""
    return where_greater(builder, b, a, a, b)


@instruction(types.boolean)
def any_greater(builder: Any, a: Any, b: Any) -> Any:
    """Say whether a > b in some lane."""
    return _any(builder, builder.fcmp_ordered(">", a, b))


@instruction(types.boolean)
def any_nan(builder: Any, value: Any) -> Any:
    """Say whether some lane is NaN."""
    return _any(builder, builder.fcmp_unordered("uno", value, value))


def _any(builder: Any, mask: Any) -> Any:
    bits = builder.bitcast(mask, ir.IntType(LANES))
    return builder.icmp_unsigned("!=", bits, bits.type(0))


@instruction(VECTOR)
def nearest_integer(builder: Any, value: Any) -> Any:
    """Round each lane."""
    return call(builder, "llvm.rint.v8f64", FLOATS, value)


@instruction(VECTOR)
def power_of_two(builder: Any, exponent: Any) -> Any:
    """Compute 2 ** exponent for whole exponents up to 1023; zero below -1022 and for NaN."""
    biased = builder.fadd(maximum(builder, exponent, FLOATS(-1023.0)), FLOATS(2.0**52 + 1023))
    return builder.bitcast(builder.shl(builder.bitcast(biased, INTEGERS), INTEGERS(52)), FLOATS)


@instruction(VECTOR)
def exponent_of(builder: Any, value: Any) -> Any:
    """Compute floor(log2(value)) for positive normal floats; -1023 for zero."""
    biased = builder.lshr(builder.bitcast(value, INTEGERS), INTEGERS(52))
    biased = builder.and_(biased, INTEGERS(0x7FF))  # drops the sign of a negative zero
    return builder.sitofp(builder.sub(biased, INTEGERS(1023)), FLOATS)


def polynomial(coefficients: list[float]) -> Any:
    """Make an instruction that evaluates a polynomial, given from the constant term up."""

    @instruction(VECTOR)
    def evaluate(builder: Any, x: Any) -> Any:
        terms = list(map(FLOATS, coefficients[1:]))
        power = x
        while len(terms) > 1:  # in pairs (Estrin's scheme), so that few operations wait for another
            pairs = zip(terms[::2], terms[1::2])
            odd_one = terms[-1:] if len(terms) % 2 else []
            terms = [multiply_add(builder, high, power, low) for low, high in pairs] + odd_one
            power = builder.fmul(power, power)
        return multiply_add(builder, terms[0], x, FLOATS(coefficients[0]))

    return evaluate


def _fold(builder: Any, value: Any, combine: Callable[..., Any]) -> Any:
    for distance in (4, 2, 1):
        partner = shuffle(builder, value, value, [lane ^ distance for lane in range(LANES)])
        value = combine(builder, value, partner)
    return builder.extract_element(value, INT32(0))


@instruction(types.float64)
def lane_sum(builder: Any, value: Any) -> Any:
    """Add up the lanes."""
    return _fold(builder, value, ir.IRBuilder.fadd)


@instruction(VECTOR)
def lane_sums(builder: Any, numbers: Any) -> Any:
    """Add up the lanes of each of eight vectors, given as a tuple of tuples of one."""
    vectors = [builder.extract_value(numbers, [k, 0]) for k in range(LANES)]
    for span in (1, 2, 4):
        kept = [lane + (LANES - span if lane & span else 0) for lane in range(LANES)]
        partners = [lane ^ span for lane in kept]
        vectors = [
            builder.fadd(shuffle(builder, a, b, kept), shuffle(builder, a, b, partners))
            for a, b in zip(vectors[::2], vectors[1::2], strict=True)
        ]
    return vectors[0]


@instruction(types.float64)
def lane_max(builder: Any, value: Any) -> Any:
    """Find the largest lane."""
    return _fold(builder, value, maximum)
