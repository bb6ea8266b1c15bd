"""Two diagnostics that Davis and Lovell's section 2.4 gives in words. The formulas are our own."""

import numpy as np
from numpy.typing import NDArray

from hmmlit.model import HMM
from hmmlit.theory.arguments import categorical
from hmmlit.theory.entropy import entropy
from hmmlit.theory.stationarity import state_marginals

# Smaller singular values are raised to this, so that rounding error is never divided by zero.
SMALLEST_SINGULAR_VALUE = 1e-10


def state_residuals(model: HMM) -> NDArray[np.float64]:
    """How far each state's row of ``[A | B]`` is from the span of the other rows.

    This is the root of the residual sum of squares when the row is regressed on the others. The
    condition number says that some state is nearly redundant, and the residuals say which.

    Parameters
    ----------
    model : HMM
        A model with categorical emissions.

    Returns
    -------
    ndarray, shape (N,)
        Distances from 0 to the square root of 2. An exact zero comes out at about 1e-10.

    Examples
    --------
    State 2 is a copy of state 1.

    >>> import hmmlit as hl
    >>> transition = [[1, 0, 0], [0, 1, 0], [0, 1, 0]]
    >>> model = hl.HMM([0.5, 0.5, 0], transition, hl.Categorical([[1, 0], [0, 1], [0, 1]]))
    >>> hl.theory.state_residuals(model).round(3)
    array([1.414, 0.   , 0.   ])
    """
    rows = np.hstack([model.transition, categorical(model).probs])
    left, singular_values, _ = np.linalg.svd(rows, full_matrices=False)
    return 1 / np.linalg.norm(left / singular_values.clip(SMALLEST_SINGULAR_VALUE), axis=1)


def context_information(model: HMM, length: int) -> NDArray[np.float64]:
    """What the previous state tells about the present one, beyond what the present symbol does.

    This is I(Q_t; Q_{t-1} | X_t). Filtering can lower the entropy of the state by no more than
    this, against a classifier that knows only ``B`` and the law of the state at that step.

    Parameters
    ----------
    model : HMM
        A model with categorical emissions.
    length : int

    Returns
    -------
    ndarray, shape (length,)
        Nats at each step, starting from ``model.initial``. The first step has no past, so it is 0.

    Examples
    --------
    >>> import hmmlit as hl
    >>> hl.theory.context_information(hl.examples.diary_model(), 3).round(3)
    array([0.   , 0.038, 0.047])
    """
    probs = categorical(model).probs
    marginals = state_marginals(model, length)

    def given_symbol(laws: NDArray[np.float64]) -> NDArray[np.float64]:
        """H(Q | X) = H(Q) + H(X | Q) - H(X), for each row of laws of Q."""
        return entropy(laws, axis=1) + laws @ entropy(probs, axis=1) - entropy(laws @ probs, axis=1)

    gain = given_symbol(marginals[1:]) - marginals[:-1] @ given_symbol(model.transition)
    return np.append(0.0, gain.clip(0))
