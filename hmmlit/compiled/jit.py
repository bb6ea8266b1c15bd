"""How functions are compiled and cached."""

import contextlib
import hashlib
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import types
from numba.core.caching import FunctionCache
from numba.extending import overload_method, register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)

_INLINE = {"error_model": "numpy", "forceinline": True, "no_cfunc_wrapper": True}
_method_names: set[str] = set()


@cache
def _source_digest() -> str:
    package = Path(__file__).parents[1]
    texts = (path.read_bytes() for path in sorted(package.glob("*/*.py")))
    return hashlib.sha256(b"".join(t for t in texts if b"compiled.jit import" in t or b"numba" in t)).hexdigest()


class _PackageCache(FunctionCache):
    """numba's own cache misses an edit to a callee in another file; this one does not."""

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        return super()._index_key(sig, codegen), _source_digest()


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    dispatcher: Any = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    with contextlib.suppress(RuntimeError):  # nowhere to write: compile in each process instead
        dispatcher._cache = _PackageCache(function)
    return dispatcher


def inline(function: Function) -> Function:
    """Mark a function that is compiled into the kernels that call it."""
    return register_jitable(**_INLINE)(function)


def routine(function: Function) -> Function:
    """Mark a function that kernels call, and that is too large to copy into each caller."""
    return register_jitable(error_model="numpy", no_cfunc_wrapper=True)(function)


def inline_methods(cls: Class) -> Class:
    """Let kernels call the methods of a named tuple; the class is resolved at compile time."""
    for name, member in vars(cls).items():
        if callable(member) and not name.startswith("_") and name not in _method_names:
            _method_names.add(name)
            _register_method(name, member)
    return cls


def _register_method(name: str, example: Callable[..., Any]) -> None:
    @overload_method(types.BaseNamedTuple, name, strict=False, jit_options=_INLINE)
    @wraps(example)  # numba reads the parameters from it
    def implementation(self: Any, *args: Any) -> Any:
        return getattr(self.instance_class, name, None)


def frozen(array: np.ndarray) -> np.ndarray:
    """Return a read-only view. Inputs are passed so, as numba compiles anew for writable ones."""
    view = array.view()
    view.setflags(write=False)
    return view
