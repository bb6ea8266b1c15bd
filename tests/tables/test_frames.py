"""DataFrames to sequences: order, times, steps and gaps."""

import ast
import datetime
import re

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


def advice(times, **options):
    """The keywords in the first sentence of advice that the refusal of these times gives."""
    with pytest.raises(ValueError) as raised:
        spell(times, **options)
    first = str(raised.value).split(" or date_format")[0].split(", or step")[0]
    return {k: ast.literal_eval(v) for k, v in re.findall(r"(\w+)=('.*?'|[\d.]+)", first)}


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


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        ([845, 850, 855, 900], "abcd"),
        ([845.0, 850.0, 900.0], "ab-c"),
        (["0030", "0100", "0130", "0200"], "abcd"),
        ([2200, 2300, 0, 100], "abcd"),
        ([2350, 2355, 0, 10], "abc-d"),
        ([95940, 95950, 100000], "abc"),
        ([202311, 202312, 202401, 202403], "abc-d"),
        ([202351, 202352, 202401], "abc"),
        ([2023364, 2023365, 2024001], "abc"),
        ([20240130, 20240131, 20240201], "abc"),
        ([240130, 240131, 240201], "abc"),
        ([2024013122, 2024013123, 2024020100], "abc"),
        ([202401310950, 202401310955, 202401311000], "abc"),
        ([20233, 20234, 20241], "abc"),
        ([2023.11, 2023.12, 2024.01], "abc"),
        ([1998, 1999, 2001], "ab-c"),
        ([202301, 202302, 202304], "ab-c"),
        ([800, 900, 1100], "ab-c"),
        ([0, 21, 63], "ab-c"),
        (["2021-05-01 18:01:10", "2021-05-01 19:00", "2021-05-02 05:01"], "ab---------c"),
        (["2024-01-04", "2024-01-05", "2024-01-08", "2024-01-10"], "abc-d"),
        (["2024-01-05", "2024-01-06", "2024-01-08"], "ab-c"),
        (["2024-01-01", "2024-01-29", "2024-03-25"], "ab-c"),
        (["2023-03-31", "2023-06-30", "2023-12-29"], "ab-c"),
        (["23:00", "0:00", "2:00"], "ab-c"),
        (["9:00", "10:00", "10:01", "11:00", "12:00"], "abcde"),
        ([0, 2, 5], "abc"),
        ([0, 1, 10**15], "abc"),
        (["01.02.24 9:30 PM", "02.02.24 9:30 PM"], "ab"),
        (["2024-01-01 10:00", "2024-01-01 10:00", "2024-01-01 9:00"], "cab"),
    ],
)
def test_advice_works_when_followed(times, expected):
    assert spell(times, **advice(times)) == expected


def test_numbers_that_could_be_clock_times_take_the_step_given():
    assert spell([40, 50, 100], step=10) == "ab----c"
    assert spell([202301, 202302, 202304], step=1) == "ab-c"


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        (["22:00", "23:00", "00:00", "01:00"], "abcd"),
        (["1:00 AM", "12:00 AM", "11:00 PM"], "cba"),
        (["8:00", "16:00", "0:00", "8:00"], "abcd"),
        (["6:00", "22:00"], "ab"),
        (["22:00", "21:00", "7:00", "6:00"], "dcba"),
    ],
)
def test_clock_times_run_through_midnight_only_if_the_rows_do(times, expected):
    assert spell(times, step="ignore") == expected


def test_shuffled_clock_times_around_midnight_are_not_given_a_step():
    times = ["23:00", "1:00", "22:00", "0:00"]
    with pytest.raises(ValueError, match="pass midnight, put the rows in order"):
        spell(times)
    assert spell(times, step="h") == "db" + "-" * 20 + "ca"


def test_each_sequence_has_its_own_midnight():
    frame = pd.DataFrame({"id": list("abab"), "t": ["23:00", "2:00", "0:00", "1:00"]})
    data = from_frame(frame.assign(x=range(4)), "x", "id", "t")
    assert [row.tolist() for row in data] == [[0, 2], [3, 1]]


@pytest.mark.parametrize("zone", ["Europe/London", "Asia/Kolkata", "America/St_Johns"])
@pytest.mark.parametrize(
    ("start", "step"), [("2024-10-22", "B"), ("2024-08-01", "MS"), ("2024-03-03", "W")]
)
def test_calendar_steps_are_counted_on_the_writers_calendar(zone, start, step):
    times = pd.date_range(start, periods=8, freq=step, tz=zone).delete(6)
    for written in (times, times.astype(str), times.strftime("%d %b %Y %H:%M %z"), times.tolist()):
        assert spell(written, step=step) == "abcdef-g"


def test_local_month_starts_that_were_saved_in_utc_have_no_gap():
    times = pd.date_range("2024-08-01", periods=5, freq="MS", tz="Europe/London")
    assert spell(times.tz_convert("UTC"), step="MS") == "abcde"


def test_working_days_where_a_midnight_was_skipped():
    noons = pd.to_datetime(["2024-04-24 12:00", "2024-04-25 12:00", "2024-04-29 12:00"])
    assert spell(noons.tz_localize("Africa/Cairo"), step="B") == "ab-c"


@pytest.mark.parametrize("dtype", ["timestamp[us][pyarrow]", "date32[pyarrow]"])
def test_arrow_times(dtype):
    pytest.importorskip("pyarrow")
    days = pd.Series(pd.to_datetime(["2024-01-04", "2024-01-05", "2024-01-09"]))
    assert spell(days.astype(dtype), step="B") == "ab-c"


@pytest.mark.parametrize("words", ["the cat ate 2 fish", "in 1984 it cost $5 , or 10% more"])
def test_a_numeral_among_words_is_a_word(words):
    assert from_frame(pd.DataFrame({"w": words.split()}), "w")[0].tolist() == words.split()


@pytest.mark.parametrize("cells", ["ND ND ND ND 1.5 2.5", "0 1 0 1 ? err -", "12kg 13kg 14"])
def test_words_among_numbers_are_refused(cells):
    with pytest.raises(ValueError, match="not a plain number"):
        from_frame(pd.DataFrame({"x": cells.split()}), "x")


def test_columns_with_two_levels():
    frame = pd.DataFrame({("Close", "A"): [1, 2], ("Close", "B"): [3, 4], ("Open", "A"): [5, 6]})
    assert from_frame(frame, ("Close", "B"))[0].tolist() == [3, 4]
    assert from_frame(frame, "open")[0].tolist() == [5, 6]
    with pytest.raises(ValueError, match="2 columns are called 'Close'"):
        from_frame(frame, "Close")


def test_other_steps():
    friday_monday_wednesday = ["2024-01-05", "2024-01-08", "2024-01-10"]
    assert spell(friday_monday_wednesday, step="B") == "ab-c"
    for day in (datetime.timedelta(1), np.timedelta64(1, "D"), "D"):
        assert spell(friday_monday_wednesday, step=day) == "a--b-c"


@pytest.mark.parametrize(
    ("times", "step", "message"),
    [
        ([1, 1, 2], 1, "repeated"),
        ([202311, 202312, 202401], 1, "date_format='%Y%m'"),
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
    with pytest.raises(ValueError, match=r"numbers, but 'a' .column 'y', row 0"):
        from_frame(frame, ["x", "y"])
    with pytest.raises(ValueError, match=r"numbers, but .*column 't'"):
        from_frame(frame, ["x", "t"])
    with pytest.raises(ValueError, match="needs a time column"):
        from_frame(frame, "x", step=1)
