"""Fitting from sequences whose states are known: count, and normalise."""

from collections.abc import Hashable, Iterable
from dataclasses import replace

import numpy as np

from hmmlit.checks import distinct_labels
from hmmlit.data.alphabet import Alphabet, Declared, declared_alphabet, inferred_labels
from hmmlit.data.encoded import Data, Encoded
from hmmlit.data.forms import as_sequences
from hmmlit.data.sequences import Sequences
from hmmlit.emissions.base import Emission, OneHot
from hmmlit.emissions.families import Covariance, Family, observe
from hmmlit.emissions.prior import Prior, Pseudocounts
from hmmlit.limits import MAX_STATES, require_at_most
from hmmlit.topology import Topology, TopologyLike, resolve
from hmmlit.training.counts import Labels
from hmmlit.training.em import checked_rules, train
from hmmlit.training.random_models import uniform_model
from hmmlit.training.result import TrainingResult, warn_at_cap

MAX_ITER = 1000
TOL = 1e-8


def supervised(
    data: Data,
    labels: Iterable[object],
    emission: Family | Emission = "categorical",
    topology: TopologyLike = "ergodic",
    symbols: Declared | None = None,
    *,
    states: Iterable[Hashable] | None = None,
    covariance: Covariance | None = None,
    n_components: int | None = None,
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
        Its model's states bear the labels, and its history includes their probability.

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
    n, masks, codes = len(names), resolve(topology, len(names)), _numbered(paths, names)
    _require_allowed(codes, paths, masks, names)

    labelled = Encoded(observed.sequences, observed.encoder, columns={"label": codes}, x=observed.x)
    prior = Prior(observed.x, pseudocount)
    start = uniform_model(masks, observed.encoder.start(observed.x, OneHot(codes, n), prior))
    result = train(start, labelled, Labels(), checked_rules(n, prior, MAX_ITER, TOL), prior)
    if not result.converged:
        warn_at_cap("The emission", MAX_ITER)
    model = result.model.replace(states=names, features=observed.sequences.feature_names)
    occupancy = np.bincount(codes + 1, minlength=1 + n)[1:].astype(float)
    return replace(result, model=model, occupancy=occupancy)


def _lined_up(labels: Iterable[object], sequences: Sequences) -> Sequences:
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


def _numbered(paths: Sequences, names: tuple[Hashable, ...]) -> np.ndarray:
    """Return each label's place in `names`, and -1 for a missing one."""
    try:
        encoded = Encoded(paths, Alphabet(distinct_labels(names, "states", len(names)), "states"))
        return np.where(encoded.seen, encoded.x, -1)
    except ValueError as error:
        raise ValueError(f"labels: {error}") from None


def _require_allowed(
    codes: np.ndarray, paths: Sequences, masks: Topology, names: tuple[Hashable, ...]
) -> None:
    """Refuse a first state or a move that the topology forbids."""
    rows = np.roll(np.where(codes < 0, -1, codes + 1), 1)
    rows[paths.offsets[:-1]] = 0
    allowed = np.pad(np.vstack([masks.initial, masks.transition]), (0, 1), constant_values=True)
    if (forbidden := ~allowed[rows, codes]).any():
        step = int(forbidden.argmax())
        origin = f"follow {names[rows[step] - 1]!r}" if rows[step] else "come first"
        raise ValueError(
            f"{paths.place(step)}: the topology does not let {names[codes[step]]!r} {origin}; "
            f"the states are in the order {names!r:.100}, which states= can change"
        )
