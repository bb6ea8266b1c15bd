"""Run the chapters that have claims with a given seed, and print each claim's id and verdict."""

import argparse
import functools
import sys

from nbclient.exceptions import CellExecutionError

from book._tools.plain_notebooks import published
from book._tools.plain_notebooks.book import ROOT, Book
from tests.chapters import changed
from tests.snapshots import snapshot


def judge(page, seed, book):
    cells = changed.with_values(snapshot.cells(page, book), {"seed": seed})
    try:
        with snapshot.workspace(page, book) as folder:
            return list(published.findings(changed.execute(cells, folder)))
    except CellExecutionError as error:
        print(f"{page} failed:\n{error}", file=sys.stderr)
        return []


def verdicts(seed, root=ROOT):
    """Each claim's verdict, in the order of the ids. It is None if the chapter gave none."""
    claims = Book(root).claims
    pages = sorted({claim.page.name.removeprefix("book/") for claim in claims})
    runs = snapshot.side_by_side(functools.partial(judge, seed=seed, book=root / "book"), pages)
    found = {finding.claim: finding.verdict for run in runs for finding in run}
    return {claim.node.text: found.get(claim.node.text) for claim in claims}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int)
    found = verdicts(parser.parse_args().seed)
    for claim, verdict in found.items():
        print(claim, verdict or "was not judged")
    sys.exit(not all(found.values()))


if __name__ == "__main__":
    main()
