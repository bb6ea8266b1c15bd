"""What a family gets for nothing, once it has named its parameters."""

from __future__ import annotations

import inspect
from functools import cache
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from hmmlit.checks import frozen, sealed


class Immutable:
    """A value whose attributes are set once, through `vars(self)`."""

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a {type(self).__name__} cannot be changed; use .replace({name}=...)")

    def __setstate__(self, state: dict[str, object]) -> None:
        for name, value in state.items():
            vars(self)[name] = frozen(value) if isinstance(value, np.ndarray) else value

    def _trusting(self, **changes: object) -> Self:
        """Copy with changes that are known to be valid, and without what was worked out."""
        new = object.__new__(type(self))
        state = vars(new)
        for name, value in vars(self).items():
            if name[0] != "_":
                state[name] = value
        for name, value in changes.items():
            state[name] = sealed(value) if isinstance(value, np.ndarray) else value
        return new


class Parameters:
    """Named arrays with one row for each state. Every :class:`hmmlit.Emission` has these members.

    Examples
    --------
    >>> import hmmlit as hl
    >>> hl.Poisson([2, 20]).take([1, 1, 0]).parameters
    {'rates': array([20., 20.,  2.])}
    """

    parameter_names: ClassVar[tuple[str, ...]]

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

    def replace(self, **changes: Any) -> Self:
        """Return a copy with some of the constructor's arguments changed."""
        return type(self)(**{**self._constants, **self.parameters, **changes})

    def take(self, states: ArrayLike) -> Self:
        """Return the emission whose state k is this one's state `states[k]`."""
        return self.replace(**{k: v[np.asarray(states)] for k, v in self.parameters.items()})

    @property
    def _constants(self) -> dict[str, Any]:
        family: type = type(self)
        return {name: getattr(self, name) for name in constant_names(family) if hasattr(self, name)}

    def _trusting(self, **changes: object) -> Self:
        """Copy with new values that training has found."""
        return self.replace(**{name: np.array(array) for name, array in changes.items()})

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return False
        ours, theirs = ({**each.parameters, **each._constants}.values() for each in (self, other))
        return all(
            np.array_equal(a, b) if np.ndarray in (type(a), type(b)) else a == b
            for a, b in zip(ours, theirs, strict=True)
        )

    def __hash__(self) -> int:
        return hash((type(self), self.n_states))

    def __repr__(self) -> str:
        shapes = ", ".join(f"{name} {array.shape}" for name, array in self.parameters.items())
        return f"<{type(self).__name__}: {shapes}>"


@cache
def constant_names(family: Any) -> tuple[str, ...]:
    """Return the arguments of a family's constructor that are not its parameters."""
    arguments = inspect.signature(family).parameters
    return tuple(name for name in arguments if name not in family.parameter_names)
