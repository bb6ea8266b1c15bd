"""Numbers as people write them: either decimal mark, and grouped thousands."""

import re

import numpy as np

LOOKS_NUMERIC = r"[-+\u2212(<>$€£¥'\s]*[.,]?\d[\d.,'\u2019\s]*([eE][-+]?\d+)?[-%)$€£¥\s]*"
# What may stand between groups of three digits, for each decimal mark.
_SPACERS = {".": ", '\u2019\u00a0\u202f\u2009", ",": ". '\u2019\u00a0\u202f\u2009"}


class AmbiguousNumber(ValueError):
    """Both decimal marks fit, and disagree on the text whose index is the argument."""


def parse_numbers(texts: np.ndarray, decimal: str | None) -> np.ndarray | None:
    """Return the texts as integers or floats, or None unless one notation fits them all.

    ``decimal`` is the decimal mark, or None to accept whichever fits.
    """
    lines = _as_lines(texts)
    marks = decimal or (".," if "." in lines or "," in lines else ".")
    readings = [values for mark in marks if (values := _read(lines, mark)) is not None]
    if len(readings) == 2:
        raise AmbiguousNumber(next(k for k, text in enumerate(texts) if set(text) & set(".,")))
    return readings[0] if readings else None


def first_misfit(texts: np.ndarray, decimal: str | None) -> int:
    """Return the index of the first text that is not a number, in the notation that fits best."""
    lines = _as_lines(texts)
    return lines.count("\n", 0, max(_fitting(lines, mark) for mark in decimal or ".,"))


def _as_lines(texts: np.ndarray) -> str:
    """Put one text on each line, so that a single match can check them all."""
    return "\0".join([*texts, ""]).replace("\n", "_").replace("\0", "\n").replace("\u2212", "-")


def _fitting(lines: str, mark: str) -> int:
    """Return where the first line that is not a number begins."""
    whole = rf"[1-9][0-9]{{0,2}}(?:[{_SPACERS[mark]}][0-9]{{3}})++|[0-9]++"
    number = rf"[-+]?(?:(?:{whole})(?:[{mark}][0-9]*+)?|[{mark}][0-9]++)(?:[eE][-+]?[0-9]++)?"
    return next(re.finditer(rf"(?:{number}\n)*+", lines)).end()


def _read(lines: str, mark: str) -> np.ndarray | None:
    if _fitting(lines, mark) < len(lines):
        return None
    for spacer in _SPACERS[mark]:
        lines = lines.replace(spacer, "")
    plain = np.array(lines.replace(mark, ".").split(), object)
    try:
        return plain.astype(np.int64)
    except (ValueError, OverflowError):
        return plain.astype(float)
