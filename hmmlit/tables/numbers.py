"""Numbers as people write them: either decimal mark, and grouped thousands."""

import re

import numpy as np

LOOKS_NUMERIC = re.compile(r"[-+−(<>$€£¥'\s]*[.,]?\d[\d.,'’\s]*([eE][-+]?\d+)?[-%)$€£¥\s]*")
# What may stand between groups of three digits, for each decimal mark.
_SPACERS = {".": ", '\u2019\u00a0\u202f\u2009", ",": ". '\u2019\u00a0\u202f\u2009"}
_TO_PLAIN = {mark: str.maketrans(mark, ".", spacers) for mark, spacers in _SPACERS.items()}


def readings(texts: np.ndarray, decimal: str | None) -> list[np.ndarray]:
    """Return the texts as numbers, once for each decimal mark that fits all and that matters."""
    lines = _as_lines(texts)
    marks = decimal or (".," if "." in lines or "," in lines else ".")
    return [_read(lines, mark) for mark in marks if _fitting(lines, mark) == len(lines)]


def first_misfit(texts: np.ndarray, decimal: str | None) -> int:
    """Return the index of the first text that is not a number, in the notation that fits best."""
    lines = _as_lines(texts)
    return lines.count("\n", 0, max(_fitting(lines, mark) for mark in decimal or ".,"))


def _as_lines(texts: np.ndarray) -> str:
    """Put one text on each line, so that a single match can check them all."""
    lines = "\0".join([*texts, ""]).replace("\n", "_").replace("\0", "\n").replace("\u2212", "-")
    # A column may have one currency, or be all percentages. Accounts put losses in brackets.
    signs = "%" if lines.count("%") == len(texts) else "$€£¥₹₩₽"
    if any(sign in lines for sign in signs) and (unit := re.search(f"[A-Z]*[{signs}]", lines)):
        sign = rf"[^\S\n]*{re.escape(unit[0])}[^\S\n]*"
        lines = re.sub(rf"(?m)^([-+(]?){sign}|{sign}(?=[-)]?$)", r"\1", lines)
    is_account = "(" in lines or "-\n" in lines
    return re.sub(r"(?m)^(?:\((.+)\)|(.+)-)$", r"-\1\2", lines) if is_account else lines


def _fitting(lines: str, mark: str) -> int:
    """Return where the first line that is not a number begins."""
    whole = rf"[1-9][0-9]{{0,2}}(?:[{_SPACERS[mark]}][0-9]{{3}})++|[0-9]++"
    number = rf"[-+]?(?:(?:{whole})(?:[{mark}][0-9]*+)?|[{mark}][0-9]++)(?:[eE][-+]?[0-9]++)?"
    return next(re.finditer(rf"(?:{number}\n)*+", lines)).end()


def _read(lines: str, mark: str) -> np.ndarray:
    plain = np.array(lines.translate(_TO_PLAIN[mark]).split(), object)
    try:
        return plain.astype(np.int64)
    except (ValueError, OverflowError):
        return plain.astype(float)
