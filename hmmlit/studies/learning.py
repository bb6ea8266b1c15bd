"""Learning curves: how near each trainer comes to the truth, from 1 to 1,000 sequences."""

from collections.abc import Mapping, Sequence
from functools import partial

import pandas as pd

from hmmlit.studies import protocol
from hmmlit.studies.cache import cached
from hmmlit.studies.paper import FIG11

SIZES = (1, 2, 3, 5, 10, 30, 100, 300, 1000)

#: Fig. 11's sizes with no duplicates, and a test set whose size does not follow the training set's.
SETTING = FIG11.replace(n_distinct=None, n_test=200)


def curves(
    trainers: Mapping[str, protocol.Trainer],
    sizes: Sequence[int] = SIZES,
    effort: float = 1.0,
    rng: int = 1,
    setting: protocol.Setting = SETTING,
) -> pd.DataFrame:
    """Train on sets of each size, and measure each method's loss on unseen sequences.

    At each size, trial ``k`` has the same data whatever the trainers are, so the tables of separate
    calls with one seed can be joined and compared in pairs.

    Parameters
    ----------
    trainers : dict
        Method names, each with a function ``(start, train, rng, setting) -> result``.
    sizes : list of int
        The numbers of training sequences.
    effort : float
        Scales the number of trials: at 1 it is 100 up to 10 sequences, and falls to 20 from 250.
    rng : int
    setting : Setting
        All but its ``n_train`` is used.

    Returns
    -------
    pandas.DataFrame
        :func:`~hmmlit.studies.protocol.run`'s table, and the ``loss``: how far the method is behind
        the true model, in nats a symbol.

    Examples
    --------
    >>> table = curves(protocol.TRAINERS, sizes=[2, 20], effort=0.1)
    >>> table.groupby("n_train")["trial"].nunique().to_dict()
    {2: 10, 20: 7}
    """
    tables = []
    for size in sizes:
        n_trials = max(round(effort * min(max(100 * (10 / size) ** 0.5, 20), 100)), 2)
        changes = [{"n_train": size}]
        table = protocol.run(setting, changes, n_trials=n_trials, rng=rng, trainers=trainers)
        truth = table[table["method"] == "truth"].set_index("trial")["per_symbol"]
        tables.append(table.assign(loss=table["trial"].map(truth) - table["per_symbol"]))
    return pd.concat(tables, ignore_index=True)


@cached
def standard(effort: float = 1.0, rng: int = 1) -> pd.DataFrame:
    """Return :func:`curves` for the paper's three trainers, and Baum-Welch with two pseudocounts.

    Those two methods are named ``"baum-welch 0.3"`` and ``"baum-welch 5"``. The 0.3 is read from
    :func:`~hmmlit.studies.ablation.pseudocounts`, whose trials have another seed.
    """
    smoothed = {f"baum-welch {c}": partial(protocol.baum_welch, pseudocount=c) for c in (0.3, 5)}
    return curves(protocol.TRAINERS | smoothed, effort=effort, rng=rng)
