"""Read by mypy, and never run. Each slip is marked with the error that it must get."""

from collections.abc import Sequence
from typing import assert_type

import numpy as np
import pandas as pd

import hmmlit as hl


def the_readme() -> None:
    diary = hl.read_csv("diary.csv", value="symptom", sequence="patient", time="day")
    table = hl.compare(diary, n_states=[1, 2, 3], rng=0)
    result = hl.fit(diary, **table.choice, rng=0)
    assert_type(result.model.decode(diary, filtered=True).head(), pd.DataFrame)


def one_or_many(model: hl.HMM, x: np.ndarray, series: pd.Series, frame: pd.DataFrame) -> None:
    many = hl.Sequences([x, x])
    assert_type(model.log_likelihood(x), float)
    assert_type(model.log_likelihood(series), float)
    assert_type(model.log_likelihood(frame), float)
    assert_type(model.log_likelihood("abba"), float)
    assert_type(model.log_likelihood([1, None, 2.5]), float)
    assert_type(model.log_likelihood(many[0]), float)
    assert_type(model.log_likelihood(many[:1]), np.ndarray)
    assert_type(model.log_likelihood([x, x]), np.ndarray)
    assert_type(model.filter([series, series]), hl.Sequences)
    assert_type(model.posterior(x), np.ndarray)
    assert_type(model.viterbi(x).log_prob, float)
    assert_type(model.viterbi(many).path, hl.Sequences)
    assert_type(model.sample_paths(many, 2), list[np.ndarray])
    assert_type(model.sample(5, rng=0).states, np.ndarray)
    assert_type(model.sample(5, 2).states, hl.Sequences)
    assert_type(model.sample(many.lengths).observations, hl.Sequences)


def forms_that_only_the_model_can_tell_apart(
    model: hl.HMM, x: np.ndarray, nested: Sequence[Sequence[int]], labels: list[object]
) -> None:
    model.filter(nested).lengths.sum()
    model.filter(labels).round(2)
    round(model.log_likelihood(["fine", None, "fever"]), 2)
    model.log_likelihood(["abba", "ab"]).sum()
    model.posterior([[1.0, 2.0], [3.0, 4.0]]).argmax(axis=1)
    model.log_likelihood([["fine"], ["fever", None]]).sum()
    model.viterbi((x, [2, 3])).path.lengths.sum()
    model.log_likelihood(["ab", ["a", None]]).sum()
    model.log_likelihood(list(x)).sum()
    model.filter(hl.examples.DIARY).round(2)
    model.log_likelihood(row for row in x).sum()


def correct_choices(model: hl.HMM, x: np.ndarray, frame: pd.DataFrame) -> None:
    hl.fit([1, 0, None], 2, "poisson", [[1, 1], [0, 1]], pseudocount="auto").model.emission.rates[0]
    hl.fit(frame, 2, model.emission, hl.topology.banded(2), pseudocount=hl.Pseudocounts(1, 1, 1))
    hl.compare(x, topology=["ergodic", "cyclic"], trainer=["viterbi", "ensemble"], restarts=2)
    hl.baum_welch(model, [x, x], frozen=["initial", "emission"], weights=[1, 2])
    hl.compare(x, topology=hl.topology.banded(2), n_states=2)
    hl.baum_welch(model, x, frozen="emission")
    hl.ensemble_average(model, [x, x], weights="length", unvisited="skip")
    hl.random_model("left-right", "ACGT", n_states=3)
    hl.Sequences.from_frame(frame, ["x", "y"], time="day", step="1D", missing=["NA", -999])
    hl.HMMClassifier(2, "gaussian", covariance="full").fit([x, x], [0, 1]).predict([x])
    hl.plots.sequence(model, frame)


def slips(model: hl.HMM, x: np.ndarray, frame: pd.DataFrame) -> None:
    hl.baum_welsh(model, x)  # type: ignore[attr-defined]
    hl.fitting.fitt(x, 2)  # type: ignore[attr-defined]
    hl.fit(x, 2, emission="gausian")  # type: ignore[arg-type]
    hl.fit(x, 2, "gaussian", covariance="spherical")  # type: ignore[arg-type]
    hl.fit(x, 2, topology="left_right")  # type: ignore[arg-type]
    hl.fit(x, 2, trainer="em")  # type: ignore[arg-type]
    hl.fit(x, 2, pseudocount="automatic")  # type: ignore[arg-type]
    hl.fit(2, x)  # type: ignore[arg-type]
    hl.fit(x, 2).viterbi(x)  # type: ignore[attr-defined]
    hl.compare(x, topology="left_right")  # type: ignore[arg-type]
    hl.compare(x, restart=2)  # type: ignore[call-arg]
    hl.baum_welch(x, model)  # type: ignore[arg-type]
    hl.baum_welch(model, x, frozen=["emissions"])  # type: ignore[list-item]
    hl.ensemble_average(model, x, weights="lengths")  # type: ignore[arg-type]
    hl.ensemble_average(model, x, unvisited="drop")  # type: ignore[arg-type]
    hl.read_csv("diary.csv", decimal=";")  # type: ignore[arg-type]
    hl.Sequences.from_frame(frame, "x", steps=1)  # type: ignore[call-arg]
    model.log_likelihood(x).sum()  # type: ignore[attr-defined]
    model.log_likelihood(3)  # type: ignore[call-overload]
    model.posterior([x, x]).argmax(axis=1)  # type: ignore[attr-defined]
    model.viterbi(x).path.lengths.sum()  # type: ignore[attr-defined]
    model.sample(5, 2).observations.mean()  # type: ignore[attr-defined]
