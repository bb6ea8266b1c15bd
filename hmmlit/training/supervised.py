"""Fitting from sequences whose states are known: count, and normalise."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from hmmlit.batch import Batch
from hmmlit.emissions.base import Emission
from hmmlit.emissions.categorical import Categorical
from hmmlit.emissions.prior import Prior, Pseudocounts
from hmmlit.inputs import as_sequences
from hmmlit.limits import MAX_STATES, require_at_most
from hmmlit.model import HMM
from hmmlit.random_models import uniform_model
from hmmlit.sequences import Sequences
from hmmlit.topology import Topology, resolve
from hmmlit.training import counts
from hmmlit.training.families import (
    Alphabet,
    declared_alphabet,
    estimate,
    inferred_labels,
    log_densities,
    observe,
    refit,
)
from hmmlit.training.result import TrainingResult, warn_at_cap

MAX_ITER = 1000
TOL = 1e-8


def supervised(
    data: Any,
    labels: Any,
    emission: str | Emission = "categorical",
    topology: Any = "ergodic",
    symbols: Alphabet = None,
    *,
    states: Iterable[Hashable] | None = None,
    covariance: str = "diagonal",
    n_components: int = 2,
    pseudocount: float | Pseudocounts = 0.5,
) -> TrainingResult:
    """Fit an HMM to observations and the state of each.

    Only a mixture, or a full covariance with missing features, has anything left to iterate over.

    Parameters
    ----------
    data : one sequence or many
    labels : sequences of the same lengths
        The state at each step, in any labels. A step with a missing label is not counted.
    emission, topology, symbols, covariance, n_components
        As for :func:`fit`. Labels that the topology forbids are an error.
    states : iterable of labels, optional
        The states in order. By default they are the labels seen, sorted.
    pseudocount : float or Pseudocounts
        Zero gives the plain relative frequencies.

    Returns
    -------
    TrainingResult
        Its model's states bear the labels. The history is the emissions' share of the objective.

    Examples
    --------
    >>> import hmmlit as hl
    >>> diary, health = ["fine", "fine", "fever", "fine"], ["well", "well", "ill", "well"]
    >>> model = hl.supervised([diary], [health], pseudocount=0).model
    >>> model.states, model.transition.tolist()
    (('ill', 'well'), [[0.0, 1.0], [0.5, 0.5]])
    """
    observed = observe(data, emission, symbols, covariance, n_components)
    paths = _lined_up(labels, observed.sequences)
    if states is None:
        names = inferred_labels(paths.values, "labels", "list them in states= if they are meant")
    else:
        names = declared_alphabet(states)
    if not names:
        raise ValueError("every label is missing")
    require_at_most(len(names), MAX_STATES, "states")
    codes = _numbered(paths, names)

    n, masks = len(names), resolve(topology, len(names))
    moves = _moves(codes, paths, masks, names)
    prior = Prior(observed.x, pseudocount)
    known = np.where(codes < n, codes, -1)
    fitted = estimate(observed, known, n, prior)
    history: list[float] = []
    while len(history) < MAX_ITER:
        history.append(log_densities(fitted, observed, known).sum() + fitted.log_prior(prior).sum())
        fitted = refit(fitted, observed.x, known, prior)
        if converged := len(history) > 1 and history[-1] - history[-2] <= TOL * len(codes):
            break
    else:
        warn_at_cap("The emission", MAX_ITER)
    occupancy = np.bincount(codes, minlength=n + 1)[:n].astype(float)
    tallies = counts.Counts(moves[0], moves[1:], np.empty(0), occupancy, np.nan)
    model = counts.reestimate(uniform_model(masks, fitted), tallies, prior, frozen=["emission"])
    model = model.replace(states=names, features=observed.sequences.feature_names)
    return TrainingResult(model, np.array(history), bool(converged), len(history), occupancy)


def _lined_up(labels: Any, sequences: Sequences) -> Sequences:
    """Read the labels in the shape of the data, which settles whether a word is one label."""
    flat = isinstance(labels, list | tuple) and len(labels) == len(sequences.values)
    if flat and all(isinstance(label, str | None) for label in labels):
        paths = Sequences([labels])
    elif isinstance(labels, list | tuple) and all(isinstance(label, str) for label in labels):
        paths = Sequences(labels)
    else:
        paths, _ = as_sequences(labels)
    if len(paths) == 1 and len(paths.values) == len(sequences.values):
        return Sequences(paths.values, sequences.lengths, names=sequences.names)
    if len(paths) != len(sequences):
        raise ValueError(
            f"there are labels for {len(paths)} sequence(s), but data for {len(sequences)}"
        )
    if (uneven := paths.lengths != sequences.lengths).any():
        k = uneven.argmax()
        raise ValueError(
            f"sequence {k} has {sequences.lengths[k]} steps, but {paths.lengths[k]} labels"
        )
    return paths


def _numbered(paths: Sequences, names: tuple[Any, ...]) -> np.ndarray:
    """Return each label's place in `names`, and N for a missing one."""
    reader = HMM([1], [[1]], Categorical(np.full((1, len(names)), 1 / len(names)), names))
    try:
        return Batch(reader, paths).encoded()
    except ValueError as error:
        raise ValueError(f"labels: {str(error).replace('symbols (', 'states (')}") from None


def _moves(
    codes: np.ndarray, paths: Sequences, masks: Topology, names: tuple[Any, ...]
) -> np.ndarray:
    """Count first states in row 0, and moves from state i in row 1 + i."""
    n = len(names)
    rows = np.roll(codes, 1) + 1
    rows[paths.offsets[:-1]] = 0
    allowed = np.pad(np.vstack([masks.initial, masks.transition]), (0, 1), constant_values=True)
    if (forbidden := ~allowed[rows, codes]).any():
        step = int(forbidden.argmax())
        origin = f"follow {names[rows[step] - 1]!r}" if rows[step] else "come first"
        raise ValueError(
            f"{paths.place(step)}: the topology does not let {names[codes[step]]!r} {origin}; "
            f"the states are in the order {names!r:.100}, which states= can change"
        )
    moves = np.zeros((n + 2, n + 1))
    counts.tally(np.array(codes), paths.offsets, moves)
    return moves[: n + 1, :n]
