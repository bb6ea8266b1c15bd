"""Decoded states come back beside the rows that they belong to."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest

import hmmlit as hl
from tests.reference import enumerate_paths

MODEL = hl.examples.diary_model()
LAWS = ["P(well)", "P(ill)"]


@pytest.fixture
def frame():
    rows = [("bob", 4, "fever"), ("ann", 2, None), ("bob", 1, "fine"), ("ann", 1, "fever")]
    rows += [("bob", 2, "cough")]
    return pd.DataFrame(rows, index=[7, 7, 3, 9, 0], columns=["patient", "day", "symptom"])


def read(frame):
    return hl.Sequences.from_frame(frame, "symptom", "patient", "day", step=1)


def test_shuffled_rows_with_a_gap_and_a_repeated_index(frame):
    decoded = MODEL.decode(read(frame))
    pd.testing.assert_frame_equal(decoded[frame.columns], frame)
    diaries = {"ann": ["fever", None], "bob": ["fine", "cough", None, "fever"]}
    for _, row in decoded.iterrows():
        exact = enumerate_paths(MODEL, diaries[row.patient])
        np.testing.assert_allclose(row[LAWS].to_numpy(float), exact.posterior[row.day - 1])
        assert row.state == MODEL.states[exact.paths[exact.log_joint.argmax()][row.day - 1]]


def test_a_subset_gives_only_its_own_rows(frame):
    whole = MODEL.decode(read(frame))
    pd.testing.assert_frame_equal(MODEL.decode(read(frame)[1:]), whole[whole.patient == "bob"])


def test_later_changes_to_the_table_do_not_reach_the_result(frame):
    data = read(frame)
    frame.iloc[0, 1] = 99
    assert MODEL.decode(data)["day"].iloc[0] == 4


def test_the_users_columns_are_never_overwritten(frame):
    decoded = MODEL.decode(read(frame.assign(state="Ohio")))
    assert set(decoded["state"]) == {"Ohio"}
    assert list(decoded.columns[-3:]) == ["decoded_state", "decoded_P(well)", "decoded_P(ill)"]


def test_a_file_lines_up_with_pandas_reading_of_it():
    text = "id,day,symptom,age,code\nb,2,fever,31.5,007\na,1,fine,40,1\nb,1,cough,31.5,2\n"
    decoded = MODEL.decode(hl.read_csv(io.StringIO(text), "symptom", "id", "day"))
    plain = pd.read_csv(io.StringIO(text), dtype={"code": str})
    pd.testing.assert_frame_equal(decoded[plain.columns], plain, check_dtype=False)


def test_pandas_objects_keep_their_index():
    counts = pd.Series([1, 30, 2], index=[1999, 1998, 2005], name="count")
    model = hl.uniform_model(hl.topology.ergodic(2), hl.Poisson([2, 25]))
    for data in (counts, counts.to_frame()):
        decoded = model.decode(data)
        assert decoded["state"].to_dict() == {1999: 0, 1998: 1, 2005: 0}
        assert list(decoded.columns) == ["count", "state", "P(0)", "P(1)"]


def test_lists_and_arrays_are_numbered():
    decoded = MODEL.decode([["fine"], ["fever", "cough"]])
    assert decoded.iloc[:, :3].to_numpy().tolist() == [
        [0, 0, "fine"],
        [1, 0, "fever"],
        [1, 1, "cough"],
    ]
    emission = hl.Gaussian([[0, 0], [9, 9]], np.ones((2, 2)))
    model = hl.uniform_model(hl.topology.ergodic(2), emission).replace(states=[(0, 1), (1, 0)])
    decoded = model.decode((np.array([[0.0, 1], [9, 8], [9, 9]]), [2, 1]))
    assert list(decoded.columns[:4]) == ["sequence", "step", "value_0", "value_1"]
    assert decoded["state"].tolist() == [(0, 1), (1, 0), (1, 0)]


def test_filtered_probabilities_come_with_their_rows():
    days = pd.to_datetime(["2024-01-04", "2024-01-01", "2024-01-02"])
    frame = pd.DataFrame({"x": ["fever", "fine", "cough"]}, days.rename("day"))
    data = hl.Sequences.from_frame(frame, "x", time="day", step="1D")
    rows = MODEL.decode(data, filtered=True)
    pd.testing.assert_frame_equal(rows.iloc[:, :-2], MODEL.decode(data))
    filtered = MODEL.filter(["fine", "cough", None, "fever"])[[3, 0, 1]]
    np.testing.assert_allclose(rows[["filtered P(well)", "filtered P(ill)"]], filtered)


def test_nothing_changes_the_rows_once_they_are_read():
    days = np.array([1.0, 2.0, 3.0])
    frame = pd.DataFrame({"day": days, "x": ["fine", "fine", "fever"]}, copy=False)
    data = hl.Sequences.from_frame(frame, "x", time="day")
    before = MODEL.decode(data).copy()
    days[0] = 9
    for table in frame, data.rows.frame, MODEL.decode(data):
        table.loc[0, "x"] = "changed"
    pd.testing.assert_frame_equal(MODEL.decode(data), before)
    assert data.rows.times.tolist() == [1, 2, 3]
    assert not pickle.loads(pickle.dumps(data)).rows.positions.flags.writeable
    with pytest.raises(AttributeError):
        data.rows.positions = None
