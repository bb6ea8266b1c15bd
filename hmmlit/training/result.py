"""What a trainer returns."""

import warnings
from dataclasses import dataclass

import numpy as np

from hmmlit.model import HMM

#: A state that is expected to explain fewer steps than this has gone unused.
UNUSED = 0.01


class ConvergenceWarning(UserWarning):
    """Training stopped at its iteration cap, before its stopping rule was met."""


def warn_at_cap(what: str, max_iter: int) -> None:
    """Warn, from the place where the user called a trainer."""
    message = f"{what} had not converged after max_iter={max_iter} updates; raise max_iter or tol"
    warnings.warn(message, ConvergenceWarning, stacklevel=3)


@dataclass(repr=False, eq=False)
class TrainingResult:
    """A trained model, and how the training went.

    Attributes
    ----------
    model : HMM
    history : ndarray
        The objective going into each update: the log-likelihood, plus that of any pseudocounts.
        For path counting it is the log-likelihood after each loop.
    converged : bool or None
        Whether the stopping rule was met. Path counting has none.
    passes : float
        Sweeps over the data that the algorithm needed: two for forward-backward, one for Viterbi.
    occupancy : ndarray of shape (N,)
        How many steps each state explained when the data was last counted.

    Examples
    --------
    >>> import hmmlit as hl
    >>> hl.baum_welch(hl.examples.diary_model(), hl.examples.DIARY, max_iter=3, tol=0)
    <TrainingResult: 2 states, not converged after 3 rounds, objective -2.74178>
    """

    model: HMM
    history: np.ndarray
    converged: bool | None
    passes: float
    occupancy: np.ndarray

    @property
    def unused_states(self) -> tuple[int, ...]:
        """The states that explained less than a hundredth of a step."""
        return tuple(np.flatnonzero(self.occupancy < UNUSED).tolist())

    def __repr__(self) -> str:
        status = {True: "converged", False: "not converged", None: "finished"}[self.converged]
        unused = f", unused states {list(self.unused_states)}" if self.unused_states else ""
        return (
            f"<{type(self).__name__}: {self.model.n_states} states, {status} after "
            f"{len(self.history)} rounds, objective {self.history[-1]:.6g}{unused}>"
        )
