"""Files as people and spreadsheets save them: read right, or refused with the cause."""

import ast
import io
import re
import traceback
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hmmlit as hl
from hmmlit.tables import TableWarning

pytestmark = pytest.mark.filterwarnings("error")

DIARY = "patient,day,symptom\nbob,2,fièvre\nann,1,fine\nbob,1,sore throat\nann,3,cough\nann,2,\n"
COLUMNS = {"value": "symptom", "sequence": "patient", "time": "day"}
EXPECTED = [["fine", None, "cough"], ["sore throat", "fièvre"]]


def read(text, *args, **options):
    return [row.tolist() for row in hl.read_csv(io.StringIO(text), *args, **options)]


def column(cells, sep=";", **options):
    """Read these cells as the values of consecutive rows."""
    rows = "".join(f'{t}{sep}"{cell}"\n' for t, cell in enumerate(cells))
    return read(f"t{sep}x\n{rows}", "x", time="t", **options)[0]


@pytest.mark.parametrize(
    "text",
    [
        DIARY,
        *(DIARY.replace(",", sep) for sep in (";", "\t", "|", " , ")),
        *(DIARY.replace("\n", end) for end in ("\r\n", "\r", "\n\n", "\n,,\n", ",\n", " \n")),
        "\ufeff" + DIARY,
        DIARY.rstrip(),
        "Symptom\n\n" + DIARY,
        "sep=,\n# Exported on Monday; all wards\n" + DIARY,
        DIARY.replace("patient,day,symptom", ' Patient, "DAY",Symptom '),
        DIARY.replace("ann,3", "patient,day,symptom\nann,3"),
        DIARY.replace("ann,2,", "ann,2"),
        DIARY.replace("è", "e\u0300").replace("sore ", "sore\u00a0 "),
        DIARY.replace("symptom", "symptom,note").replace("cough", 'cough,"two\nlines, quoted"'),
    ],
)
def test_the_same_diary_however_it_was_saved(text, tmp_path):
    (tmp_path / "diary.csv").write_bytes(text.encode())
    data = hl.read_csv(tmp_path / "diary.csv", **COLUMNS)
    assert [row.tolist() for row in data] == EXPECTED
    assert data.names == ("ann", "bob")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named_and_never_guessed(encoding, tmp_path):
    (tmp_path / "diary.csv").write_bytes(DIARY.encode(encoding))
    with pytest.raises(ValueError, match="encoding="):
        hl.read_csv(tmp_path / "diary.csv", **COLUMNS)
    assert hl.read_csv(tmp_path / "diary.csv", **COLUMNS, encoding=encoding)[1][1] == "fièvre"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("patient,day,symptom\n", "no rows"),
        (DIARY.replace("symptom", "sign"), r"'symptom'.*row 1.*'sign'"),
        (DIARY.replace("symptom", "symptom,symptom"), "2 columns are called 'symptom'"),
        ("Title\n" + DIARY.replace("sore throat", "sore, dry"), "row 5 has more cells"),
        ("Title\n" + DIARY.replace("sore throat", "sore, dry, red"), "row 5 has more cells"),
        ("Title\n" + DIARY.replace("cough", '"cough'), "quote in row 6"),
        (DIARY.replace("fine", '"fine').replace("cough", 'cough"'), "row 3.*several lines"),
        (DIARY.replace("ann,3", ",3"), "'patient', row 5 is blank"),
        (DIARY.replace("ann,3", "ann,"), "'day', row 5 is blank"),
        (DIARY.replace("ann,3", "ann,third"), "'third'.*row 5"),
        (DIARY.replace("ann,3", "ann,1"), r"repeated.*row 3.*row 5"),
        (DIARY + "Total,9,\n", "row 7 is a total"),
    ],
)
def test_a_refusal_names_the_cause_and_the_row(text, message):
    with pytest.raises(ValueError, match=message):
        read(text, **COLUMNS)


@pytest.mark.parametrize(
    "cells",
    [
        ["1234.5", "-0.25"],
        ["1234,5", "-0,25"],
        ["1,234.5", "-.25"],
        ["1.234,5", "\u22120,25"],
        ["1\u202f234,5", "-0,250"],
        ["1'234.5", " -0.25 "],
        ["+1.2345E3", "-2.5e-1"],
        ["$1,234.50", "-$0.25"],
        ["US$ 1234.5", "(US$0.25)"],
        ["1234.5", "0.25-"],
        ["1.234,50\u00a0€", "-0,25 €"],
        ["1234.5%", "-0.25 %"],
    ],
)
@pytest.mark.parametrize("sep", ",;")
def test_spellings_of_numbers(cells, sep):
    assert column(cells, sep) == [1234.5, -0.25]


def test_a_mark_before_three_digits_is_not_guessed():
    for cell, sep in [("1,234", ","), ("1,234", ";"), ("1.234", ";")]:
        with pytest.raises(ValueError, match=f"'{cell}'.*row 3.*ambiguous.*decimal="):
            column(["7", cell], sep)
    assert column(["7", "1,234"], decimal=",") == [7, 1.234]
    assert column(["7", "1,234"], decimal=".") == [7, 1234]
    assert column(["7", "1.234"], sep=",") == [7, 1.234]


def test_floats_come_back_bit_for_bit():
    values = np.random.default_rng(0).lognormal(0, 30, 500).tolist()
    assert column(map(repr, values)) == values


@pytest.mark.parametrize(
    "stray", ["?", "12 kg", "3.5", "inf", "None", "1_0", "5%", "2€50", "#DIV/0!"]
)
def test_a_stray_cell_does_not_turn_numbers_into_symbols(stray):
    with pytest.raises(ValueError, match=r"row 4\) is not a plain number"):
        column(["1,5", "2", stray, "4"])
    assert np.isnan(column(["1,5", "2", stray, "4"], missing=stray)[2])


def test_na_never_vanishes_silently():
    assert column(["None", "none at all", "EU"]) == ["None", "none at all", "EU"]
    with pytest.warns(TableWarning, match="'NA'.*row 2.*as a symbol"):
        assert column(["NA", "EU"]) == ["NA", "EU"]
    with pytest.warns(TableWarning, match="'NA'.*as missing"):
        assert np.isnan(column(["NA", "3"])[0])
    assert column(["NA", "EU"], missing=["NA"]) == [None, "EU"]
    assert column(["NA", "EU"], symbols=["EU", "NA"]) == ["NA", "EU"]
    assert column(["NA", "3"], symbols=["NA", 3]) == ["NA", 3]


def test_a_numeric_marker_matches_by_value():
    assert np.isnan(column(["-999,0", "-999", "1"], missing=-999)).tolist() == [True, True, False]


def test_spellings_are_merged_aloud_or_kept():
    cells = ["Cough", "cough", "cough.", "cough", "ｃｏｕｇｈ"]
    with pytest.warns(TableWarning, match="'Cough'.*read as 'cough'"):
        assert column(cells) == ["cough"] * 5
    assert column(cells, merge_spellings=False) == cells
    assert column(cells, symbols=["COUGH"]) == ["COUGH"] * 5
    assert column(["a", "A"], symbols="Aa") == ["a", "A"]


def test_declared_symbols():
    assert column(["01", "1", "X"], symbols=["01", "1", "X"]) == ["01", "1", "X"]
    assert column(["1.0", "2"], symbols=range(3)) == [1, 2]
    with pytest.raises(ValueError, match=r"'caugh'.*row 3.*not in symbols="):
        column(["cough", "caugh"], symbols=["cough"])


def test_names_that_only_look_like_numbers_stay_apart():
    for names in (["007", "7"], ["$1", "(2)"], ["1.1", "1.10"], [str(10**20), str(10**20 + 1)]):
        text = "id,x\n" + "".join(f"{name},a\n" for name in names)
        assert hl.read_csv(io.StringIO(text), "x", "id").names == tuple(names)
    assert hl.read_csv(io.StringIO("id,x\n10,a\n9,b\n"), "x", "id").names == (9, 10)


def test_an_empty_row_of_a_single_column_is_a_missing_observation():
    with pytest.warns(TableWarning, match="empty row 2"):
        assert read("x\n\na\n\nb\n\n", "x") == [[None, "a", None, "b"]]
    assert read("x\n1,5\n2\n", "x") == [[1.5, 2]]


def test_one_sequence_a_row():
    expected = [["b", None, "a"], ["a", "b"]]
    assert read("b,,a\n\na,b,,\n") == read("b\t\ta\na\tb") == expected
    assert read("ab\nb\n", sep="") == read("a b\nb\n", sep=" ") == [["a", "b"], ["b"]]
    assert read("1,5;2\n3;4;5\n") == [[1.5, 2], [3, 4, 5]]
    assert read("mon,tue,wed\nb,,a\na,b\n", skip_rows=1) == expected
    text = "Title\nday10,id,day9,day11\n,zoe,b,a\nb,ann,a\n"
    assert read(text, sequence="id") == expected
    assert hl.read_csv(io.StringIO(text), sequence="id").names == ("zoe", "ann")
    assert read("id,t1,t2\nx,a,b,,,\n", sequence="id") == [["a", "b"]]
    assert read("class,p,q\nx,a,b\n", columns=["q", "p"]) == [["b", "a"]]
    assert read("id,t1,t2,t4\nx,a,b,a\n", sequence="id", step=1) == [["a", "b", None, "a"]]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (DIARY, {}, "row 1 looks like a title or a header"),
        (DIARY, {"sequence": "patient"}, "row 4 repeats the name.*value="),
        ("0,1,2\n.5,.7,.1\n.2,.3,.4\n", {}, "header"),
        ("ann,a,b\nbob,b,a\ncy,a,a\n", {}, "first column looks like names"),
        ("id,t1,t2,class\nx,a,b,ill\n", {"sequence": "id"}, "'class'.*columns="),
        ("id,t1,t2,t4\nx,a,b,a\n", {"sequence": "id"}, "uneven"),
        ("id,t1\n,a\n,b\n", {"sequence": "id"}, "'id', row 2 is blank"),
        ("id,t1\nx,a,b\n", {"sequence": "id"}, "row 2 has more cells"),
        ("id,t1\nx,1\nTotal,1\n", {"sequence": "id"}, "row 3 is a total"),
        ("value,t1\nx,a\n", {"sequence": "value"}, "2 columns are called 'value'"),
        ("ACGT\nAAC\n", {}, "sep=''"),
        ("a,b\n", {"time": "t"}, "time= goes with value="),
    ],
)
def test_labels_are_not_taken_for_observations(text, options, message):
    with pytest.raises(ValueError, match=message):
        read(text, **options)


def test_currencies_are_not_mixed():
    with pytest.raises(ValueError, match=r"'£6'.*row 3"):
        column(["$5", "£6"])


@pytest.mark.parametrize(
    "header",
    [
        "Price,Close,Volume\nTicker,ABC,ABC\nDate,,\n",
        "Ticker,ABC,ABC\nPrice,Close,Volume\nDate,,\n",
        "Prices,,\n\n,Close,Volume\n,ABC,ABC\nDate,,\n",
    ],
)
def test_several_rows_of_names(header):
    text = header + "2024-03-14,10.5,100\n2024-03-15,10.7,120\n"
    assert read(text, "Close", time="Date") == read(text, "Close") == [[10.5, 10.7]]
    with pytest.raises(ValueError, match=f"row {text.count(chr(10))}"):
        read(text.replace("10.7", "?"), "Close")


@pytest.mark.parametrize(
    "text",
    [
        '"x","flag"\n"1",5.5,1\n"2",6.5,0\n',
        '"x","flag"\n"1",5.5,\n\n"2",6.5,\n',
        '"x";"flag"\n"ann";5,5;1\n"bob";6,5;\n',
        '"x"\n"1",5.5\n"2",6.5\n',
        '"","x"\n"1",5.5\n"2",6.5\n',
        "x\tflag\n1\t5.5\t1\n2\t6.5\t0\n",
        "x,flag\n5.5,1,\n6.5,0,\n",
        '"t","x"\n"a","5.5",\n"b","6.5",\n',
    ],
)
def test_row_names_shift_no_column(text):
    assert read(text, "x") == [[5.5, 6.5]]


def test_a_spare_cell_that_could_be_at_either_end_is_refused():
    header, rows = '"x","y"', '\n"ann",5,\n"bob",6,\n'
    with pytest.raises(ValueError, match=r"row 2.*start of the header.*row names"):
        read(header + rows, "x")
    assert read("," + header + rows, "x") == read(header + "," + rows, "y") == [[5, 6]]
    text = "t,x\n1,5,5\n2,6,5\n"
    with pytest.raises(ValueError, match=r"row 2 has more cells.*row names"):
        read(text, "x")
    assert read("name," + text, "x") == [[5, 5]]


@pytest.mark.parametrize(
    "text",
    [
        '"","id","first","second","third"\n"1","a",7,8,8\n"2","b",9,9,8\n',
        '"id","t1","t2","t3"\n"1","a",7,8,8\n"2","b",9,9,8\n',
        "Unnamed: 0,id,Jan,Feb,March\n0,a,7,8,8\n1,b,9,9,8\n",
        "id,Dec 2023,Jan 2024,Feb 2024\na,7,8,8\nb,9,9,8\n",
    ],
)
def test_row_names_are_not_steps(text):
    assert read(text, sequence="id") == [[7, 8, 8], [9, 9, 8]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("id,sex,jan,feb\n1,F,job,job\n2,M,school,job\n", [["job", "job"], ["school", "job"]]),
        ("id,holiday,monday,tuesday\n1,1,0,1\n", [[0, 1]]),
        ("id,mon,age,tue\n1,30,31,32\n", [[30, 32]]),
        ("id,pre,post,sex\n1,ill,well,F\n2,well,well,M\n", [["ill", "well"], ["well", "well"]]),
        ("id,pre,post\n1,5,6\n", [[5, 6]]),
    ],
)
def test_a_covariate_is_not_a_step(text, expected):
    with pytest.raises(ValueError, match="may not be a step") as raised:
        read(text, sequence="id")
    columns = ast.literal_eval(re.search(r"columns=(\[.*?\])", str(raised.value))[1])
    assert read(text, sequence="id", columns=columns) == expected


def test_steps_with_any_names_that_share_their_words():
    assert read("id,pre,post\n1,a,b\n2,b,b\n", sequence="id") == [["a", "b"], ["b", "b"]]


def test_a_shuffled_table_agrees_with_pandas():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"id": np.arange(600) // 20, "t": np.arange(600) % 20})
    table[["x", "y"]] = rng.normal(size=(600, 2))
    text = table.sample(frac=1, random_state=rng).to_csv(sep=";", decimal=",")
    data = hl.read_csv(io.StringIO(text), ["x", "y"], "id", "t")
    np.testing.assert_array_equal(data.values, table[["x", "y"]])
    assert data.features == ("x", "y") and set(data.lengths) == {20}


PIECES = [*'xt12,,;\n\n". -:', "NA", "2024-01-02", "1/2/24", "12:30", "\r", "1e999", "step"]


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    st.sampled_from(["", "t,x\n", "t;x\n1;"]),
    st.lists(st.sampled_from(PIECES), max_size=14).map("".join),
    st.sampled_from([{}, {"value": "x"}, {"value": "x", "time": "t"}, {"sequence": "t"}]),
)
def test_any_text_is_read_or_refused(header, body, options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", TableWarning)
        try:
            data = hl.read_csv(io.StringIO(header + body), **options)
        except ValueError as error:
            raised_in = Path(traceback.extract_tb(error.__traceback__)[-1].filename)
            assert raised_in.is_relative_to(Path(hl.__file__).parent)
        else:
            assert sorted(data.rows.positions) == list(range(len(data.rows.frame)))
