"""Many sequences as one flat array plus offsets."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hmmlit.compiled.jit import frozen
from hmmlit.values import as_values, is_collection

if TYPE_CHECKING:
    import pandas as pd


class Rows(NamedTuple):
    """Where the steps came from: step i is row `positions[i]` of `frame`, or -1 in a filled gap."""

    frame: pd.DataFrame
    positions: np.ndarray


class Sequences(Sequence[np.ndarray]):
    """Sequences of any lengths. It reads like a list of arrays, and never changes.

    Parameters
    ----------
    data : iterable of sequences, or array_like of shape (T,) or (T, D)
        The sequences (lists, strings, arrays or pandas objects), or all their steps end to end.
        None, NaN, an empty string and a masked entry are missing observations.
    lengths : array_like of shape (K,), optional
        The lengths, if `data` holds the steps end to end.
    names, features : iterable, optional
        A label for each sequence, and for each feature.
    rows : Rows, optional
        The table that the steps came from, so that results can be put beside its rows.

    Attributes
    ----------
    values : ndarray of shape (T,) or (T, D)
        All steps, end to end.
    offsets : ndarray of shape (K + 1,)
        Sequence k is ``values[offsets[k]:offsets[k + 1]]``.

    Examples
    --------
    >>> import hmmlit as hl
    >>> data = hl.Sequences([[0, 1, 1], [2, 0]])
    >>> data.lengths, data[1]
    (array([3, 2]), array([2, 0]))
    """

    names: tuple[Any, ...] | None = None
    features: tuple[Any, ...] | None = None
    rows: Rows | None = None

    def __init__(
        self,
        data: Any,
        lengths: ArrayLike | None = None,
        *,
        names: Iterable[Any] | None = None,
        features: Iterable[Any] | None = None,
        rows: Rows | None = None,
    ) -> None:
        if lengths is not None:
            values = as_values(data).copy()
        elif isinstance(data, Sequences):
            values, lengths = data.values, data.lengths
            self.names, self.features, self.rows = data.names, data.features, data.rows
        else:
            parts = _listed(data)
            values, lengths = _concatenate(parts)
            self.features = tuple(getattr(parts[0], "columns", ())) or None
        self._hold(*end_to_end(values, lengths))
        if names is not None:
            self.names = tuple(names)
            if len(self.names) != len(self):
                raise ValueError(f"there are {len(self.names)} names for {len(self)} sequences")
        self.features = self.features if features is None else tuple(features)
        self.rows = self.rows if rows is None else rows

    def _hold(self, values: np.ndarray, offsets: np.ndarray) -> None:
        self.values, self.offsets = frozen(values), frozen(offsets)
        self.memo: dict[str, Any] = {}  # what has been worked out from the values

    @classmethod
    def wrap(cls, values: np.ndarray, offsets: np.ndarray) -> Sequences:
        """Hold arrays that are known to be right, without checking or copying them."""
        sequences = cls.__new__(cls)
        sequences._hold(values, offsets)
        return sequences

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, *args: Any, **options: Any) -> Sequences:
        """Gather a table's rows into sequences; see :func:`hmmlit.tables.from_frame`.

        Examples
        --------
        >>> import hmmlit as hl, pandas as pd
        >>> frame = pd.DataFrame({"day": [2, 1], "symptom": ["fever", "cough"]})
        >>> hl.Sequences.from_frame(frame, value="symptom", time="day")[0].tolist()
        ['cough', 'fever']
        """
        from hmmlit.tables import from_frame

        return from_frame(frame, *args, **options)

    @property
    def lengths(self) -> np.ndarray:
        """The number of steps in each sequence, of shape (K,)."""
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def feature_names(self) -> tuple[str, ...] | None:
        """The `features`, if they are several different strings and so can be matched by name."""
        names = self.features or ()
        usable = len({name for name in names if isinstance(name, str)}) == len(names) > 1
        return names if usable else None

    def place(self, position: int) -> str:
        """Describe where `values[position]` stands, for an error message."""
        k = int(np.searchsorted(self.offsets, position, side="right")) - 1
        name = "" if self.names is None else f" ({self.names[k]!r})"
        return f"sequence {k}{name}, step {position - self.offsets[k]}"

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[np.ndarray]:
        return (self.values[a:b] for a, b in pairwise(self.offsets.tolist()))

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, int | np.integer):
            k = range(len(self))[operator.index(key)]
            return self.values[self.offsets[k] : self.offsets[k + 1]]
        chosen = np.arange(len(self))[key]
        lengths = self.lengths[chosen]
        offsets = offsets_of(lengths)
        steps = np.arange(offsets[-1]) + np.repeat(self.offsets[chosen] - offsets[:-1], lengths)
        part = Sequences.wrap(self.values[steps], offsets)
        part.features = self.features
        if self.names is not None:
            part.names = tuple(map(self.names.__getitem__, chosen.tolist()))
        if self.rows is not None:
            part.rows = Rows(self.rows.frame, self.rows.positions[steps])
        return part

    def __reduce__(self) -> tuple[Any, ...]:
        labels = {"names": self.names, "features": self.features, "rows": self.rows}
        return Sequences.wrap, (self.values, self.offsets), labels

    def __repr__(self) -> str:
        low, high = self.lengths.min(), self.lengths.max()
        span = f"{low:,}" if low == high else f"{low:,} to {high:,}"
        return f"<Sequences: {len(self):,} of {span} steps>"


def _listed(data: Any) -> list[Any]:
    if isinstance(data, str) or hasattr(data, "columns"):
        raise ValueError(
            f"a {type(data).__name__} is one sequence: write Sequences([data]), or "
            "Sequences.from_frame(data, value=..., sequence=...) for a table of many"
        )
    return list(data)


def _concatenate(parts: list[Any]) -> tuple[np.ndarray, list[int]]:
    try:
        lengths = list(map(len, parts))
    except TypeError:
        k = next(
            k for k, part in enumerate(parts) if not (is_collection(part) or isinstance(part, str))
        )
        raise ValueError(
            f"item {k} is {parts[k]!r}, not a sequence; for one sequence write Sequences([data])"
        ) from None
    if not all(lengths) or not lengths:
        offsets_of(lengths)  # raises, before an empty sequence can confuse the shapes
    kinds = set(map(type, parts))
    if kinds <= {list, tuple, str}:
        return as_values(chain.from_iterable(parts)), lengths
    if kinds != {np.ndarray} or len({part.dtype for part in parts}) > 1:
        parts = [as_values(part) for part in _in_one_column_order(parts)]
    try:
        return as_values(np.concatenate(parts)), lengths
    except ValueError:
        k = next((k for k, part in enumerate(parts) if part.shape[1:] != parts[0].shape[1:]), 0)
        if not k:
            raise
        raise ValueError(
            f"sequence {k} has shape {parts[k].shape}, but sequence 0 has shape {parts[0].shape}"
        ) from None


def _in_one_column_order(parts: list[Any]) -> Iterator[Any]:
    columns = list(getattr(parts[0], "columns", ()))
    for k, part in enumerate(parts):
        if columns and list(getattr(part, "columns", columns)) != columns:
            if set(part.columns) != set(columns):
                raise ValueError(
                    f"sequence {k} has the columns {list(part.columns)}, not {columns}"
                )
            part = part[columns]
        yield part


def end_to_end(values: np.ndarray, lengths: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Return the steps with their offsets, once the lengths are seen to add up."""
    offsets = offsets_of(lengths)
    if offsets[-1] != len(values):
        raise ValueError(f"lengths add up to {offsets[-1]}, not to {len(values)} steps")
    return values, offsets


def single(values: np.ndarray) -> Sequences:
    """Hold one sequence that is known to be right, without checking or copying it."""
    return Sequences.wrap(values, np.array((0, len(values))))


def offsets_of(lengths: ArrayLike) -> np.ndarray:
    """Return where sequences of the given lengths start, and where the last one ends."""
    counts = np.asarray(lengths)
    if counts.size == 0:
        raise ValueError("there is no data: no sequences were given")
    if counts.ndim != 1 or counts.dtype.kind not in "iu":
        raise ValueError("lengths must be a flat list of whole numbers")
    if counts.min() < 1:
        raise ValueError(f"sequence {counts.argmin()} has no data: its length is {counts.min()}")
    offsets = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=offsets[1:])
    return offsets
