import numpy as np
import pytest

import hmmlit as hl
from hmmlit.plots import sequence


def shares(ax):
    heights = np.array([(data := area.get_data()).values - data.baseline for area in ax.patches])
    return (heights / heights.sum(axis=0)).T


def test_a_window_shows_the_posterior_given_the_whole_sequence(diary):
    data = ["fine", "cough", None, "fever", "fever"]
    ax = sequence(diary, data, window=slice(1, 4), first_step=1900)
    np.testing.assert_allclose(shares(ax), diary.posterior(data)[1:4])
    np.testing.assert_array_equal(ax.lines[0].get_xydata().T, [[1901, 1902, 1903], [1, np.nan, 2]])


def test_the_strip_is_the_viterbi_path_in_the_posteriors_colours(diary):
    ax = sequence(diary, hl.examples.DIARY)
    colours = np.array([area.get_facecolor()[:3] for area in ax.patches])
    np.testing.assert_allclose(ax.collections[0].get_array()[0], colours[[0, 1, 1, 1]])


def test_tied_states_are_pooled(diary):
    model = hl.HMM(
        [1, 0, 0], np.full((3, 3), 1 / 3), diary.emission.take([1, 0, 1]), tied=[7, 2, 7]
    )
    posterior = model.posterior(hl.examples.DIARY)
    pooled = np.column_stack([posterior[:, 0] + posterior[:, 2], posterior[:, 1]])
    np.testing.assert_allclose(shares(sequence(model, hl.examples.DIARY)), pooled)


def test_a_long_sequence_is_averaged_into_columns(gaussian):
    data = gaussian.sample(50_000, rng=0).observations
    expected = gaussian.posterior(data).reshape(1000, 50, 2).mean(axis=1)
    np.testing.assert_allclose(shares(sequence(gaussian, data)), expected, atol=1e-12)


@pytest.mark.parametrize("length", [1, 2000])
@pytest.mark.parametrize("value", [3.0, np.nan])
def test_constant_or_missing_data_still_has_a_scale(gaussian, length, value):
    low, high = sequence(gaussian, np.full((length, 2), value), feature=1).get_ylim()
    assert low < np.nan_to_num(value) < high


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"window": slice(9, 12)}, "consecutive steps among the 4"),
        ({"window": slice(0, 4, 2)}, "consecutive"),
        ({"window": (0, 2)}, "must be a slice"),
        ({"feature": 1}, "feature=1"),
        ({"paths": {"mine": [0, 1, 2, 0]}}, "4 state indices from 0 to 1"),
    ],
)
def test_bad_requests_are_refused(diary, options, message):
    with pytest.raises(ValueError, match=message):
        sequence(diary, hl.examples.DIARY, **options)


def test_many_sequences_are_refused(diary):
    with pytest.raises(ValueError, match="one sequence, not 2"):
        sequence(diary, [["fine"], ["cough"]])


def test_an_unknown_symbol_is_named(diary):
    with pytest.raises(ValueError, match=r"(?s)(?=.*'sneeze')(?=.*step 1)"):
        sequence(diary, ["fine", "sneeze"])
