"""The verdicts on correlation: B6 and B7."""

from itertools import pairwise

import numpy as np

from hmmlit.studies import correlation
from hmmlit.studies.claims import Finding, claim
from hmmlit.studies.universal import universal

PAGE = "bilmes/correlation"


@claim(
    "B6",
    where="§3.5",
    statement="The covariance of two observations follows from the state means, the stationary law "
    "and a power of the transition matrix.",
    rule="It holds if the printed formula is within 4.5 standard errors of simulation for every "
    "random model and lag; with conditions if that is so only from lag 1.",
    page=PAGE,
)
def _b6() -> Finding:
    worst = correlation.formula_check().groupby("lag")["paper"].max()
    later, at_zero = worst.iloc[1:].max(), worst.iloc[0]
    return Finding(
        universal(later < 4.5, int(at_zero >= 4.5)),
        f"From lag 1 it is within {later:.1f} standard errors of simulation; at lag 0, where it "
        f"omits the states' own covariances, it is up to {at_zero:.0f} away.",
    )


@claim(
    "B7",
    where="§3.5, Fig. 2",
    statement="Samples from word HMMs carry more mutual information over time than i.i.d. samples "
    "from a mixture, and more states carry more.",
    rule="Each step from i.i.d. to 1, 2 and 4 states a phone must add more than two standard "
    "errors. It holds if that is so at each lag from 1 to 5; with conditions if at lag 1 but not "
    "at all five.",
    page=PAGE,
)
def _b7() -> Finding:
    bits, error = correlation.over_digits(correlation.word_information())
    order = ["iid", *(f"{k} a phone" for k in correlation.STATES_PER_PHONE)]
    gains = [bits[b] - bits[a] > 2 * np.hypot(error[a], error[b]) for a, b in pairwise(order)]
    rising = np.all(gains, axis=0)[:5]
    first = bits.loc[1].round(3) + 0.0
    return Finding(
        universal(rising[0], int((~rising).sum())),
        f"Information rises with every step in size at {rising.sum()} of lags 1 to 5. At lag 1 "
        f"it is {first['iid']:.3f} bits a feature for i.i.d. samples, {first[order[-1]]:.3f} with "
        f"4 states a phone, and {first['speech']:.3f} in the real speech.",
    )
