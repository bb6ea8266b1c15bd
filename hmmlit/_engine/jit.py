"""How functions are compiled and cached."""

import contextlib
import gc
import hashlib
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar

import numba
from numba.core import types
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.extending import overload_method, register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)


class _SourceLibrary(JITCodeLibrary):
    """Code that is only ever linked into a kernel.

    numba would optimise it and make machine code of it, and then again for each caller up the
    chain. Leaving both to the kernel alone makes the first call several times quicker.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    @property
    def codegen(self) -> Any:
        return SimpleNamespace(set_env=lambda name, env: None)  # there is no machine code to tell


class _SourceCompiler(Compiler):
    def __init__(self, typing: Any, target: Any, library: Any, *rest: Any) -> None:
        super().__init__(typing, target, _SourceLibrary(target.codegen(), "source"), *rest)


class _KernelCompiler(Compiler):
    def compile_extra(self, function: Any) -> Any:
        """Collect only young garbage: going over the compiler's live objects takes seconds."""
        thresholds = gc.get_threshold()
        try:
            gc.set_threshold(20_000, 10**6, 10**6)
            return super().compile_extra(function)
        finally:
            gc.set_threshold(*thresholds)

    # CPython maps and unmaps memory whenever its call stack crosses the end of a 16 kB block, which
    # the compiler's recursion does endlessly. A large frame opens a block with room to spare.
    compile_extra.__code__ = compile_extra.__code__.replace(co_stacksize=1 << 16)


_COMMON: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
_ROUTINE = {**_COMMON, "pipeline_class": _SourceCompiler, "forceinline": False}
_INLINE = {**_ROUTINE, "forceinline": True}
_method_names: set[str] = set()


@cache
def _source_digest() -> str:
    package = Path(__file__).parents[1]
    texts = (path.read_bytes() for path in sorted(package.rglob("*.py")))
    compiled = (text for text in texts if b"_engine.jit import" in text or b"numba.core" in text)
    return hashlib.sha256(b"".join(compiled)).hexdigest()


class _PackageCache(FunctionCache):
    """numba's own cache misses an edit to a callee in another file; this one does not."""

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        return super()._index_key(sig, codegen), _source_digest()


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk.

    It may return a number, but writes arrays into its arguments: numba runs Python code to hand
    back an array, and a Ctrl-C that is heard there comes out as a SystemError.
    """
    dispatcher: Any = numba.njit(**_COMMON, nogil=True, pipeline_class=_KernelCompiler)(function)
    with contextlib.suppress(RuntimeError):  # nowhere to write: compile in each process instead
        dispatcher._cache = _PackageCache(function)
    return dispatcher


def inline(function: Function) -> Function:
    """Mark a function that is compiled into the kernels that call it."""
    return register_jitable(**_INLINE)(function)


def routine(function: Function) -> Function:
    """Mark a function that kernels call, and that is too large to copy into each caller."""
    return register_jitable(**_ROUTINE)(function)


def inline_methods(cls: Class) -> Class:
    """Let kernels call the methods of a named tuple; the class is resolved at compile time."""
    for name, member in vars(cls).items():
        if callable(member) and not name.startswith("_") and name not in _method_names:
            _method_names.add(name)
            _register_method(name, member)
    return cls


def _register_method(name: str, example: Callable[..., Any]) -> None:
    options: dict[str, Any] = {"strict": False, "jit_options": _INLINE}

    @overload_method(types.BaseNamedTuple, name, **options)
    @wraps(example)  # numba reads the parameters from it
    def implementation(self: Any, *args: Any) -> Any:
        return getattr(self.instance_class, name, None)
