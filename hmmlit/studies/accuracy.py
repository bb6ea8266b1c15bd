"""`HMMClassifier` on real data, with settings cross-validated inside the training set."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from sklearn.model_selection import GridSearchCV, StratifiedKFold

import hmmlit as hl
from hmmlit.studies import gestures
from hmmlit.studies.cache import cached
from hmmlit.studies.runner import run_trials

LIBRAS_GRID = {"n_states": [6, 9, 12, 15], "pseudocount": [0.03, 0.1, 0.3]}
DIGITS_GRID = {
    "n_states": [5, 10],
    "covariance": ["diagonal", "full"],
    "emission": ["gaussian", "mixture"],
}
N_TEST_DIGITS = 600


def libras_split(rng: Generator) -> dict[str, Any]:
    """Split each class two to one, search the grid on the larger part, and score the smaller."""
    symbols, labels = gestures.load("libras")
    n_symbols, per_class = gestures.DATA["libras"]
    train, test = map(np.concatenate, gestures.split(labels, per_class, rng))
    classifier = hl.HMMClassifier(topology="banded", symbols=n_symbols, random_state=0)
    search = _search(classifier, LIBRAS_GRID, symbols[train], labels[train], n_folds=5)
    accuracy = search.score(symbols[test], labels[test])
    return search.best_params_ | {
        "inner": search.cv_results_["mean_test_score"].max(),
        "accuracy": accuracy,
    }


@cached
def libras_accuracy(n_splits: int = 10, rng: int = 0) -> pd.DataFrame:
    """Return each split's chosen settings, their ``inner`` score and their test ``accuracy``."""
    return run_trials(libras_split, [{}], n_splits, rng)


@cached
def digits_accuracy() -> pd.DataFrame:
    """Return every setting's ``inner`` score, and the test ``accuracy`` of the chosen one alone."""
    utterances, digits = hl.datasets.spoken_digits()
    features, cut = hl.datasets.with_deltas(utterances), len(digits) - N_TEST_DIGITS
    classifier = hl.HMMClassifier(topology="banded", pseudocount=10, tol=0.01, random_state=0)
    search = _search(classifier, DIGITS_GRID, features[:cut], digits[:cut], n_folds=3)
    table = pd.DataFrame(search.cv_results_["params"])
    table["inner"] = search.cv_results_["mean_test_score"]
    table.loc[search.best_index_, "accuracy"] = search.score(features[cut:], digits[cut:])
    return table


def _search(classifier: Any, grid: dict[str, Any], X: Any, y: Any, n_folds: int) -> GridSearchCV:
    def first_best(results: dict[str, Any]) -> int:
        return int(np.round(results["mean_test_score"], 9).argmax())

    folds = StratifiedKFold(n_folds)
    return GridSearchCV(classifier, grid, cv=folds, refit=first_best, error_score="raise").fit(X, y)
