"""Condition numbers of true and trained models: Davis and Lovell's Figs. 8 and 9."""

from typing import Any

import pandas as pd
from numpy.random import Generator

import hmmlit as hl
from hmmlit.studies import generators, paper, protocol
from hmmlit.studies.cache import cached
from hmmlit.studies.intervals import Interval, rank_correlation
from hmmlit.theory import inverse_condition_number, state_marginals
from hmmlit.topology import Topology


@cached
def study(n_trials: int = 1000, rng: int = 0) -> pd.DataFrame:
    """Run Fig. 8's trials, adding the plain ``icn`` and the occupancy-``weighted`` one."""
    return _against_truth(protocol.run(paper.FIG8, n_trials=n_trials, rng=rng, measure=_numbers))


@cached
def across_generators(n_trials: int = 600, rng: int = 0) -> pd.DataFrame:
    """Run Fig. 9's trials, on true models that range from badly to well conditioned."""
    setting = paper.FIG8.replace(generator=_graded)
    return _against_truth(protocol.run(setting, n_trials=n_trials, rng=rng, measure=_numbers))


def correlations(frame: pd.DataFrame, number: str = "icn") -> dict[str, Interval]:
    """Return each trainer's rank correlation between a condition number and ``excess``."""
    fits = {method: frame[frame["method"] == method] for method in protocol.TRAINERS}
    return {method: rank_correlation(fit[number], fit["excess"]) for method, fit in fits.items()}


def _graded(topology: Topology, n_symbols: int, rng: Generator) -> hl.HMM:
    """Scale the calibrated bonuses by a factor between 1/100 and 10, uniform in its logarithm."""
    scale = 10 ** rng.uniform(-2, 1)
    stay, emit = scale * generators.STAY, scale * generators.EMIT
    return generators.calibrated(topology, n_symbols, rng, stay, emit)


def _numbers(model: hl.HMM, data: protocol.Draw) -> dict[str, Any]:
    occupancy = state_marginals(model, len(data.test[0])).sum(axis=0)
    # Rounded, so that rounding error does not rank the singular models.
    return {
        "icn": round(inverse_condition_number(model), 9),
        "weighted": round(inverse_condition_number(model, occupancy), 9),
    }


def _against_truth(frame: pd.DataFrame) -> pd.DataFrame:
    """Add each trial's ``true_icn``, and ``excess``: the quality minus the true model's."""
    truth = frame[frame["method"] == "truth"].set_index("trial").loc[frame["trial"]]
    excess = frame["quality"] - truth["quality"].to_numpy()
    return frame.assign(true_icn=truth["icn"].to_numpy(), excess=excess)
