"""Turn a page of the book into the notebook that nbval compares.

A snapshot holds the page's code cells, and one cell for each ``{eval}`` in its prose and captions,
with their text outputs. So a change of number shows, and a change of wording does not.
"""

import contextlib
import os
import re
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import jupytext
import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbval.plugin import coalesce_streams, get_sanitize_patterns

from book._tools.plain_notebooks import published, syntax
from book._tools.plain_notebooks.page import files_named

SNAPSHOTS = Path(__file__).parent
BOOK = SNAPSHOTS.parents[1] / "book"
SANITISER = SNAPSHOTS / "sanitise.cfg"
IGNORE = "nbval-ignore-output"
KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}

_SUBSTITUTIONS = get_sanitize_patterns(SANITISER.read_text(encoding="utf-8"))


def pages(book=BOOK):
    """The names, such as ``foundations/viterbi``, of the pages that run code."""
    return sorted(
        path.relative_to(book).with_suffix("").as_posix()
        for path in book.rglob("[!.]*.md")
        if ".ipynb_checkpoints" not in path.parts and syntax.runs_code(path)
    )


def cells(page, book=BOOK):
    return jupytext.read(book / f"{page}.md", fmt="myst").cells


def code_cells(page, book=BOOK):
    """Yield the source and nbval tags of everything that the page runs, in order."""
    for node in published.executed(syntax.read(book / f"{page}.md")):
        yield node.text, [tag for tag in node.tags if tag in (IGNORE, "raises-exception")]


def data_files(page, book=BOOK):
    return files_named((book / page).parent, [source for source, _ in code_cells(page, book)])


@contextlib.contextmanager
def workspace(page, book=BOOK):
    """A temporary folder to run the page in, with copies of its data files."""
    with tempfile.TemporaryDirectory() as folder:
        for path in data_files(page, book):
            shutil.copy(path, folder)
        yield Path(folder)


def side_by_side(run, pages):
    """Call ``run`` on each page, one to a core, and return the results."""
    cores = joblib.cpu_count()
    os.environ["TQDM_DISABLE"] = "1"
    if len(pages) >= cores:  # A page's own workers would only cost their start.
        os.environ["LOKY_MAX_CPU_COUNT"] = "1"
    with ThreadPoolExecutor(cores) as pool:
        return list(pool.map(run, pages))


def write(page, book=BOOK, snapshots=SNAPSHOTS):
    """Run the page in a new kernel and store its snapshot."""
    path = snapshots / f"{page}.ipynb"
    path.parent.mkdir(parents=True, exist_ok=True)
    notebook = nbformat.v4.new_notebook(metadata={"kernelspec": KERNEL})
    notebook.cells = [
        nbformat.v4.new_code_cell(source, metadata={"tags": tags} if tags else {})
        for source, tags in code_cells(page, book)
    ]
    with workspace(page, book) as folder:
        resources = {"metadata": {"path": folder}}
        client = NotebookClient(notebook, record_timing=False, resources=resources)
        client.execute(transport_encryption="auto")
    outputs = (output for cell in notebook.cells for output in cell.outputs)
    if notes := [output.text for output in outputs if output.get("name") == "stderr"]:
        # Stored, a note that the prose is untrue would let nbval pass.
        raise CellExecutionError("".join(notes), "stderr", "")
    # Cell ids, counters and version numbers would change without any result changing.
    notebook.update(metadata={"kernelspec": KERNEL}, nbformat_minor=4)
    for cell in notebook.cells:
        del cell["id"]
        outputs = [] if IGNORE in cell.metadata.get("tags", []) else coalesce_streams(cell.outputs)
        cell.update(execution_count=1, outputs=[_text_only(output) for output in outputs])
    nbformat.write(notebook, path)


def _text_only(output):
    if "data" in output:
        texts = {kind: text for kind, text in output.data.items() if kind.startswith("text/")}
        output.update(data={kind: _sanitise(text) for kind, text in texts.items()}, metadata={})
    if "execution_count" in output:
        output.execution_count = 1
    if "traceback" in output:
        output.traceback = []
    return output


def _sanitise(text):
    for pattern, replacement in _SUBSTITUTIONS:
        text = re.sub(pattern, replacement, text)
    return text


def problems(book=BOOK, snapshots=SNAPSHOTS):
    """Say which snapshots are missing, out of date or left over. This runs no code."""
    stored = {
        path.relative_to(snapshots).with_suffix("").as_posix(): nbformat.read(path, 4).cells
        for path in snapshots.rglob("*.ipynb")
    }
    found = []
    for page in pages(book):
        if page not in stored:
            found.append(f"{page} has no snapshot")
            continue
        # nbval compares nothing for a cell that was never run.
        run = [cell for cell in stored.pop(page) if cell.get("execution_count")]
        recorded = [(cell.source, cell.metadata.get("tags", [])) for cell in run]
        if recorded != list(code_cells(page, book)):
            found.append(f"{page} has changed since its snapshot")
    return found + [f"{page} has a snapshot but no page" for page in stored]
