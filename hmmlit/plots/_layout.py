"""Where a state graph's nodes and arrows go. Points are complex numbers, x + iy."""

import numpy as np

from hmmlit.plots._common import Array

RADIUS = 0.27
LANE = 1.25
ALONG = np.linspace(0, 1, 121)


def place(moves: Array, tied: bool) -> tuple[Array, Array]:
    """Give each state a position and the direction of its self-loop.

    `moves` is the (N, N) mask of transitions between different states. Three or more untied states
    that can all reach each other go on a circle; chains run from left to right.
    """
    n = len(moves)
    reaches = moves | np.eye(n, dtype=bool)
    for _ in range(n.bit_length()):
        reaches = reaches @ reaches
    if not tied and (reaches & reaches.T).sum(axis=1).max() >= 3:
        outward = 1j * np.exp(-2j * np.pi * (np.arange(n) - 0.5) / n)
        return outward * max(1.3, 0.7 / np.sin(np.pi / n)), outward
    order = np.argsort(reaches.sum(axis=0), kind="stable")
    positions = np.empty(n, dtype=complex)
    positions[order] = _layers(np.triu(moves[np.ix_(order, order)]))
    return positions, np.full(n, 1j)


def _layers(forward: Array) -> Array:
    """Put each state one column past its last parent, and level with its parents if it can be."""
    n = len(forward)
    column, height = np.zeros(n, dtype=int), np.zeros(n)
    for state in range(n):
        column[state] = column[forward[:, state]].max(initial=-1) + 1
    for level in range(column.max() + 1):
        members = np.flatnonzero(column == level)
        parents = forward[:, members]
        wanted = height @ parents / np.maximum(parents.sum(axis=0), 1)
        downwards = np.argsort(-wanted, kind="stable")
        lanes = np.arange(len(members))
        spaced = np.minimum.accumulate(wanted[downwards] + lanes) - lanes
        height[members[downwards]] = spaced + wanted.mean() - spaced.mean()
    return column * max(1.1, 2.1 - 0.2 * column.max()) + 1j * LANE * height


def loop_centre(position: Array, direction: Array) -> Array:
    """Give the centre of a self-loop."""
    return position + 1.4 * RADIUS * direction


def loop(position: Array, direction: Array) -> Array:
    """Trace a self-loop, clockwise."""
    points = loop_centre(position, direction) - 0.66 * RADIUS * direction * np.exp(
        -2j * np.pi * ALONG
    )
    return points[abs(points - position) > RADIUS]


def route(source: complex, target: complex, obstacles: Array, two_way: bool) -> Array:
    """Trace the least bent arc that misses the obstacles, or else comes nearest to missing them.

    The arrows of a two-way pair each bend to their own left, so that they part.
    """
    sizes = np.append(0.14 if two_way else 0, np.arange(0.32, 1, 0.04))
    bends = sizes if two_way else np.column_stack([-sizes, sizes]).ravel()
    controls = ((source + target) / 2 + 1j * bends * (target - source))[:, None]
    arcs = (1 - ALONG) ** 2 * source + 2 * ALONG * (1 - ALONG) * controls + ALONG**2 * target
    best = np.argmax(np.minimum(clearance(arcs[:, ::4], obstacles), 1.4 * RADIUS))
    points = arcs[best]
    return points[np.minimum(abs(points - source), abs(points - target)) > RADIUS]


def entry(position: complex, loop_direction: complex, obstacles: Array) -> Array:
    """Trace an arrow into a state from its freest side, beside the self-loop if there is room."""
    sides = (
        loop_direction
        * np.exp(1j * np.radians([90, -90, 180, 135, -135, 68, -68, 52, -52]))[:, None]
    )
    tails = position + sides * RADIUS * np.linspace(1.9, 3.4, 8)  # with room for a label
    side = sides[np.argmax(np.minimum(clearance(tails, obstacles), 0.2))]
    return position + side * RADIUS * np.linspace(2.3, 1, 20)


def name_line(position: complex, width: float, obstacles: Array) -> Array:
    """Trace the middle of a name written on a state's freest side, below it if there is room."""
    sides = np.exp(1j * np.radians([-90, 90, 0, 180, -45, -135, 45, 135]))[:, None]
    centres = position + sides * (RADIUS + 0.14) + np.sign(sides.real.round()) * width / 2
    lines = centres + np.linspace(-width / 2, width / 2, 21)
    return lines[np.argmax(np.minimum(clearance(lines, obstacles), 0.12))]


def clearance(curves: Array, obstacles: Array) -> Array:
    """Give each curve's distance from the nearest obstacle."""
    return abs(curves[..., None] - obstacles).min(axis=(1, 2), initial=np.inf)
