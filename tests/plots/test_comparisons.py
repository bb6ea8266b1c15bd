import pandas as pd
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from hmmlit.plots import STYLE
from hmmlit.plots.comparisons import difference_map, printed_and_ours
from hmmlit.studies.intervals import Interval


def test_map_colours_the_winner_marks_the_undecided_and_draws_the_boundary():
    index = pd.MultiIndex.from_product([[3, 4], [7, 8]])
    cells = pd.DataFrame({"mean": [1, -1, 1, 0.01], "sign": [1, -1, 1, 0]}, index)
    ax = difference_map(cells, "ensemble", "baum-welch", Figure().subplots(), limit=1)
    mesh, upright, level = ax.collections
    assert [to_hex(mesh.to_rgba(x)).upper() for x in (1.0, 0.0, -1.0)] == [
        STYLE["ensemble"]["color"],
        "#FFFFFF",
        STYLE["baum-welch"]["color"],
    ]
    assert ax.lines[0].get_xydata().tolist() == [[8, 4]]
    assert [s.tolist() for s in upright.get_segments()] == [[[7.5, 2.5], [7.5, 3.5]]]
    assert [s.tolist() for s in level.get_segments()] == [[[7.5, 3.5], [8.5, 3.5]]]


def test_the_papers_value_is_the_hollow_marker():
    row = {"paper": 5.0, "ours": Interval(2.0, 1.9, 2.1), "low": 1.0, "high": 3.0}
    ax = printed_and_ours(pd.DataFrame([row], ["ensemble"]), Figure().subplots())
    faces = {line.get_xdata()[0]: line.get_markerfacecolor() for line in ax.lines}
    assert faces == {2.0: STYLE["ensemble"]["color"], 5.0: "white"}
