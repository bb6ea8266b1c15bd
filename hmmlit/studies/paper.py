"""Everything that Davis and Lovell print: their settings, and the results in their tables.

The tables are DataFrames with a row for each method: ``"truth"`` and the three trainers.

Examples
--------
>>> FIG11.n_distinct, FIG11_RESULTS.loc["path-counting"].to_dict()
(5, {'mean': -48.5, 'std': 7.4})
"""

import pandas as pd

from hmmlit.studies.setting import Setting, grid

__all__ = [
    "FIG2",
    "FIG2_GRID",
    "FIG3",
    "FIG3_GRID",
    "FIG8",
    "FIG8_MODELS",
    "FIG8_RESULTS",
    "FIG11",
    "FIG11_RESULTS",
    "FIG12",
    "FIG12_RESULTS",
    "FIG14_SCORES",
    "FIG14_SECONDS",
    "GESTURE_ACCURACY",
    "QUALITY_MODELS",
]

#: Fig. 2, the setting of the maps in Figs. 4a and 5.
FIG2 = Setting(n_states=5, n_symbols=6, length=5, n_train=12)
#: The cells of those maps, as changes to ``FIG2``.
FIG2_GRID = grid(n_states=range(3, 13), n_distinct=range(1, 9))

#: Fig. 3, the setting of the maps in Figs. 4b and 6.
FIG3 = Setting(n_states=5, n_symbols=6, length=5, n_train=12, n_distinct=4)
#: The cells of those maps, as changes to ``FIG3``.
FIG3_GRID = grid(n_symbols=range(3, 13), length=range(4, 16))

#: The setting behind Fig. 8, as Fig. 7 gives it.
FIG8 = Setting(n_states=5, n_symbols=6, length=5, n_train=6)
#: The setting behind Figs. 11 and 14, as Fig. 10 gives it: five distinct sequences.
FIG11 = Setting(n_states=6, n_symbols=4, length=5, n_train=10, n_distinct=5)
#: The setting behind Fig. 12: copies of one sequence.
FIG12 = Setting(n_states=6, n_symbols=4, length=5, n_train=10, n_distinct=1)

#: How many true models stand behind each average of Fig. 8.
FIG8_MODELS = 10
#: How many stand behind each average of Figs. 11 and 12.
QUALITY_MODELS = 5

_METHODS = pd.Index(["truth", "baum-welch", "ensemble", "path-counting"], name="method")

#: Mean ``quality`` and mean inverse condition number, ``icn``. Shape (4, 2).
FIG8_RESULTS = pd.DataFrame(
    {"quality": [-28.8, -59.2, -41.8, -34.6], "icn": [0.71, 0.062, 0.12, 0.090]}, _METHODS
)
#: The ``mean`` and ``std`` of the quality on five distinct sequences. Shape (4, 2).
FIG11_RESULTS = pd.DataFrame(
    {"mean": [-35.1, -91.4, -54.7, -48.5], "std": [4.0, 35.4, 9.1, 7.4]}, _METHODS
)
#: The same on copies of one sequence.
FIG12_RESULTS = pd.DataFrame(
    {"mean": [-27.6, -77.5, -84.0, -64.8], "std": [2.1, 19.1, 23.9, 14.6]}, _METHODS
)

#: Correct classifications out of 1,000, with a column for each ``initial_val``. Shape (4, 2).
FIG14_SCORES = pd.DataFrame(
    {5: [670.8, 553.1, 644.7, 669.8], 15: [652.9, 547.3, 633.4, 627.9]}, _METHODS
)
#: Each trainer's seconds to train, in the same columns. Shape (3, 2).
FIG14_SECONDS = pd.DataFrame({5: [4.3, 0.27, 0.22], 15: [3.9, 0.25, 0.23]}, _METHODS[1:])

#: Section 5.1: the range of the three trainers' recognition rates on gestures.
GESTURE_ACCURACY = (0.80, 0.90)
