import numpy as np
import pytest

import hmmlit as hl
from hmmlit.examples import DIARY
from hmmlit.plots import trellis


def test_nodes_hold_the_posterior_and_the_bold_line_is_the_viterbi_path(diary):
    ax = trellis(diary, DIARY)
    for text in ax.texts:
        step, state = text.get_position()
        assert text.get_text() == f"{diary.posterior(DIARY)[step - 1, state]:.2f}"
    assert ax.lines[0].get_ydata().tolist() == [0, 1, 1, 1]


def test_only_allowed_moves_are_drawn(diary):
    ax = trellis(diary.replace(transition=[[0.5, 0.5], [0, 1]]), DIARY[:2])
    moves = [segment[:, 1].tolist() for segment in ax.collections[0].get_segments()]
    assert moves == [[0, 0], [0, 1], [1, 1]]


def test_a_half_filled_trellis(diary):
    values = [[0.5, 0.0], [0.2, 0.1], [np.nan, np.nan]]
    ax = trellis(diary, DIARY[:3], values=values, pointers=[[-1, -1], [1, -1], [-1, -1]])
    assert [text.get_text().strip() for text in ax.texts[3:]] == ["0.10", "", ""]
    assert [line.tolist() for line in ax.collections[1].get_segments()] == [[[1, 1], [2, 0]]]
    assert np.isnan(ax.lines[0].get_ydata()).all()


def test_a_long_sequence_shows_a_window_and_says_so(gaussian):
    data = gaussian.sample(5000, rng=0).observations
    assert trellis(gaussian, data).get_xlabel() == "Step (of 5,000)"
    ax = trellis(gaussian, data, window=slice(100, 130))
    assert ax.lines[0].get_ydata().tolist() == gaussian.viterbi(data).path[100:130].tolist()
    assert len(ax.collections[-1].get_offsets()) == 60
    with pytest.raises(ValueError, match="narrow the window"):
        trellis(gaussian, data, window=slice(None))


def test_bad_values_are_refused(diary):
    with pytest.raises(ValueError, match=r"values must have shape \(4, 2\)"):
        trellis(diary, DIARY, values=np.ones((2, 4)))
    with pytest.raises(ValueError, match="negative"):
        trellis(diary, DIARY, values=-np.ones((4, 2)))


def test_one_step():
    assert len(trellis(hl.uniform_model(hl.topology.ergodic(3), 2), [1]).texts) == 3
