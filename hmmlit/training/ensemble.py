"""Ensemble averaging: train one model on each sequence, and average their parameters."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hmmlit.batch import Batch
from hmmlit.checks import one_of
from hmmlit.emissions.prior import Pseudocounts
from hmmlit.model import HMM, Seed
from hmmlit.random_models import uniform_rows
from hmmlit.training.blank import blank_emission
from hmmlit.training.counts import pooled, sequence_weights
from hmmlit.training.em import Rules
from hmmlit.training.members import Members, train_members
from hmmlit.training.result import UNUSED, TrainingResult, warn_at_cap


@dataclass(repr=False, eq=False)
class EnsembleResult(TrainingResult):
    """A `TrainingResult` that also has the `members`, one model for each sequence.

    The history is the sum of the members' objectives, each on its own sequence.
    """

    members: Sequence[HMM]


def ensemble_average(
    start: HMM,
    data: Any,
    rng: Seed = None,
    *,
    weights: ArrayLike | str | None = None,
    unvisited: str = "keep",
    align: bool = False,
    shared_start: bool = False,
    max_iter: int = 1000,
    tol: float = 1e-6,
    rtol: float = 0.0,
    pseudocount: float | Pseudocounts = 0.0,
    frozen: Collection[str] = (),
    variance_floor: float = 1e-6,
) -> EnsembleResult:
    """Average one Baum-Welch model for each sequence (Davis and Lovell's eqs. 3 to 5).

    Gaussians are averaged as densities are: the result has their mixture's mean and covariance.

    Parameters
    ----------
    start : HMM
        Gives the structure and the alphabet. Each member draws its own starting values.
    data : one sequence or many
    rng : int or numpy.random.Generator, optional
    weights : array_like of shape (K,), "length", "likelihood" or "occupancy", optional
        Each member's weight W_k; equal by default. "likelihood" is the member's probability for
        its own sequence. "occupancy" weighs each row by the expected count behind it.
    unvisited : {"keep", "skip", "uniform"}
        What to do with a member's row for a state that it did not use: average it as it stands,
        leave it out, or put the uniform row in its place.
    align : bool
        Renumber each member's states to match the others' first, as far as the structure allows.
    shared_start : bool
        Start every member from the values of `start`.
    max_iter, tol, rtol, pseudocount, frozen, variance_floor
        As in `baum_welch`, for each member.

    Returns
    -------
    EnsembleResult

    Examples
    --------
    >>> import hmmlit as hl
    >>> start = hl.uniform_model(hl.topology.left_right(2), "ab")
    >>> result = hl.ensemble_average(start, ["aab", "abb", "aabb"], rng=0)
    >>> len(result.members), result.model.emission.probs.argmax(axis=1)
    (3, array([0, 1]))
    """
    batch = Batch(start, data)
    rules = Rules(batch, max_iter, tol, rtol, pseudocount, frozen, variance_floor)
    one_of(unvisited, "unvisited", ("keep", "skip", "uniform"))
    if align and rules.frozen:
        raise ValueError("align=True would renumber the frozen parts: use one or the other")
    if isinstance(weights, str):
        one_of(weights, "weights", ("length", "likelihood", "occupancy"))
    elif weights is not None and not sequence_weights(weights, len(batch.sequences)).any():
        raise ValueError("weights are all zero")

    generator = None if shared_start else np.random.default_rng(rng)
    members, history, outcomes = train_members(batch, rules, generator)
    if align:
        from hmmlit.training.alignment import aligned

        members = aligned(members, rules.prior.variance)
    updates, converged, objectives = outcomes.T
    if rules.has_stopping_rule and not converged.all():
        warn_at_cap(f"{np.sum(converged == 0)} of {len(members)} members", max_iter)

    lengths = batch.sequences.lengths
    if isinstance(weights, str) and weights != "occupancy":
        weights = lengths if weights == "length" else np.exp(objectives - objectives.max())
    model = _average(members, weights, unvisited, batch, rules)
    passes = 2 * float(updates @ lengths) / batch.n_steps
    occupancy = members.totals[:, -start.n_states :].sum(axis=0)
    return EnsembleResult(model, history, bool(converged.all()), passes, occupancy, members)


def _average(members: Members, weights: Any, unvisited: str, batch: Batch, rules: Rules) -> HMM:
    like, n = members.like, members.like.n_states
    chains, emissions, totals = members.chains, members.emissions, members.totals.copy()
    totals[:, -n:] = pooled(like, totals[:, -n:].T).T
    shares = totals if isinstance(weights, str) else np.ones(totals.shape)
    if weights is not None and not isinstance(weights, str):
        shares = shares * np.asarray(weights, float)[:, None]

    if unvisited != "keep":
        # The uniform model joins as one more member, with the weight of the rows that it replaces.
        uniform = uniform_rows(np.vstack([like.initial, like.transition]) > 0)
        blank = blank_emission(like, batch.encoded(), rules.prior)
        chains = np.concatenate([chains, uniform[None]])
        emissions = {k: np.concatenate([v, getattr(blank, k)[None]]) for k, v in emissions.items()}
        kept = np.where(totals < UNUSED, 0.0, shares)
        replaced = (shares - kept).sum(axis=0) if unvisited == "uniform" else ~kept.any(axis=0)
        shares = np.vstack([kept, replaced])
    shares = uniform_rows((shares + ~shares.any(axis=0)).T).T

    chain = np.einsum("kr,krj->rj", shares[:, : 1 + n], chains)
    parts = {
        "initial": chain[0],
        "transition": chain[1:],
        "emission": like.emission.average(emissions, shares[:, 1 + n :]),
    }
    return like._trusting(
        **{name: part for name, part in parts.items() if name not in rules.frozen}
    )
