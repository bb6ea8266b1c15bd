"""How a batch of sequences is cut up to be shared among threads."""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from hmmlit._engine.scheduler import WORTH_A_THREAD, WORTH_AN_INTERRUPT, WORTH_SHARING, map_in_order
from hmmlit._engine.vectors.simd import LANES
from hmmlit.checks import frozen

Result = TypeVar("Result")

CHUNK_STEPS = 1 << 14  # a chunk's densities should stay in the processor's cache


class Chunk(NamedTuple):
    """Neighbouring sequences, or neighbouring windows of one, that one kernel call takes."""

    sequences: slice
    steps: slice
    offsets: np.ndarray  # counted from the chunk's first step; steps outside them are margins


def map_chunks(
    function: Callable[[Chunk], Result], offsets: np.ndarray, work: int, looked_up: bool = False
) -> Iterator[Result]:
    """Apply a function to each chunk, in parallel, where a step costs `work`.

    The cuts do not depend on the number of threads, so neither does the rounding of a sum.
    """
    count, total = len(offsets) - 1, offsets.item(-1)
    if total * work < WORTH_SHARING or (count == 1 and total * work < WORTH_AN_INTERRUPT):
        return iter((function(Chunk(slice(0, count), slice(0, total), offsets)),))
    chunks = cut_between(offsets, 0, count, chunk_size(total, work, looked_up), work)
    return run_all(function, chunks, work)


def run_all(
    function: Callable[[Chunk], Result], chunks: list[Chunk], work: int
) -> Iterator[Result]:
    """Apply a function to chunks whose steps each cost `work`, and yield the results in order."""
    most = max(chunk.steps.stop - chunk.steps.start for chunk in chunks)
    return map_in_order(function, chunks, slow=most * work > WORTH_AN_INTERRUPT)


def chunk_size(total: int, work: int, looked_up: bool) -> int:
    """Choose the steps in a chunk. Densities that are `looked_up` take no room in the cache.

    Each chunk costs time in Python, which threads cannot share, and a large one keeps the other
    threads waiting at the end. Their number grows as a square root, to balance the two.
    """
    count = 2 ** round(math.log2(max(total * work / WORTH_SHARING, 4)) / 2)
    most = 4 * CHUNK_STEPS if looked_up else CHUNK_STEPS
    return math.ceil(total / max(count, 2 * math.ceil(total / (2 * most))))


def cut_between(offsets: np.ndarray, first: int, last: int, size: int, work: int) -> list[Chunk]:
    """Cut the sequences from `first` up to `last` into chunks of about `size` steps."""
    unit = LANES  # whole groups, so that no lane is idle
    if last - first < 2 * LANES:  # too few for that, and smaller chunks share them out better
        unit, size = 1, max(size // 4, min(size, WORTH_A_THREAD // work), 1)
    # Each sequence or group goes to the chunk in which its middle lies.
    starts = offsets[first : last + 1 : unit]
    wanted = np.arange(2 * starts[0], 2 * offsets[last], 2 * size)
    cuts = first + unit * (starts[:-1] + starts[1:]).searchsorted(wanted)
    edges = sorted({*cuts.tolist(), last})
    return [
        Chunk(slice(a, b), slice(start, stop), frozen(offsets[a : b + 1] - start))
        for (a, start), (b, stop) in pairwise(zip(edges, offsets[edges].tolist(), strict=True))
    ]
