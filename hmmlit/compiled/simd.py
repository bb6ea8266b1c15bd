"""Vectors of eight floats, and pointers to load them from, for use inside kernels.

LLVM maps a vector to whatever registers the processor has. Nothing here checks bounds.
Wherever a vector is expected, a plain number stands for eight copies of itself.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 8
Vector: TypeAlias = Any
Pointer: TypeAlias = Any

_FLOATS = ir.VectorType(ir.DoubleType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(64), LANES)
_INT32 = ir.IntType(32)


class _VectorType(types.Type):
    pass


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


VECTOR = _VectorType("Vector")
_intrinsic: Any = intrinsic  # its stubs do not know that kernels leave out the first argument


def shuffle(builder: Any, a: Any, b: Any, lanes: list[int]) -> Any:
    """Emit a choice of lanes from two vectors, whose lanes are numbered on from a to b."""
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_INT32, len(lanes)), lanes))


def nothing() -> Any:
    """Make the result of an instruction that has none."""
    return ir.Constant(cgutils.voidptr_t, None)


def _spread(builder: Any, scalar: Any) -> Any:
    empty = ir.Constant(ir.VectorType(scalar.type, LANES), None)
    return shuffle(builder, builder.insert_element(empty, scalar, _INT32(0)), empty, [0] * LANES)


def call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    """Emit a call of one of LLVM's own functions."""
    signature = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args)


def _lower(build: Callable[..., Any], spread_from: int = 0) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = list(args)
        for i, kind in enumerate(signature.args):
            if i >= spread_from and isinstance(kind, types.Number):
                values[i] = _spread(builder, context.cast(builder, args[i], kind, types.float64))
        return build(builder, *values)

    return generate


def instruction(result: Any, spread_from: int = 0) -> Callable[[Callable[..., Any]], Any]:
    """Turn a function that emits LLVM instructions into one that kernels can call."""

    def decorate(build: Callable[..., Any]) -> Any:
        class Template(AbstractTemplate):
            key = build

            def generic(self, args: Any, keywords: Any) -> Any:
                return result(*map(types.unliteral, args))

        infer_global(build, types.Function(Template))
        lower_builtin(build, types.VarArg(types.Any))(_lower(build, spread_from))
        return build

    return decorate


for _operator, _name in [
    (operator.add, "fadd"),
    (operator.sub, "fsub"),
    (operator.mul, "fmul"),
    (operator.truediv, "fdiv"),
]:
    type_callable(_operator)(lambda context: lambda a, b: VECTOR if VECTOR in (a, b) else None)
    for _kinds in [(VECTOR, VECTOR), (VECTOR, types.Number), (types.Number, VECTOR)]:
        lower_builtin(_operator, *_kinds)(_lower(getattr(ir.IRBuilder, _name)))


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


def place(builder: Any, pointer: Any, at: Any) -> Any:
    """Emit the address of a vector."""
    return builder.bitcast(builder.gep(pointer, [at]), _FLOATS.as_pointer())


def _first(builder: Any, count: Any) -> Any:
    return builder.icmp_signed("<", _INTEGERS(list(range(LANES))), _spread(builder, count))


@instruction(VECTOR, spread_from=2)
def load(builder: Any, pointer: Any, at: Any) -> Any:
    """Read eight floats."""
    return builder.load(place(builder, pointer, at), align=8)


@instruction(VECTOR, spread_from=3)
def load_first(builder: Any, pointer: Any, at: Any, count: Any, fill: Any) -> Any:
    """Read at most `count` floats, and take the other lanes from `fill`."""
    arguments = place(builder, pointer, at), _INT32(8), _first(builder, count), fill
    return call(builder, "llvm.masked.load.v8f64.p0", _FLOATS, *arguments)


@instruction(VECTOR, spread_from=4)
def gather(builder: Any, pointer: Any, at: Any, stride: Any, count: Any) -> Any:
    """Read at most `count` floats that lie `stride` apart; the other lanes are zero."""
    value = _FLOATS(None)
    for lane in map(at.type, range(LANES)):
        inside = builder.select(builder.icmp_signed("<", lane, count), lane, at.type(0))
        place = builder.gep(pointer, [builder.add(at, builder.mul(inside, stride))])
        value = builder.insert_element(value, builder.load(place), lane)
    return builder.select(_first(builder, count), value, _FLOATS(0.0))


@instruction(VECTOR, spread_from=1)
def first_lanes(builder: Any, count: Any) -> Any:
    """Make ones in the first `count` lanes and zeros in the others."""
    return builder.uitofp(_first(builder, count), _FLOATS)


@instruction(types.none, spread_from=2)
def store(builder: Any, pointer: Any, at: Any, value: Any) -> Any:
    """Write eight floats."""
    builder.store(value, place(builder, pointer, at), align=8)
    return nothing()


@instruction(types.none, spread_from=3)
def store_first(builder: Any, pointer: Any, at: Any, count: Any, value: Any) -> Any:
    """Write at most `count` floats."""
    arguments = value, place(builder, pointer, at), _INT32(8), _first(builder, count)
    call(builder, "llvm.masked.store.v8f64.p0", ir.VoidType(), *arguments)
    return nothing()


@instruction(VECTOR)
def splat(builder: Any, value: Any) -> Any:
    """Make eight copies of a number."""
    return value


@instruction(VECTOR, spread_from=1)
def spread_bits(builder: Any, integer: Any) -> Any:
    """Make eight copies of an integer's bits, to be chosen between but not computed with."""
    return builder.bitcast(_spread(builder, integer), _FLOATS)


@instruction(VECTOR)
def from_bits(builder: Any, bits: Any) -> Any:
    """Turn the integers that `spread_bits` made into floats."""
    return builder.sitofp(builder.bitcast(bits, _INTEGERS), _FLOATS)


@instruction(types.float64)
def first_lane(builder: Any, value: Any) -> Any:
    """Read lane 0."""
    return builder.extract_element(value, _INT32(0))


@instruction(VECTOR)
def with_lane(builder: Any, value: Any, lane: Any, new: Any) -> Any:
    """Replace one lane."""
    return builder.select(builder.fcmp_ordered("==", _FLOATS(list(range(LANES))), lane), new, value)


@instruction(VECTOR)
def permute(builder: Any, value: Any, lanes: Any) -> Any:
    """Fill each lane from the lane of `value` that `lanes` names there, modulo eight."""
    numbers = builder.fptosi(lanes, _INTEGERS)
    _, _, features = cpu_target.target_context.codegen().magic_tuple()
    if "+avx512f" in features:  # one instruction, which LLVM does not find inside a loop
        return call(builder, "llvm.x86.avx512.permvar.df.512", _FLOATS, value, numbers)
    chosen, numbers = _FLOATS(None), builder.and_(numbers, _INTEGERS(LANES - 1))
    for lane in map(_INT32, range(LANES)):
        found = builder.extract_element(value, builder.extract_element(numbers, lane))
        chosen = builder.insert_element(chosen, found, lane)
    return chosen


@instruction(VECTOR)
def multiply_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    """Compute a * b + c."""
    return call(builder, "llvm.fmuladd.v8f64", _FLOATS, a, b, c)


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
    return call(builder, "llvm.rint.v8f64", _FLOATS, value)


@instruction(VECTOR)
def power_of_two(builder: Any, exponent: Any) -> Any:
    """Compute 2 ** exponent for whole exponents up to 1023; zero below -1022 and for NaN."""
    biased = builder.fadd(maximum(builder, exponent, _FLOATS(-1023.0)), _FLOATS(2.0**52 + 1023))
    return builder.bitcast(builder.shl(builder.bitcast(biased, _INTEGERS), _INTEGERS(52)), _FLOATS)


@instruction(VECTOR)
def exponent_of(builder: Any, value: Any) -> Any:
    """Compute floor(log2(value)) for positive normal floats; -1023 for zero."""
    biased = builder.lshr(builder.bitcast(value, _INTEGERS), _INTEGERS(52))
    biased = builder.and_(biased, _INTEGERS(0x7FF))  # drops the sign of a negative zero
    return builder.sitofp(builder.sub(biased, _INTEGERS(1023)), _FLOATS)


def polynomial(coefficients: list[float]) -> Any:
    """Make an instruction that evaluates a polynomial, given from the constant term up."""

    @instruction(VECTOR)
    def evaluate(builder: Any, x: Any) -> Any:
        terms = list(map(_FLOATS, coefficients[1:]))
        power = x
        while len(terms) > 1:  # in pairs (Estrin's scheme), so that few operations wait for another
            pairs = zip(terms[::2], terms[1::2])
            odd_one = terms[-1:] if len(terms) % 2 else []
            terms = [multiply_add(builder, high, power, low) for low, high in pairs] + odd_one
            power = builder.fmul(power, power)
        return multiply_add(builder, terms[0], x, _FLOATS(coefficients[0]))

    return evaluate


def _fold(builder: Any, value: Any, combine: Callable[..., Any]) -> Any:
    for distance in (4, 2, 1):
        partner = shuffle(builder, value, value, [lane ^ distance for lane in range(LANES)])
        value = combine(builder, value, partner)
    return builder.extract_element(value, _INT32(0))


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
