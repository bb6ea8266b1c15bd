"""A cache through which pages and verdicts share one run of a study."""

import copy
import functools
import hashlib
import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import ParamSpec, TypeVar

import joblib

P = ParamSpec("P")
R = TypeVar("R")


def cached(study: Callable[P, R]) -> Callable[P, R]:
    """Keep a study's results: in the folder that ``HMMLIT_CACHE`` names, or else in memory.

    Results are keyed on the source of the whole package and on the arguments, ``n_jobs`` aside,
    so the study must take its randomness from an integer seed. They are stored as pickles: name
    a folder that only you can write to.
    """
    folder = os.environ.get("HMMLIT_CACHE")
    if not folder:
        return _in_memory(study)
    memory = joblib.Memory(Path(folder).expanduser() / _source_digest(), verbose=0)
    ignore = [name for name in inspect.signature(study).parameters if name == "n_jobs"]
    return memory.cache(study, ignore=ignore)


def _in_memory(study: Callable[P, R]) -> Callable[P, R]:
    results: dict[str, R] = {}

    @functools.wraps(study)
    def remembered(*args: P.args, **keywords: P.kwargs) -> R:
        call = inspect.signature(study).bind(*args, **keywords)
        call.apply_defaults()
        key = joblib.hash({k: v for k, v in call.arguments.items() if k != "n_jobs"})
        if key not in results:
            results[key] = study(*args, **keywords)
        return copy.deepcopy(results[key])  # a caller may change its table

    return remembered


@functools.cache
def _source_digest() -> str:
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in sources)).hexdigest()[:16]
