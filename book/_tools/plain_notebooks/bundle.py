"""The files that a reader gets: the notebooks, their data and the wheel, loose or in an archive."""

import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import nbformat

from .book import Book
from .notebook import notebook

# With one date for all its files, the same package gives the same wheel. This is 1 January 2020.
_EPOCH = "1577836800"


def files(book: Book) -> dict[str, bytes]:
    notebooks = {
        page.notebook: nbformat.writes(notebook(book, page)).encode() for page in book.pages
    }
    data = {path.name: path.read_bytes() for page in book.pages for path in page.data_files}
    return notebooks | data | wheel(book.root)


def wheel(root: Path) -> dict[str, bytes]:
    """Build with the backend that is installed, where ``pip wheel`` would fetch one."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "flit_core.wheel", "--outdir", folder, root]
        environment = os.environ | {"SOURCE_DATE_EPOCH": _EPOCH}
        subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
        return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def write_archive(contents: dict[str, bytes], path: Path) -> None:
    """Write a zip file that unpacks into one folder, named as the file is."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in contents.items():
            archive.writestr(f"{path.stem}/{name}", data)
