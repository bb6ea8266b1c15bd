"""A model's states and transitions, drawn as a graph."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.patches import Circle
from matplotlib.text import Text
from numpy.typing import ArrayLike

from hmmlit.model import HMM
from hmmlit.plots import _layout
from hmmlit.plots._common import Array, axes, plain, state_colours, tint
from hmmlit.plots._layout import RADIUS
from hmmlit.plots.theme import INK

MAX_STATES = 40
HEAD = 0.13
LABEL_BOX = np.array([-0.15, 0.15, -0.06j, 0.06j])


def state_graph(
    model: HMM,
    ax: Axes | None = None,
    *,
    probabilities: bool | None = None,
    threshold: float = 0.0,
    positions: ArrayLike | None = None,
) -> Axes:
    """Draw the states as discs and the transitions as arrows, heavier when more probable.

    Chains run from left to right, with parallel branches in lanes; states that all reach each
    other go on a circle. Tied states share a colour. An arrow from nowhere marks a starting state.
    Names go inside the discs, or beside them if any has more than six characters.

    Parameters
    ----------
    model : HMM
        At most 40 states. Use `matrix` for more.
    ax : Axes, optional
        By default, a new figure of the graph's shape.
    probabilities : bool, optional
        Whether to write each arrow's probability. By default, when there is room.
    threshold : float, optional
        Leave out arrows of this probability or less.
    positions : array_like of shape (N, 2), optional
        Your own places for the states, about one unit apart.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import hmmlit as hl
    >>> ax = hl.plots.state_graph(hl.examples.diary_model())
    >>> [text.get_text() for text in ax.texts[:2]]
    ['well', 'ill']
    """
    n = model.n_states
    if n > MAX_STATES:
        raise ValueError(f"a graph shows at most {MAX_STATES} states, not {n}: use plots.matrix")
    allowed = model.transition > threshold
    moves = allowed & ~np.eye(n, dtype=bool)
    places, outward = _layout.place(moves, tied=model.tied is not None)
    if positions is not None:
        if np.shape(positions) != (n, 2):
            raise ValueError(f"positions must have shape ({n}, 2), not {np.shape(positions)}")
        places, outward = np.asarray(positions) @ np.array([1, 1j]), np.full(n, 1j)
        if not np.all(abs(places[:, None] - places) + np.eye(n) >= 0.7):
            raise ValueError("positions must be at least 0.7 apart, or the discs would meet")
    if probabilities is None:
        probabilities = n <= 14 and allowed.sum() <= max(10, 3 * n)
    names = [plain(name) for name in model.states]
    inside = max(map(len, names)) <= 6

    arrows = _transitions(model, allowed, places, outward)
    taken = [(places[:, None] + RADIUS * np.exp(2j * np.pi * np.arange(16) / 16)).ravel()]
    taken += [np.append(curve, spot + LABEL_BOX) for curve, _, spot in arrows]
    spots = places.copy()
    for i in range(0 if inside else n):
        taken.append(_layout.name_line(places[i], 0.11 * len(names[i]), np.concatenate(taken)))
        spots[i] = taken[-1].mean()
    for i in np.flatnonzero(model.initial > threshold).tolist():
        curve = _layout.entry(places[i], outward[i], np.concatenate(taken))
        arrows.append((curve, model.initial[i], _beside(curve[0], curve[0] - places[i])))
        taken.append(np.append(curve, curve[0] + 0.12j * np.array([-1, 1])))

    extent = _xy(np.concatenate(taken))
    margin = np.array([0.44, 0.16]) if probabilities else 0.12
    low, high = extent.min(axis=0) - margin, extent.max(axis=0) + margin
    width, height = (high - low) * min(1.2, *(np.array([7, 5]) / (high - low)))
    ax = axes(ax, (width, height))
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
    ax.set_axis_off()

    for name, place, spot, colour in zip(names, places, spots, state_colours(model), strict=True):
        disc = Circle((place.real, place.imag), RADIUS, fc=tint(colour, 0.25), ec=colour, lw=1.5)
        ax.add_patch(disc).set_zorder(3)
        size = min(0.23, 0.78 / max(1, *map(len, names))) if inside else 0.2
        ax.add_artist(_Label(spot, name, size, largest=11))
    _draw_arrows(ax, arrows)
    if probabilities:
        for _, probability, spot in arrows:
            label = _Label(spot, _short(probability), 0.17, largest=9)
            label.set_bbox({"boxstyle": "square,pad=0.05", "fc": "white", "lw": 0})
            ax.add_artist(label)
    return ax


def _transitions(
    model: HMM, allowed: Array, places: Array, outward: Array
) -> list[tuple[Array, float, complex]]:
    """List each arrow's curve, its probability, and the place for its label."""
    loops = _layout.loop_centre(places, outward)
    arrows = []
    for i, j in np.argwhere(allowed):
        if i == j:
            curve = _layout.loop(places[i], outward[i])
            spot = _beside(loops[i] + 0.66 * RADIUS * outward[i], outward[i])
        else:
            others = np.delete(np.arange(len(places)), [i, j])
            obstacles = np.append(places[others], loops[others][allowed[others, others]])
            curve = _layout.route(places[i], places[j], obstacles, allowed[j, i])
            spot = curve[len(curve) // 2]
            if np.ptp(curve.imag) < 1e-9:  # a level arrow may be too short to carry its label
                spot = _beside(spot, 1j)
            elif allowed[j, i] and abs(curve[0].imag - curve[-1].imag) > RADIUS:
                spot = curve[len(curve) // 3]  # out of the way of the return arrow's label
        arrows.append((curve, model.transition[i, j], spot))
    return arrows


def _beside(point: complex, direction: complex) -> complex:
    """Step aside far enough for a label, which is wider than it is tall."""
    unit = direction / abs(direction)
    return point + unit * (0.22 * abs(unit.real) + 0.15 * abs(unit.imag))


def _draw_arrows(ax: Axes, arrows: list[tuple[Array, float, complex]]) -> None:
    shafts, heads = [], []
    for curve, _, _ in arrows:
        tip = curve[-1]
        shaft = curve[: np.flatnonzero(abs(curve - tip) >= HEAD).max(initial=0) + 2]
        back = HEAD * np.exp(1j * np.angle(shaft[-2] - tip))
        shafts.append(_xy(shaft))
        heads.append(_xy(tip + back * np.array([0, 1 + 0.33j, 1 - 0.33j])))
    weight = np.sqrt([probability for _, probability, _ in arrows])
    colours = tint(np.full(3, 0.2), 0.25 + 0.7 * weight[:, None])
    ax.add_collection(LineCollection(shafts, colors=colours, linewidths=0.4 + 1.3 * weight))
    ax.add_collection(PolyCollection(heads, facecolors=colours, linewidths=0, zorder=2))


def _xy(points: Array) -> Array:
    return np.column_stack([points.real, points.imag])


def _short(probability: float) -> str:
    """Write two digits, and more rather than show 0.999 as a certainty."""
    return f"{probability:.4g}" if probability > 0.99 else f"{probability:.2g}"


class _Label(Text):
    """Text whose height is in the graph's units, so that it fits its disc in axes of any size."""

    def __init__(self, place: complex, text: str, height: float, largest: float) -> None:
        centred: dict[str, Any] = {"ha": "center", "va": "center_baseline"}
        super().__init__(place.real, place.imag, text, color=INK, zorder=4, **centred)
        self.height, self.largest = height, largest
        self.set_in_layout(False)

    def draw(self, renderer: RendererBase) -> None:
        bottom, top = self.get_transform().transform([(0, 0), (0, self.height)])[:, 1]
        self.set_fontsize(min(self.largest, (top - bottom) / renderer.points_to_pixels(1)))
        super().draw(renderer)
