"""A first emission for raw data: its family and alphabet, and its estimate from labelled steps."""

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np

from hmmlit.batch import Batch
from hmmlit.checks import one_of, whole_number
from hmmlit.emissions.base import Emission, seen_steps
from hmmlit.emissions.categorical import Categorical
from hmmlit.emissions.gaussian import Gaussian
from hmmlit.emissions.mixture import GaussianMixture
from hmmlit.emissions.poisson import Poisson
from hmmlit.emissions.prior import Prior
from hmmlit.inputs import as_sequences
from hmmlit.limits import MAX_CELLS, MAX_INFERRED_SYMBOLS, MAX_SYMBOLS, require_at_most
from hmmlit.model import HMM
from hmmlit.sequences import Sequences
from hmmlit.values import is_missing

Alphabet = int | Iterable[Hashable] | None

FAMILIES = ("categorical", "gaussian", "poisson", "mixture")
_CELLS_AT_ONCE = 1 << 20


class Observed(NamedTuple):
    """Checked data: the sequences, all their steps encoded, and which steps hold anything.

    `template` is a member of the family with one state, and `n_components` is above zero if each
    state is to be a mixture of such members.
    """

    sequences: Sequences
    x: np.ndarray
    seen: np.ndarray
    template: Emission
    n_components: int

    def part(self, sequences: Sequences) -> "Observed":
        """Return other sequences, read in the same way."""
        x = Batch(HMM([1], [[1]], self.template), sequences).encoded()
        if isinstance(self.template, Categorical):
            seen = x < self.template.n_symbols
        else:
            seen = seen_steps(x)
        return self._replace(sequences=sequences, x=x, seen=seen)


def observe(
    data: Any,
    emission: str | Emission = "categorical",
    symbols: Alphabet = None,
    covariance: str = "diagonal",
    n_components: int = 2,
) -> Observed:
    """Read data for a family, which is a name or an example such as a user's own."""
    full = one_of(covariance, "covariance", ("diagonal", "diag", "full")) == "full"
    if symbols is not None and not (isinstance(emission, str) and emission == "categorical"):
        raise ValueError("symbols is only for emission='categorical'")
    template: Emission
    if isinstance(emission, Emission):
        sequences, template = as_sequences(data, emission)[0], emission.take([0])
    elif one_of(emission, "emission", FAMILIES) == "categorical":
        if symbols is None and hasattr(data, "cat"):  # a pandas Series that declares its own
            symbols = data.cat.categories.tolist()
        alphabet = None if symbols is None else declared_alphabet(symbols)
        sequences, _ = as_sequences(data, symbols=alphabet)
        alphabet = alphabet or _alphabet_of(sequences)
        template = Categorical(np.full((1, len(alphabet)), 1 / len(alphabet)), alphabet)
    else:
        sequences, _ = as_sequences(data, numeric=True)
        shape = sequences.values.shape[1:]
        width = shape[0] if shape else 1
        require_at_most(full * width**2, MAX_CELLS // 10, "entries in one covariance matrix")
        spread = np.eye(width)[None] if full else np.ones((1, width))
        counts = emission == "poisson"
        template = Poisson(np.ones((1, *shape))) if counts else Gaussian([[0] * width], spread)
    mixed = isinstance(emission, str) and emission == "mixture"
    components = whole_number(n_components, "n_components") if mixed else 0
    observed = Observed(sequences, np.empty(0), np.empty(0), template, components).part(sequences)
    if not observed.seen.any():
        raise ValueError("there is no data: every observation is missing")
    return observed


def declared_alphabet(symbols: int | Iterable[Hashable]) -> tuple[Any, ...]:
    """Return the labels, or 0 to M - 1 for a count M. A set has no order, and is sorted."""
    if not isinstance(symbols, Iterable):
        symbols = range(whole_number(symbols, "symbols"))
    if isinstance(symbols, range):
        require_at_most(len(symbols), MAX_SYMBOLS, "symbols")
    labels = sorted_labels(symbols) if isinstance(symbols, set | frozenset) else tuple(symbols)
    if not labels:
        raise ValueError("symbols is empty")
    return labels


def sorted_labels(values: Iterable[Any]) -> tuple[Any, ...]:
    """Return the distinct labels that are not missing: numbers in order, and then the rest."""
    if isinstance(values, np.ndarray):
        values = (values.ravel() if values.dtype == object else np.unique(values)).tolist()
    labels = (label for label in set(values) if not is_missing(label))
    plain = (int(v) if isinstance(v, float) and v.is_integer() else v for v in labels)
    return tuple(sorted(plain, key=lambda v: (0, v) if isinstance(v, int | float) else (1, str(v))))


def _alphabet_of(sequences: Sequences) -> tuple[Any, ...]:
    values = sequences.values
    advice = "for measurements pass emission='gaussian', or else list the alphabet in symbols="
    if values.size != len(values):
        raise ValueError(f"a step has {values[0].size} values, but a symbol is one: {advice}")
    if values.dtype.kind == "f" and (odd := (np.floor(values) < values) | np.isinf(values)).any():
        place, value = sequences.place(int(odd.argmax())), values.flat[odd.argmax()]
        raise ValueError(f"{place}: {value} is not a whole number: {advice}")
    return inferred_labels(values, "symbols", advice) or (0,)


def inferred_labels(values: np.ndarray, what: str, advice: str) -> tuple[Any, ...]:
    """Return the sorted labels, unless there are so many that they must be something else."""
    distinct = set(values.ravel().tolist()) if values.dtype == object else np.unique(values)
    if len(distinct) > min(MAX_INFERRED_SYMBOLS, max(100, 0.9 * len(values))):
        raise ValueError(
            f"{len(distinct):,} different {what} in {len(values):,} steps: is this a column of "
            f"ids? The limit is {MAX_INFERRED_SYMBOLS:,}, or nine for every ten steps; {advice}"
        )
    return sorted_labels(distinct)


def estimate(observed: Observed, labels: np.ndarray, n_states: int, prior: Prior) -> Emission:
    """Return the emission whose state i fits the steps labelled i. A label of -1 is passed over.

    A state without steps gets the fit to all of them. A mixture is only split, not yet fitted.
    """
    pooled = observed.template
    if isinstance(pooled, Gaussian):  # near the data, so that a large shift costs no digits
        variances = np.diag(prior.variance) if pooled.covariances.ndim == 3 else prior.variance
        pooled = Gaussian([prior.mean], [variances])
    if not isinstance(pooled, Categorical):
        pooled = refit(pooled, observed.x, np.zeros_like(labels), prior)
    emission = refit(pooled.take(np.zeros(n_states, int)), observed.x, labels, prior)
    if observed.n_components and isinstance(emission, Gaussian):
        return _split(emission, observed.n_components)
    return emission


def refit(emission: Emission, x: np.ndarray, labels: np.ndarray, prior: Prior) -> Emission:
    """Make one update from the steps `x` and their states."""
    states = np.arange(emission.n_states)
    statistics = sum(
        emission.collect(x[steps], (labels[steps, None] == states).astype(float))
        for steps in _pieces(len(x), emission.n_states)
    )
    return emission.update(np.asarray(statistics), prior)


def log_densities(emission: Emission, observed: Observed, labels: np.ndarray) -> np.ndarray:
    """Return each step's log-density in its own state; zero if it is missing or has no label."""
    scores = np.zeros(len(labels))
    for piece in _pieces(len(labels), emission.n_states):
        steps = piece.start + np.flatnonzero(observed.seen[piece] & (labels[piece] >= 0))
        scores[steps] = emission.log_density(observed.x[steps])[
            np.arange(len(steps)), labels[steps]
        ]
    return scores


def _pieces(n_steps: int, n_states: int) -> list[slice]:
    size = 1 + _CELLS_AT_ONCE // n_states
    return [slice(start, start + size) for start in range(0, n_steps, size)]


def _split(gaussian: Gaussian, n_components: int) -> GaussianMixture:
    """Replace each Gaussian by a row of copies, within a standard deviation of its mean."""
    means, covariances = gaussian.moments()
    deviations = np.sqrt(np.diagonal(covariances, axis1=1, axis2=2))
    shifts = np.linspace(-1, 1, 2 * n_components + 1)[1::2, None] * deviations[:, None]
    return GaussianMixture(
        np.full((len(means), n_components), 1 / n_components),
        means[:, None] + shifts,
        np.repeat(gaussian.covariances[:, None], n_components, axis=1),
    )
