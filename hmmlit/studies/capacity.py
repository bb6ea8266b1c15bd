"""Bilmes's sections 3.9, 3.10 and 4: what an HMM can represent, and with how many states."""

import numpy as np
import pandas as pd
from scipy.special import beta

import hmmlit as hl
from hmmlit import theory, topology
from hmmlit.emissions.categorical import Categorical
from hmmlit.model import HMM
from hmmlit.random_models import random_model, random_rows
from hmmlit.studies.cache import cached
from hmmlit.studies.runner import run_trials
from hmmlit.training.baum_welch import baum_welch


def echo_law(delay: int, length: int, flip: float = 0.1) -> np.ndarray:
    """`delay` fair bits, after which each bit copies the one `delay` back, with errors."""
    bits = np.indices((2,) * length)
    return np.where(bits[delay:] == bits[:-delay], 1 - flip, flip).prod(axis=0) / 2**delay


def echo_model(delay: int, flip: float = 0.1) -> HMM:
    """The same process as an HMM with ``2 ** delay`` states."""
    bits = np.indices((2,) * (delay + 1))
    transition = np.where(bits[0] == bits[-1], 1 - flip, flip)
    return theory.first_order(np.full((2,) * delay, 0.5**delay), transition, Categorical(np.eye(2)))


def coin_law(length: int) -> np.ndarray:
    """Tosses of one coin, whose bias was drawn uniformly from 0 to 1."""
    heads = np.indices((2,) * length).sum(axis=0)
    return beta(heads + 1, length - heads + 1)


def coin_model(n_states: int) -> HMM:
    """The coin as an HMM that never changes state, with a bias at each Gauss-Legendre node."""
    nodes, weights = np.polynomial.legendre.leggauss(n_states)
    probs = np.column_stack([1 - nodes, 1 + nodes]) / 2
    return HMM(weights / 2, np.eye(n_states), Categorical(probs))


def mismatch(model: HMM, law: np.ndarray) -> float:
    """The total variation distance between a model and a law."""
    return float(np.abs(theory.sequence_law(model, law.ndim) - law).sum() / 2)


def _order_trial(rng: np.random.Generator, order: int, length: int = 6) -> dict[str, float]:
    initial = rng.dirichlet(np.ones(2**order)).reshape((2,) * order)
    transition = random_rows(np.ones((2,) * (order + 1), bool), rng)
    probs = random_rows(np.ones((2, 3), bool), rng)
    law = initial
    for _ in range(order, length):
        law = law[..., None] * transition
    for _ in range(length):
        law = np.tensordot(law, probs, (0, 0))  # swap the oldest state for its symbol
    model = theory.first_order(initial, transition, Categorical(probs))
    return {"n_states": model.n_states, "mismatch": mismatch(model, law)}


@cached
def order_reduction(n_models: int = 10, rng: int = 0) -> pd.DataFrame:
    """Random chains of order 1 to 5, summed over all paths, against their first-order forms."""
    return run_trials(
        _order_trial, [{"order": n} for n in range(1, 6)], n_models, rng=rng, n_jobs=1
    )


def _theorem_trial(rng: np.random.Generator) -> list[dict[str, object]]:
    truth, other = (random_model(topology.ergodic(3), 3, rng, concentration=0.3) for _ in range(2))
    law = theory.sequence_law(truth, 4)
    rows: list[dict[str, object]] = []
    for name, model in {"exact": truth, "unrelated": other}.items():
        found = theory.accuracy_conditions(law, model)
        tightest = np.argmin(np.minimum(found.context, found.emitted) - found.needed)
        rows.append(
            {
                "model": name,
                "needed": found.needed[tightest],
                "offered": min(found.context[tightest], found.emitted[tightest]),
                "met": all(found.met),
                "divergence": theory.kl_divergence(truth, model, 4),
            }
        )
    return rows


@cached
def theorem_survey(n_truths: int = 100, rng: int = 0) -> pd.DataFrame:
    """Theorem 3.1 for random truths, each against its own model and against an unrelated one.

    `needed` and `offered` are the two sides of the condition that is nearest to failing.
    """
    return run_trials(_theorem_trial, [{}], n_truths, rng=rng, n_jobs=1)


def _cost(law: np.ndarray, model: HMM) -> dict[str, float]:
    return {
        "state_bound": theory.state_bound(law),
        "rank_bound": theory.rank_bound(law),
        "n_states": model.n_states,
        "mismatch": mismatch(model, law),
    }


@cached
def echo_costs(max_delay: int = 6) -> pd.DataFrame:
    """Both lower bounds on the states of an echo, beside a model that is exact."""
    delays = range(1, max_delay + 1)
    return pd.DataFrame({"delay": k} | _cost(echo_law(k, 2 * k), echo_model(k)) for k in delays)


@cached
def coin_costs(max_length: int = 14) -> pd.DataFrame:
    """Both lower bounds on the states of the coin, beside a model that is exact."""
    lengths = range(1, max_length + 1)
    return pd.DataFrame({"length": t} | _cost(coin_law(t), coin_model(t // 2 + 1)) for t in lengths)


def _law_trial(rng: np.random.Generator, length: int) -> dict[str, float]:
    law = rng.dirichlet(np.ones(2**length)).reshape((2,) * length)
    return _cost(law, theory.from_law(law))


@cached
def arbitrary_laws(n_laws: int = 5, rng: int = 0) -> pd.DataFrame:
    """Random laws on 1 to 6 bits, each against its tree of prefixes."""
    return run_trials(_law_trial, [{"length": t} for t in range(1, 7)], n_laws, rng=rng, n_jobs=1)


def _fitted_echo(bits: np.ndarray, max_delay: int = 5) -> HMM:
    """The echo of highest likelihood for bits (K, T), with one imaginary flip and one copy."""
    flips = {k: bits[:, k:] != bits[:, :-k] for k in range(1, max_delay + 1)}
    rates = {k: (flipped.sum() + 1) / (flipped.size + 2) for k, flipped in flips.items()}
    gains = {k: np.log(2 * np.where(flips[k], p, 1 - p)).sum() for k, p in rates.items()}
    delay = max(gains, key=gains.__getitem__)
    return echo_model(delay, rates[delay])


def _learning_trial(rng: np.random.Generator, n_sequences: int) -> list[dict[str, object]]:
    truth, length = echo_model(3), 10
    data = truth.sample(length, n_sequences, rng).observations
    models = {
        "free HMM": hl.fit(data, truth.n_states, symbols=[0, 1], rng=rng).model,
        "structured HMM": baum_welch(echo_model(3, 0.5), data, pseudocount=1).model,
        "echo": _fitted_echo(data.values.reshape(-1, length)),
    }
    return [
        {"method": name, "divergence": theory.kl_divergence(truth, model, length) / length}
        for name, model in models.items()
    ]


@cached
def learning_curves(n_trials: int = 10, rng: int = 0) -> pd.DataFrame:
    """Three models fitted to samples of an echo of delay 3, and their exact divergence a step."""
    sizes = [{"n_sequences": k} for k in (8, 32, 128, 512)]
    return run_trials(_learning_trial, sizes, n_trials, rng=rng, n_jobs=1)
