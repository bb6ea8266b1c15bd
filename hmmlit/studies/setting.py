"""The settings of a train-and-test trial, with every choice that the paper leaves open."""

import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from hmmlit.checks import one_of
from hmmlit.model import HMM
from hmmlit.studies.generators import GeneratorName
from hmmlit.topology import TopologyName
from hmmlit.training.ensemble import Unvisited

__all__ = ["Setting", "grid"]


@dataclass(frozen=True)
class Setting:
    """The sizes of a trial, and the choices that the paper leaves open.

    Attributes
    ----------
    n_states, n_symbols, length, n_train : int
        The paper's ``N``, ``M``, ``seq_length`` and ``trials``.
    n_distinct : int, optional
        Its ``mcfrac``: so many sequences are drawn, then repeated in turn to make ``n_train``.
        By default nothing is repeated.
    n_test : int, optional
        Its ``unseen_trials``. By default ``n_train``, as in the paper.
    generator : {"calibrated", "uniform", "dirichlet"} or callable
        How the true model is drawn. A function is called with ``(topology, n_symbols, rng)``.
    topology : str
        The true model's structure: ``"left-right"`` (upper triangular, as in section 2),
        ``"banded"``, ``"cyclic"`` or ``"ergodic"``.
    start_topology : str, optional
        The structure that the trainers are given. By default the true one.
    floor : float
        The least probability left on an allowed entry of a trained model before it is scored.
        The default is the largest power of ten below 1/180, the frequency of a symbol seen once
        in the paper's largest training set.
    max_iter, tol, rtol
        Baum-Welch's stopping rule, for ensemble members too. Section 2 runs to convergence, so
        the default is a small relative gain, with a cap that is seldom what stops it.
    unvisited : {"keep", "skip", "uniform"}
        What an ensemble member contributes for a state that it never visits. Equations 3 and 4
        average every member's rows as they stand, which is ``"keep"``.
    count_first_twice : bool
        Whether path counting's step 2.5 counts the first symbol again after step 2.4.

    Examples
    --------
    >>> setting = Setting(n_states=6, n_symbols=4, length=5, n_train=10, n_distinct=5)
    >>> setting.replace(generator="uniform").generator
    'uniform'
    """

    n_states: int
    n_symbols: int
    length: int
    n_train: int
    n_distinct: int | None = None
    n_test: int | None = None
    generator: GeneratorName | Callable[..., HMM] = "calibrated"
    topology: TopologyName = "left-right"
    start_topology: TopologyName | None = None
    floor: float = 1e-3
    max_iter: int = 100
    tol: float = 0.0
    rtol: float = 1e-4
    unvisited: Unvisited = "keep"
    count_first_twice: bool = False

    def __post_init__(self) -> None:
        if not callable(self.generator):
            one_of(self.generator, "generator", GeneratorName)
        if self.n_distinct is not None and not 1 <= self.n_distinct <= self.n_train:
            raise ValueError(
                f"n_distinct must be from 1 to n_train = {self.n_train}, not {self.n_distinct}"
            )

    def replace(self, **changes: Any) -> "Setting":
        """Return a copy with some fields changed.

        Examples
        --------
        >>> Setting(6, 4, length=5, n_train=10).replace(length=8).length
        8
        """
        return replace(self, **changes)

    @property
    def stopping(self) -> dict[str, Any]:
        """The stopping rule, as keywords for a trainer.

        Examples
        --------
        >>> Setting(6, 4, length=5, n_train=10).stopping
        {'max_iter': 100, 'tol': 0.0, 'rtol': 0.0001}
        """
        return {"max_iter": self.max_iter, "tol": self.tol, "rtol": self.rtol}


def grid(**axes: Iterable[object]) -> list[dict[str, Any]]:
    """Return every combination of the given values, as changes to a setting.

    Parameters
    ----------
    **axes : iterable
        The values of each name. The last name varies fastest.

    Returns
    -------
    list of dict
        One for each combination, as :func:`~hmmlit.studies.run_trials` takes them.

    Examples
    --------
    >>> grid(n_states=[3, 4], length=[5])
    [{'n_states': 3, 'length': 5}, {'n_states': 4, 'length': 5}]
    """
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]
