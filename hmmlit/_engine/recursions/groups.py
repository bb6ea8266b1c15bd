"""Which sequences run side by side: those of like length, where they fill enough of the lanes."""

import numpy as np

from hmmlit._engine.jit import inline, routine
from hmmlit._engine.recursions.abreast import Abreast
from hmmlit._engine.vectors import simd
from hmmlit._engine.vectors.simd import LANES, Pointer

# Scratch integers that `plan` needs, beside two for each sequence.
N_CLASSES = 16 * 64
_LARGEST_TRELLIS = 1 << 27  # in floats; a sequence that would make a larger group runs alone


@inline
def _length_class(length: int) -> int:
    """Number the lengths in steps of a sixteenth, by the leading bits of a float."""
    return int(np.float64(length).view(np.int64) >> 48) - 16 * 1023


@routine
def plan(
    offsets: Pointer, count: int, margins: int, n_states: int, order: Pointer, sizes: Pointer
) -> tuple[int, int]:
    """List the sequences, longer ones first, and at the start of each group write its size.

    Returns the longest sequence that runs alone, and the longest in a group.
    `sizes` is scratch space too.
    """
    simd.keep_loops_short()
    least, most = N_CLASSES, 0
    for k in range(count):
        length_class = _length_class(offsets[k + 1] - offsets[k])
        least, most = min(least, length_class), max(most, length_class)
    for c in range(most - least + 2):
        sizes[c] = 0
    for k in range(count):
        sizes[most + 1 - _length_class(offsets[k + 1] - offsets[k])] += 1
    for c in range(most - least):
        sizes[c + 1] += sizes[c]
    for k in range(count):
        c = most - _length_class(offsets[k + 1] - offsets[k])
        order[sizes[c]] = k
        sizes[c] += 1

    # How many lanes must be busy to beat one sequence at a time, which is slow for few states.
    enough = 2.5 if n_states <= LANES // 2 else 3.5
    k = longest_alone = longest_abreast = 0
    while k < count:
        size, total, longest = min(LANES, count - k), 0, 0
        for m in range(k, k + size):
            length = offsets[order[m] + 1] - offsets[order[m]] + margins
            total, longest = total + length, max(longest, length)
        if total < enough * longest or longest * n_states * LANES > _LARGEST_TRELLIS:
            size, longest_alone = 1, max(longest_alone, longest)
        else:
            longest_abreast = max(longest_abreast, longest)
        sizes[k] = size
        k += size
    return longest_alone, longest_abreast


@inline
def abreast(
    n_states: int,
    offsets: Pointer,
    margins: tuple[int, int],
    members: Pointer,
    size: int,
    ends: Pointer,
) -> Abreast:
    """Lay out a group. The first and last step of each lane are kept in `ends`."""
    lengths, longest = simd.splat(0.0), 0
    for m in range(LANES):
        k = members[m if m < size else 0]
        ends[m], ends[LANES + m] = offsets[k] - margins[0], offsets[k + 1] + margins[1] - 1
        length = ends[LANES + m] + 1 - ends[m] if m < size else 0
        lengths, longest = simd.with_lane(lengths, m, length), max(longest, length)
    return Abreast(n_states, n_states * LANES, longest, lengths, ends, simd.advance(ends, LANES))
