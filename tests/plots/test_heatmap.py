import numpy as np
import pytest

from hmmlit.plots import matrix


def test_cells_and_labels_are_in_place():
    ax = matrix([[1, 0, 12], [3, 4, 5]], "ab", "xyz")
    cells = {text.get_position(): text.get_text() for text in ax.texts}
    assert (cells[2, 0], cells[0, 1]) == ("12", "3")
    assert [label.get_text() for label in ax.get_yticklabels()] == ["a", "b"]
    assert np.argwhere(ax.images[0].get_array().mask).tolist() == [[0, 1]]


def test_probabilities_share_one_scale():
    assert matrix([0.4, 0.6]).images[0].get_clim() == (0, 1)


def test_a_large_matrix_gets_a_colour_bar_and_few_labels():
    ax = matrix(np.eye(300))
    assert ax.images[0].colorbar and not ax.texts and len(ax.get_xticks()) <= 20


def test_shapes_must_agree():
    with pytest.raises(ValueError, match="3 row and 2 column labels"):
        matrix(np.eye(2), "abc")
    with pytest.raises(ValueError, match=r"shape \(2, 2, 2\)"):
        matrix(np.ones((2, 2, 2)))
