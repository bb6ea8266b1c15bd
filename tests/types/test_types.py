from pathlib import Path

from mypy import api


def test_mypy_catches_each_slip_and_passes_correct_use(monkeypatch):
    here = Path(__file__).parent
    monkeypatch.chdir(here.parents[1])
    # A slip that is not caught leaves its `type: ignore` unused, which is an error.
    options = ["--warn-unused-ignores", "--follow-imports=silent"]
    report, errors, status = api.run([*options, str(here / "usage.py")])
    assert status == 0, report + errors
