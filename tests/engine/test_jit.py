import ast
import inspect
import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numba
import pytest

import hmmlit
from hmmlit._engine import jit
from hmmlit._engine.jit import kernel


def test_no_kernel_returns_an_array_whose_boxing_would_garble_a_ctrl_c():
    results = {
        ast.unparse(node.returns)
        for path in Path(hmmlit.__file__).parent.rglob("*.py")
        for node in ast.parse(path.read_bytes()).body
        if "kernel" in map(ast.unparse, getattr(node, "decorator_list", []))
    }
    assert results == {"None", "bool", "int", "float"}


def test_a_kernel_works_with_nowhere_to_cache_it():
    names = {}
    exec("def double(x): return 2 * x", names)  # it has no file, and so no folder for a cache
    assert kernel(names["double"])(21) == 42


def double(x):
    return 2 * x


def from_disk(x):
    """Call a new kernel, as a new process would, and say whether it came from the cache."""
    compiled = kernel(double)
    assert repr(compiled(x)) == repr(2 * x)
    return bool(compiled.stats.cache_hits)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    return Path(kernel(double).stats.cache_path)


def test_a_cached_kernel_is_reused_until_the_compiled_sources_change(folder, monkeypatch):
    assert [from_disk(1), from_disk(1)] == [False, True]
    monkeypatch.setattr(jit, "_source_digest", lambda: "edited")
    assert [from_disk(1), from_disk(1)] == [False, True]
    assert len(list(folder.iterdir())) == 1


def test_another_process_finds_the_cached_kernel(folder):
    from_disk(1)
    code = f"import runpy; assert runpy.run_path({__file__!r})['from_disk'](1)"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder.parent)}
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)


def test_signatures_that_are_saved_at_the_same_time_share_no_file(folder):
    from_disk(1)
    (first,) = folder.iterdir()
    saved = first.read_bytes()
    first.unlink()  # the second writer has not seen it, and finishes sooner
    from_disk(1.5)
    first.write_bytes(saved)
    assert from_disk(1) and from_disk(1.5)


def test_a_failed_write_neither_stops_the_call_nor_revives_old_code(folder, monkeypatch):
    def full(*paths):
        raise OSError("No space left on device")

    from_disk(1)
    monkeypatch.setattr(jit, "_source_digest", lambda: "edited")
    monkeypatch.setattr(os, "replace", full)
    assert [from_disk(1), from_disk(1)] == [False, False]


@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_damaged_file_is_compiled_again(folder, kept):
    from_disk(1)
    (path,) = folder.iterdir()
    os.truncate(path, int(kept * path.stat().st_size))
    assert [from_disk(1), from_disk(1)] == [False, True]


def test_a_kernel_says_that_it_needs_the_compiler(monkeypatch):
    monkeypatch.setattr(numba.config, "DISABLE_JIT", True)
    for function in (kernel(double), kernel(double).py_func):
        with pytest.raises(RuntimeError, match="unset NUMBA_DISABLE_JIT"):
            function(1)


def test_compiled_code_names_nothing_from_a_file_that_the_digest_leaves_out():
    covered, marks = jit._compiled_sources(), {"kernel", "inline", "routine", "inline_methods"}
    for path in covered:
        tree, used = ast.parse(path.read_bytes()), set()
        for node in tree.body:
            if marks & set(map(ast.unparse, getattr(node, "decorator_list", []))):
                names = {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
                used |= names - {part.arg for part in ast.walk(node) if isinstance(part, ast.arg)}
        for node in tree.body:
            if isinstance(node, ast.ImportFrom) and node.module.startswith("hmmlit"):
                module = import_module(node.module)
                for name in (a.name for a in node.names if (a.asname or a.name) in used):
                    value = getattr(module, name, None)
                    source = value if inspect.ismodule(value) else module
                    assert Path(source.__file__) in covered, f"{path.name} compiles {name}"
