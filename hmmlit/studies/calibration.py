"""Fit the generator of true models to the first row of Fig. 8, with no trainer in sight."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import root

import hmmlit as hl
from hmmlit.studies import generators, paper
from hmmlit.studies.cache import cached
from hmmlit.theory import inverse_condition_number, sequence_law
from hmmlit.theory.entropy import entropy


def true_models(
    generator: Callable[..., hl.HMM], n_models: int = 200, rng: int = 0
) -> pd.DataFrame:
    """Return ``quality`` and ``icn`` for true models drawn in Fig. 8's setting.

    The quality is exact: its expectation over test sets is minus their entropy.

    Examples
    --------
    >>> true_models(generators.calibrated).mean().round(1)["icn"].item()
    0.7
    """
    setting, random = paper.FIG8, np.random.default_rng(rng)
    topology = hl.topology.resolve(setting.topology, setting.n_states)
    models = [generator(topology, setting.n_symbols, random) for _ in range(n_models)]
    entropies = np.array([entropy(sequence_law(model, setting.length)) for model in models])
    icn = [inverse_condition_number(model) for model in models]
    return pd.DataFrame({"quality": -setting.n_train * entropies, "icn": icn})


@cached
def calibrate(n_models: int = 200, rng: int = 0) -> dict[str, float]:
    """Solve for the two bonuses at which the mean quality and ``icn`` are the paper's.

    Every candidate is tried on the same uniform draws, which makes the equations smooth.
    """
    target = paper.FIG8_RESULTS.loc["truth"]

    def misfit(logs: NDArray[np.float64]) -> NDArray[np.float64]:
        generator = partial(generators.calibrated, stay=np.exp(logs[0]), emit=np.exp(logs[1]))
        return np.asarray(true_models(generator, n_models, rng).mean() / target - 1)

    solution = root(misfit, np.log([5.0, 15.0]), tol=1e-3)
    if not solution.success:
        raise RuntimeError(f"the calibration did not converge: {solution.message}")
    return dict(zip(["stay", "emit"], np.exp(solution.x).tolist(), strict=True))
