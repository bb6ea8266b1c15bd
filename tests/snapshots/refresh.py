"""Run pages of the book and store their snapshots."""

import argparse
import sys
import time

from nbclient.exceptions import CellExecutionError

from tests.snapshots import snapshot


def refresh(page):
    started = time.perf_counter()
    try:
        snapshot.write(page)
    except CellExecutionError as error:
        print(f"{page} failed, so its snapshot is unchanged:\n{error}", flush=True)
        return False
    print(f"{time.perf_counter() - started:6.1f} s  {page}", flush=True)
    return True


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", help="such as foundations/viterbi; by default, all")
    known = snapshot.pages()
    pages = parser.parse_args().pages or known
    if unknown := set(pages) - set(known):
        parser.error(f"no such page: {', '.join(unknown)}. These run code: {', '.join(known)}")
    sys.exit(not all(snapshot.side_by_side(refresh, pages)))


if __name__ == "__main__":
    main()
