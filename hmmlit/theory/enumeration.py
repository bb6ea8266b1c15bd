"""The law of whole sequences, listed in full, and the divergence between two models."""

import numpy as np
from numpy.typing import NDArray

from hmmlit.checks import whole_number
from hmmlit.data.sequences import Sequences, adopt
from hmmlit.emissions.categorical import Categorical
from hmmlit.limits import require_at_most
from hmmlit.model import HMM, Seed
from hmmlit.theory.arguments import categorical, require_comparable, require_table
from hmmlit.theory.estimates import Estimate

MAX_LENGTH = 32  # a law has one axis a step


def all_sequences(n_symbols: int, length: int) -> Sequences:
    """Every sequence of `length` symbols from 0 to M - 1, in the order of a flattened law."""
    length = whole_number(length, "length")
    require_at_most(length, MAX_LENGTH, "steps in an enumerated sequence")
    require_table(n_symbols**length * length, f"all {n_symbols}^{length} sequences")
    codes = np.indices((n_symbols,) * length).reshape(length, -1).T
    return adopt(codes.ravel(), np.arange(0, codes.size + 1, length))


def numbered(model: HMM, instead: str = "") -> HMM:
    """Return a categorical model with the symbols 0 to M - 1, to score `all_sequences`."""
    return model.replace(emission=Categorical(categorical(model, instead).probs))


def sequence_law(model: HMM, length: int) -> NDArray[np.float64]:
    """The probability of every sequence of one length.

    Parameters
    ----------
    model : HMM
        With categorical emissions.
    length : int
        M ** length × length may be at most 50 million: 21 steps of two symbols.

    Returns
    -------
    ndarray, shape (M,) * length
        Axis t runs over the symbols of step t, in the alphabet's order.

    Examples
    --------
    >>> import hmmlit as hl
    >>> hl.theory.sequence_law(hl.examples.diary_model(), 1).round(2)
    array([0.58, 0.24, 0.18])
    """
    return np.exp(_log_law(numbered(model), length))


def _log_law(model: HMM, length: int) -> NDArray[np.float64]:
    m = model.emission.n_symbols
    return model.log_likelihood(all_sequences(m, length)).reshape((m,) * length)


def kl_divergence(truth: HMM, model: HMM, length: int) -> float:
    """The exact Kullback-Leibler divergence KL(truth || model), for sequences of one length.

    Parameters
    ----------
    truth, model : HMM
        With categorical emissions on one alphabet.
    length : int
        Within the limit of `sequence_law`. Past it, use `simulate_kl_divergence`.

    Returns
    -------
    float
        Nats a sequence. It is infinite if `model` forbids a sequence that `truth` allows.

    Examples
    --------
    >>> import hmmlit as hl
    >>> truth = hl.examples.diary_model()
    >>> round(hl.theory.kl_divergence(truth, truth.replace(initial=[0, 1]), 1), 4)
    0.7131
    """
    require_comparable(truth, model)
    p, q = (_log_law(numbered(m, "simulate_kl_divergence"), length) for m in (truth, model))
    p, q = p[p > -np.inf], q[p > -np.inf]
    return np.inf if q.min() == -np.inf else max(0.0, float(np.exp(p) @ (p - q)))


def simulate_kl_divergence(
    truth: HMM, model: HMM, length: int, n_sequences: int = 1000, rng: Seed = None
) -> Estimate:
    """Estimate `kl_divergence` without bias, for any length and any emission family.

    It is the mean log-likelihood ratio of sequences drawn from `truth`.

    Parameters
    ----------
    truth, model : HMM
    length, n_sequences : int
    rng : int or numpy.random.Generator, optional

    Returns
    -------
    Estimate
        Nats a sequence. It is infinite, with no error, if `model` forbids a drawn sequence.

    Examples
    --------
    >>> import hmmlit as hl
    >>> model = hl.examples.diary_model()
    >>> hl.theory.simulate_kl_divergence(model, model, 100, rng=0)
    Estimate(value=0.0, standard_error=0.0)
    """
    require_comparable(truth, model)
    n = whole_number(n_sequences, "n_sequences", 2)
    data = truth.sample(whole_number(length, "length"), n, rng).observations
    ratios = truth.log_likelihood(data) - model.log_likelihood(data)
    if np.isinf(ratios).any():
        return Estimate(np.inf, 0.0)
    return Estimate(float(ratios.mean()), float(ratios.std(ddof=1) / np.sqrt(n)))
