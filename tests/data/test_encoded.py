import pickle

import numpy as np
import pandas as pd
import pytest

import hmmlit as hl
from hmmlit.data.alphabet import Alphabet
from hmmlit.data.encoded import Encoded, encode

WORDS = hl.Sequences([["a", None, "b"], ["b"], ["a", "a"]], names="xyz")


def test_symbols_and_numbers_say_what_is_missing_in_one_way():
    symbols = encode(WORDS, Alphabet(("a", "b")))
    numbers = encode(np.array([[0, 1], [np.nan, np.nan], [np.nan, 1]]), hl.Poisson([[1, 1]]))
    assert symbols.seen[:3].tolist() == numbers.seen.tolist() == [True, False, True]
    np.testing.assert_array_equal(symbols.numbers[:3, 0], [0, np.nan, 1])


def test_side_columns_and_names_stay_with_their_steps():
    data = Encoded(WORDS, Alphabet(("a", "b")), columns={"label": np.arange(6)})
    assert data[[2, 0]].columns["label"].tolist() == [4, 5, 0, 1, 2]
    assert data[[2, 0]].sequences.names == ("z", "x")
    assert data.recut(slice(2, 5)).columns["label"].tolist() == [2, 3, 4]
    assert data.between(1, 3).place(2) == "sequence 2 ('z'), step 1"


def test_one_data_set_is_read_afresh_for_another_alphabet():
    assert encode(WORDS, Alphabet(("a", "b"))).x[0] == 0
    assert encode(WORDS, Alphabet(("b", "a"))).x[0] == 1


@pytest.mark.parametrize(
    "data",
    [
        hl.Sequences([np.arange(3.0)]),
        hl.Sequences(np.arange(3.0), [1, 2]),
        hl.Sequences([[1, 2], [3]])[:1],
        hl.Sequences.from_frame(pd.DataFrame({"v": [1.0, 2.0]}), value="v"),
        pickle.loads(pickle.dumps(WORDS)),
    ],
)
def test_sequences_cannot_be_changed(data):
    for name in ("values", "offsets", "names", "features", "rows"):
        with pytest.raises(AttributeError, match="cannot be changed"):
            setattr(data, name, None)
    for array in (
        data.values,
        data.offsets,
        data[0],
        *([data.rows.positions] if data.rows else []),
    ):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0


def test_a_users_array_is_neither_kept_nor_locked():
    x = np.arange(3.0)
    kept = hl.Sequences([x]), hl.Sequences(x, [3])
    hl.HMM([1], [[1]], hl.Poisson([1])).log_likelihood(x)
    x[0] = 7
    assert [data.values[0] for data in kept] == [0, 0]
