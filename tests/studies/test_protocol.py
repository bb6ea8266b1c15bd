from functools import partial

import numpy as np
import pandas as pd
import pytest

import hmmlit as hl
from hmmlit.studies import calibration, generators, paper, protocol
from hmmlit.studies.intervals import mean_interval


def scores(seed=0, setting=paper.FIG11, **options):
    rows = protocol.trial(np.random.default_rng(seed), setting, **options)
    return pd.DataFrame(rows).set_index("method")


@pytest.mark.parametrize("name", generators.GENERATORS)
@pytest.mark.parametrize("structure", ["left-right", "banded", "cyclic", "ergodic"])
def test_generators_keep_to_the_topology(name, structure):
    topology = hl.topology.resolve(structure, 7)
    model = generators.GENERATORS[name](topology, 3, np.random.default_rng(0))
    assert np.array_equal(model.transition > 0, topology.transition)
    assert np.array_equal(model.initial > 0, topology.initial)


def test_the_frozen_generators_give_the_true_row_of_figure_8():
    # Sampled test sets on fresh seeds, where the calibration uses exact entropies.
    def truths(name):
        return protocol.run(
            paper.FIG8.replace(generator=name),
            n_trials=1500,
            rng=1,
            trainers={},
            measure=lambda model, _: {"icn": hl.theory.inverse_condition_number(model)},
        ).query("method == 'truth'")

    calibrated, dirichlet = truths("calibrated"), truths("dirichlet")
    assert calibrated["icn"].mean() == pytest.approx(0.71, abs=0.005)
    for frame in calibrated, dirichlet:
        assert frame["quality"].mean() == pytest.approx(-28.8, abs=4 * frame["quality"].sem())


def test_calibration_finds_the_frozen_bonuses():
    found = calibration.calibrate(n_models=100, rng=1)
    assert found == pytest.approx({"stay": generators.STAY, "emit": generators.EMIT}, rel=0.12)


def test_training_set_repeats_the_distinct_sequences_in_turn():
    setting = protocol.Setting(4, 6, length=40, n_train=12, n_distinct=5, n_test=7)
    _, _, train, test = protocol.draw(np.random.default_rng(0), setting)
    train, test = [tuple(x) for x in train], [tuple(x) for x in test]
    assert train == (train[:5] * 3)[:12]
    assert len(set(train) | set(test)) == 5 + 7


def test_scores_agree_with_a_trial_done_by_hand():
    truth, start, train, test = protocol.draw(np.random.default_rng(0), paper.FIG11)
    fit = hl.baum_welch(start, train, max_iter=7, tol=0).model
    counts = np.array([(train.values == m).sum() + 1 for m in range(4)])
    iid = hl.HMM([1], [[1]], hl.Categorical([counts / counts.sum()]))
    table = scores(max_iter=7, rtol=0, floor=0)
    for method, model in {"truth": truth, "baum-welch": fit, "iid": iid}.items():
        expected = sum(model.log_likelihood(x) for x in test)
        assert table.loc[method, ["quality", "per_symbol"]].tolist() == pytest.approx(
            [expected, expected / 50]
        )
    assert table.loc[["baum-welch", "path-counting"], "passes"].tolist() == [14, 10]


def test_several_floors_score_the_same_fits():
    together = scores(floors=[1e-8, 1e-2])
    for floor in 1e-8, 1e-2:
        pd.testing.assert_frame_equal(together[together["floor"] == floor], scores(floor=floor))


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
    assert changed.loc[method, "quality"] != plain.loc[method, "quality"]


def test_a_shared_start_on_copies_makes_the_ensemble_baum_welch():
    trainers = protocol.TRAINERS | {"shared": partial(protocol.ensemble, shared_start=True)}
    quality = scores(setting=paper.FIG12, trainers=trainers, max_iter=5, rtol=0)["quality"]
    assert quality["shared"] == pytest.approx(quality["baum-welch"])
    assert quality["ensemble"] != pytest.approx(quality["baum-welch"])


def test_no_method_beats_the_truth_on_average():
    frame = protocol.run(paper.FIG11, n_trials=60, rng=0)
    wide = frame.pivot(index="trial", columns="method", values="quality")
    assert all(mean_interval(wide["truth"] - wide[m]).sign == 1 for m in wide.drop(columns="truth"))


@pytest.mark.parametrize(
    "change", [{"generator": "peaked"}, {"n_distinct": 0}, {"n_distinct": 11}, {"floor": -0.1}]
)
def test_bad_settings_are_named(change):
    with pytest.raises(ValueError, match=next(iter(change))):
        scores(**change)
