"""A file is not taken for the letters of its name."""

import io
from pathlib import Path

import pytest

import hmmlit as hl
from hmmlit.data.forms import as_sequences


@pytest.mark.parametrize(
    "file",
    [
        "shops.csv",
        r"C:\My data\SHOPS.XLSX",
        "data/shops.tsv.gz",
        "https://example.org/shops?as=csv",
        Path("shops"),
        io.StringIO("a,b\n"),
    ],
)
def test_a_file_is_sent_to_the_reader(file):
    for emission in ("categorical", "gaussian"):
        with pytest.raises(ValueError, match=r"is a file.*hl\.read_csv"):
            hl.fit(file, 2, emission)


def test_a_file_that_exists_needs_no_known_suffix(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("shops.export", "ACGT"):
        Path(name).touch()
    with pytest.raises(ValueError, match="is a file"):
        as_sequences("shops.export")
    assert len(as_sequences("ACGT")[0].values) == 4


@pytest.mark.parametrize("letters", ["to be. or not", "..-./-.", "a.\0", list("shops.csv")])
def test_letters_are_still_letters(letters):
    assert as_sequences(letters)[0].values.tolist() == list(letters)
