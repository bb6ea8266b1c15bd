"""The verdict on unconstrained starts and the initial law: D17."""

from hmmlit.studies import starts
from hmmlit.studies.agreement import graded
from hmmlit.studies.claims import Finding, claim
from hmmlit.studies.intervals import paired_interval


@claim(
    "D17",
    where="§2, §2.1",
    statement="Unconstrained starts often do as well as left-right ones. On one sequence the "
    "initial law collapses to one state, so for cyclic models it can be averaged over "
    "per-sequence fits.",
    rule="Three parts: an unconstrained Baum-Welch fit is ahead, or within 0.05 nats a symbol, in "
    "half of the trials; one initial probability exceeds 0.99 in 90% of one-sequence fits; and "
    "the averaged law is not decided worse than re-estimating it jointly. Holds if all are true, "
    "with conditions if some are.",
    page="davis-lovell/boundary",
)
def _d17() -> Finding:
    fits = starts.unconstrained().query("method == 'baum-welch'")
    scores = fits.pivot(index="trial", columns="start_topology", values="per_symbol")
    as_well = (scores["ergodic"] > scores["left-right"] - 0.05).mean()
    collapsed = (starts.one_sequence()["peak"] > 0.99).mean()
    gain = paired_interval(starts.cyclic(), "averaged", "joint", "per_symbol")
    return Finding(
        graded(as_well >= 0.5, collapsed >= 0.9, gain.sign >= 0),
        f"Unconstrained starts do as well in {as_well:.0%} of trials, the initial law collapses "
        f"in {collapsed:.0%}, and averaging it gains {gain:.3f} nats a symbol over joint "
        "re-estimation.",
    )
