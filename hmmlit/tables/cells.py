"""What the text in a column means: numbers, symbols or nothing.

Work is done once for each distinct cell, not once for each row.
"""

import re
import unicodedata
import warnings
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hmmlit.tables.numbers import LOOKS_NUMERIC, AmbiguousNumber, first_misfit, parse_numbers

_OFTEN_MISSING = frozenset(
    ["NA", "N/A", "n/a", "na", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N"]
)


class TableWarning(UserWarning):
    """A table was read in one of two plausible ways. The message says how to choose."""


@dataclass
class Cells:
    """A column as its distinct texts and, for each row, an index into them (-1 if blank)."""

    column: pd.Series
    codes: np.ndarray
    texts: np.ndarray

    @classmethod
    def of(cls, column: pd.Series) -> "Cells":
        """Collect the distinct cells of a column, without the spaces around them."""
        codes, distinct = pd.factorize(column.to_numpy(object))
        texts = np.array(list(map(str.strip, map(str, distinct))), object)
        return cls(column, codes, texts).without([""])

    def without(self, blanks: Iterable[str]) -> "Cells":
        """Treat these texts as blank."""
        keep = ~np.fromiter(map(set(blanks).__contains__, self.texts), bool, len(self.texts))
        renumbered = np.append(np.where(keep, np.cumsum(keep) - 1, -1), -1)
        return Cells(self.column, renumbered[self.codes], self.texts[keep])

    def spread(self, meanings: Any) -> pd.Series:
        """Rebuild the column from the meaning of each distinct text."""
        values = pd.api.extensions.take(meanings, self.codes, allow_fill=True)
        return pd.Series(values, self.column.index, values.dtype, self.column.name)

    def cite(self, k: int | np.integer) -> str:
        """Name the k-th distinct text and the first place where it stands."""
        return f"{self.texts[k]!r} ({place(self.column, np.argmax(self.codes == k))})"

    def numbers(self, decimal: str | None) -> np.ndarray | None:
        """Return the value of each distinct text, or None unless all are numbers."""
        try:
            return parse_numbers(self.texts, decimal)
        except AmbiguousNumber as error:
            raise ValueError(
                f"{self.cite(error.args[0])} is ambiguous: its mark may set off decimals or "
                "thousands. Pass decimal='.' or decimal=','"
            ) from None


def place(column: pd.Series, position: int | np.integer) -> str:
    """Say where a cell is, by the table's own row label."""
    return f"column {column.name!r}, row {column.index[int(position)]}"


def is_text(column: pd.Series) -> bool:
    """Tell whether a column holds any text."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return is_text(column.cat.categories.to_series())
    return pd.api.types.infer_dtype(column) in ("string", "mixed", "mixed-integer")


def tidy(text: object) -> str:
    """Remove the differences that a reader cannot see: spacing and the encoding of accents."""
    return " ".join(unicodedata.normalize("NFC", str(text)).replace("\u200b", "").split())


def fold(word: str) -> str:
    """Remove what typing may vary in a tidy word: case, character width and a final full stop."""
    return unicodedata.normalize("NFKC", word).casefold().rstrip(".") or word


def read_labels(cells: Cells, merge_spellings: bool) -> pd.Series:
    """Read words. Spellings that `fold` to the same word become the commonest of them."""
    if broken := [k for k, text in enumerate(cells.texts) if "\n" in text]:
        raise ValueError(f"{cells.cite(broken[0])} runs over several lines: is a quote unclosed?")
    words = np.array([tidy(text) for text in cells.texts], object)
    keys = list(map(fold, words))
    if merge_spellings and len(set(keys)) < len(set(words)):
        rows = np.bincount(cells.codes[cells.codes >= 0])
        usage = pd.Series(rows).groupby(words).sum().sort_values(kind="stable")
        commonest = {fold(word): word for word in usage.index}
        merged = np.array([commonest[key] for key in keys], object)
        k = np.argmax(merged != words)
        warn(
            f"{cells.cite(k)} is read as {merged[k]!r}, a spelling of the same word. "
            "Pass merge_spellings=False to keep them apart"
        )
        words = merged
    return cells.spread(words)


def read_values(
    column: pd.Series,
    symbols: Sequence[Hashable] | None,
    missing: Sequence[Hashable] | None,
    decimal: str | None,
    merge_spellings: bool,
) -> pd.Series:
    """Read observations: the declared symbols, or else all numbers or all words."""
    if not is_text(column):
        column = column.mask(column.isin(missing)) if missing else column
        return column if symbols is None else _declared(Cells.of(column), symbols, False, ".")
    cells = Cells.of(column).without(str(marker) for marker in missing or ())
    if symbols is not None:
        return _declared(cells, symbols, merge_spellings, decimal)
    present = cells.without(_OFTEN_MISSING)
    numbers = present.numbers(decimal) if len(present.texts) else None
    if missing is None and len(present.texts) < len(cells.texts):
        k = next(k for k, text in enumerate(cells.texts) if text in _OFTEN_MISSING)
        warn(
            f"{cells.cite(k)} is read as {'a symbol' if numbers is None else 'missing'}. Pass "
            f"missing=[{cells.texts[k]!r}] if it marks a missing value, or symbols=[...] if not"
        )
    if numbers is not None:
        values = present.spread(numbers)
        return values.mask(values.isin(missing)) if missing else values
    _refuse_numbers_among_words(present, decimal)
    return read_labels(cells, merge_spellings)


def _declared(
    cells: Cells, symbols: Sequence[Hashable], merge_spellings: bool, decimal: str | None
) -> pd.Series:
    """Match each cell to a symbol: by its spelling, else in another spelling, else by value."""
    exact = {tidy(symbol): symbol for symbol in symbols}
    folded = {fold(text): symbol for text, symbol in exact.items() if merge_spellings}
    meanings = np.empty(len(cells.texts), object)
    for k, text in enumerate(map(tidy, cells.texts)):
        meanings[k] = exact.get(text, folded.get(fold(text)))
        if meanings[k] is None:
            number = parse_numbers(np.array([text], object), decimal or ".")
            if number is None or number[0] not in symbols:
                raise ValueError(f"{cells.cite(k)} is not in symbols= or missing=")
            meanings[k] = symbols[symbols.index(number[0])]
    return cells.spread(meanings).infer_objects()


def _refuse_numbers_among_words(cells: Cells, decimal: str | None) -> None:
    """Stop one stray cell from turning a column of measurements into thousands of symbols."""
    if any(map(re.compile(LOOKS_NUMERIC).fullmatch, cells.texts)):
        raise ValueError(
            f"{cells.cite(first_misfit(cells.texts, decimal))} is not a plain number, in a column "
            "that holds numbers. Correct it, list it in missing=[...], or pass symbols=[...] if "
            "the cells are symbols"
        )


def warn(message: str) -> None:
    """Tell the user which of two readings was taken."""
    warnings.warn(message, TableWarning, stacklevel=2)
