"""Verdicts on the model's definition (B1) and on multi-sequence re-estimation (D1)."""

from hmmlit.studies import foundations
from hmmlit.studies.claims import Finding, Verdict, claim

ROUNDING = 1e-9


@claim(
    "B1",
    where="§2",
    statement="The model's factorisation makes the future independent of the past given a state, "
    "and an observation independent of all else given its state. Its sum over the hidden states "
    "is the probability of the data.",
    rule="It holds if, on the full joint tables of random models, both conditional informations "
    "are below 10⁻⁹ nats at every step and the sum over paths is within 10⁻⁹ of the likelihood.",
    page="foundations/model",
)
def _b1() -> Finding:
    models = foundations.independence()
    passed = (models[["past_future", "observation", "marginal"]] < ROUNDING).all(axis=1)
    return Finding(
        Verdict.HOLDS if passed.all() else Verdict.FAILS,
        f"All three identities are met by {passed.sum()} of {len(models)} random models. Given a "
        f"symbol in place of a state, the same test finds dependence in "
        f"{(models.control > ROUNDING).sum()} of them.",
    )


@claim(
    "D1",
    where="§2.1, eqs. 1–2",
    statement="Each re-estimation from many sequences raises their likelihood, and keeps the "
    "model's structure.",
    rule="It holds if, from random starts on four topologies, no update lowers the log-likelihood "
    "by more than 10⁻⁹ nats, every run ends above its start, and every zero stays exactly zero.",
    page="foundations/baum-welch",
)
def _d1() -> Finding:
    updates = foundations.ascent()
    fell, filled = (updates.gain < -ROUNDING).sum(), (updates.filled > 0).sum()
    rose = updates.groupby(["topology", "trial"]).gain.sum() > ROUNDING
    return Finding(
        Verdict.HOLDS if rose.all() and not fell and not filled else Verdict.FAILS,
        f"Of {len(updates):,} updates, {fell} lowered the likelihood and {filled} changed the "
        f"structure; {rose.sum()} of {len(rose)} runs ended above their start.",
    )
