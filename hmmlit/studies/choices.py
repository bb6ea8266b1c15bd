"""The model quality study, repeated under every combination of the choices left open."""

import itertools
from functools import partial

import pandas as pd

from hmmlit.studies import protocol
from hmmlit.studies.cache import cached
from hmmlit.studies.generators import GENERATORS
from hmmlit.studies.intervals import mean_interval
from hmmlit.studies.paper import FIG11

#: The choices that change the data, then those that change training, then scoring.
WORLDS = {
    "n_distinct": (5, 1),
    "generator": tuple(GENERATORS),
    "topology": ("left-right", "banded"),
}
TRAINING = {
    "max_iter": (10, 100),
    "unvisited": ("keep", "skip", "uniform"),
    "count_first_twice": (False, True),
}
FLOORS = (1e-8, 1e-5, 1e-3, 1e-2, 1e-1)

#: A method is trained once for each combination of the choices that can affect it.
AFFECTED_BY = {
    "baum-welch": ("max_iter",),
    "ensemble": ("max_iter", "unvisited"),
    "path-counting": ("count_first_twice",),
}


def _variant(method: str, choices: dict[str, object]) -> str:
    return " ".join([method, *(f"{name}={choices[name]}" for name in AFFECTED_BY[method])])


@cached
def sweep(n_trials: int = 150, rng: int = 0) -> pd.DataFrame:
    """Run the settings of Figs. 11 and 12 in each of ``WORLDS``, with each variant of a trainer.

    Returns :func:`~hmmlit.studies.protocol.run`'s table. A ``method`` is a trainer's name followed
    by its choices.

    Examples
    --------
    >>> sweep(n_trials=1)["method"].unique().tolist()[:2]
    ['baum-welch max_iter=10', 'ensemble max_iter=10 unvisited=keep']
    """
    variants = {
        _variant(method, choices): partial(
            protocol.TRAINERS[method], **{name: choices[name] for name in names}
        )
        for choices in protocol.grid(**TRAINING)
        for method, names in AFFECTED_BY.items()
    }
    worlds = protocol.grid(**WORLDS)
    return protocol.run(FIG11, worlds, n_trials=n_trials, rng=rng, trainers=variants, floors=FLOORS)


def rankings(table: pd.DataFrame) -> pd.DataFrame:
    """Rank the three trainers under each combination of choices in a :func:`sweep`.

    Returns
    -------
    pandas.DataFrame
        One row a combination: the choices, and each method's mean quality; the ``ranking``, best
        first, by initials; and whether paired 95% intervals separate the first from the second
        (``winner_decided``) and the second from the third (``loser_decided``).

    Examples
    --------
    >>> sorted(rankings(sweep(n_trials=2))["ranking"][0])
    ['B', 'E', 'P']
    """
    keys = [*WORLDS, "floor"]
    wide = table.pivot(index=[*keys, "trial"], columns="method", values="quality")
    rows = []
    for world, trials in wide.groupby(keys):
        columns = dict(zip(trials.columns, trials.to_numpy().T, strict=True))
        for choices in protocol.grid(**TRAINING):
            scores = {method: columns[_variant(method, choices)] for method in AFFECTED_BY}
            means = {method: values.mean() for method, values in scores.items()}
            order = sorted(means, key=means.__getitem__, reverse=True)
            gaps = [mean_interval(scores[a] - scores[b]) for a, b in itertools.pairwise(order)]
            outcome = {
                "ranking": "".join(method[0].upper() for method in order),
                "winner_decided": gaps[0].sign > 0,
                "loser_decided": gaps[1].sign > 0,
            }
            rows.append(dict(zip(keys, world, strict=True)) | choices | means | outcome)
    return pd.DataFrame(rows)
