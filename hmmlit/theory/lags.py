"""Where a pair of steps starts, and how the chain carries it across a lag."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hmmlit.checks import probability_rows
from hmmlit.model import HMM
from hmmlit.theory.arguments import require_table
from hmmlit.theory.stationarity import stationary_law


def starting_law(model: HMM, law: ArrayLike | None) -> NDArray[np.float64]:
    """Return the law of the earlier state: the one given, or else the stationary law."""
    if law is None:
        return stationary_law(model)
    checked = probability_rows(law, "law", 1)
    if len(checked) != model.n_states:
        raise ValueError(f"law has {len(checked)} entries for {model.n_states} states")
    return checked


def ahead(model: HMM, values: np.ndarray, lags: NDArray[np.int64]) -> NDArray[np.float64]:
    """Return ``transition ** lag @ values`` for each lag, of shape (L, N, D)."""
    require_table(len(lags) * values.size, "the table of lags")
    result, reached = np.empty((len(lags), *values.shape)), 0
    for k in np.argsort(lags):
        jump = np.linalg.matrix_power(model.transition, lags[k] - reached)
        # Rounding makes the row sums of a high power drift from one.
        result[k] = values = jump @ values / jump.sum(axis=1, keepdims=True)
        reached = lags[k]
    return result
