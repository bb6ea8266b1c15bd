import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score

import hmmlit as hl
from hmmlit._engine import scheduler


def ramps(emission=hl.Categorical([[0.9, 0.1], [0.1, 0.9]], ["low", "high"])):  # noqa: B008
    """Two classes that differ only in order."""
    rng, X = np.random.default_rng(0), []
    for k in range(36):
        states = np.repeat([k % 2, 1 - k % 2], rng.integers(5, 9, size=2))
        X.append(emission.sample(states, rng))
    return X, np.array(["up", "down"] * 18)


@pytest.mark.parametrize("holder", [list, hl.Sequences, pd.Series])
def test_cross_validation_on_unequal_sequences(holder):
    X, y = ramps()
    classifier = hl.HMMClassifier(2, random_state=0)
    assert is_classifier(classifier)
    assert cross_val_score(classifier, holder(X), y, cv=3, error_score="raise").mean() > 0.9


def test_grid_search_finds_that_order_matters():
    X, y = ramps(hl.Gaussian([[0, 0], [2, 2]], np.ones((2, 2))))
    classifier = hl.HMMClassifier(emission="gaussian", pseudocount=1, random_state=0)
    search = GridSearchCV(classifier, {"n_states": [1, 2]}, cv=3, scoring="neg_log_loss").fit(X, y)
    assert search.best_params_ == {"n_states": 2}
    assert search.predict(X).tolist() == y.tolist()


def test_probabilities_are_bayes_rule():
    classifier = hl.HMMClassifier(1, pseudocount=1).fit(["aa", "ab", "bb"], [7, 7, 3])
    joint = np.array([1 / 3 * 1 / 4, 2 / 3 * 4 / 6])
    assert classifier.classes_.tolist() == [3, 7]
    assert_allclose(classifier.predict_proba(["a"]), [joint / joint.sum()])


def test_clones_pickles_and_workers_agree(monkeypatch):
    X, y = ramps()
    classifier = hl.HMMClassifier(3, restarts=3, symbols=["low", "high"], random_state=0).fit(X, y)
    assert pickle.loads(pickle.dumps(classifier)).models_ == classifier.models_
    with pytest.raises(NotFittedError):
        clone(classifier).predict(X)
    monkeypatch.setattr(scheduler, "WORTH_SHARING", 0)
    assert clone(classifier).set_params(n_jobs=2).fit(X, y).models_ == classifier.models_


def test_rows_of_an_array_or_table_are_sequences():
    X = np.array([[0, 0, 1], [0, 1, 1], [1, 1, 0], [1, 0, 0]])
    for holder in (np.array, pd.DataFrame, np.ndarray.tolist):
        classifier = hl.HMMClassifier(2, random_state=0).fit(holder(X), [0, 0, 1, 1])
        assert classifier.predict(holder(X)).tolist() == [0, 0, 1, 1]


def test_classes_share_an_alphabet_and_a_new_symbol_is_missing():
    classifier = hl.HMMClassifier(2, random_state=0).fit(["aab", "ccb"], [0, 1])
    assert [model.emission.symbols for model in classifier.models_] == [tuple("abc")] * 2
    with pytest.warns(UserWarning, match="unseen in training.*'z'"):
        scores = classifier.log_likelihood(["azb"])
    assert_allclose(scores, classifier.log_likelihood([["a", None, "b"]]))
    with pytest.raises(ValueError, match="step 1: 'z'"):
        classifier.set_params(symbols="abc").fit(["aab", "ccb"], [0, 1]).predict(["azb"])


def test_bad_input():
    with pytest.raises(ValueError, match="3 labels for 2 sequences"):
        hl.HMMClassifier().fit(["ab", "ba"], [0, 1, 1])
    with pytest.raises(ValueError, match="class 1 is missing"):
        hl.HMMClassifier().fit([["a"], [None]], [0, 1])
    with pytest.raises(ValueError, match="no class can produce sequence 1"):
        hl.HMMClassifier(1, pseudocount=0).fit(["aa", "bb"], [0, 1]).predict(["a", "ab"])
    with pytest.warns(hl.ConvergenceWarning, match="2 of 2 class models"):
        hl.HMMClassifier(2, max_iter=1).fit(*ramps())
