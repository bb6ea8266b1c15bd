import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats

from hmmlit.plots import STYLE
from hmmlit.studies import agreement


def tidy(**methods):
    wide = pd.DataFrame(methods).rename_axis("trial").reset_index()
    return wide.melt("trial", var_name="method", value_name="quality")


def test_beside_gives_the_sampling_range_of_a_small_study():
    frame = tidy(**dict(zip("ab", np.random.default_rng(0).normal(size=(2, 20_000)), strict=True)))
    printed = pd.Series({"a": 0.5, "b": 2.0})
    means = agreement.beside(frame, printed, n=5)
    assert means["high"].tolist() == pytest.approx([1.96 / np.sqrt(5)] * 2, abs=0.05)
    spreads = agreement.beside(frame, printed, n=5, statistic="std")
    assert spreads.loc["a", "high"] == pytest.approx(stats.chi(4).ppf(0.975) / 2, abs=0.05)
    assert spreads.loc["a", "ours"].high - spreads.loc["a", "ours"].low == pytest.approx(
        2 * 1.96 / np.sqrt(2 * 20_000), rel=0.05
    )
    assert means["inside"].tolist() == spreads["inside"].tolist() == [True, False]


@pytest.mark.parametrize(("shift", "expected"), [(5, True), (1, False), (-5, False)])
def test_same_order_needs_every_difference_decided(shift, expected):
    noise = np.array([0.1, -0.1, 0.2, -0.2])
    scores = {"baum-welch": noise, "ensemble": 1 - noise, "path-counting": shift + 2 * noise}
    printed = pd.Series({"baum-welch": 0, "ensemble": 1, "path-counting": 2})
    assert agreement.same_order(tidy(**scores), printed) is expected


def test_an_unknown_statistic_is_refused():
    with pytest.raises(ValueError, match="statistic must be"):
        agreement.beside(tidy(a=[1, 2]), pd.Series({"a": 1}), n=5, statistic="median")


def test_the_papers_marker_is_hollow_and_clear_of_an_equal_value_of_ours():
    table = agreement.beside(tidy(ensemble=[1, 2, 3]), pd.Series({"ensemble": 2}), n=5)
    ax = agreement.printed_and_ours(table, Figure().subplots())
    ours, printed = (line for line in ax.lines if list(line.get_xdata()) == [2])
    assert ours.get_markerfacecolor() == STYLE["ensemble"]["color"]
    assert printed.get_markerfacecolor() == "white"
    assert abs(ours.get_ydata()[0] - printed.get_ydata()[0]) > 0.25


def test_panels_share_one_legend_that_names_every_mark():
    table = agreement.beside(tidy(ensemble=[1, 2, 3]), pd.Series({"ensemble": 2}), n=10)
    figure = Figure()
    for ax in figure.subplots(1, 2):
        agreement.printed_and_ours(table, ax, {"uniform": 0, "iid": 1})
    (legend,) = figure.legends
    labels = [text.get_text() for text in legend.texts]
    assert labels == ["Ours", "The paper's", "95% of our 10-trial studies", "Uniform", "i.i.d."]
    assert legend.legend_handles[1].get_markerfacecolor() == "white"
