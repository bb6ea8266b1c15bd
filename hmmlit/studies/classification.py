"""Two-class scores and the cost of training: Davis and Lovell's Fig. 14."""

import time
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

import hmmlit as hl
from hmmlit.studies import paper, protocol
from hmmlit.studies.cache import cached
from hmmlit.studies.runner import run_trials

#: Fig. 11's setting, with 500 test sequences from each of the two classes.
SETTING = paper.FIG11.replace(n_test=500)

TRAINERS = protocol.TRAINERS | {"path-counting-15": partial(protocol.path_counting, initial_val=15)}


def correct(first: hl.HMM, second: hl.HMM, tests: tuple[hl.Sequences, hl.Sequences]) -> float:
    """Count the test sequences that their own class's model scores higher. A tie counts half.

    Examples
    --------
    >>> heads, tails = (hl.HMM([1], [[1]], hl.Categorical([[p, 1 - p]])) for p in (0.9, 0.1))
    >>> correct(heads, tails, (hl.Sequences([[0, 0], [0, 1]]), hl.Sequences([[1, 1], [0, 0]])))
    2.5
    """
    ahead = [first.log_likelihood(test) - second.log_likelihood(test) for test in tests]
    # Rounded, so that rounding error does not break ties.
    margins = np.concatenate([ahead[0], -ahead[1]]).round(9)
    return float(np.heaviside(margins, 0.5).sum())


def trial(
    rng: Generator, trainers: Mapping[str, protocol.Trainer] = TRAINERS, **changes: Any
) -> list[dict[str, Any]]:
    """Draw two true models, fit one model to each, and classify their test sequences.

    Returns
    -------
    list of dict
        ``method``, the number ``correct``, and the trainers' mean ``passes`` over a training set.
    """
    setting = SETTING.replace(**changes)
    classes = protocol.draw(rng, setting), protocol.draw(rng, setting)
    fits = [protocol.train_all(data.start, data.train, rng, setting, trainers) for data in classes]
    tests = classes[0].test, classes[1].test
    rows: list[dict[str, Any]] = [
        {"method": "truth", "correct": correct(classes[0].truth, classes[1].truth, tests)}
    ]
    for method in trainers:
        first, second = (
            protocol.floored(fit[method].model, setting.floor, data.start)
            for fit, data in zip(fits, classes, strict=True)
        )
        passes = np.mean([fit[method].passes for fit in fits])
        rows.append({"method": method, "correct": correct(first, second, tests), "passes": passes})
    return rows


@cached
def study(generator: str = "calibrated", n_trials: int = 400, rng: int = 0) -> pd.DataFrame:
    """Repeat :func:`trial`. Both values of ``initial_val`` see the same models and data."""
    return run_trials(trial, [{"generator": generator}], n_trials, rng)


def timings(n_trials: int = 100, rng: int = 0) -> pd.DataFrame:
    """Return the ``seconds`` that each trainer takes, which depend on the machine."""
    return run_trials(_timed, [{}], n_trials, rng, n_jobs=1)


def _timed(rng: Generator) -> list[dict[str, Any]]:
    data, rows = protocol.draw(rng, paper.FIG11), []
    for method, trainer in protocol.TRAINERS.items():
        began = time.perf_counter()
        protocol.train_all(data.start, data.train, rng, paper.FIG11, {method: trainer})
        rows.append({"method": method, "seconds": time.perf_counter() - began})
    return rows
