"""Bilmes §3.11: generating against recognising, exactly, in simulation and on spoken digits."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg, special

from hmmlit import datasets, fitting
from hmmlit.emissions.categorical import Categorical
from hmmlit.emissions.gaussian import Gaussian
from hmmlit.examples import diary_model
from hmmlit.model import HMM
from hmmlit.sequences import Sequences
from hmmlit.studies.cache import cached
from hmmlit.studies.runner import run_trials
from hmmlit.theory.enumeration import kl_divergence, sequence_law
from hmmlit.training.discriminative import maximum_mutual_information

#: The simulated classes have means -SIGNAL and +SIGNAL. The hidden state adds -NUISANCE or
#: +NUISANCE, at a right angle to that, and the noise is standard normal.
SIGNAL, NUISANCE, LENGTH = np.array([-0.2, 0.4]), np.array([4.0, 2.0]), 10
BAYES_ERROR = float(special.ndtr(-np.sqrt(LENGTH * SIGNAL @ SIGNAL)))
WORD_MODELS = {
    "1 state, diagonal": (1, "diagonal"),
    "5 states, diagonal": (5, "diagonal"),
    "5 states, full": (5, "full"),
}


def patients() -> list[HMM]:
    """Return two classes of diary: the book's patient, and one who falls ill more easily."""
    usual = diary_model()
    return [usual, usual.replace(initial=[0.4, 0.6], transition=[[0.5, 0.5], [0.2, 0.8]])]


def spoiled(model: HMM, share: float) -> HMM:
    """Return an HMM that follows a diary model with probability `share`, or writes only fever."""
    emission = Categorical([*model.emission.probs, [0, 0, 1]], model.emission.symbols)
    transition = linalg.block_diag(model.transition, 1)
    return HMM([*share * model.initial, 1 - share], transition, emission, [*model.states, "stuck"])


def spoiled_generators(
    shares: tuple[float, ...] = (1, 0.1, 1e-3, 1e-6), length: int = 4
) -> pd.DataFrame:
    """Return the exact ``divergence`` of the spoiled models, their ``error`` and Bayes's."""
    truths, rows = patients(), []
    first, second = (sequence_law(truth, length) for truth in truths)
    for share in shares:
        models = [spoiled(truth, share) for truth in truths]
        says_second = sequence_law(models[1], length) > sequence_law(models[0], length)
        rows.append(
            {
                "share": share,
                "divergence": np.mean(
                    [kl_divergence(p, q, length) for p, q in zip(truths, models)]
                ),
                "error": np.where(says_second, first, second).sum() / 2,
                "bayes_error": np.minimum(first, second).sum() / 2,
            }
        )
    return pd.DataFrame(rows)


def sources() -> list[HMM]:
    """Return the two simulated classes. They share the diary's hidden chain."""
    return [
        diary_model().replace(
            emission=Gaussian([mean - NUISANCE, mean + NUISANCE], np.ones((2, 2)))
        )
        for mean in (-SIGNAL, SIGNAL)
    ]


def draw(count: int, rng: np.random.Generator) -> datasets.Labelled:
    """Draw `count` sequences, half from each of the `sources`."""
    halves = [source.sample(LENGTH, count // 2, rng).observations.values for source in sources()]
    labels = np.repeat([0, 1], count // 2)
    return datasets.Labelled(Sequences(np.vstack(halves), np.full(len(labels), LENGTH)), labels)


def maximum_likelihood(data: datasets.Labelled, n_states: int, **options: Any) -> list[HMM]:
    """Fit a Gaussian HMM to each class on its own, without smoothing."""
    options |= {"rng": 0, "restarts": 1, "pseudocount": 0, "tol": 1e-3}
    return [
        fitting.fit(data.sequences[data.labels == c], n_states, "gaussian", **options).model
        for c in np.unique(data.labels)
    ]


def discriminative(
    start: list[HMM], data: datasets.Labelled, updates: int, scale: float = 1.0
) -> list[HMM]:
    """Carry on from `start` with a fixed number of discriminative updates and equal priors."""
    priors = np.full(len(start), 1 / len(start))
    result = maximum_mutual_information(start, *data, updates, tol=0, scale=scale, priors=priors)
    return list(result.models.values())


def assess(models: list[HMM], data: datasets.Labelled) -> dict[str, np.ndarray]:
    """Say of each sequence whether it is misclassified, and how its own class scores it a step."""
    scores = np.column_stack([model.log_likelihood(data.sequences) for model in models])
    own = scores[np.arange(len(scores)), data.labels]
    return {
        "error": 1.0 * (scores.argmax(axis=1) != data.labels),
        "fit": own / data.sequences.lengths,
    }


def _trial(rng: np.random.Generator, n_train: int) -> list[dict[str, Any]]:
    train, test, rows = draw(n_train, rng), draw(4000, rng), []
    for n_states in (1, 2):
        start = maximum_likelihood(train, n_states)
        for method, models in (("ML", start), ("MMI", discriminative(start, train, 30))):
            means = {name: values.mean() for name, values in assess(models, test).items()}
            rows.append({"n_states": n_states, "method": method, **means})
    return rows


@cached
def simulated(
    sizes: tuple[int, ...] = (10, 40, 160, 640), n_trials: int = 20, rng: int = 0, n_jobs: int = -1
) -> pd.DataFrame:
    """Return the test ``error`` and ``fit`` of one-state (wrong) and two-state (right) models."""
    return run_trials(
        _trial, [{"n_train": size} for size in sizes], n_trials, rng=rng, n_jobs=n_jobs
    )


def _digits(part: slice) -> datasets.Labelled:
    utterances, labels = datasets.spoken_digits()
    return datasets.Labelled(datasets.with_deltas(utterances[part]), labels[part])


@cached
def scale_errors(scales: tuple[float, ...] = (1.0, 0.1, 0.01), updates: int = 10) -> pd.DataFrame:
    """Train five diagonal states on 1,800 digits at each scale; count errors on the next 600."""
    train, held_out = _digits(slice(1800)), _digits(slice(1800, 2400))
    start = maximum_likelihood(train, 5, topology="banded")
    errors = [
        assess(discriminative(start, train, updates, s), held_out)["error"].sum() for s in scales
    ]
    return pd.DataFrame({"scale": scales, "errors": np.array(errors, int)})


def best_scale() -> float:
    """Return the scale with the fewest errors on the held-out part of the training digits."""
    return float(scale_errors().sort_values("errors", kind="stable")["scale"].iloc[0])


@cached
def digits(scale: float, updates: int = 10) -> pd.DataFrame:
    """Train on 2,400 digits. Each of the last 600 is a ``trial``, with ``error`` and ``fit``."""
    train, test, tables = _digits(slice(2400)), _digits(slice(2400, None)), []
    for name, (n_states, covariance) in WORD_MODELS.items():
        start = maximum_likelihood(train, n_states, topology="banded", covariance=covariance)
        for method, models in (
            ("ML", start),
            ("MMI", discriminative(start, train, updates, scale)),
        ):
            columns = {"model": name, "method": method, "trial": np.arange(len(test.labels))}
            tables.append(pd.DataFrame(columns | assess(models, test)))
    return pd.concat(tables, ignore_index=True)
