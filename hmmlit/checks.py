"""Checks on arguments, each of which names the argument and the place that is wrong."""

import numbers
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from typing import Any, Protocol, get_args

import numpy as np
from numpy.typing import ArrayLike

from hmmlit.limits import MAX_STATES, require_at_most

_WHOLE = (int, np.integer)
_REAL = (float, int, numbers.Real)  # the first two are much quicker to test for than the third


class Shaped(Protocol):
    """An array, or a pandas object. Type checkers can match it without pandas' stubs."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    def __array__(self) -> np.ndarray: ...
    def __iter__(self) -> Iterator[object]: ...


def frozen(array: np.ndarray) -> np.ndarray:
    """Return a read-only view, which nobody can change and for which kernels compile only once."""
    if not array.flags.writeable:
        return array
    view = array.view()
    view.setflags(write=False)
    return view


def sealed(array: np.ndarray) -> np.ndarray:
    """Return a read-only, C-ordered copy."""
    copy = np.array(array, order="C")
    copy.setflags(write=False)
    return copy


def reject(bad: np.ndarray, array: np.ndarray, name: str, rule: str) -> None:
    """Raise a ValueError about the first entry of `array` at which `bad` is true."""
    if bad.any():
        place = tuple(np.argwhere(bad)[0].tolist())
        row = f" (row {place[0]})" if len(place) > 1 else ""
        entry = f"{name}{list(place)}" if place else name
        raise ValueError(f"{entry}{row} is {array[place]}; {rule}")


def finite_array(values: ArrayLike, name: str, *dimensions: int) -> np.ndarray:
    """Return a read-only copy as floats, which has one of the given numbers of dimensions."""
    try:
        shape = np.shape(values)
        if shape:
            require_at_most(shape[0], MAX_STATES, f"states in {name}")
        array = np.array(values, dtype=float, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} is not a usable array of numbers: {error}") from None
    if array.ndim not in dimensions or array.size == 0:
        wanted = " or ".join(map(str, dimensions))
        raise ValueError(f"{name} must be non-empty with {wanted} dimension(s), not shape {shape}")
    reject(~np.isfinite(array), array, name, "entries must be finite")
    array.setflags(write=False)
    return array


def probability_rows(values: ArrayLike, name: str, dimensions: int) -> np.ndarray:
    """Return laws along the last axis, rescaling those that were rounded to three decimals."""
    array = finite_array(values, name, dimensions)
    reject(array < 0, array, name, "probabilities cannot be negative")
    totals = array.sum(axis=-1, keepdims=True)
    errors = np.abs(totals - 1)
    if errors.max() <= 1e-13:  # left alone, so that a saved model comes back bit for bit
        return array
    bad = np.flatnonzero(errors > np.clip(5e-4 * array.shape[-1], 2e-3, 0.02))
    if len(bad):
        place = f"row {bad[0]} of {name}" if dimensions > 1 else name
        raise ValueError(f"{place} sums to {totals.flat[bad[0]]:.6g}, not 1")
    array = array / totals
    array.setflags(write=False)
    return array


def whole_number(value: object, name: str, least: int = 1) -> int:
    """Return a count that is at least `least`."""
    if not isinstance(value, _WHOLE) or isinstance(value, bool) or value < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)


def non_negative(value: object, name: str) -> float:
    """Return a finite number that is not below zero."""
    if not isinstance(value, _REAL) or not 0 <= float(value) < np.inf:
        raise ValueError(f"{name} must be a finite number of at least 0, not {value!r}")
    return float(value)


def one_of(value: object, name: str, literal: object) -> None:
    """Refuse all but the strings of a `Literal` type."""
    if not isinstance(value, str) or value not in get_args(literal):
        choices = ", ".join(map(repr, get_args(literal)))
        raise ValueError(f"{name} must be one of {choices}, not {value!r}")


def only_for(use: str, **arguments: object) -> None:
    """Refuse any of these arguments that is not None, in a call where it would have no effect."""
    for name, value in arguments.items():
        if value is not None:
            raise ValueError(f"{name} is only for {use}")


def distinct_labels(labels: Iterable[Hashable], name: str, count: int) -> tuple[Any, ...]:
    """Return `count` different labels as plain Python values."""
    if isinstance(labels, set | frozenset):
        raise ValueError(f"{name} must be in order, and a set has none; pass sorted({name})")
    plain = tuple(label.item() if isinstance(label, np.generic) else label for label in labels)
    if len(plain) != count:
        raise ValueError(f"{name} has {len(plain)} labels, but the model has {count}")
    if len(set(plain)) != count:
        raise ValueError(f"{name} has {Counter(plain).most_common(1)[0][0]!r} more than once")
    return plain
