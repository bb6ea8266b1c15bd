import pickle

import numpy as np
import pandas as pd
import pytest

import hmmlit as hl
from hmmlit.data.encoded import encode
from hmmlit.data.forms import as_sequences

COINS = hl.Categorical([[0.3, 0.7]], "HT")
WORDS = hl.Categorical([[0.3, 0.7]], ["rain", "sun"])
DIGITS = hl.Categorical([[0.3, 0.7]])
PAIRS = hl.Gaussian([[0, 0]], [[1, 1]])
SINGLES = hl.Gaussian([0], [1])


@pytest.mark.parametrize(
    ("data", "emission", "lengths"),
    [
        ("HTH", COINS, 3),
        (["H", "T"], COINS, 2),
        (["HT", "T"], COINS, [2, 1]),
        (["rain", None, "sun"], WORDS, 3),
        ([["rain"], ("sun", "sun")], WORDS, [1, 2]),
        (pd.Series(["rain", "sun"], dtype="category"), WORDS, 2),
        (np.array([[0], [1]]), DIGITS, 2),
        ([[0, 1], [1, 1]], DIGITS, [2, 2]),
        ((np.array([[0], [1], [1]]), [1, 2]), DIGITS, [1, 2]),
        (range(2), DIGITS, 2),
        ((x for x in [[0], [1]]), DIGITS, [1, 1]),
        (np.array([np.zeros(1), np.zeros(2)], object), DIGITS, [1, 2]),
        ([[0, 1], [2, 3], [4, 5]], PAIRS, 3),
        ([[[0, 1]], [[2, 3]]], PAIRS, [1, 1]),
        (pd.DataFrame({"a": [1, 2, 3], "b": [4.0, 5, 6]}), PAIRS, 3),
        ([[0, 1], [2, 3]], SINGLES, [2, 2]),
        ([pd.Series([1.0]), np.array([1, 2])], SINGLES, [1, 2]),
    ],
)
def test_one_or_many(data, emission, lengths):
    encoded = encode(data, emission)
    sequences, many = encoded.sequences, encoded.many
    assert many == isinstance(lengths, list)
    assert sequences.lengths.tolist() == np.atleast_1d(lengths).tolist()
    assert len(emission.encode(sequences.values)) == np.sum(lengths)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (
            np.zeros((2, 3), int),
            {"symbols": DIGITS.symbols},
            r"hl.Sequences\(data\).*data.ravel\(\)",
        ),
        (["rain", "sun"], {}, r"'rain' could be one symbol or 4: write \[data\].*hl.Sequences"),
        ([[1.0, 2.0], [3.0, 4.0]], {"numeric": True}, r"np.array\(data\).*hl.Sequences\(data\)"),
        ((np.arange(3), [1, 2]), {}, r"Sequences\(X, lengths\)"),
        ((np.zeros((3, 1)), [1, 1]), {}, "add up to 2, not to 3"),
        (hl.HMM([1], [[1]], DIGITS).sample(3, rng=0), {}, r"pass its \.observations"),
        ([], {}, "no data"),
        ("", {}, "no data"),
        ([[1], []], {}, "sequence 1 has no data"),
        ([[1], 2], {}, "item 1 is 2, not a sequence"),
        ([np.zeros((2, 2)), np.zeros((2, 3))], {}, r"sequence 1 has shape \(2, 3\)"),
        ({"a": [1]}, {}, "not dict"),
        (5, {}, "not int"),
        (np.array([1j]), {}, "real numbers or labels"),
    ],
)
def test_what_cannot_be_read_is_refused(data, options, message):
    with pytest.raises(ValueError, match=message):
        as_sequences(data, **options)


@pytest.mark.parametrize(
    ("data", "emission"),
    [
        (["sun", None], WORDS),
        (["sun", np.nan], WORDS),
        (["sun", ""], WORDS),
        (np.array(["sun", ""]), WORDS),
        (pd.Series(["sun", None]), WORDS),
        (pd.Series(["sun", None], dtype="string"), WORDS),
        (np.ma.array(["sun", "rain"], mask=[0, 1]), WORDS),
        (np.ma.array([1, 9], mask=[0, 1]), DIGITS),
        (pd.Series([1, None], dtype="Int64"), DIGITS),
        ([1, pd.NA], DIGITS),
        ([[None], [None, "sun"]], WORDS),
        ([np.array([np.nan]), np.array(["sun"])], WORDS),
    ],
)
def test_every_spelling_of_missing_is_marginalised(data, emission):
    assert np.sum(hl.HMM([1], [[1]], emission).log_likelihood(data)) == pytest.approx(np.log(0.7))


def test_frames_are_matched_by_column_name():
    first, second = pd.DataFrame({"a": [1], "b": [2]}), pd.DataFrame({"b": [4], "a": [3]})
    assert hl.Sequences([first, second]).values.tolist() == [[1, 2], [3, 4]]


def test_it_reads_like_a_list_and_keeps_its_own_copy():
    source = np.arange(6)
    data = hl.Sequences(source, [1, 2, 3], names="abc")
    source[:] = 0
    assert [x.tolist() for x in data] == [[0], [1, 2], [3, 4, 5]]
    part = pickle.loads(pickle.dumps(data[[2, 0]]))
    assert (part.values.tolist(), part.names, data[-1].tolist()) == (
        [3, 4, 5, 0],
        ("c", "a"),
        [3, 4, 5],
    )
    with pytest.raises(IndexError):
        data[3]


def test_one_set_of_sequences_under_two_alphabets():
    data = hl.Sequences([["rain"]])
    for symbols, probability in [(["rain", "sun"], 0.3), (["sun", "rain"], 0.7)]:
        model = hl.HMM([1], [[1]], WORDS.replace(symbols=symbols))
        assert model.log_likelihood(data)[0] == pytest.approx(np.log(probability))
