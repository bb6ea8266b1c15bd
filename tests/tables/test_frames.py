"""DataFrames to sequences: order, times, steps and gaps."""

import datetime

import numpy as np
import pandas as pd
import pytest

import hmmlit as hl
from hmmlit.tables import from_frame

pytestmark = pytest.mark.filterwarnings("error")


def spell(times, **options):
    """The rows a, b, c, ... in the order of these times, with - for a filled gap."""
    frame = pd.DataFrame({"t": times, "x": list("abcdefg")[: len(times)]})
    return "".join(symbol or "-" for symbol in from_frame(frame, "x", time="t", **options)[0])


DAYS = pd.to_datetime(["2024-02-01", "2024-01-30", "2024-01-31"])


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%m/%d/%y",
        "%d-%b-%y", "%d %B %Y", "%a, %b %d, %Y", "%Y-%m-%dT09:30:00+02:00", "%d/%m/%Y 9:30 PM",
    ],
)  # fmt: skip
def test_spellings_of_dates(form):
    frame = pd.DataFrame({"t": DAYS.strftime(form), "x": list("abc")})
    data = from_frame(frame, "x", time="t", as_read=True)
    assert data[0].tolist() == list("bca")
    assert data.rows.frame["t"].dt.normalize().tolist() == DAYS.tolist()


@pytest.mark.parametrize(
    "times",
    [
        [10, 8, 9],
        ["10", "8", "9"],
        [0.067, 0.0, 0.033],
        np.array([3, 1, 2], np.uint8),
        pd.array([3, 1, 2], "Int64"),
        pd.Categorical([3, 1, 2]),
        DAYS,
        DAYS.date,
        DAYS.to_period("D"),
        DAYS - DAYS[1],
        ["10:00", "9:00", "9:30"],
        ["1:00 PM", "11:00 AM", "12:00 PM"],
        [datetime.time(10), datetime.time(8), datetime.time(9)],
        ["Mar 2023", "Jan 2023", "Feb 2023"],
        ["2023-03", "2023-01", "2023-02"],
        ["March 3rd, 2024", "March 1st, 2024", "March 2nd, 2024"],
        ["14/01/2024 1:00", "13/01/2024 23:00", "14/01/2024"],
        pd.to_datetime(["2024-04-01", "2024-03-30", "2024-03-31"]).tz_localize("Europe/Paris"),
        ["2024-10-27T02:00+01:00", "2024-10-27T01:00+02:00", "2024-10-27T02:00+02:00"],
        pd.Categorical(["Wed", "Mon", "Tue"], ["Mon", "Tue", "Wed"], ordered=True),
    ],
)
def test_kinds_of_time(times):
    assert spell(times) == "bca"


def test_ambiguous_dates_need_a_format():
    times = ["01/02/2024", "02/01/2024"]
    with pytest.raises(ValueError, match=r"01 February 2024 or 02 January 2024.*date_format"):
        spell(times)
    assert spell(times, date_format="%d/%m/%Y") == "ba"
    assert spell(times, date_format="%m/%d/%Y") == "ab"
    assert spell([202401, 202312], date_format="%Y%m") == "ba"
    with pytest.raises(ValueError, match=r"'01/02/2024'.*row 0.*does not fit"):
        spell(times, date_format="%Y-%m-%d")


@pytest.mark.parametrize(
    "bad", ["2024-02-30", "soon", "2024-01-03 25:00", "03/01/2024", "now", "today", "17"]
)
def test_a_bad_date_is_named(bad):
    with pytest.raises(ValueError, match=f"'{bad}'.*row 1"):
        spell(["2024-01-01", bad, "2024-01-02"], step="ignore")


@pytest.mark.parametrize(
    ("times", "step"),
    [
        ([1, 2, 5], 1),
        ([0.1, 0.2, 0.5], 0.1),
        (["2024-01-01", "2024-01-02", "2024-01-05"], "1D"),
        (["2024-01-03", "2024-01-10", "2024-01-31"], "7D"),
        (["2023-01-15", "2023-02-15", "2023-05-15"], "MS"),
        (["2023-01-31", "2023-02-28", "2023-05-31"], "MS"),
        (["2020-06-01", "2021-06-01", "2024-06-01"], "YS"),
        (["9:00", "9:15", "10:00"], "15min"),
    ],
)
def test_uneven_steps_are_refused_with_a_step_that_works(times, step):
    with pytest.raises(ValueError, match=f"uneven.*row 1.*row 2.*step={step!r} "):
        spell(times)
    assert spell(times, step=step) == "ab--c"
    assert spell(times, step="ignore") == "abc"


def test_other_steps():
    friday_monday_wednesday = ["2024-01-05", "2024-01-08", "2024-01-10"]
    assert spell(friday_monday_wednesday, step="B") == "ab-c"
    for day in (datetime.timedelta(1), np.timedelta64(1, "D"), "D"):
        assert spell(friday_monday_wednesday, step=day) == "a--b-c"


@pytest.mark.parametrize(
    ("times", "step", "message"),
    [
        ([1, 1, 2], "ignore", "repeated"),
        ([0, 2, 5], 2, "not a whole number of steps"),
        ([0, 1], 100, "not a whole number of steps"),
        ([0, 1], 0, "above 0"),
        ([0, 1], "1D", "must be a number"),
        (DAYS, 1, "must be a frequency"),
        (DAYS, "daily", "must be a frequency"),
        (["9:00", "9:15"], "MS", "must be a frequency"),
        ([0, 1, 10**15], 1, "limit"),
        ([0, np.inf], None, "row 1 is blank or infinite"),
    ],
)
def test_bad_steps(times, step, message):
    with pytest.raises(ValueError, match=message):
        spell(times, step=step)


def test_sequences_must_share_one_step():
    frame = pd.DataFrame({"id": list("aabb"), "t": [0, 1, 5, 7], "x": [1, 2, 3, 4]})
    with pytest.raises(ValueError, match="uneven"):
        from_frame(frame, "x", "id", "t")
    data = from_frame(frame, "x", "id", "t", step=1)
    np.testing.assert_array_equal(data.values, [1, 2, 3, np.nan, 4])
    assert data.rows.positions.tolist() == [0, 1, 2, -1, 3]


@pytest.mark.parametrize("dtype", [object, "category", "Int64", "Float64", float])
def test_missing_numbers_of_any_dtype(dtype):
    frame = pd.DataFrame({"x": pd.Series([1, None, 3], dtype=dtype)})
    np.testing.assert_array_equal(from_frame(frame, "x")[0], [1, np.nan, 3])
    np.testing.assert_array_equal(from_frame(frame, "x", symbols=[1, 3])[0], [1, np.nan, 3])
    np.testing.assert_array_equal(from_frame(frame, ["x", "x"])[0][:, 1], [1, np.nan, 3])


@pytest.mark.parametrize("dtype", [object, "category", "string"])
def test_missing_words_of_any_dtype(dtype):
    frame = pd.DataFrame({"x": pd.Series(["a", None, " ", "b "], dtype=dtype)})
    assert from_frame(frame, "x")[0].tolist() == ["a", None, None, "b"]


def test_several_naming_columns_and_levels_of_the_index():
    frame = pd.DataFrame({"who": list("baab"), "visit": [1, 2, 1, 1], "t": [1, 0, 0, 0]})
    frame = frame.assign(x=[10, 20, 30, 40]).set_index(["who", "t"])
    before = frame.copy()
    data = hl.Sequences.from_frame(frame, value="x", sequence=["who", "visit"], time="t")
    assert data.names == (("a", 1), ("a", 2), ("b", 1))
    assert [row.tolist() for row in data] == [[30], [20], [40, 10]]
    pd.testing.assert_frame_equal(frame, before)


def test_bad_columns():
    frame = pd.DataFrame({"x": [1, 2], "y": ["a", "b"], "t": DAYS[:2]})
    with pytest.raises(ValueError, match=r"no column 'z'.*\['x', 'y', 't'\]"):
        from_frame(frame, "z")
    with pytest.raises(ValueError, match="numbers, but column 'y'"):
        from_frame(frame, ["x", "y"])
    with pytest.raises(ValueError, match="numbers, but column 't'"):
        from_frame(frame, ["x", "t"])
    with pytest.raises(ValueError, match="needs a time column"):
        from_frame(frame, "x", step=1)
