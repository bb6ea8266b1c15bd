"""The plain Markov chain that a hidden one has to beat: each step given the last one seen."""

import numpy as np

from hmmlit.emissions.base import Emission
from hmmlit.emissions.categorical import Categorical
from hmmlit.emissions.prior import Prior
from hmmlit.fitting.folds import Fold
from hmmlit.fitting.smoothing import LADDER
from hmmlit.fitting.starts import kmeans
from hmmlit.sequences import Sequences
from hmmlit.training.families import Observed, estimate, log_densities

MAX_CONTEXTS = 64  # rarer symbols than these share one context


def markov_chain(
    observed: Observed, folds: list[Fold], rng: np.random.Generator
) -> tuple[np.ndarray, float, int]:
    """Return the held-out scores, and the log-likelihood and parameter count on all the data.

    The chain gets whichever pseudocount suits the held-out data best, which flatters it a little.
    """
    parts = [_train_and_test(fold, rng) for fold in folds]
    by_rung = [
        np.concatenate(
            [_held_out(fold, *part, rung) for fold, part in zip(folds, parts, strict=True)]
        )
        for rung in LADDER.tolist()
    ]
    best = int(np.argmax(np.round(np.sum(by_rung, axis=1), 6)))
    contexts = _contexts(observed, rng)
    emission = _estimate(observed, contexts, contexts, float(LADDER[best]))
    return by_rung[best], log_densities(emission, observed, contexts).sum(), emission.n_parameters


def _train_and_test(fold: Fold, rng: np.random.Generator) -> tuple[Observed, np.ndarray]:
    """Return the fold's two parts end to end, with each step's context."""
    train, test = fold.train.sequences, fold.test.sequences
    lengths = np.concatenate([train.lengths, test.lengths])
    values = np.concatenate([train.values, test.values])
    both = fold.train.part(Sequences(values, [lengths.sum()] if fold.continues else lengths))
    return both, _contexts(both, rng)


def _held_out(fold: Fold, both: Observed, contexts: np.ndarray, pseudocount: float) -> np.ndarray:
    n_train = len(fold.train.x)
    emission = _estimate(fold.train, contexts[:n_train], contexts, pseudocount)
    return fold.totals(log_densities(emission, fold.test, contexts[n_train:]))


def _estimate(
    observed: Observed, own: np.ndarray, every: np.ndarray, pseudocount: float
) -> Emission:
    unmixed = observed._replace(n_components=0)
    return estimate(unmixed, own, every.max() + 1, Prior(observed.x, pseudocount))


def _contexts(observed: Observed, rng: np.random.Generator) -> np.ndarray:
    """Number each step by the last observation seen before it, or 0 if there was none.

    Numbers are first put in k-means bins, as many as the cube root of the number of steps.
    """
    if isinstance(observed.template, Categorical):
        counts = np.bincount(observed.x[observed.seen], minlength=observed.template.n_symbols + 1)
        bins = np.argsort(np.argsort(-counts, kind="stable"))[observed.x].clip(max=MAX_CONTEXTS)
    else:
        width = observed.x.size // len(observed.x)
        count = np.clip(round((observed.seen.sum() / width) ** (1 / 3)), 2, MAX_CONTEXTS)
        bins = kmeans(observed, int(count), rng, rounds=20)
    steps, sequences = np.arange(len(bins)), observed.sequences
    last = np.append(-1, np.maximum.accumulate(np.where(observed.seen, steps, -1))[:-1])
    return np.where(last >= np.repeat(sequences.offsets[:-1], sequences.lengths), 1 + bins[last], 0)
