"""Whether two models give the same law to sequences of every length."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import block_diag, qr

from hmmlit.emissions.base import Emission
from hmmlit.model import HMM
from hmmlit.theory.arguments import require_comparable, require_table

TOLERANCE = 1e-9


def same_process(first: HMM, second: HMM) -> bool:
    """Whether two models give every sequence, of every length, the same probability.

    Nothing is enumerated. Run side by side, the models have N states in all, so their backward
    vectors span at most N dimensions. It is enough to compare them, to within 1e-9, on
    sequences whose backward vectors are a basis of that span. Time grows as M N³.

    Parameters
    ----------
    first, second : HMM
        Their numbers of states may differ. Apart from categorical rows and mixtures, emissions
        with different parameters are taken to be linearly independent, as Gaussians and Poisson
        laws are. For a family where they are not, True is right but False may not be.

    Returns
    -------
    bool

    Examples
    --------
    >>> import hmmlit as hl
    >>> model = hl.examples.diary_model()
    >>> hl.theory.same_process(model, model.permute([1, 0]))
    True
    """
    require_comparable(first, second)
    outputs = _outputs(first.emission, second.emission)
    transition = block_diag(first.transition, second.transition)
    gap = np.concatenate([first.initial, -second.initial])
    n = len(gap)
    basis, frontier = np.empty((n, 0)), np.ones((n, 1))
    while frontier.size and basis.shape[1] < n:
        require_table(outputs.size * frontier.shape[1], "the backward vectors")
        longer = (outputs[:, :, None] * (transition @ frontier)[:, None, :]).reshape(n, -1)
        longer = longer[:, longer.any(axis=0)]
        longer /= longer.max(axis=0)
        if np.abs(gap @ longer).max(initial=0) > TOLERANCE:
            return False
        residuals = longer - basis @ (basis.T @ longer)
        triangle, order = qr(residuals, mode="r", pivoting=True)
        frontier = longer[:, order[: np.count_nonzero(np.abs(triangle.diagonal()) > 1e-12)]]
        basis = np.linalg.qr(np.hstack([basis, frontier]))[0]
    return True


def _outputs(first: Emission, second: Emission) -> NDArray[np.float64]:
    """Write each state's emission as weights on linearly independent laws, of shape (N, laws)."""
    (weights_a, laws_a), (weights_b, laws_b) = first._laws(), second._laws()
    if laws_a.shape[1] != laws_b.shape[1]:
        raise ValueError(f"{type(first).__name__} and {type(second).__name__} are not comparable")
    distinct, law = np.unique(np.vstack([laws_a, laws_b]), axis=0, return_inverse=True)
    outputs = np.zeros((len(distinct), first.n_states + second.n_states))
    np.add.at(outputs, law.ravel(), block_diag(weights_a, weights_b).T)
    return outputs.T
