"""Did the fit settle, and does the model behave like the data?"""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from hmmlit import theory
from hmmlit.checks import only_for, whole_number
from hmmlit.data.encoded import Data, Encoded
from hmmlit.data.sequences import Sequences, adopt
from hmmlit.model import HMM, Seed, read_for
from hmmlit.plots._common import axes, group_label, groups, state_colours
from hmmlit.plots.theme import GREY, INK, PALETTE
from hmmlit.training.result import TrainingResult


def history(result: TrainingResult, ax: Axes | None = None, **style: Any) -> Axes:
    """Draw a trainer's objective against the number of the update, or of the loop.

    Parameters
    ----------
    result : the result of `fit` or of any trainer
    ax : Axes, optional
    **style
        Keywords of ``Axes.plot``, such as ``**STYLE["baum-welch"]``.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import hmmlit as hl
    >>> result = hl.baum_welch(hl.examples.diary_model(), hl.examples.DIARY, max_iter=5, tol=0)
    >>> hl.plots.history(result).lines[0].get_xdata().tolist()
    [1, 2, 3, 4, 5]
    """
    ax = axes(ax)
    count = len(result.history)
    defaults: dict[str, Any] = {"marker": "o", "markevery": max(1, count // 15)}
    ax.plot(np.arange(1, count + 1), result.history, **defaults | style)
    ax.ticklabel_format(axis="y", useOffset=False)
    return _finish(ax, "Update", "Training objective (nats)")


def durations(
    model: HMM,
    data: Data | None = None,
    states: Sequence[Hashable] | None = None,
    max_duration: int = 30,
    ax: Axes | None = None,
    *,
    rng: Seed = None,
) -> Axes:
    """Draw the law of the length of a stay in each state: the model's, and that in the data.

    The data's stays are read from one path drawn from the posterior of each sequence. If the model
    is right, such paths have its law, whereas Viterbi paths miss short stays. A stay that is cut
    off by the end of its sequence counts as at least that long. The model's curve is for its first
    stay, which matters only for a set of states that can be entered in several ways.

    Parameters
    ----------
    model : HMM
    data : one sequence or many, optional
    states : sequence, optional
        One set of states, as for `hmmlit.theory.duration_pmf`. By default each state, or group of
        tied states, that can be left gets its own curve.
    max_duration : int, optional
    ax : Axes, optional
    rng : int or numpy.random.Generator, optional
        Draws the paths.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import hmmlit as hl
    >>> ax = hl.plots.durations(hl.examples.diary_model(), max_duration=3)
    >>> ax.lines[0].get_ydata().round(3).tolist()
    [0.2, 0.16, 0.128]
    """
    colours = state_colours(model)
    if states is None:
        group = groups(model)
        sets = [np.flatnonzero(group == index) for index in range(group.max() + 1)]
        sets = [one for one in sets if np.delete(model.transition[one], one, axis=1).any()]
        if not sets:
            raise ValueError("no state of this model can be left, so no stay ever ends")
    else:
        sets = [theory.durations.state_positions(model, states)]
    paths = None
    if data is None:
        only_for("drawing the paths of data=", rng=rng)
    else:
        drawn = model.sample_paths(read_for(model, data).sequences, 1, rng)
        paths = Sequences(path[0] for path in drawn)

    ax = axes(ax)
    lengths, curves = np.arange(1, max_duration + 1), []
    for members in sets:
        colour, names = colours[members[0]], [model.states[i] for i in members]
        curves += ax.plot(lengths, theory.duration_pmf(model, names, max_duration), color=colour)
        if paths is not None and np.isin(paths.values, members).any():
            seen = theory.empirical_duration_pmf(paths, members, max_duration)
            ax.plot(lengths, seen, "o", color=colour, ms=4, clip_on=False)
    labels = [group_label(model, members) for members in sets]
    if paths is not None:
        curves += [Line2D([], [], color=GREY), Line2D([], [], color=GREY, marker="o", ls="")]
        labels += ["Model", "Data"]
    ax.legend(curves, labels, loc="upper right", ncols=1 + len(curves) // 8)
    ax.set_ylim(bottom=0)
    return _finish(ax, "Length of stay (steps)", "Probability")


def autocorrelation(
    model: HMM,
    data: Data | None = None,
    max_lag: int = 20,
    feature: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """Draw the autocorrelation that the model implies, and that in the data with 95% intervals.

    With no data the model's chain is at its stationary law. With data it starts from its initial
    law and runs as long as the sequences do, so left-right models compare fairly too. The intervals
    allow for error in the covariance at each lag, not in the variance that divides it.

    Parameters
    ----------
    model : HMM
    data : one sequence or many, optional
    max_lag : int, optional
    feature : int, optional
        The position of one feature, or of one symbol, whose indicator is then the signal.
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> import hmmlit as hl
    >>> ax = hl.plots.autocorrelation(hl.examples.diary_model(), max_lag=2)
    >>> ax.lines[0].get_ydata().round(3).tolist()
    [0.128, 0.051]
    """
    whole_number(max_lag, "max_lag")
    if data is None:
        lags = np.arange(max_lag + 1)
        exact = theory.autocovariance(model, lags)
    else:
        sequences = read_for(model, data)
        lags = np.arange(min(max_lag + 1, sequences.lengths.max()))
        laws = [theory.pair_law(model, sequences.lengths, h) for h in range(len(lags))]
        exact = np.concatenate([theory.autocovariance(model, [h], laws[h]) for h in lags])
    if not 0 <= feature < exact.shape[1]:
        raise ValueError(f"feature={feature} is not among the model's {exact.shape[1]}")
    exact = exact[:, feature, feature]
    if not exact[0] > 0:
        raise ValueError(f"feature {feature} is constant under the model, so has no correlation")

    ax = axes(ax)
    ax.plot(lags[1:], exact[1:] / exact[0], color=PALETTE[0], label="Model")
    if data is not None:
        estimate = theory.estimate_autocovariance(_signal(sequences, feature), lags)
        value, error = (part[:, 0, 0] for part in estimate)
        if value[0] > 0:
            value, error = value[1:] / value[0], 1.96 * error[1:] / value[0]
            ax.errorbar(lags[1:], value, error, fmt="o", ms=4, lw=0.9, color=INK, label="Data")
        ax.legend(loc="upper right")
    ax.axhline(0, color=GREY, lw=0.8, zorder=0)
    return _finish(ax, "Lag (steps)", "Autocorrelation")


def _signal(data: Encoded, feature: int) -> Sequences:
    """Pick out one feature, or one symbol's indicator, to spare the covariances of all pairs."""
    x = data.numbers
    own = np.where(np.isnan(x), np.nan, x == feature) if data.encoder.symbols else x[:, [feature]]
    return adopt(own, data.offsets)


def _finish(ax: Axes, xlabel: str, ylabel: str) -> Axes:
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    ax.set(xlabel=xlabel, ylabel=ylabel)
    return ax
