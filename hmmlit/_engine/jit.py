"""How functions are compiled and cached."""

import contextlib
import hashlib
import pickle
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar, cast

import numba
from numba.core import types
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.extending import overload_method, register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)


class _SourceLibrary(JITCodeLibrary):
    """Code that is only ever linked into a kernel.

    numba would optimise it and make machine code of it, and then again for each caller up the
    chain. Leaving both to the kernel alone takes about 30% off the first call.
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


_COMMON: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
_ROUTINE = {**_COMMON, "pipeline_class": _SourceCompiler, "forceinline": False}
_INLINE = {**_ROUTINE, "forceinline": True}
_method_names: set[str] = set()


def _compiled_sources() -> list[Path]:
    """List the files from which code, constants or named tuples may reach a kernel."""
    engine = Path(__file__).parent
    paths = sorted(engine.parent.rglob("*.py"))
    return [path for path in paths if engine in path.parents or b"_engine.jit" in path.read_bytes()]


@cache
def _source_digest() -> str:
    return hashlib.sha256(b"".join(map(Path.read_bytes, _compiled_sources()))).hexdigest()


class _CacheFiles(IndexDataCacheFile):
    """One file for each signature, sealed with a hash of its contents and of what made them.

    numba's own cache misses an edit to a callee in another file, and a race or a failed write
    leaves its index pointing at the wrong code. Here a stale or damaged file is only a miss.
    """

    def load(self, key: Any) -> Any:
        with contextlib.suppress(OSError):
            seal, _, payload = self._path(key).read_bytes().partition(b"\n")
            if seal == self._seal(payload):
                saved_key, data = pickle.loads(payload)
                return data if saved_key == key else None  # two types may print alike
        return None

    def save(self, key: Any, data: Any) -> None:
        payload = self._dump((key, data))
        with contextlib.suppress(OSError), self._open_for_write(self._path(key)) as file:  # atomic
            file.write(self._seal(payload) + b"\n" + payload)

    def _path(self, key: Any) -> Path:
        name = hashlib.sha256(repr(key).encode()).hexdigest()[:16]
        return Path(self._index_path).with_suffix(f".{name}.nbc")

    def _seal(self, payload: bytes) -> bytes:
        origin = repr((numba.__version__, self._source_stamp, _source_digest()))
        return hashlib.sha256(origin.encode() + payload).hexdigest().encode()


def _refuse(*args: Any, **options: Any) -> None:
    raise RuntimeError("hmmlit's kernels run only when compiled: unset NUMBA_DISABLE_JIT.")


vars(_refuse)["py_func"] = _refuse  # a loop that is run as Python calls kernels too


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk.

    It may return a number, but writes arrays into its arguments: numba runs Python code to hand
    back an array, and a Ctrl-C that is heard there comes out as a SystemError.
    """
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return cast(Function, _refuse)
    _source_digest()  # now, so that it describes the code as imported and not as edited since
    dispatcher: Any = numba.njit(**_COMMON, nogil=True)(function)
    with contextlib.suppress(RuntimeError):  # nowhere to write: compile in each process instead
        dispatcher._cache = FunctionCache(function)
        dispatcher._cache._cache_file.__class__ = _CacheFiles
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
