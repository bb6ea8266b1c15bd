"""Keep a student's folder of notebooks up to date, and never change a file that they have changed.

A record in the folder has the digest of each file as it was handed out. Only a file that still has
that digest is ever replaced or removed.
"""

import contextlib
import hashlib
import itertools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

RECORD = ".handed-out.json"


def update(folder: Path, files: dict[str, bytes]) -> list[str]:
    """Bring the folder up to date with ``files``, and return what its owner should be told."""
    folder.mkdir(parents=True, exist_ok=True)
    record = _read_record(folder)

    def untouched(name: str) -> bool:
        path = folder / name
        return not path.exists() or _digest(path.read_bytes()) == record.get(name)

    current, notes = {}, []
    for name, data in files.items():
        digest = _digest(data)
        for copy in _names(name):
            path = folder / copy
            if path.exists() and digest in (record.get(copy), _digest(path.read_bytes())):
                break  # This version is here already, edited or not.
            if untouched(copy):
                path.write_bytes(data)
                if copy != name:
                    notes.append(f"Your {name} is kept. The book's newer version is {copy}.")
                break
            current[copy] = record.get(copy, "")
        current[copy] = digest
    for name in record.keys() - current.keys():
        if untouched(name):
            (folder / name).unlink(missing_ok=True)
        else:
            notes.append(f"Your {name} is kept, though the book now has no file of that name.")
    (folder / RECORD).write_text(json.dumps(current, indent=1), "utf-8")
    return notes


def _names(name: str) -> Iterator[str]:
    """``a.ipynb``, then ``a.v2.ipynb``, ``a.v3.ipynb`` and so on."""
    yield name
    path = Path(name)
    yield from (f"{path.stem}.v{version}{path.suffix}" for version in itertools.count(2))


def _digest(data: bytes) -> str:
    """Of a notebook only the cells count: Jupyter rewrites the rest whenever it opens one."""
    with contextlib.suppress(AttributeError, KeyError, TypeError, ValueError):
        data = json.dumps(list(map(_work_in, json.loads(data)["cells"]))).encode()
    return hashlib.sha256(data).hexdigest()


def _work_in(cell: dict[str, Any]) -> list[object]:
    held = [cell.get("outputs"), cell.get("attachments"), cell["metadata"].get("tags")]
    return [cell["cell_type"], "".join(cell["source"]), *(part or None for part in held)]


def _read_record(folder: Path) -> dict[str, str]:
    """With no record that can be read, every file counts as the student's own."""
    try:
        return dict(json.loads((folder / RECORD).read_text("utf-8")))
    except (FileNotFoundError, TypeError, ValueError):
        return {}
