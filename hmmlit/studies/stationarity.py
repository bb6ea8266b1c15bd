"""Bilmes's sections 3.6 and 3.7: when an HMM is stationary, and what framing loses."""

import numpy as np
import pandas as pd

from hmmlit import theory, topology
from hmmlit.emissions.categorical import Categorical
from hmmlit.model import HMM
from hmmlit.random_models import random_model
from hmmlit.studies.cache import cached
from hmmlit.studies.independence import iid_models
from hmmlit.studies.runner import run_trials

BAND = 16  # the fastest modulation, in hertz
HARMONICS = np.arange(1, BAND + 1)


def exceptions() -> dict[str, HMM]:
    """Stationary models that the paper's conditions rule out."""
    coins = Categorical([[0.5, 0.5], [0.9, 0.1], [0.2, 0.8]])
    fork = np.array([[0.5, 0.25, 0.25], [0, 1, 0], [0, 0, 1]])
    return {
        "tied left-right": HMM([1, 0], [[0.8, 0.2], [0.0, 1.0]], coins.take([1, 1])),
        "balanced rows": iid_models()["balanced rows"],
        "two endings": HMM([0, 0.5, 0.5], fork, coins),
    }


def two_lanes() -> HMM:
    """Three i.i.d. steps along a random route, and then i.i.d. steps of another law for ever."""
    transition = np.eye(5)[[1, 3, 3, 4, 4]]
    transition[0, 1:3] = 0.5
    tied = [0, 0, 0, 0, 1]
    emission = Categorical([[0.9, 0.1], [0.2, 0.8]]).take(tied)
    return HMM(np.eye(5)[0], transition, emission, tied=tied)


def _trial(rng: np.random.Generator, shape: str) -> dict[str, float]:
    model = random_model(topology.resolve(shape, 5), 5, rng)
    settled = model.replace(initial=theory.stationary_law(model))
    symbol_laws = theory.state_marginals(model, 10) @ model.emission.probs
    return {
        "chain_stationary": theory.is_chain_stationary(model),
        "stationary": theory.is_stationary(model),
        "settled_stationary": theory.is_stationary(settled),
        "settled_in_last": settled.initial[-1],
        "least_change": np.abs(np.diff(symbol_laws, axis=0)).sum(axis=1).min() / 2,
    }


@cached
def survey(n_models: int = 100, rng: int = 0) -> pd.DataFrame:
    """Stationarity of random models with five states, as drawn and at their stationary law.

    `least_change` is the smallest distance between the laws of successive symbols, in ten steps.
    """
    shapes = [{"shape": "ergodic"}, {"shape": "left-right"}]
    return run_trials(_trial, shapes, n_models, rng=rng, n_jobs=1)


def random_amplitudes(rng: int | np.random.Generator) -> np.ndarray:
    """Complex amplitudes of the harmonics from 1 Hz to `BAND`, for a period of one second."""
    return np.random.default_rng(rng).normal(size=(BAND, 2)) @ [1, 1j] / np.sqrt(BAND)


def modulation(amplitudes: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """The signal with those amplitudes, at the given times."""
    return (np.exp(2j * np.pi * seconds[..., None] * HARMONICS) @ amplitudes).real


def frames(amplitudes: np.ndarray, rate: int, width: float) -> np.ndarray:
    """One second of frames: the signal's mean over windows of `width` seconds, by quadrature."""
    nodes, weights = np.polynomial.legendre.leggauss(24)
    times = np.arange(rate)[:, None] / rate + nodes * width / 2
    return modulation(amplitudes, times) @ weights / 2


def recover(values: np.ndarray, width: float) -> np.ndarray:
    """The amplitudes, from one second of frames. Harmonics that the frames cannot show are zero."""
    rate, gain = len(values), np.sinc(HARMONICS * width)
    seen = (rate > 2 * HARMONICS) & (np.abs(gain) > 1e-9)
    amplitudes = np.zeros(BAND, complex)
    amplitudes[seen] = 2 * np.fft.fft(values)[HARMONICS[seen]] / rate / gain[seen]
    return amplitudes


@cached
def framing(n_signals: int = 10, rng: int = 0) -> pd.DataFrame:
    """The relative error of signals recovered from their frames, by frame rate and window width."""
    rates = [8, 12, 16, 20, 24, 28, 32, 33, 40, 50, 75, 100]
    settings = [{"rate": r, "width": w} for w in (0.025, 0.05, 0.125) for r in rates]
    return run_trials(_framing_trial, settings, n_signals, rng=rng, n_jobs=1, paired=True)


def _framing_trial(rng: np.random.Generator, rate: int, width: float) -> dict[str, float]:
    amplitudes = random_amplitudes(rng)
    error = recover(frames(amplitudes, rate, width), width) - amplitudes
    return {"error": float(np.linalg.norm(error) / np.linalg.norm(amplitudes))}
