"""A long sequence as windows that run side by side, where its chain forgets.

A window is run from some steps before its own, its margin, starting from equal weights. If the
vector that it has then reached is proportional to the one with which its neighbour ended, the start
has been forgotten. The backward pass is checked in the same way. A product with a non-negative
matrix never widens a relative difference, so seams that agree to rounding cost no more than
rounding. If any seam does not agree, the work is done again with a wider margin or in one piece.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from hmmlit._engine.chunks import CHUNK_STEPS, Chunk, chunk_size, cut_between, run_all
from hmmlit._engine.recursions.seams import N_SEAMS, agree
from hmmlit._engine.scheduler import WORTH_A_THREAD
from hmmlit._engine.vectors.simd import LANES
from hmmlit.checks import frozen

MARGINS = (256, 2048)
_LEAST_WIDTH = 4  # of a window, in margins
_USUAL_WIDTH = 8
_PROBE_WIDTH = 32  # in steps
SHORTEST = (4 + LANES * _LEAST_WIDTH) * MARGINS[0]

#: Takes a chunk, and the arrays to which its scores and its seams go.
Job = Callable[[Chunk, np.ndarray, np.ndarray], Any]


class SeamError(Exception):
    """The chain had not forgotten where a window began."""


def cut(
    offsets: np.ndarray, work: int, looked_up: bool, margin: int, lookahead: bool
) -> list[Chunk]:
    """Return chunks in which the long sequences are windows, or none if there is no long one.

    A step costs `work`. With `lookahead`, windows have a margin after them too.
    """
    count, total = len(offsets) - 1, int(offsets[-1])
    # Many sequences fill the lanes as they are, until they are too long for the cache.
    crowded = min(total // (2 * LANES), CHUNK_STEPS)
    worthwhile = (2 if lookahead else 4) * WORTH_A_THREAD // work  # for two passes, or for one
    least = max(SHORTEST * margin // MARGINS[0], worthwhile, crowded)
    long = np.flatnonzero(offsets[1:] - offsets[:-1] >= least).tolist()
    size = chunk_size(total, work, looked_up)
    chunks: list[Chunk] = []
    for k in long:
        chunks += _windows(
            k, offsets.item(k), offsets.item(k + 1), size, margin, margin * lookahead
        )
    for before, k in itertools.pairwise([-1, *long, count] if long else []):
        chunks += cut_between(offsets, before + 1, k, size, work)
    return chunks


def _windows(k: int, start: int, stop: int, size: int, lead: int, trail: int) -> Iterator[Chunk]:
    """Cut sequence k into a head, a short probe, groups of windows of one width, and a tail."""
    ends = start + np.array((0, 2 * lead, 2 * lead + _PROBE_WIDTH))
    inner = stop - lead - int(ends[2])
    n_groups = math.ceil(inner / (LANES * _USUAL_WIDTH * lead))
    width = inner // (LANES * n_groups)
    at_once = LANES * max(round(size / (LANES * width)), 1)
    edges = ends[2] + width * np.arange(LANES * n_groups + 1)
    middle = (edges[w : w + at_once + 1] for w in range(0, len(edges) - 1, at_once))
    for own in (ends[:2], ends[1:], *middle, np.array((edges[-1], stop))):
        steps = slice(max(int(own[0]) - lead, start), min(int(own[-1]) + trail, stop))
        yield Chunk(slice(k, k + 1), steps, frozen(own - steps.start))


def run(
    job: Job, chunks: list[Chunk], work: int, n_states: int, decoding: bool, scores: np.ndarray
) -> Iterator[Any]:
    """Yield the job's results and add up each sequence's score, or raise `SeamError`."""

    def checked(chunk: Chunk) -> tuple[Any, ...]:
        own = np.empty(len(chunk.offsets) - 1)
        of_one_sequence = chunk.sequences.stop - chunk.sequences.start == 1
        seams = np.zeros((len(own) * of_one_sequence, N_SEAMS, 2, n_states))
        result = job(chunk, own, seams)
        if len(seams) and not (own.min() > -np.inf and agree(seams[:-1], seams[1:], decoding)):
            raise SeamError
        return result, own, seams

    scores[:], before = 0.0, np.empty(0)
    # The first seam is tried alone, so that a chain that does not forget wastes little time.
    results = itertools.chain(map(checked, chunks[:2]), run_all(checked, chunks[2:], work))
    for chunk, (result, own, seams) in zip(chunks, results, strict=True):
        if chunk.offsets[0] > 0 and not agree(before[-1:], seams[:1], decoding):
            raise SeamError
        scores[chunk.sequences] += own.sum() if len(seams) else own
        before = seams
        yield result
