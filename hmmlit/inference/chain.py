"""A Markov chain laid out for the kernels, and how a batch of sequences is shared among threads."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from hmmlit.compiled.jit import frozen
from hmmlit.compiled.simd import LANES
from hmmlit.compiled.threads import map_in_order
from hmmlit.inference.blocks import find_blocks

Result = TypeVar("Result")

CHUNK_STEPS = 1 << 14  # a chunk's densities should stay in the processor's cache
# Work is counted in rough clock cycles.
WORTH_A_THREAD = 400_000
WORTH_AN_INTERRUPT = 200_000_000


class Chunk(NamedTuple):
    """Neighbouring sequences that one kernel call takes."""

    sequences: slice
    steps: slice
    offsets: np.ndarray  # counted from the chunk's first step


class Chain:
    """An initial law and a transition matrix, with the places of the matrix's blocks."""

    def __init__(self, initial: np.ndarray, transition: np.ndarray) -> None:
        self.n_states = len(initial)
        self.initial = np.zeros((2, self.n_states))  # mantissas, then exponents
        self.initial[0] = initial
        self.transition = transition
        self.starts, self.sources = find_blocks(transition)
        self.n_entries = int(self.starts[len(self.starts) // 2])
        self.step_work = self.n_entries + 12 * len(self.starts)

    def map_chunks(
        self, function: Callable[[Chunk], Result], offsets: np.ndarray, extra_work: int = 0
    ) -> Iterator[Result]:
        """Apply a function to each chunk, in parallel; `extra_work` is what else a step costs.

        The cuts do not depend on the number of threads, so neither does the rounding of a sum.
        """
        count, total = len(offsets) - 1, int(offsets[-1])
        work = self.step_work + extra_work
        size = max(WORTH_A_THREAD // work, min(total // 8, CHUNK_STEPS), 1)
        if count == 1 or total < 2 * size:
            whole = Chunk(slice(0, count), slice(0, total), offsets)
            if total * work < WORTH_AN_INTERRUPT:
                return iter((function(whole),))
            return map_in_order(function, [whole], slow=True)

        cuts = offsets.searchsorted(np.arange(0, total, size))
        if count >= 2 * LANES:
            cuts -= cuts % LANES
        edges = sorted({*cuts.tolist(), count})
        steps = offsets[edges].tolist()

        def run(k: int) -> Result:
            (first, last), (start, stop) = edges[k : k + 2], steps[k : k + 2]
            own = frozen(offsets[first : last + 1] - start)
            return function(Chunk(slice(first, last), slice(start, stop), own))

        slow = max(b - a for a, b in pairwise(steps)) * work > WORTH_AN_INTERRUPT
        return map_in_order(run, range(len(edges) - 1), slow)

    def run_chunks(
        self, function: Callable[[Chunk], None], offsets: np.ndarray, extra_work: int = 0
    ) -> None:
        """Call `map_chunks` with a function that writes its own results."""
        for _ in self.map_chunks(function, offsets, extra_work):
            pass
