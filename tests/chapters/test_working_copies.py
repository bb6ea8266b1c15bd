"""A student's folder follows the book, and keeps everything that the student did."""

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output

from book._tools.plain_notebooks.working_copies import RECORD, update


def held(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != RECORD}


@pytest.fixture
def folder(tmp_path):
    """Holds ``a`` as it was handed out, and ``b`` edited."""
    assert update(tmp_path / "copies", {"a.ipynb": b"a1", "b.ipynb": b"b1"}) == []
    (tmp_path / "copies/b.ipynb").write_bytes(b"mine")
    return tmp_path / "copies"


def test_an_edit_survives(folder):
    assert update(folder, {"a.ipynb": b"a1", "b.ipynb": b"b1"}) == []
    assert held(folder) == {"a.ipynb": b"a1", "b.ipynb": b"mine"}


def test_a_new_version_replaces_an_untouched_copy_and_goes_beside_an_edited_one(folder):
    (note,) = update(folder, {"a.ipynb": b"a2", "b.ipynb": b"b2"})
    assert "b.v2.ipynb" in note
    assert update(folder, {"a.ipynb": b"a2", "b.ipynb": b"b2"}) == []
    assert held(folder) == {"a.ipynb": b"a2", "b.ipynb": b"mine", "b.v2.ipynb": b"b2"}


def test_the_version_beside_is_treated_in_the_same_way(folder):
    update(folder, {"b.ipynb": b"b2"})
    update(folder, {"b.ipynb": b"b3"})
    assert held(folder) == {"b.ipynb": b"mine", "b.v2.ipynb": b"b3"}
    (folder / "b.v2.ipynb").write_bytes(b"also")
    update(folder, {"b.ipynb": b"b4"})
    assert held(folder) == {"b.ipynb": b"mine", "b.v2.ipynb": b"also", "b.v3.ipynb": b"b4"}


def saved(source, outputs=(), **metadata):
    cell = new_code_cell(source, outputs=list(outputs))
    return nbformat.writes(new_notebook(cells=[cell], metadata=metadata)).encode()


@pytest.mark.parametrize(
    ("copy", "is_kept"),
    [
        (saved("x = 1", language_info={"name": "python", "version": "3.11"}), False),
        (saved("x = 1", [new_output("stream", text="a result")]), True),
        (saved("x = 5"), True),
    ],
    ids=["opened", "run", "edited"],
)
def test_running_a_notebook_makes_it_ones_own_and_opening_it_does_not(tmp_path, copy, is_kept):
    update(tmp_path, {"a.ipynb": saved("x = 1")})
    (tmp_path / "a.ipynb").write_bytes(copy)
    update(tmp_path, {"a.ipynb": saved("x = 2")})
    assert (held(tmp_path)["a.ipynb"] == copy) == is_kept


def test_a_renamed_copy_is_kept_and_a_fresh_one_given(folder):
    (folder / "b.ipynb").rename(folder / "kept.ipynb")
    update(folder, {"b.ipynb": b"b1"})
    assert held(folder) == {"b.ipynb": b"b1", "kept.ipynb": b"mine"}


def test_when_pages_leave_the_book_only_untouched_copies_go(folder):
    (note,) = update(folder, {})
    assert "b.ipynb" in note and held(folder) == {"b.ipynb": b"mine"}


def test_a_students_own_file_keeps_its_name(folder):
    (folder / "c.csv").write_bytes(b"own")
    update(folder, {"c.csv": b"c1"})
    update(folder, {})
    assert held(folder) == {"b.ipynb": b"mine", "c.csv": b"own"}


@pytest.mark.parametrize("record", ["", "3", "{}"])
def test_edits_survive_a_damaged_record(folder, record):
    (folder / RECORD).write_text(record)
    update(folder, {"a.ipynb": b"a1", "b.ipynb": b"b1"})
    assert held(folder) == {"a.ipynb": b"a1", "b.ipynb": b"mine", "b.v2.ipynb": b"b1"}
