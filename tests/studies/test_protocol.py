from functools import partial

import numpy as np
import pandas as pd
import pytest

import hmmlit as hl
from hmmlit.studies import Setting, generators, paper, protocol
from hmmlit.studies.intervals import mean_interval


def scores(seed=0, setting=paper.FIG11, trainers=protocol.TRAINERS, **changes):
    rng, setting = np.random.default_rng(seed), setting.replace(**changes)
    truth, start, train, test = protocol.draw(rng, setting)
    models = {"truth": truth}
    for method, fit in protocol.train_all(start, train, rng, setting, trainers).items():
        models[method] = protocol.floored(fit.model, setting.floor, start)
    return {method: protocol.quality(model, test) for method, model in models.items()}


@pytest.mark.parametrize("name", generators.GENERATORS)
@pytest.mark.parametrize("structure", ["left-right", "banded", "cyclic", "ergodic"])
def test_generators_keep_to_the_topology(name, structure):
    topology = hl.topology.resolve(structure, 7)
    model = generators.GENERATORS[name](topology, 3, np.random.default_rng(0))
    assert np.array_equal(model.transition > 0, topology.transition)
    assert np.array_equal(model.initial > 0, topology.initial)


@pytest.mark.parametrize("name", ["calibrated", "dirichlet"])
def test_the_frozen_generators_give_the_true_row_of_figure_8(name):
    # Sampled test sets on fresh seeds, where the calibration uses exact entropies.
    rng, setting = np.random.default_rng(1), paper.FIG8.replace(generator=name)
    draws = [protocol.draw(rng, setting) for _ in range(1500)]
    quality = pd.Series([protocol.quality(data.truth, data.test) for data in draws])
    assert quality.mean() == pytest.approx(-28.8, abs=4 * quality.sem())
    icn = np.mean([hl.theory.inverse_condition_number(data.truth) for data in draws])
    assert (abs(icn - 0.71) < 0.005) == (name == "calibrated")


def test_training_set_repeats_the_distinct_sequences_in_turn():
    setting = Setting(4, 6, length=40, n_train=12, n_distinct=5, n_test=7)
    _, _, train, test = protocol.draw(np.random.default_rng(0), setting)
    train, test = [tuple(x) for x in train], [tuple(x) for x in test]
    assert train == (train[:5] * 3)[:12]
    assert len(set(train) | set(test)) == 5 + 7


def test_scores_agree_with_a_trial_done_by_hand():
    truth, start, train, test = protocol.draw(np.random.default_rng(0), paper.FIG11)
    fit = hl.baum_welch(start, train, max_iter=7, tol=0).model
    found = scores(max_iter=7, rtol=0, floor=0)
    for method, model in {"truth": truth, "baum-welch": fit}.items():
        assert found[method] == pytest.approx(sum(model.log_likelihood(x) for x in test))


def test_stopping_at_the_cap_is_silent(recwarn):
    scores(max_iter=1)
    assert not recwarn


def test_floor_revives_allowed_entries_only():
    start = hl.random_model(hl.topology.left_right(2), 2, 0)
    stuck = hl.HMM([1, 0], np.eye(2), hl.Categorical(np.eye(2)))
    model = protocol.floored(stuck, 0.25, start)
    assert model.initial.tolist() == [1, 0]
    assert model.transition == pytest.approx(np.array([[0.8, 0.2], [0, 1]]))


@pytest.mark.parametrize(
    ("change", "method"),
    [
        ({"generator": "calibrated"}, "truth"),
        ({"topology": "banded"}, "truth"),
        ({"start_topology": "ergodic"}, "baum-welch"),
        ({"max_iter": 2}, "baum-welch"),
        ({"rtol": 0.1}, "ensemble"),
        ({"tol": 0.1}, "ensemble"),
        ({"unvisited": "skip"}, "ensemble"),
        ({"count_first_twice": True}, "path-counting"),
    ],
)
def test_every_open_choice_reaches_its_method(change, method):
    setting = paper.FIG11.replace(n_states=12, generator="uniform")
    changed, plain = scores(setting=setting, **change), scores(setting=setting)
    assert changed[method] != plain[method]


def test_a_shared_start_on_copies_makes_the_ensemble_baum_welch():
    trainers = protocol.TRAINERS | {"shared": partial(protocol.ensemble, shared_start=True)}
    quality = scores(setting=paper.FIG12, trainers=trainers, max_iter=5, rtol=0)
    assert quality["shared"] == pytest.approx(quality["baum-welch"])
    assert quality["ensemble"] != pytest.approx(quality["baum-welch"])


def test_no_method_beats_the_truth_on_average():
    wide = pd.DataFrame([scores(seed) for seed in range(60)])
    assert all(mean_interval(wide["truth"] - wide[m]).sign == 1 for m in wide.drop(columns="truth"))


@pytest.mark.parametrize(
    "change", [{"generator": "peaked"}, {"n_distinct": 0}, {"n_distinct": 11}, {"floor": -0.1}]
)
def test_bad_settings_are_named(change):
    with pytest.raises(ValueError, match=next(iter(change))):
        scores(**change)
