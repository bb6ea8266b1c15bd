"""Numbers as people write them: either decimal mark, and grouped thousands."""

import re

import numpy as np

LOOKS_NUMERIC = r"[-+\u2212(<>$€£¥'\s]*[.,]?\d[\d.,'\u2019\s]*([eE][-+]?\d+)?[-%)$€£¥\s]*"
_SPACERS = " '\u2019\u00a0\u202f\u2009"


class AmbiguousNumber(ValueError):
    """Both decimal marks fit, and disagree on the text whose index is the argument."""


def parse_numbers(texts: np.ndarray, decimal: str | None) -> np.ndarray | None:
    """Return the texts as integers or floats, or None unless one notation fits them all.

    ``decimal`` is the decimal mark, or None to accept whichever fits.
    """
    lines = "\n".join([*texts, ""]).replace("\u2212", "-")
    if lines.count("\n") != len(texts):
        return None
    marks = decimal or (".," if "." in lines or "," in lines else ".")
    readings = [values for mark in marks if (values := _read(lines, mark)) is not None]
    if len(readings) == 2:
        raise AmbiguousNumber(next(k for k, text in enumerate(texts) if set(text) & set(".,")))
    return readings[0] if readings else None


def _read(lines: str, mark: str) -> np.ndarray | None:
    """Read one number a line. A single match over all lines keeps the loop out of Python."""
    spacers = _SPACERS + ("," if mark == "." else ".")
    whole = rf"[1-9][0-9]{{0,2}}(?:[{spacers}][0-9]{{3}})++|[0-9]++"
    number = rf"[-+]?(?:(?:{whole})(?:[{mark}][0-9]*+)?|[{mark}][0-9]++)(?:[eE][-+]?[0-9]++)?"
    if not re.fullmatch(rf"(?:{number}\n)*+", lines):
        return None
    for spacer in spacers:
        lines = lines.replace(spacer, "")
    plain = np.array(lines.replace(mark, ".").split(), object)
    try:
        return plain.astype(np.int64)
    except (ValueError, OverflowError):
        return plain.astype(float)
