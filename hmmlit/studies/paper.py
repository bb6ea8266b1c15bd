"""Everything that Davis and Lovell print: their settings, and the results in their tables."""

import pandas as pd

from hmmlit.studies.setting import Setting, grid

#: Fig. 2, the setting of the maps in Figs. 4a and 5, and the cells of those maps.
FIG2 = Setting(n_states=5, n_symbols=6, length=5, n_train=12)
FIG2_GRID = grid(n_states=range(3, 13), n_distinct=range(1, 9))

#: Fig. 3, the setting of the maps in Figs. 4b and 6, and the cells of those maps.
FIG3 = Setting(n_states=5, n_symbols=6, length=5, n_train=12, n_distinct=4)
FIG3_GRID = grid(n_symbols=range(3, 13), length=range(4, 16))

#: The settings behind Figs. 8, 11 and 12, as Figs. 7 and 10 give them. Fig. 14 uses Fig. 11's.
FIG8 = Setting(n_states=5, n_symbols=6, length=5, n_train=6)
FIG11 = Setting(n_states=6, n_symbols=4, length=5, n_train=10, n_distinct=5)
FIG12 = Setting(n_states=6, n_symbols=4, length=5, n_train=10, n_distinct=1)

#: How many true models stand behind each average.
FIG8_MODELS = 10
QUALITY_MODELS = 5

_METHODS = pd.Index(["truth", "baum-welch", "ensemble", "path-counting"], name="method")

FIG8_RESULTS = pd.DataFrame(
    {"quality": [-28.8, -59.2, -41.8, -34.6], "icn": [0.71, 0.062, 0.12, 0.090]}, _METHODS
)
FIG11_RESULTS = pd.DataFrame(
    {"mean": [-35.1, -91.4, -54.7, -48.5], "std": [4.0, 35.4, 9.1, 7.4]}, _METHODS
)
FIG12_RESULTS = pd.DataFrame(
    {"mean": [-27.6, -77.5, -84.0, -64.8], "std": [2.1, 19.1, 23.9, 14.6]}, _METHODS
)

#: Correct classifications out of 1,000, and seconds to train, with a column per ``initial_val``.
FIG14_SCORES = pd.DataFrame(
    {5: [670.8, 553.1, 644.7, 669.8], 15: [652.9, 547.3, 633.4, 627.9]}, _METHODS
)
FIG14_SECONDS = pd.DataFrame({5: [4.3, 0.27, 0.22], 15: [3.9, 0.25, 0.23]}, _METHODS[1:])

#: Section 5.1: the range of the three trainers' recognition rates on gestures.
GESTURE_ACCURACY = (0.80, 0.90)
