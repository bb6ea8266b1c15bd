"""Every page has a current snapshot, and a snapshot fails when it should."""

import os
import re
import shutil
import subprocess
import sys

import nbformat
import pytest
from nbclient.exceptions import CellExecutionError

from tests.snapshots import snapshot

PAGE = """\
---
jupytext:
  text_representation: {extension: .md, format_name: myst}
kernelspec: {display_name: Python 3, language: python, name: python3}
---

# A page

```{code-cell} ipython3
import os, time
import pandas as pd

def result(place):
    return 2 if place in os.environ.get("CHANGED", "").split() else 1

print(result("cell"))
```

The prose says {eval}`result("prose")`, and only mentions `` {eval}`nothing` ``.

:::{admonition} A card
Verdict
: {eval}`result("card")`
:::

```{code-cell} ipython3
---
mystnb:
  figure:
    caption: It is {eval}`result("caption")`.
---
pd.DataFrame({"value": [result("table")]}).style
```

```{code-cell} ipython3
:tags: [nbval-ignore-output]

time.time()
```
"""
CHECKED = f"""\
{PAGE[: PAGE.index("The prose")]}
```{{code-cell}} ipython3
from hmmlit.studies import text_says

with text_says("it is one"):
    assert result("statement") == 1
```
"""


def test_every_page_has_a_current_snapshot():
    assert snapshot.pages()
    assert snapshot.problems() == [], "run `make snapshots`, and read the diff"


@pytest.mark.parametrize("page", snapshot.pages())
def test_a_page_imports_nothing_that_a_downloaded_copy_would_lack(page):
    code = "\n".join(source for source, _ in snapshot.code_cells(page))
    assert not re.search(r"^\s*(from|import) (book|tests)\b", code, re.MULTILINE)


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded")
    (folder / "page.md").write_text(PAGE)
    snapshot.write("page", folder, folder)
    return folder


@pytest.fixture
def folder(recorded, tmp_path):
    """A one-page book with its snapshot beside it."""
    return shutil.copytree(recorded, tmp_path / "book")


def run_nbval(folder, changed):
    """Return the exit status, and the outcome for each cell."""
    shutil.copy(snapshot.SNAPSHOTS / "conftest.py", folder)
    command = [sys.executable, "-m", "pytest", "--nbval", "-v", "--color=no"]
    env = os.environ | {"CHANGED": changed}
    run = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    return run.returncode, re.findall(r"Cell \d+ (PASSED|FAILED)", run.stdout)


def test_the_same_numbers_pass_despite_random_ids_and_timings(folder):
    assert run_nbval(folder, "") == (0, ["PASSED"] * 6)


def test_a_changed_number_fails_wherever_it_is(folder):
    outcome = run_nbval(folder, "cell prose card table caption")
    assert outcome == (1, ["FAILED"] * 5 + ["PASSED"])


def test_an_untrue_statement_fails_nbval_and_cannot_be_stored(tmp_path, monkeypatch):
    (tmp_path / "page.md").write_text(CHECKED)
    snapshot.write("page", tmp_path, tmp_path)
    stored = (tmp_path / "page.ipynb").read_bytes()
    assert run_nbval(tmp_path, "statement") == (1, ["PASSED", "FAILED"])
    monkeypatch.setenv("CHANGED", "statement")
    with pytest.raises(CellExecutionError, match="does not show that it is one"):
        snapshot.write("page", tmp_path, tmp_path)
    assert (tmp_path / "page.ipynb").read_bytes() == stored


def test_refreshing_an_unchanged_page_changes_no_byte(folder, recorded):
    snapshot.write("page", folder, folder)
    assert (folder / "page.ipynb").read_bytes() == (recorded / "page.ipynb").read_bytes()


def test_new_wording_leaves_a_snapshot_current(folder):
    (folder / "page.md").write_text(PAGE.replace("The prose says", "We find"))
    assert snapshot.problems(folder, folder) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("else 1", "else 3"),
        ('result("prose")', 'result("prose") + 1'),
        ("It is", "It is {eval}`0` or"),
        (":tags: [nbval-ignore-output]", ":tags: [hide-input]"),
    ],
)
def test_new_code_makes_a_snapshot_stale(folder, old, new):
    (folder / "page.md").write_text(PAGE.replace(old, new))
    assert snapshot.problems(folder, folder) == ["page has changed since its snapshot"]


def test_a_snapshot_with_its_outputs_cleared_is_stale(folder):
    notebook = nbformat.read(folder / "page.ipynb", 4)
    notebook.cells[0].update(execution_count=None, outputs=[])
    nbformat.write(notebook, folder / "page.ipynb")
    assert snapshot.problems(folder, folder) == ["page has changed since its snapshot"]


def test_a_renamed_page_has_no_snapshot_and_leaves_one_behind(folder):
    (folder / "page.md").rename(folder / "new.md")
    expected = ["new has no snapshot", "page has a snapshot but no page"]
    assert snapshot.problems(folder, folder) == expected
