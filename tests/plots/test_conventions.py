"""What every plot promises."""

import io
import subprocess
import sys

import matplotlib as mpl
import matplotlib.pyplot as plt
import pytest

import hmmlit as hl
from hmmlit import plots

ODD = [r"$\nonsense{$", "_$5 or $6_", r"a\$b$^^$"]

PLOTS = {
    "state_graph": lambda model, ax: plots.state_graph(model, ax),
    "matrix": lambda model, ax: plots.matrix(model.transition, model.states, model.states, ax),
    "sequence": lambda model, ax: plots.sequence(model, ODD, ax, paths={ODD[0]: [0, 1, 2]}),
    "trellis": lambda model, ax: plots.trellis(model, ODD, ax),
    "durations": lambda model, ax: plots.durations(model, ODD, ax=ax, rng=0),
}


@pytest.mark.parametrize("plot", PLOTS.values(), ids=PLOTS)
def test_labels_are_drawn_as_written_on_the_given_axes(plot):
    model = hl.random_model(hl.topology.ergodic(3), ODD, rng=0).replace(states=ODD)
    figure, ax = plt.subplots()
    mpl.rcParams["svg.fonttype"] = "none"
    settings = dict(mpl.rcParams)
    assert plot(model, ax) is ax
    assert plt.get_fignums() == [figure.number] and dict(mpl.rcParams) == settings
    figure.savefig(drawing := io.StringIO(), format="svg")
    assert all(f">{label}</text>" in drawing.getvalue() for label in ODD)


def test_methods_can_be_told_apart_by_colour_or_by_marker_alone():
    for key in ("color", "marker"):
        assert len({style[key] for style in plots.STYLE.values()}) == len(plots.STYLE)


def test_importing_the_plots_loads_no_heavy_package():
    code = "import sys, hmmlit.plots; print({'pandas', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
