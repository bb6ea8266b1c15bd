import numpy as np

from hmmlit.studies import extensions
from hmmlit.studies.intervals import paired_interval


def test_aligning_helps_long_ergodic_sequences():
    trials = extensions.alignment(n_trials=8).query("length == 150")
    assert paired_interval(trials, "aligned", "ensemble").sign == 1


def test_every_weighting_averages_the_same_members():
    table = extensions.weights(n_trials=6).pivot(
        index=["design", "trial"], columns="method", values="per_symbol"
    )
    unchanged = np.isclose(table["length"], table["equal"])
    equal_lengths = table.index.get_level_values("design") != "unequal lengths"
    np.testing.assert_array_equal(unchanged, equal_lengths)


def test_every_gaussian_trainer_beats_one_gaussian_given_data():
    losses = extensions.gaussian(n_trials=6).query("n_train == 20").groupby("method")["loss"].mean()
    assert (losses > 0).all()
    assert losses.idxmax() == "iid"
