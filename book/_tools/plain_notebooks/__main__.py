"""Put the book's notebooks in a folder, or bring them up to date there. Edited files are kept."""

import argparse
import sys
from pathlib import Path

from . import bundle, working_copies
from .book import ROOT, Book
from .syntax import MarkupError


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m book._tools.plain_notebooks", description=__doc__
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--root", type=Path, default=ROOT, help="the clone to read; by default, this"
    )
    arguments = parser.parse_args()
    book = Book(arguments.root)
    try:
        files = bundle.files(book)
    except MarkupError as error:
        sys.exit(str(error))
    for note in working_copies.update(arguments.folder, files):
        print(note)
    for page in book.stale:
        print(f"The numbers in the text of {page} predate its code: make snapshots PAGE={page}")
    print(f"The notebooks are in {arguments.folder}.")


if __name__ == "__main__":
    main()
