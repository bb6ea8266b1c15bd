"""A vector type for numba, and the means to give it operations that are written as LLVM code."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

LANES = 8
FLOATS = ir.VectorType(ir.DoubleType(), LANES)
INTEGERS = ir.VectorType(ir.IntType(64), LANES)
INT32 = ir.IntType(32)


class _VectorType(types.Type):
    pass


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, FLOATS)


VECTOR = _VectorType("Vector")


def shuffle(builder: Any, a: Any, b: Any, lanes: list[int]) -> Any:
    """Emit a choice of lanes from two vectors, whose lanes are numbered on from a to b."""
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(INT32, len(lanes)), lanes))


def nothing() -> Any:
    """Make the result of an instruction that has none."""
    return ir.Constant(cgutils.voidptr_t, None)


def spread(builder: Any, scalar: Any) -> Any:
    """Emit eight copies of a number."""
    empty = ir.Constant(ir.VectorType(scalar.type, LANES), None)
    return shuffle(builder, builder.insert_element(empty, scalar, INT32(0)), empty, [0] * LANES)


def call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    """Emit a call of one of LLVM's own functions."""
    signature = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args)


def lower(build: Callable[..., Any], spread_from: int = 0) -> Callable[..., Any]:
    """Adapt `build` for numba. Numbers among its arguments from `spread_from` on become vectors."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = list(args)
        for i, kind in enumerate(signature.args):
            if i >= spread_from and isinstance(kind, types.Number):
                values[i] = spread(builder, context.cast(builder, args[i], kind, types.float64))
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
        lower_builtin(build, types.VarArg(types.Any))(lower(build, spread_from))
        return build

    return decorate


def place(builder: Any, pointer: Any, at: Any) -> Any:
    """Emit the address of a vector."""
    return builder.bitcast(builder.gep(pointer, [at]), FLOATS.as_pointer())
