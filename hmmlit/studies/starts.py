"""What Davis and Lovell say in passing about unconstrained starts and the initial law."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

import hmmlit as hl
from hmmlit.studies import paper, protocol
from hmmlit.studies.cache import cached
from hmmlit.studies.protocol import Draw, Setting

CYCLIC = paper.FIG2.replace(topology="cyclic")


@cached
def unconstrained(n_trials: int = 300, rng: int = 0) -> pd.DataFrame:
    """Train on Fig. 11's left-right sources from left-right and from ergodic starts, paired."""
    changes = protocol.grid(start_topology=["left-right", "ergodic"])
    return protocol.run(paper.FIG11, changes, n_trials=n_trials, rng=rng, paired=True)


@cached
def one_sequence(n_trials: int = 300, rng: int = 0) -> pd.DataFrame:
    """Fit a cyclic model to one sequence.

    ``peak`` is the largest initial probability, ``left`` is the log-likelihood that would be
    gained by moving all of it to the best state, and ``constant`` marks one repeated symbol.
    """
    setting = CYCLIC.replace(n_train=1, floor=0.0)
    trainers = {"baum-welch": protocol.baum_welch}
    frame = protocol.run(setting, n_trials=n_trials, rng=rng, trainers=trainers, measure=_left)
    return frame[frame["method"] == "baum-welch"]


@cached
def cyclic(generator: str = "calibrated", n_trials: int = 300, rng: int = 0) -> pd.DataFrame:
    """Compare three initial laws for Rabiner's method on cyclic models.

    ``"averaged"`` is section 2.1's mean over per-sequence fits, ``"flat"`` is uniform, and
    ``"joint"`` is re-estimated with everything else.
    """
    trainers = {"averaged": _averaged, "flat": _flat, "joint": protocol.baum_welch}
    setting = CYCLIC.replace(generator=generator)
    return protocol.run(setting, n_trials=n_trials, rng=rng, trainers=trainers, measure=_peak)


def _averaged(
    start: hl.HMM, train: hl.Sequences, rng: Generator, setting: Setting
) -> hl.TrainingResult:
    # An ensemble's initial law (equation 5) is exactly section 2.1's average.
    initial = protocol.ensemble(start, train, rng, setting).model.initial
    start = start.replace(initial=initial)
    return protocol.baum_welch(start, train, rng, setting, frozen=["initial"])


def _flat(
    start: hl.HMM, train: hl.Sequences, rng: Generator, setting: Setting
) -> hl.TrainingResult:
    start = start.replace(initial=np.full(start.n_states, 1 / start.n_states))
    return protocol.baum_welch(start, train, rng, setting, frozen=["initial"])


def _peak(model: hl.HMM, data: Draw) -> dict[str, Any]:
    return {"peak": model.initial.max()}


def _left(model: hl.HMM, data: Draw) -> dict[str, Any]:
    corners = [model.replace(initial=corner) for corner in np.eye(model.n_states)]
    best = max(protocol.quality(corner, data.train) for corner in corners)
    left = best - protocol.quality(model, data.train)
    return _peak(model, data) | {"left": left, "constant": len(set(data.train.values)) == 1}
