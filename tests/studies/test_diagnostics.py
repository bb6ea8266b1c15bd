import numpy as np

import hmmlit as hl
from hmmlit.studies import diagnostics

STICKY = 0.05 + 0.8 * np.eye(4)


def test_the_residual_finds_a_copied_state(monkeypatch):
    probs = (0.02 + 0.92 * np.eye(4))[[0, 1, 2, 2]]
    # States 2 and 3 are copies, and are also the most used.
    transition = np.array([[6, 1, 1.5, 1.5], [1, 6, 1.5, 1.5], [1, 1, 4, 4], [1, 1, 4, 4]]) / 10
    model = hl.HMM([0.1, 0.1, 0.4, 0.4], transition, hl.Categorical(probs))
    monkeypatch.setattr(diagnostics, "_random_model", lambda rng: model)
    losses = diagnostics.pruning(n_trials=3).groupby("method")["loss"].mean()
    assert losses["smallest residual"] < 0.03 < losses["least used"]


def test_filtering_gains_nothing_without_memory(monkeypatch):
    model = hl.HMM([0.1, 0.2, 0.3, 0.4], [[0.4, 0.3, 0.2, 0.1]] * 4, hl.Categorical(STICKY))
    monkeypatch.setattr(diagnostics, "_random_model", lambda rng: model)
    np.testing.assert_allclose(diagnostics.context(2)[["information", "gain"]], 0, atol=1e-12)


def test_filtering_never_loses():
    gains = diagnostics.context(n_trials=20)["gain"]
    assert gains.min() >= 0 and gains.mean() > 0.01
