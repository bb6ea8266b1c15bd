"""Bilmes's section 3.5: the covariance formula, and his Fig. 2 on spoken digits."""

from typing import Any

import numpy as np
import pandas as pd

import hmmlit as hl
from hmmlit import datasets, theory, topology
from hmmlit.emissions.gaussian import Gaussian
from hmmlit.model import HMM
from hmmlit.random_models import random_model
from hmmlit.sequences import Sequences
from hmmlit.studies.cache import cached
from hmmlit.studies.runner import run_trials

PHONES = (4, 3, 2, 3, 3, 3, 4, 5, 2, 3)  # in the American English words zero to nine
STATES_PER_PHONE = (1, 2, 4)
LAGS = np.arange(1, 13)
PLAIN_FIT: dict[str, Any] = {"restarts": 1, "pseudocount": 0}


def printed_formula(model: HMM, lag: int) -> np.ndarray:
    """The covariance exactly as the paper writes it, of shape (D, D)."""
    law, means = theory.stationary_law(model), model.emission.means
    power = np.linalg.matrix_power(model.transition, lag)
    return np.einsum("id,je,ij,i->de", means, means, power, law) - np.outer(
        law @ means, law @ means
    )


def _formula_trial(rng: np.random.Generator, n: int = 10_000, length: int = 5) -> list[dict]:
    emission = Gaussian(rng.normal(scale=2, size=(3, 2)), rng.uniform(0.5, 1.5, (3, 2)))
    model = random_model(topology.ergodic(3), emission, rng, concentration=0.5)
    model = model.replace(initial=theory.stationary_law(model))
    x = model.sample(length, n, rng).observations.values.reshape(n, length, 2)
    x = x - x.mean(axis=0)
    rows = []
    for lag, ours in enumerate(theory.autocovariance(model, np.arange(length))):
        products = x[:, 0, :, None] * x[:, lag, None, :]
        mean, error = products.mean(axis=0), products.std(axis=0) / np.sqrt(n)
        formulas = {"paper": printed_formula(model, lag), "ours": ours}
        rows.append(
            {"lag": lag} | {k: np.abs((v - mean) / error).max() for k, v in formulas.items()}
        )
    return rows


@cached
def formula_check(n_models: int = 10, rng: int = 0) -> pd.DataFrame:
    """How many standard errors, at worst, each formula is from the simulation of a random model."""
    return run_trials(_formula_trial, [{}], n_models, rng=rng, n_jobs=1)


def utterances() -> list[Sequences]:
    """The recordings of each digit, as 13 MFCCs and their deltas."""
    sequences, digits = datasets.spoken_digits()
    features = datasets.with_deltas(sequences)
    return [features[np.flatnonzero(digits == digit)] for digit in range(len(PHONES))]


def word_model(speech: Sequences, n_states: int) -> HMM:
    """A banded left-right model with diagonal Gaussians, trained from equal segments."""
    return hl.fit(speech, n_states, "gaussian", "banded", rng=0, tol=1e-3, **PLAIN_FIT).model


@cached
def word_information(rng: int = 0) -> pd.DataFrame:
    """Information by lag, in bits a feature, in each digit's speech and in its models' samples.

    A sample has the lengths of the real recordings, so that the estimator treats all alike.
    """
    generator, tables = np.random.default_rng(rng), []
    for digit, speech in enumerate(utterances()):
        mixture = hl.fit(speech, 1, "mixture", rng=generator, n_components=8, tol=1e-2, **PLAIN_FIT)
        models = {"iid": mixture.model}
        models |= {f"{k} a phone": word_model(speech, k * PHONES[digit]) for k in STATES_PER_PHONE}
        sources = {
            k: m.sample(speech.lengths, rng=generator).observations for k, m in models.items()
        }
        for source, data in (sources | {"speech": speech}).items():
            bits, error = np.divide(theory.estimate_mutual_information(data, LAGS), np.log(2))
            columns = {"digit": digit, "source": source, "lag": LAGS, "bits": bits, "error": error}
            tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def over_digits(table: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The mean of `word_information` over digits, and its standard error: lags by sources."""
    groups = table.assign(variance=table["error"] ** 2).groupby(["lag", "source"], sort=False)
    return groups["bits"].mean().unstack(), (
        groups["variance"].sum() ** 0.5 / groups.size()
    ).unstack()
