"""One HMM for each class, as a scikit-learn classifier."""

import warnings
from collections.abc import Hashable, Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from hmmlit._engine.scheduler import run_jobs
from hmmlit.data.alphabet import Declared, sorted_labels
from hmmlit.data.sequences import Sequences
from hmmlit.emissions.base import Emission
from hmmlit.emissions.families import Covariance, Family, observe
from hmmlit.fitting.plan import Plan, Smoothing
from hmmlit.fitting.trainers import Trainer, sweep_work
from hmmlit.model import Seed
from hmmlit.topology import TopologyLike
from hmmlit.training.result import warn_at_cap

TOL = 1e-3


class HMMClassifier(ClassifierMixin, BaseEstimator):
    """Fit an HMM to each class, and classify a sequence by Bayes' rule.

    `X` always holds many sequences, of any lengths: a list, a `Sequences`, or an array or table
    with one sequence a row. The classes share one alphabet. Unless `symbols` declares it, a symbol
    that training never saw says nothing about the class: it counts as missing, with a warning.

    Parameters
    ----------
    n_states, emission, topology, symbols, covariance, n_components, trainer, pseudocount
        As for :func:`fit`.
    random_state : int or numpy.random.Generator, optional
    restarts, max_iter, tol, n_jobs
        As for :func:`fit`, but by default there is one start, and training stops sooner.

    Attributes
    ----------
    classes_, class_prior_ : ndarray of shape (C,)
        The labels, and their shares of the training sequences.
    models_ : list of HMM
    results_ : list of Fit

    Examples
    --------
    >>> import hmmlit as hl
    >>> words, labels = ["aab", "abbb", "bba", "baaa"], ["up", "up", "down", "down"]
    >>> classifier = hl.HMMClassifier(2, random_state=0).fit(words, labels)
    >>> classifier.predict(["aaabb", "bbaa"]).tolist()
    ['up', 'down']
    """

    def __init__(
        self,
        n_states: int = 5,
        emission: Family | Emission = "categorical",
        topology: TopologyLike = "left-right",
        symbols: Declared | None = None,
        random_state: Seed = None,
        *,
        covariance: Covariance | None = None,
        n_components: int | None = None,
        trainer: Trainer = "baum-welch",
        pseudocount: Smoothing = "auto",
        restarts: int = 1,
        max_iter: int = 1000,
        tol: float = TOL,
        n_jobs: int | None = None,
    ) -> None:
        self.n_states, self.emission, self.topology = n_states, emission, topology
        self.symbols, self.random_state = symbols, random_state
        self.covariance, self.n_components = covariance, n_components
        self.trainer, self.pseudocount, self.restarts = trainer, pseudocount, restarts
        self.max_iter, self.tol, self.n_jobs = max_iter, tol, n_jobs

    def fit(self, X: Iterable[object], y: ArrayLike) -> Self:
        """Fit a model to the sequences of each class; `y` has shape (K,)."""
        settings = self.trainer, self.pseudocount, self.restarts, self.max_iter, self.tol
        plan = Plan(self.n_states, self.topology, *settings)
        plan.refuse_idle_stopping(TOL)
        observed = observe(
            _many(X), self.emission, self.symbols, self.covariance, self.n_components
        )
        labels = column_or_1d(y)
        check_classification_targets(labels)
        if len(labels) != len(observed):
            raise ValueError(f"there are {len(labels)} labels for {len(observed)} sequences")
        classes, members, counts = np.unique(labels, return_inverse=True, return_counts=True)
        parts = [observed[members == c] for c in range(len(classes))]
        for label, part in zip(classes.tolist(), parts, strict=True):
            if not part.seen.any():
                raise ValueError(f"every observation of class {label!r} is missing")

        seeds = np.random.default_rng(self.random_state).integers(2**63, size=len(parts)).tolist()
        inner = None if self.n_jobs is None else 1
        jobs = [(part, seed, inner) for part, seed in zip(parts, seeds, strict=True)]
        work = sweep_work(observed, plan.masks.transition) / len(parts)
        self.results_ = run_jobs(plan.run, jobs, work, plan.n_updates, self.n_jobs, "classes")
        self.models_ = [result.model for result in self.results_]
        self.classes_, self.class_prior_ = classes, counts / len(labels)
        if late := sum(map(plan.stopped_early, self.results_)):
            warn_at_cap(f"{late} of {len(classes)} class models", self.max_iter)
        return self

    def log_likelihood(self, X: Iterable[object]) -> np.ndarray:
        """Return each sequence's log-likelihood under each class's model, of shape (K, C)."""
        check_is_fitted(self)
        sequences = _many(X)
        if self.symbols is None and self.emission == "categorical":
            sequences = _without_strangers(sequences, self.models_[0].emission.symbols)
        return np.column_stack([model.log_likelihood(sequences) for model in self.models_])

    def predict_log_proba(self, X: Iterable[object]) -> np.ndarray:
        """Return the log-probability of each class given each sequence, of shape (K, C)."""
        joint = self.log_likelihood(X) + np.log(self.class_prior_)
        if (impossible := np.isneginf(joint).all(axis=1)).any():
            raise ValueError(
                f"no class can produce sequence {impossible.argmax()}: use a pseudocount"
            )
        return log_softmax(joint, axis=1)

    def predict_proba(self, X: Iterable[object]) -> np.ndarray:
        """Return the probability of each class given each sequence, of shape (K, C)."""
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: Iterable[object]) -> np.ndarray:
        """Return the likeliest class of each sequence. Within 1e-9 nats, the first class wins."""
        scores = self.predict_log_proba(X)
        return self.classes_[np.argmax(scores >= scores.max(axis=1, keepdims=True) - 1e-9, axis=1)]


def _many(X: Any) -> Sequences:
    if isinstance(X, Sequences):
        return X
    return Sequences(X.to_numpy() if hasattr(X, "columns") else X)


def _without_strangers(sequences: Sequences, alphabet: tuple[Hashable, ...]) -> Sequences:
    strangers = sorted_labels(set(sorted_labels(sequences.values)) - set(alphabet))
    if not strangers:
        return sequences
    message = (
        f"{len(strangers)} symbol(s) unseen in training count as missing, such as {strangers[0]!r}"
    )
    warnings.warn(f"{message}; declare the alphabet in symbols=", stacklevel=2)
    unknown = np.frompyfunc(set(strangers).__contains__, 1, 1)(sequences.values).astype(bool)
    return Sequences(np.where(unknown, np.array(None), sequences.values), sequences.lengths)
