"""A test of stationarity from data."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from hmmlit.data.encoded import Data
from hmmlit.emissions.base import Emission
from hmmlit.theory.estimates import N_BLOCKS, centred_features, read

MIN_BLOCK_LENGTH = 25


class StationarityTest(NamedTuple):
    """The largest standardised drift between early and late steps, and its p-value."""

    statistic: float
    p_value: float


def stationarity_test(data: Data, emission: Emission | None = None) -> StationarityTest:
    """Test whether the first and second halves of the sequences differ.

    Each sequence gives one difference between its halves, in symbol frequencies or in each
    feature's mean and spread; dependence within a sequence is therefore allowed. Fewer than 20
    sequences are cut into blocks of 25 steps or more, which must outlast the data's memory.
    The p-value is Bonferroni-corrected. A change that leaves the halves alike goes unseen.

    Parameters
    ----------
    data : one sequence or many
        Missing values are left out.
    emission : Emission, optional
        Read the data as this family does. By default numbers are numbers, and words symbols.

    Returns
    -------
    StationarityTest

    Examples
    --------
    >>> import hmmlit as hl
    >>> hl.theory.stationarity_test([[0.0, 0.0, 1.0, 1.0]] * 30, hl.Poisson([1.0])).p_value < 0.001
    True
    """
    steps = read(data, emission)
    x = centred_features(steps)
    if not steps.encoder.symbols:
        x = np.hstack([x, x**2])
    sequence, length = (a.repeat(steps.lengths) for a in (np.arange(len(steps)), steps.lengths))
    half = length // 2
    late = steps.positions >= length - half
    place = np.where(late, steps.positions - length + half, steps.positions)
    wanted = -(-N_BLOCKS // len(steps))
    n_blocks = np.clip(half // MIN_BLOCK_LENGTH, 1, wanted)
    unit = sequence * wanted + place * n_blocks // np.maximum(half, 1)

    seen = ~np.isnan(x) & (place < half)[:, None]
    shape = (len(steps) * wanted + 1, 2, x.shape[1])
    totals, counts = np.zeros(shape), np.zeros(shape)
    np.add.at(totals, (unit, late.astype(int)), np.where(seen, x, 0.0))
    np.add.at(counts, (unit, late.astype(int)), seen.astype(float))
    both = (counts > 0).all(axis=1)
    if both.sum(axis=0).max() < 5:
        raise ValueError("too little data to test: give 5 sequences, or 250 steps, or more")
    means = totals / np.maximum(counts, 1)
    differ = both & ~np.isclose(means[:, 1], means[:, 0], rtol=1e-9, atol=0)
    change = np.where(differ, means[:, 1] - means[:, 0], 0.0)
    size = np.linalg.norm(change, axis=0)
    statistic = float(np.max(np.abs(change.sum(axis=0)) / np.where(size > 0, size, 1.0)))
    return StationarityTest(statistic, min(1.0, float(2 * x.shape[1] * ndtr(-statistic))))
