"""The protocol that an emission family follows."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from hmmlit.compiled.jit import frozen

if TYPE_CHECKING:
    from hmmlit.emissions.prior import Prior

# Expected counts below this are rounding, not data.
NEGLIGIBLE = 1e-40
NO_INDEX = frozen(np.empty(0, np.int64))
Collector = Callable[[np.ndarray], np.ndarray]


class ObservationError(ValueError):
    """An observation that a family cannot have, at `position` in the array that it was given."""

    def __init__(self, position: int, problem: str) -> None:
        super().__init__(position, problem)
        self.position, self.problem = position, problem

    def __str__(self) -> str:
        return f"step {self.position}: {self.problem}"


class Densities(NamedTuple):
    """Step t has the densities `table[rows[t]]`, or `table[t]` if `rows` is empty."""

    table: np.ndarray
    logarithms: bool
    rows: np.ndarray


class Immutable:
    """A value whose attributes are set once, through `vars(self)`."""

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"a {type(self).__name__} cannot be changed; use .replace({name}=...)")

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            vars(self)[name] = frozen(value) if isinstance(value, np.ndarray) else value

    def _trusting(self, **changes: Any) -> Self:
        """Copy with changes that are known to be valid, and without what was worked out."""
        new = object.__new__(type(self))
        state = vars(new)
        for name, value in vars(self).items():
            if name[0] != "_":
                state[name] = value
        for name, value in changes.items():
            is_array = isinstance(value, np.ndarray)
            state[name] = frozen(np.ascontiguousarray(value)) if is_array else value
        return new


class Emission(ABC):
    """The law of an observation in each state. Subclass it to add a family.

    A family lists in `parameter_names` the arguments of its constructor, which are also its
    attributes: arrays with one row for each state. It then writes four methods: `log_density`,
    `sample`, `statistics` and `maximise`. Inference, every trainer, tying and missing
    observations follow from those.

    Examples
    --------
    >>> import hmmlit as hl, numpy as np
    >>> class Exponential(hl.Emission):
    ...     parameter_names = ("rates",)
    ...
    ...     def __init__(self, rates):
    ...         self.rates = np.asarray(rates, float)
    ...
    ...     def log_density(self, x):
    ...         return np.log(self.rates) - np.outer(x, self.rates)
    ...
    ...     def sample(self, states, rng):
    ...         return rng.exponential(1 / self.rates[states])
    ...
    ...     def statistics(self, x, weights):
    ...         return np.column_stack([weights.sum(axis=0), x @ weights])
    ...
    ...     def maximise(self, statistics, prior):
    ...         return Exponential(statistics[:, 0] / statistics[:, 1])
    >>> start = hl.HMM([1.0], [[1.0]], Exponential([1.0]))
    >>> hl.baum_welch(start, [1.0, None, 7.0]).model.emission.rates
    array([0.25])
    """

    parameter_names: ClassVar[tuple[str, ...]]
    #: Whether the four methods cope with missing values and with states that have no data.
    handles_gaps: ClassVar[bool] = False

    @abstractmethod
    def log_density(self, x: np.ndarray) -> np.ndarray:
        """Return log b_i(x_t), of shape (T, N), for T observations as `encode` returns them."""

    @abstractmethod
    def sample(self, states: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Draw one observation for each of the states (T,)."""

    @abstractmethod
    def statistics(self, x: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return sums over t of shape (N, S), in which x_t counts weights[t, i] for state i."""

    @abstractmethod
    def maximise(self, statistics: np.ndarray, prior: Prior) -> Emission:
        """Return the family's best member for statistics (N, S) that this member collected."""

    def log_prior(self, prior: Prior) -> np.ndarray:
        """Return what `maximise` adds to each state's log-likelihood, of shape (N,)."""
        return np.zeros(self.n_states)

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """Return each state's mean (N, D) and covariance (N, D, D)."""
        raise NotImplementedError(f"{type(self).__name__} does not define moments()")

    def encode(self, values: np.ndarray) -> np.ndarray:
        """Check observations, and return them as floats with NaN for missing."""
        x = as_floats(values)
        reject_observations(np.isinf(x), x, "is not finite")
        return x

    @property
    def encoding(self) -> Hashable:
        """A key shared by emissions that encode alike, or None, so that data is encoded once."""
        return None

    @property
    def n_features(self) -> int | None:
        """How many numbers make one observation, if that is fixed."""
        return None

    @property
    def parameters(self) -> dict[str, np.ndarray]:
        """The arrays that define the family's member, by name."""
        return {name: getattr(self, name) for name in self.parameter_names}

    @property
    def n_states(self) -> int:
        """The number of states, N."""
        return len(getattr(self, self.parameter_names[0]))

    @property
    def n_parameters(self) -> int:
        """The number of free parameters."""
        return sum(array.size for array in self.parameters.values())

    def replace(self, **parameters: ArrayLike) -> Self:
        """Return a copy with some parameters changed."""
        return type(self)(**{**self.parameters, **parameters})

    def take(self, states: ArrayLike) -> Self:
        """Return the emission whose state k is this one's state `states[k]`."""
        return self.replace(**{k: v[np.asarray(states)] for k, v in self.parameters.items()})

    def average(self, members: dict[str, np.ndarray], shares: np.ndarray) -> Self:
        """Average K members' parameters, each (K, N, ...), with shares (K, N) that sum to one."""
        return self.replace(
            **{k: np.einsum("kn,kn...->n...", shares, v) for k, v in members.items()}
        )

    def tabulate(self, x: np.ndarray) -> Densities:
        """Return the densities for the kernels. A missing observation has density one."""
        if self.handles_gaps or (seen := seen_steps(x)).all():
            table = np.ascontiguousarray(self.log_density(x), float)
        else:
            table = np.zeros((len(x), self.n_states))
            table[seen] = self.log_density(x[seen])
        if not self.handles_gaps:
            if table.shape != (len(x), self.n_states):
                raise ValueError(f"log_density gave shape {table.shape}, not (steps, states)")
            reject_observations(~(table < np.inf), x, "has a log-density that is NaN or infinite")
        return Densities(frozen(table), True, NO_INDEX)

    def tabulate_to_count(self, x: np.ndarray) -> tuple[Densities, Collector]:
        """Return the densities, and what makes statistics of a weight for each of their cells."""
        densities = self.tabulate(x)
        if len(densities.rows):
            return densities, cast(Any, self).from_table
        return densities, partial(self.collect, x)

    def collect(self, x: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return the statistics for `update`, from a weight for each step and state."""
        if self.handles_gaps:
            return self.statistics(x, weights)
        if not (seen := seen_steps(x)).all():
            x, weights = x[seen], weights[seen]
        return np.column_stack([weights.sum(axis=0), self.statistics(x, weights)])

    def update(self, collected: np.ndarray, prior: Prior) -> Emission:
        """Maximise, but let a state that has seen no data keep its parameters."""
        if self.handles_gaps:
            return self.maximise(collected, prior)
        used = np.flatnonzero(collected[:, 0] > NEGLIGIBLE)
        merged = copy.deepcopy(self.parameters)
        if len(used):
            for name, rows in (
                self.take(used).maximise(collected[used, 1:], prior).parameters.items()
            ):
                merged[name] = merged[name].astype(float)
                merged[name][used] = rows
        return self.replace(**merged)

    def __eq__(self, other: object) -> bool:
        return (
            type(other) is type(self)
            and other.encoding == self.encoding
            and all(map(np.array_equal, self.parameters.values(), other.parameters.values()))
        )

    def __hash__(self) -> int:
        return hash((type(self), self.n_states))

    def __repr__(self) -> str:
        shapes = ", ".join(f"{name} {array.shape}" for name, array in self.parameters.items())
        return f"<{type(self).__name__}: {shapes}>"


def as_floats(values: ArrayLike) -> np.ndarray:
    """Return observations as a C-ordered float array."""
    values = np.asarray(values)
    if values.dtype.kind not in "biuf":
        is_text = np.frompyfunc(lambda value: isinstance(value, str), 1, 1)
        reject_observations(is_text(values).astype(bool), values, "is not a number")
    return np.ascontiguousarray(values, float)


def reject_observations(bad: np.ndarray, x: np.ndarray, problem: str) -> None:
    """Raise an ObservationError for the first step at which `bad` is true."""
    if bad.any():
        place = tuple(np.argwhere(bad)[0].tolist())
        in_feature = bad.shape == x.shape and x.ndim == 2
        value = np.asarray(x[place if in_feature else place[0]]).tolist()
        feature = f" (feature {place[1]})" if in_feature and x.shape[1] > 1 else ""
        raise ObservationError(place[0], f"{value!r:.80}{feature} {problem}")


def seen_steps(x: np.ndarray) -> np.ndarray:
    """Mark the steps at which any feature was observed."""
    return ~np.isnan(x.reshape(len(x), -1)).all(axis=1)
