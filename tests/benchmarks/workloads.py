"""The models and data that every side is given. The data is drawn from the model."""

from typing import NamedTuple

import numpy as np

import hmmlit as hl
from tests.reference import example_model


class Workload(NamedTuple):
    family: str
    topology: str
    n_states: int
    size: int  # symbols or features
    n_sequences: int
    length: int  # of every sequence, or their median if they are ragged
    ragged: float = 0.0  # the standard deviation of the logarithm of a length
    drawn: bool = False

    def __str__(self):
        unit = {"categorical": f", M={self.size}", "poisson": ""}.get(
            self.family, f", D={self.size}"
        )
        shape = f"{self.n_sequences:,} × {'~' if self.ragged else ''}{self.length:,}"
        return f"{self.family}, {self.topology}, N={self.n_states}{unit}, {shape}"

    def build(self, rng):
        topology = hl.topology.resolve(self.topology, self.n_states)
        if self.family == "categorical":
            model = hl.random_model(topology, self.size, rng)
        else:
            model = example_model(self.family, topology, rng, self.size)
        if self.family not in ("categorical", "poisson"):
            # States about three standard deviations apart, however many features there are.
            means = model.emission.means / np.sqrt(self.size)
            model = model.replace(emission=model.emission.replace(means=means))
        if self.topology == "banded":  # so that a sequence of the usual length reaches the end
            move = min(0.5, self.n_states / self.length)
            matrix = (1 - move) * np.eye(self.n_states) + move * np.eye(self.n_states, k=1)
            matrix[-1, -1] = 1
            model = model.replace(transition=matrix)
        lengths = np.rint(self.length * rng.lognormal(0, self.ragged, self.n_sequences))
        return model, model.sample(np.maximum(lengths, 1).astype(int), rng=rng).observations


FIXED = [
    Workload("categorical", "ergodic", 5, 6, 12, 5),
    Workload("categorical", "ergodic", 8, 18, 10_000, 25),
    Workload("categorical", "ergodic", 4, 4, 1, 1_000_000),
    Workload("categorical", "ergodic", 16, 32, 100, 1000),
    Workload("categorical", "ergodic", 64, 32, 100, 500),
    Workload("categorical", "ergodic", 256, 32, 32, 200),
    Workload("categorical", "ergodic", 6, 10, 100_000, 6, ragged=1.2),
    Workload("categorical", "banded", 200, 32, 32, 500),
    Workload("diagonal", "ergodic", 8, 26, 3000, 40),
    Workload("diagonal", "banded", 8, 26, 3000, 40),
    Workload("full", "ergodic", 8, 26, 3000, 40),
    Workload("full", "banded", 8, 26, 3000, 40),
    Workload("mixture", "ergodic", 8, 13, 1000, 40),
    Workload("poisson", "ergodic", 3, 1, 100, 1000),
]


def draw(count, rng):
    """Draw shapes that nobody has tuned for: odd state counts and ragged lengths."""
    families = ["categorical", "diagonal", "categorical", "full", "poisson", "mixture"]
    for k in range(count):
        family = families[k % len(families)]
        n_states = int(_log_uniform(rng, 2, 60 if family == "categorical" else 20)) | 1
        n_sequences = int(_log_uniform(rng, 2, 2000))
        length = int(_log_uniform(rng, 20_000, 100_000)) // n_sequences
        topology = str(rng.choice(["ergodic", "ergodic", "left-right", "banded"]))
        size = 1 if family == "poisson" else int(rng.integers(2, 20))
        yield Workload(family, topology, n_states, size, n_sequences, length, 0.5, drawn=True)


def _log_uniform(rng, low, high):
    return np.exp(rng.uniform(np.log(low), np.log(high)))
