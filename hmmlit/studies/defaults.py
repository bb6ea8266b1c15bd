"""How good `fit` is when nothing is tuned: against a known optimum, and the paper's trainers."""

from typing import Any

import pandas as pd
from numpy.random import Generator

import hmmlit as hl
from hmmlit.studies import paper, protocol
from hmmlit.studies.cache import cached
from hmmlit.studies.runner import run_trials

#: The highest known log-likelihood of the earthquake counts with three Poisson states.
EARTHQUAKE_OPTIMUM = -328.5275

SIZES = (1, 2, 3, 5, 10, 30, 100, 300, 1000)


@cached
def earthquake_seeds(n_seeds: int = 20) -> pd.DataFrame:
    """Return each seed's ``shortfall`` from the optimum, in nats, under each ``pseudocount``."""
    counts = hl.datasets.earthquakes()
    table = pd.DataFrame(
        {
            "pseudocount": str(pseudocount),
            "seed": seed,
            "log_likelihood": hl.fit(
                counts, 3, emission="poisson", pseudocount=pseudocount, rng=seed
            ).log_likelihood,
        }
        for pseudocount in (0, "auto")
        for seed in range(n_seeds)
    )
    return table.assign(shortfall=EARTHQUAKE_OPTIMUM - table["log_likelihood"])


def trial(rng: Generator, **changes: Any) -> list[dict[str, Any]]:
    """Score the default fit and the three trainers, at Fig. 10's sizes unless they are changed.

    The trainers' models are floored, as in the paper's studies; that of ``"fit"`` is not. Each row
    has the ``method``, and its ``loss`` against the true model in nats a held-out symbol.
    """
    setting = paper.FIG11.replace(**{"n_distinct": None, "n_test": 200} | changes)
    truth, start, train, test = protocol.draw(rng, setting)
    results = protocol.train_all(start, train, rng, setting)
    models = {name: protocol.floored(r.model, setting.floor, start) for name, r in results.items()}
    default = hl.fit(
        train, setting.n_states, topology=setting.topology, symbols=setting.n_symbols, rng=rng
    )
    return [
        {
            "method": name,
            "loss": (protocol.quality(truth, test) - protocol.quality(m, test)) / len(test.values),
            "pseudocount": default.pseudocount.emission if name == "fit" else None,
        }
        for name, m in (models | {"fit": default.model}).items()
    ]


@cached
def learning_curves(
    sizes: tuple[int, ...] = SIZES, n_trials: int = 40, rng: int = 0, **changes: Any
) -> pd.DataFrame:
    """Repeat :func:`trial` with each number of training sequences, ``n_train``."""
    return run_trials(trial, [changes | {"n_train": size} for size in sizes], n_trials, rng)
