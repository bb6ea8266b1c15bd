"""What the families whose observations are vectors of numbers have in common."""

from collections.abc import Hashable

import numpy as np
from numpy.typing import ArrayLike

from hmmlit._engine.evidence import NO_ROWS, Table
from hmmlit._engine.jit import kernel
from hmmlit.checks import frozen
from hmmlit.data.values import as_floats, reject_observations
from hmmlit.emissions.base import Emission
from hmmlit.emissions.parameters import Immutable
from hmmlit.emissions.prior import Prior

# Squares of anything larger would overflow when they are added up.
LARGEST_VALUE = 1e140


class VectorEmission(Immutable, Emission):
    """A family whose kernels read C-ordered floats of shape (T, D), with NaN for missing."""

    handles_gaps = True

    @property
    def _encoding(self) -> Hashable:  # type: ignore[override]
        return type(self), self.n_features

    def encode(self, values: ArrayLike) -> np.ndarray:
        """Check observations, and return them as floats of shape (T, D) with NaN for missing."""
        x = self._rows(values)
        if _any_too_large(x.ravel()):
            reject_observations(np.isinf(x), x, "is not finite")
            reject_observations(np.abs(x) > LARGEST_VALUE, x, f"is beyond {LARGEST_VALUE}")
        return x

    def _table(self, x: np.ndarray) -> Table:
        return Table(frozen(np.ascontiguousarray(self.log_density(x), float)), True, NO_ROWS)

    def _rows(self, values: ArrayLike) -> np.ndarray:
        x = as_floats(values)
        x = x[:, None] if x.ndim == 1 else x
        if x.shape[1:] != (self.n_features,):
            raise ValueError(
                f"the model has {self.n_features} feature(s), but the data has shape {x.shape}; "
                "time comes first, and many sequences go in a list or hl.Sequences"
            )
        return frozen(x)

    def _weights(self, x: np.ndarray, weights: np.ndarray) -> np.ndarray:
        if weights.shape != (len(x), self.n_states):
            raise ValueError(f"weights have shape {weights.shape}, not {len(x), self.n_states}")
        return np.ascontiguousarray(weights, float)

    def _pseudocount(self, prior: Prior) -> float:
        if not isinstance(prior.emission, float):
            raise ValueError(f"the emission pseudocount of a {type(self).__name__} is one number")
        return prior.emission


@kernel
def _any_too_large(x: np.ndarray) -> bool:
    found = False
    for t in range(len(x)):
        found |= abs(x[t]) > LARGEST_VALUE
    return found
