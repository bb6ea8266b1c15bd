"""Run pages as a reader would who has put other values in the ``parameters`` cell.

``changes/<page>.toml`` has a ``[[run]]`` table for each attempt, with the names that it changes.
"""

import argparse
import ast
import copy
import time
import tomllib
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from tests.snapshots import snapshot

CHANGES = Path(__file__).parent / "changes"


def runs(page):
    return tomllib.loads((CHANGES / f"{page}.toml").read_text("utf-8"))["run"]


def with_values(cells, values):
    """Copy the cells, with new values in place of the parameters' own."""
    cells, unused = copy.deepcopy(cells), dict(values)
    (cell,) = (cell for cell in cells if "parameters" in cell.metadata.get("tags", []))
    tree = ast.parse(cell.source)
    for line in tree.body:
        if isinstance(line, ast.Assign) and (name := ast.unparse(line.targets[0])) in unused:
            line.value = ast.parse(repr(unused.pop(name)), mode="eval").body
    assert not unused, f"the parameters cell does not assign {list(unused)}"
    cell.source = ast.unparse(tree)
    return cells


def execute(cells, folder):
    """Run the cells in a new kernel, and return their outputs."""
    notebook = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": snapshot.KERNEL})
    client = NotebookClient(notebook, resources={"metadata": {"path": folder}})
    client.execute(transport_encryption="auto")
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", help="such as foundations/viterbi")
    parser.add_argument("values", nargs="*", help="one run's own values, such as seed=3")
    arguments = parser.parse_args()
    own = tomllib.loads("\n".join(arguments.values))
    for values in [own] if own else runs(arguments.page):
        started = time.perf_counter()
        with snapshot.workspace(arguments.page) as folder:
            outputs = execute(with_values(snapshot.cells(arguments.page), values), folder)
        print(f"{time.perf_counter() - started:.0f} s with {values}")
        for output in outputs:
            if output.get("name") == "stderr":
                print(output.text, end="")
            elif "hmmlit-finding" in output.get("data", {}).get("text/html", ""):
                print(output.data["text/plain"])


if __name__ == "__main__":
    main()
