"""What is kept of a window, to be compared with its neighbours; see `windows`."""

import math

import numpy as np

from hmmlit._engine.jit import inline, kernel
from hmmlit._engine.recursions.arithmetic import Numbers
from hmmlit._engine.recursions.blocks import padded
from hmmlit._engine.recursions.problem import Problem
from hmmlit._engine.vectors.simd import LANES, Pointer

# Where a window's own steps start and end: the forward pass's prediction, and the backward's beta.
N_SEAMS = 4
FORWARD_START, FORWARD_END, BACKWARD_START, BACKWARD_END = range(N_SEAMS)

# In bits. Viterbi's logarithms round more coarsely, and this is a tenth of what it calls a tie.
_TOLERANCE, _DECODING_TOLERANCE = 2.5e-13, 1e-11


@inline
def keep_seam(seams: Numbers, seam: int, vector: Numbers, size: int) -> None:
    """Copy a state vector of `size` numbers to the workspace's `seams`."""
    for j in range(0, size, LANES):
        seams.store(seam * size + j, vector.load(j))


@inline
def put_seams(problem: Problem, kept: Numbers, members: Pointer, size: int) -> None:
    """Copy a group's seams to its windows' places."""
    n, lanes = problem.n_states, 1 if size == 1 else LANES
    for m in range(size if problem.joined else 0):
        for seam in range(N_SEAMS):
            for plane in range(len(kept)):
                at = ((members[m] * N_SEAMS + seam) * 2 + plane) * n
                for i in range(n):
                    problem.seams[at + i] = kept[plane][seam * padded(n * lanes) + i * lanes + m]


@kernel
def agree(earlier: np.ndarray, later: np.ndarray, decoding: bool) -> bool:
    """Compare the ends of windows with the starts of those that follow them."""
    for k in range(len(earlier)):
        for end, start in ((FORWARD_END, FORWARD_START), (BACKWARD_END, BACKWARD_START)):
            a, b = earlier[k, end], later[k, start]
            if decoding and end == BACKWARD_END:  # these hold the state on the path
                if a[0, 0] != b[0, 0]:
                    return False
                continue
            least, most = np.inf, -np.inf
            for i in range(a.shape[1]):
                if a[0, i] == b[0, i] == (-np.inf if decoding else 0.0):
                    continue
                if decoding:
                    bits = a[0, i] - b[0, i]
                else:
                    bits = math.log2(a[0, i] / b[0, i]) + (a[1, i] - b[1, i])
                if not abs(bits) < 2000:  # one is impossible, or the difference has no digits left
                    return False
                least, most = min(least, bits), max(most, bits)
            if most - least > (_DECODING_TOLERANCE if decoding else _TOLERANCE):
                return False
    return True
