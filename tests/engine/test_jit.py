import ast
import gc
import os
import subprocess
import sys
from pathlib import Path

import hmmlit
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


def test_compiling_leaves_the_garbage_collector_as_it_was():
    names, before = {}, gc.get_threshold()
    exec("def triple(x): return 3 * x", names)
    gc.set_threshold(1234)
    try:
        kernel(names["triple"])(1)
        assert gc.get_threshold() == (1234, *before[1:])
    finally:
        gc.set_threshold(*before)


def test_a_cached_kernel_is_reused_until_the_compiled_sources_change(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import sys\n"
        "from hmmlit._engine import jit\n"
        "jit._source_digest = lambda: sys.argv[1]\n"
        "@jit.kernel\n"
        "def double(x): return 2 * x\n"
        "double(1)\n"
        "print(len(double.stats.cache_hits))\n"
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    hits = [
        int(subprocess.check_output([sys.executable, script, digest], env=environment))
        for digest in ("old", "old", "new")
    ]
    assert hits == [0, 1, 0]
