"""The verdict on durations: B11."""

import numpy as np

from hmmlit.studies import durations
from hmmlit.studies.claims import Finding, claim
from hmmlit.studies.universal import universal


@claim(
    "B11",
    where="§3.8, Fig. 3",
    statement=(
        "A stay in one state is geometric, but tied states give negative binomial durations in "
        "series, mixtures in parallel, and more when nested."
    ),
    rule=(
        "It holds if, for one chain of each kind, the law from the transition matrix matches the "
        "formula to twelve decimals and the simulated stays lie within the formula's 99.9% "
        "Kolmogorov band, and if the series peaks after its shortest duration."
    ),
    page="bilmes/durations",
)
def _b11() -> Finding:
    laws = durations.shapes()
    drift = (laws["simulated"] - laws["formula"]).groupby(laws["shape"]).cumsum().abs()
    band = np.sqrt(np.log(2 / 0.001) / (2 * laws["stays"]))
    matches = ((laws["exact"] - laws["formula"]).abs() < 1e-12) & (drift < band)
    agreeing = matches.groupby(laws["shape"]).all()
    series = laws[laws["shape"] == "series"].set_index("duration")["exact"]
    shortest, mode = series.index[series > 0][0], series.index[int(np.argmax(series))]
    return Finding(
        universal(agreeing.all() and mode > shortest),
        f"{agreeing.sum()} of {len(agreeing)} kinds match their formula and their simulation. "
        f"{durations.SHAPES['series'].n_states} states in series peak at {mode} steps, and "
        f"cannot last fewer than {shortest}.",
    )
