import pickle

import numpy as np
import pandas as pd
import pytest

import hmmlit as hl
from tests.reference import FAMILIES, enumerate_paths, example_model

DIARY = hl.examples.diary_model()
FOUR = hl.uniform_model(hl.topology.ergodic(2), 4)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (
            lambda: DIARY.replace(transition=[[0.5, 0.5], [0.5, 0.49]]),
            "row 1 of transition sums to 0.99",
        ),
        (lambda: DIARY.replace(initial=[0.5, 0.6]), "initial sums to 1.1"),
        (
            lambda: DIARY.replace(transition=[[1, 0], [np.nan, 1]]),
            r"transition\[1, 0\] \(row 1\) is nan",
        ),
        (lambda: hl.Categorical([[1.5, -0.5]]), r"probs\[0, 1\] \(row 0\) is -0.5"),
        (lambda: DIARY.replace(transition=np.eye(3)), r"transition has shape \(3, 3\)"),
        (lambda: DIARY.replace(transition=[[1], [0.5, 0.5]]), "transition is not a usable array"),
        (lambda: DIARY.replace(emission=hl.Poisson([1])), "emission has 1 states"),
        (lambda: DIARY.replace(states=["a", "a"]), "'a' more than once"),
        (lambda: DIARY.replace(tied=[0, 0]), "states 0 and 1 are tied, but their probs differ"),
        (lambda: DIARY.permute([0, 0]), "each state"),
        (lambda: hl.Categorical([[0.5, 0.5]], ["a", None]), "mean missing"),
        (lambda: hl.Categorical([[0.5, 0.5]], {"a", "b"}), "a set has none"),
        (lambda: hl.Poisson([1, -1]), r"rates\[1\]"),
        (lambda: hl.Gaussian([0, 1], [1, 0]), r"covariances\[1, 0\]"),
        (
            lambda: hl.Gaussian([[0, 0]], [[[1, 2], [2, 1]]]),
            r"covariances\[0\] is not positive definite",
        ),
        (lambda: hl.Gaussian([[0, 0]], [[[1, 0.5], [0, 1]]]), "symmetric"),
        (lambda: hl.Gaussian([[0, 0]], [1]), "covariances has shape"),
        (lambda: hl.GaussianMixture([[1]], [[0, 1]], [[1, 1]]), "means has shape"),
        (lambda: hl.topology.ergodic(10**6), "1,000,000 states is more than"),
        (lambda: hl.topology.from_mask([[1, 0], [0, 0]]), "row 1 of mask"),
        (lambda: hl.topology.resolve("leftright", 2), "'left-right'"),
        (lambda: DIARY.sample(10**6, 10**6), "limit"),
        (lambda: DIARY.sample(2.5), "length"),
        (lambda: DIARY.forecast(["fine"], 10**10), "limit"),
    ],
)
def test_bad_arguments_are_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()


@pytest.mark.parametrize("bad", [4, -1, 1.5, "rain", np.inf, 2**70])
@pytest.mark.parametrize("before", [2, 200_000])
def test_a_bad_symbol_is_named_with_its_place(bad, before):
    with pytest.raises(
        ValueError, match=rf"sequence 1, step {before}: .* is not one of the 4 symbols"
    ):
        FOUR.log_likelihood([[0, 1], [3] * before + [bad, 0]])


@pytest.mark.parametrize(
    ("emission", "x", "message"),
    [
        (hl.Poisson([1]), [1, 2.5], "step 1: 2.5 is not a count"),
        (hl.Poisson([1]), [1, -1], "step 1: -1.0 is not a count"),
        (hl.Gaussian([0], [1]), [1, "x"], "step 1: 'x' is not a number"),
        (
            hl.Gaussian([[0, 0]], [[1, 1]]),
            [[0, 1], [1, np.inf]],
            r"step 1: inf \(feature 1\) is not finite",
        ),
        (
            hl.Gaussian([[0, 0]], [[1, 1]]),
            np.zeros((2, 5)),
            r"2 feature\(s\), but the data has shape \(2, 5\)",
        ),
    ],
)
def test_a_bad_measurement_is_named_with_its_place(emission, x, message):
    with pytest.raises(ValueError, match=message):
        hl.HMM([1], [[1]], emission).log_likelihood(x)


def test_rounding_as_in_a_printed_table_is_accepted():
    np.testing.assert_allclose(hl.Categorical([[0.333] * 3]).probs, 1 / 3, rtol=1e-15)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_model_is_an_immutable_value(family):
    model = example_model(family, hl.topology.ergodic(3), np.random.default_rng(0))
    x = model.sample(4, rng=0).observations
    score = model.log_likelihood(x)
    copy = pickle.loads(pickle.dumps(model))
    assert copy == model != model.permute([1, 0, 2])
    assert hash(copy) == hash(model)
    assert model.permute([2, 0, 1]).log_likelihood(x) == pytest.approx(score)
    for array in (copy.transition, model.initial, *copy.emission.parameters.values()):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0
    with pytest.raises(AttributeError, match="replace"):
        model.initial = [1, 0, 0]


def test_parameters_are_counted_without_zeros_and_tied_copies():
    emission = hl.Gaussian(np.zeros((3, 2)), [np.eye(2)] * 3)
    model = hl.uniform_model(hl.topology.banded(3), emission)
    assert (model.n_parameters, model.replace(tied=[0, 0, 1]).n_parameters) == (2 + 15, 2 + 10)


@pytest.mark.parametrize(
    "symbols", [[10, 5, 7], [0.5, 1.5, 0], ["a", 1, "1"], ["雨", "NA", "None"]]
)
def test_any_alphabet_is_read_back_as_it_is_sampled(symbols):
    plain = DIARY.replace(emission=hl.Categorical(DIARY.emission.probs))
    named = DIARY.replace(emission=hl.Categorical(DIARY.emission.probs, symbols))
    codes, words = (model.sample(30, rng=0).observations for model in (plain, named))
    assert words.tolist() == [symbols[code] for code in codes]
    assert named.log_likelihood([*words, None]) == pytest.approx(plain.log_likelihood(codes))


@pytest.mark.parametrize("concentration", [None, 1e-4, 2.0])
def test_random_models_have_exactly_the_topologys_zeros(concentration):
    topology = hl.topology.cyclic(5, width=2)
    model = hl.random_model(topology, 3, rng=0, concentration=concentration)
    np.testing.assert_array_equal(model.transition > 0, topology.transition)
    assert model == hl.random_model(topology, 3, rng=0, concentration=concentration)


def test_dirichlet_rows_have_the_dirichlet_variance():
    probs = hl.random_model(hl.topology.ergodic(500), 20, rng=0, concentration=0.5).emission.probs
    assert probs.var() == pytest.approx(0.05 * 0.95 / 11, rel=0.1)


def test_a_forecast_is_the_posterior_of_steps_that_are_missing():
    x = ["fever", "cough"]
    states, symbols = DIARY.forecast([["fine"], x], 40)
    np.testing.assert_allclose(states[1], DIARY.posterior(x + [None] * 40)[2:])
    joint = [enumerate_paths(DIARY, [*x, None, s]).log_likelihood for s in DIARY.emission.symbols]
    np.testing.assert_allclose(symbols[1, 1], np.exp(np.array(joint) - DIARY.log_likelihood(x)))


def test_a_numeric_forecast_has_the_mixtures_moments():
    model = hl.HMM([1, 0], [[0.75, 0.25], [0, 1]], hl.Gaussian([0, 4], [1, 3]))
    law = model.forecast([0.0], 1).observations
    assert (law.mean[0, 0], law.covariance[0, 0, 0]) == pytest.approx((1, 1.5 + 3))
    gain = model.log_likelihood([0.0, 2.0]) - model.log_likelihood([0.0])
    assert law.log_density([2.0])[0, 0] == pytest.approx(gain)


def test_a_stream_takes_single_steps_and_survives_a_bad_one():
    stream = DIARY.stream()
    for day in ["fine", None, "fever"]:
        stream.update(day)
        with pytest.raises(ValueError, match="'sneeze'"):
            stream.update(["fine", "sneeze"])
    assert stream.n_steps == 3
    np.testing.assert_allclose(
        stream.forecast(2).states, DIARY.forecast(["fine", None, "fever"], 2).states
    )
    vectors = hl.HMM([1], [[1]], hl.Gaussian([[0, 0]], [[1, 1]])).stream()
    assert vectors.update([0.5, 1.0]).shape == (1, 1)


def test_a_fitted_model_matches_columns_by_name_also_after_saving(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal([0, 50], size=(20, 2)), columns=["a", "b"])
    hl.fit([frame, frame], 1, "gaussian").model.save(tmp_path / "model.json")
    model, swapped = hl.load(tmp_path / "model.json"), frame[["b", "a"]]
    assert model.log_likelihood(swapped) == model.log_likelihood(frame.to_numpy())
    assert hl.baum_welch(model, [swapped]).model.emission.means[0, 1] == pytest.approx(
        frame.b.mean()
    )
    with pytest.raises(ValueError, match=r"\['a', 'b'\], but the data has \['a', 'c'\]"):
        model.posterior(frame.rename(columns={"b": "c"}))


def test_a_result_in_place_of_its_model_is_named():
    with pytest.raises(TypeError, match=r"\.model, not TrainingResult"):
        hl.baum_welch(hl.baum_welch(FOUR, [0, 1]), [0, 1])
