"""The book's look: one style for each method, and one colour for each state."""

from typing import Any

import matplotlib as mpl
from cycler import cycler

INK = "#22252A"
GREY = "#7F848C"

# Paul Tol's "muted" colours. The trainers take Okabe and Ito's, so no state looks like a trainer.
PALETTE = (
    "#332288",
    "#CC6677",
    "#44AA99",
    "#DDCC77",
    "#882255",
    "#88CCEE",
    "#999933",
    "#AA4499",
    "#117733",
)

#: Keywords for ``Axes.plot`` or ``Axes.errorbar``, by the name in a study's ``method`` column.
STYLE: dict[str, dict[str, Any]] = {
    "baum-welch": {"color": "#0072B2", "marker": "o", "linestyle": "-", "label": "Baum-Welch"},
    "ensemble": {"color": "#E69F00", "marker": "s", "linestyle": "-", "label": "Ensemble"},
    "path-counting": {
        "color": "#009E73",
        "marker": "^",
        "linestyle": "-",
        "label": "Path counting",
    },
    "truth": {"color": "black", "marker": "D", "linestyle": "-", "label": "True model"},
    "uniform": {"color": "#A0A4AB", "marker": "X", "linestyle": "--", "label": "Uniform"},
    "iid": {"color": "#666B73", "marker": "P", "linestyle": "--", "label": "i.i.d."},
}


def use_theme() -> None:
    """Give every later matplotlib figure the book's look.

    Figures are 7 by 3.2 inches, with constrained layout, on a white ground that stays readable in
    a dark page. Nothing else in ``hmmlit.plots`` changes matplotlib's settings.

    Examples
    --------
    >>> import matplotlib as mpl
    >>> import hmmlit as hl
    >>> with mpl.rc_context():
    ...     hl.plots.use_theme()
    ...     mpl.rcParams["axes.spines.top"]
    False
    """
    mpl.rcParams.update(
        {
            "figure.figsize": (7, 3.2),
            "figure.dpi": 140,
            "figure.facecolor": "white",
            "figure.constrained_layout.use": True,
            "figure.titlesize": 11,
            "font.size": 10,
            "text.color": INK,
            "axes.prop_cycle": cycler(color=PALETTE),
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.edgecolor": GREY,
            "axes.labelcolor": INK,
            "axes.titlesize": 10.5,
            "axes.titlelocation": "left",
            "axes.axisbelow": True,
            "grid.color": "#E4E6EA",
            "xtick.color": GREY,
            "ytick.color": GREY,
            "xtick.labelcolor": INK,
            "ytick.labelcolor": INK,
            "xtick.labelsize": 9,
            "ytick.labelsize": 9,
            "lines.linewidth": 1.7,
            "lines.markersize": 5,
            "legend.frameon": False,
            "legend.fontsize": 9,
            "legend.title_fontsize": 9,
        }
    )
