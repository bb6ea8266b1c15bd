"""Every reader's notebook runs alone in an empty folder, on the wheel, with other parameters."""

import contextlib
import io
import json
import zipfile

import pytest
from nbformat.v4 import new_code_cell

from book._tools.plain_notebooks import bundle, needs
from book._tools.plain_notebooks.book import ROOT, Book
from book._tools.plain_notebooks.notebook import notebook
from tests.chapters import changed
from tests.snapshots import snapshot

OPTIONAL = {"distributed", "hmmlearn", "jinja2", "mpmath", "tabulate", *needs.CARRIERS.values()}
# Leave the kernel as it would be for a reader who had installed only what the notebook asks for.
AS_A_READER = """\
def as_a_reader(wheel, clone, absent):
    import sys
    from importlib import metadata

    sys.path[:] = [wheel, *(path for path in sys.path if path != clone)]
    sys.modules.update(dict.fromkeys(absent))
    find = metadata.distribution
    metadata.distribution = lambda name: find(f"absent-{name}" if name in absent else name)
    assert __import__("hmmlit").__file__.startswith(wheel)
"""
# Every chapter has other values, as test_anatomy checks. A reference page may run as it is.
WITH_VALUES = [page for page in snapshot.pages() if (changed.CHANGES / f"{page}.toml").exists()]
RUNS = [
    pytest.param(page, values, id=f"{page}-{number}")
    for page in snapshot.pages()
    for number, values in enumerate(changed.runs(page) if page in WITH_VALUES else [{}])
]


@pytest.fixture(scope="module")
def book():
    return Book()


@pytest.fixture(scope="module")
def installed(tmp_path_factory, worker_id):
    """The wheel, unpacked in one place for all workers, so that they share what they compile."""
    folder = tmp_path_factory.mktemp("installed")
    (wheel,) = bundle.wheel(ROOT).values()
    zipfile.ZipFile(io.BytesIO(wheel)).extractall(folder)
    if worker_id == "master":
        return folder
    shared = tmp_path_factory.getbasetemp().parent / "installed"
    with contextlib.suppress(OSError):  # Another worker came first.
        folder.rename(shared)
    return shared


@pytest.mark.parametrize(("page", "values"), RUNS)
def test_a_notebook_runs_with_other_values(book, installed, tmp_path, page, values):
    cells = notebook(book, book.page(f"/book/{page}", book.pages[0])).cells
    absent = sorted(name for name in OPTIONAL if name not in cells[1].source.split("%pip", 1)[1])
    if "distributed" not in absent:
        absent = [name for name in absent if name != "jinja2"]  # which it brings with it
    arguments = json.dumps([str(installed), str(ROOT), absent])
    setup = new_code_cell(f"{AS_A_READER}\nas_a_reader(*{arguments})")
    outputs = changed.execute(
        [setup, *(changed.with_values(cells, values) if values else cells)], tmp_path
    )
    assert outputs
