"""A Markov chain laid out for the kernels, and how a batch of sequences is shared among threads."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property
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
    """Neighbouring sequences, or neighbouring windows of one, that one kernel call takes."""

    sequences: slice
    steps: slice
    offsets: np.ndarray  # counted from the chunk's first step; steps outside them are margins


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

    @cached_property
    def is_left_right(self) -> bool:
        """Whether no state can be returned to, in which case the start is never forgotten."""
        return bool(((self.transition > 0).argmax(axis=1) >= np.arange(self.n_states)).all())

    def chunk_size(self, total: int, extra_work: int) -> int:
        """Choose the steps in a chunk, for `total` steps that each cost `extra_work` beside ours.

        Each chunk costs time in Python, which threads cannot share, and a large one keeps the other
        threads waiting at the end. Their number grows as a square root, to balance the two.
        """
        threads_worth = total * (self.step_work + extra_work) / WORTH_A_THREAD
        count = 2 ** round(math.log2(max(threads_worth / 2, 4)) / 2)
        most = CHUNK_STEPS if extra_work else 4 * CHUNK_STEPS  # there are no densities to cache
        return math.ceil(total / max(count, 2 * math.ceil(total / (2 * most))))

    def cut(self, offsets: np.ndarray, first: int, last: int, size: int) -> list[Chunk]:
        """Cut the sequences from `first` up to `last` into chunks of about `size` steps."""
        unit = LANES  # whole groups, so that no lane is idle
        if last - first < 2 * LANES:  # too few for that, and smaller chunks share them out better
            unit, size = 1, max(size // 4, min(size, WORTH_A_THREAD // self.step_work))
        # Each sequence or group goes to the chunk in which its middle lies.
        starts = offsets[first : last + 1 : unit]
        wanted = np.arange(2 * starts[0], 2 * offsets[last], 2 * size)
        cuts = first + unit * (starts[:-1] + starts[1:]).searchsorted(wanted)
        edges = sorted({*cuts.tolist(), last})
        return [
            Chunk(slice(a, b), slice(start, stop), frozen(offsets[a : b + 1] - start))
            for (a, start), (b, stop) in pairwise(zip(edges, offsets[edges].tolist(), strict=True))
        ]

    def map_chunks(
        self, function: Callable[[Chunk], Result], offsets: np.ndarray, extra_work: int = 0
    ) -> Iterator[Result]:
        """Apply a function to each chunk, in parallel; `extra_work` is what else a step costs.

        The cuts do not depend on the number of threads, so neither does the rounding of a sum.
        """
        count, total = len(offsets) - 1, offsets.item(-1)
        work = self.step_work + extra_work
        if total * work < 2 * WORTH_A_THREAD or (count == 1 and total * work < WORTH_AN_INTERRUPT):
            return iter((function(Chunk(slice(0, count), slice(0, total), offsets)),))
        return run_all(
            function, self.cut(offsets, 0, count, self.chunk_size(total, extra_work)), work
        )

    def run_chunks(
        self, function: Callable[[Chunk], None], offsets: np.ndarray, extra_work: int = 0
    ) -> None:
        """Call `map_chunks` with a function that writes its own results."""
        for _ in self.map_chunks(function, offsets, extra_work):
            pass


def run_all(
    function: Callable[[Chunk], Result], chunks: list[Chunk], work: int
) -> Iterator[Result]:
    """Apply a function to chunks whose steps each cost `work`, and yield the results in order."""
    most = max(chunk.steps.stop - chunk.steps.start for chunk in chunks)
    return map_in_order(function, chunks, slow=most * work > WORTH_AN_INTERRUPT)
