"""Where a transition matrix is not zero, which is all that is worked out before a sweep."""

import weakref

import numpy as np

from hmmlit._engine.recursions.blocks import list_rows, padded
from hmmlit._engine.vectors.simd import LANES

_remembered: dict[int, tuple[weakref.ref, "Sparsity"]] = {}


class Sparsity:
    """The `starts` and `sources` of a matrix's blocks, and then those of its transpose."""

    def __init__(self, transition: np.ndarray) -> None:
        self.n_states = len(transition)
        n_blocks = padded(self.n_states) // LANES
        self.starts = np.zeros(2 * n_blocks + 1, np.int64)
        sources = np.empty(2 * n_blocks * self.n_states, np.int64)
        self.sources = sources[: list_rows(transition, self.starts, sources)]
        self.n_entries = self.starts.item(n_blocks)


def sparsity_of(transition: np.ndarray) -> Sparsity:
    """Find the blocks of a read-only matrix, once if it owns its memory and so cannot change."""
    key = id(transition)
    if key in _remembered:
        return _remembered[key][1]
    found = Sparsity(transition)
    if transition.base is None:
        forget = _remembered.pop  # bound now, as globals may be gone when the interpreter exits
        _remembered[key] = weakref.ref(transition, lambda _: forget(key)), found
    return found
