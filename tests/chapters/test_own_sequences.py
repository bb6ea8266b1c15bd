"""The chapter "Your own sequences" runs on a reader's file, and never harms it."""

import numpy as np
import pandas as pd
import pytest
from nbclient.exceptions import CellExecutionError

import hmmlit as hl
from tests.chapters import changed
from tests.snapshots import snapshot

PAGE = "practice/your-own-sequences"
SENSORS = ["=load", r"cost in $\oops$"]
METERS = ["007", r"@north $\oops$", "=1+1"]
COLUMNS = {"value": SENSORS, "sequence": "meter", "time": "date", "emission": "gaussian"}


def run(folder, whole=False, **values):
    """Run the chapter, or only as far as the cell that saves."""
    cells = changed.with_values(snapshot.cells(PAGE), values)
    last = next(k for k, cell in enumerate(cells) if "model.save(" in cell.source)
    changed.execute(cells if whole else cells[: last + 1], folder)


def read_text(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


@pytest.fixture
def meters(tmp_path):
    """Two measurements a day from three meters, shuffled, with blanks and awkward text."""
    rng = np.random.default_rng(0)
    high = np.tile(np.arange(60) // 10 % 2, 3)
    table = pd.DataFrame(rng.normal(size=(180, 2)) + 10 * high[:, None] - 5, columns=SENSORS)
    table.iloc[125::20, 0] = np.nan
    table["meter"] = np.repeat(METERS, 60)
    table["date"] = np.tile(pd.date_range("2024-02-01", periods=60).strftime("%Y-%m-%d"), 3)
    table["note"] = np.resize(["-2.5", "+cmd", 'a, "b"', "", "fièvre"], 180)
    table["high"] = high
    table.iloc[rng.permutation(180)].to_csv(tmp_path / "meters.csv", index=False)
    return tmp_path / "meters.csv"


def test_measurements_by_date_end_as_a_model_and_decoded_rows(meters, tmp_path):
    before = meters.read_bytes()
    outputs = {"model_path": "out/m.json", "rows_path": "out/rows.csv"}
    run(tmp_path, whole=True, path=meters.name, n_trials=2, n_days=500, **COLUMNS, **outputs)
    assert meters.read_bytes() == before

    model = hl.load(tmp_path / "out/m.json")
    assert np.allclose(model.emission.means, [[-5, -5], [5, 5]], atol=0.5)
    given, rows = read_text(meters), read_text(tmp_path / "out/rows.csv")
    assert list(rows) == ["'=load", *given.columns[1:], "state", "P(0)", "P(1)"]
    assert rows["state"].tolist() == given["high"].tolist()
    assert rows["date"].tolist() == given["date"].tolist()
    for name in ("meter", "note"):
        quoted = {text: f"'{text}" for text in [*METERS[1:], "+cmd"]}
        assert rows[name].tolist() == given[name].replace(quoted).tolist()
    numbers = pd.read_csv(tmp_path / "out/rows.csv")
    assert np.allclose(numbers.iloc[:, :2], pd.read_csv(meters)[SENSORS], equal_nan=True)
    assert np.allclose(numbers["P(1)"], numbers["high"], atol=0.01)


def test_one_column_of_counts_gets_the_number_of_states_asked_for(tmp_path):
    counts = np.random.default_rng(0).poisson(np.repeat([2, 40, 2, 40], 20))
    pd.DataFrame({"calls": counts}).to_csv(tmp_path / "calls.csv", index=False)
    columns = {"value": "calls", "sequence": None, "time": None, "emission": "poisson"}
    run(tmp_path, path="calls.csv", n_states=3, model_path="m.json", rows_path="r.csv", **columns)
    model, rows = hl.load(tmp_path / "m.json"), pd.read_csv(tmp_path / "r.csv")
    assert model.n_states == 3
    assert rows["calls"].tolist() == counts.tolist()
    assert rows["state"].tolist() == model.viterbi(counts).path.tolist()


@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        ({"rows_path": "new/../meters.csv"}, "would overwrite"),
        ({"model_path": "link.json"}, "would overwrite"),
        ({"model_path": "both", "rows_path": "./both"}, "must differ"),
    ],
)
def test_an_output_replaces_neither_the_input_nor_the_other(meters, tmp_path, outputs, message):
    (tmp_path / "link.json").hardlink_to(meters)
    before = meters.read_bytes()
    with pytest.raises(CellExecutionError) as raised:
        run(tmp_path, path=meters.name, n_states=2, **COLUMNS, **outputs)
    assert message in raised.value.evalue
    assert meters.read_bytes() == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["link.json", "meters.csv"]
