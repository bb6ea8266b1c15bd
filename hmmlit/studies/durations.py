"""Bilmes §3.8: the durations that tied states can have, and those that spoken digits do have."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import optimize, special

from hmmlit import chains, datasets
from hmmlit.chains import Chain, parallel, series, state
from hmmlit.examples import diary_model
from hmmlit.studies.cache import cached
from hmmlit.theory.durations import duration_pmf, empirical_duration_pmf, stay_lengths

LONGEST = 100


def run(n: int, stay: float) -> Chain:
    """Return `n` states in series, each with the self-transition probability `stay`."""
    return series(*[state(stay)] * n)


#: One chain of each kind that the paper describes. Its own probabilities are not in its text.
SHAPES = {
    "single": state(0.9),
    "series": run(4, 0.65),
    "parallel": parallel(state(0.4), state(0.92), weights=[0.4, 0.6]),
    "nested": series(parallel(state(0.3), run(5, 0.7), weights=[0.3, 0.7]), state(0.4)),
}


def closed_forms() -> dict[str, np.ndarray]:
    """Return P(L = 0), ..., P(L = LONGEST) for each of `SHAPES`, from the paper's formulas."""
    d = np.arange(LONGEST + 1)

    def law(n: int, stay: float) -> np.ndarray:
        return special.comb(d - 1, n - 1) * stay ** (d - n) * (1 - stay) ** n

    return {
        "single": law(1, 0.9),
        "series": law(4, 0.65),
        "parallel": 0.4 * law(1, 0.4) + 0.6 * law(1, 0.92),
        "nested": np.convolve(0.3 * law(1, 0.3) + 0.7 * law(5, 0.7), law(1, 0.4))[: len(d)],
    }


@cached
def shapes(n_steps: int = 200_000, rng: int = 0) -> pd.DataFrame:
    """Put each chain in place of the diary's state "ill", and find its duration in three ways.

    There is a row for each ``shape`` and ``duration``, with the ``formula``, the ``exact`` law
    from the transition matrix, and the ``simulated`` law of a number of ``stays``.
    """
    generator, formulas, tables = np.random.default_rng(rng), closed_forms(), []
    for name, chain in SHAPES.items():
        model = chains.expand(diary_model(), {"ill": chain})
        ill, path = range(1, model.n_states), model.sample(n_steps, rng=generator).states
        columns = {
            "shape": name,
            "duration": np.arange(1, LONGEST + 1),
            "formula": formulas[name][1:],
            "exact": duration_pmf(model, ill, LONGEST),
            "simulated": empirical_duration_pmf(path, ill, LONGEST),
            "stays": len(stay_lengths(path, ill).lengths),
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def digit_lengths() -> tuple[np.ndarray, np.ndarray]:
    """Return the lengths in frames of the first 2,400 spoken digits, and of the last 600."""
    lengths = datasets.spoken_digits().sequences.lengths
    return lengths[:-600], lengths[-600:]


def fit_gamma(lengths: np.ndarray) -> np.ndarray:
    """Return P(L = 1), ..., P(L = LONGEST) for the likeliest gamma law, rounded to whole steps."""
    edges = np.append(0, np.arange(1, LONGEST + 1) + 0.5)

    def pmf(logs: np.ndarray) -> np.ndarray:
        return -np.diff(special.gammaincc(np.exp(logs[0]), edges / np.exp(logs[1])))

    start = np.log([lengths.mean() ** 2 / lengths.var(), lengths.var() / lengths.mean()])
    return pmf(optimize.fmin(lambda p: -np.log(pmf(p)[lengths - 1]).sum(), start, disp=False))


def best_chain(build: Callable[[int], Chain], sizes: range, lengths: np.ndarray) -> Chain:
    """Fit the chain of each size, and return the one that makes the lengths likeliest."""
    fits = [chains.fit(build(n), lengths) for n in sizes]
    return max(fits, key=lambda fit: fit.history[-1]).chain


@cached
def digit_fits() -> pd.DataFrame:
    """Fit four laws to the training lengths: a row for each ``law`` and ``duration``.

    The columns are the ``probability`` and the chain's number of ``states`` (0 for the gamma).
    """
    lengths, _ = digit_lengths()
    fitted = {
        "geometric": chains.fit(state(0.5), lengths).chain,
        "series": best_chain(lambda n: run(n, 0.5), range(1, lengths.min() + 1), lengths),
        "series or single": best_chain(
            lambda n: parallel(run(n, 0.5), state(0.95), weights=[0.9, 0.1]), range(1, 16), lengths
        ),
    }
    laws = {name: (chain.pmf(LONGEST), chain.n_states) for name, chain in fitted.items()}
    laws["gamma"] = fit_gamma(lengths), 0
    durations = np.arange(1, LONGEST + 1)
    tables = [
        pd.DataFrame({"law": name, "states": n, "duration": durations, "probability": pmf})
        for name, (pmf, n) in laws.items()
    ]
    return pd.concat(tables, ignore_index=True)
