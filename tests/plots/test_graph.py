import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

import hmmlit as hl
from hmmlit.plots import state_graph


def random(topology, n):
    return hl.random_model(hl.topology.resolve(topology, n), 2, rng=0)


def tied_branches(*lengths):
    """Tied chains side by side, which all lead to one last state."""
    n, ends = sum(lengths) + 1, np.cumsum(lengths)
    following = np.arange(1, n + 1)
    following[[*ends - 1, n - 1]] = n - 1
    initial = np.bincount(ends - lengths, minlength=n) / len(lengths)
    tied = np.arange(n) // (n - 1)
    emission = hl.Categorical(np.eye(2)[tied])
    return hl.HMM(initial, (np.eye(n) + np.eye(n)[following]) / 2, emission, tied=tied)


def centres(ax):
    return np.array([disc.center for disc in ax.patches])


MODELS = {
    "one": random("ergodic", 1),
    "ergodic": random("ergodic", 12),
    "cyclic": random("cyclic", 5),
    "left-right": random("left-right", 12),
    "series": tied_branches(11),
    "parallel": tied_branches(2, 4, 5),
}


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_arrows_join_the_right_discs_and_cross_no_other(model):
    ax = state_graph(model)
    places, radius = centres(ax), ax.patches[0].radius
    shafts, heads = ax.collections
    assert pdist(places).min(initial=np.inf) > 3 * radius
    expected = [*np.argwhere(model.transition).tolist()]
    expected += [[i, i] for i in np.flatnonzero(model.initial)]
    for shaft, head, pair in zip(shafts.get_segments(), heads.get_paths(), expected, strict=True):
        assert cdist([shaft[0], head.vertices[0]], places).argmin(axis=1).tolist() == pair
        assert cdist(shaft, places).min() >= radius


@pytest.mark.parametrize("name", ["cyclic", "series", "parallel"])
def test_labels_do_not_overlap(name):
    ax = state_graph(MODELS[name])
    ax.figure.canvas.draw()
    boxes = [text.get_window_extent() for text in ax.texts]
    assert len(boxes) > 2 * MODELS[name].n_states
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_a_chain_runs_from_left_to_right_however_it_is_numbered():
    order = np.array([3, 0, 4, 1, 2])
    x = centres(state_graph(random("banded", 5).permute(order)))[:, 0]
    assert np.argsort(np.argsort(x)).tolist() == order.tolist()


def test_each_branch_keeps_to_a_lane():
    lanes = np.split(centres(state_graph(MODELS["parallel"]))[:-1, 1], [2, 6])
    assert [np.ptp(lane) for lane in lanes] == [0, 0, 0]
    assert lanes[0][0] > lanes[1][0] > lanes[2][0]


@pytest.mark.parametrize(("name", "count"), [("parallel", 2), ("left-right", 12)])
def test_states_share_a_colour_only_if_tied(name, count):
    assert len({disc.get_edgecolor() for disc in state_graph(MODELS[name]).patches}) == count


def test_threshold_and_positions(diary):
    ax = state_graph(diary, threshold=0.3, positions=[[0, 0], [0, 2]])
    assert [text.get_text() for text in ax.texts[2:]] == ["0.8", "0.4", "0.6", "0.8"]
    assert centres(ax).tolist() == [[0, 0], [0, 2]]


def test_names_shrink_with_the_axes():
    ax = state_graph(MODELS["series"], plt.subplots(figsize=(3, 1))[1])
    ax.figure.canvas.draw()
    for disc, name in zip(ax.patches, ax.texts):
        assert name.get_window_extent().width < disc.get_window_extent().width


def test_bad_requests_are_refused(diary):
    with pytest.raises(ValueError, match="at most 40 states"):
        state_graph(random("banded", 41))
    with pytest.raises(ValueError, match=r"shape \(2, 2\)"):
        state_graph(diary, positions=[0, 1])
    with pytest.raises(ValueError, match="apart"):
        state_graph(diary, positions=[[0, 0], [0.1, 0]])
