"""The verdicts on independence: B2 to B5."""

from hmmlit import theory
from hmmlit.studies import independence
from hmmlit.studies.claims import Finding, claim
from hmmlit.studies.independence import ZERO
from hmmlit.studies.universal import universal

PAGE = "bilmes/iid"


@claim(
    "B2",
    where="§3.1",
    statement="An HMM's observations are not i.i.d., unless only one state is ever active.",
    rule="It holds if no model with several active states is i.i.d. It holds with conditions if "
    "no random model is i.i.d. but a constructed one is.",
    page=PAGE,
)
def _b2() -> Finding:
    differs = independence.survey()["from_iid"] > ZERO
    laws = [theory.sequence_law(model, 6) for model in independence.iid_models().values()]
    exceptions = sum(independence.distance_from_iid(law) < ZERO for law in laws)
    return Finding(
        universal(differs.all(), exceptions),
        f"Of {len(differs)} random models, {differs.sum()} are not i.i.d.; but {exceptions} "
        "constructed models use all their states and are exactly i.i.d.",
    )


@claim(
    "B3",
    where="§3.2",
    statement="The future changes the law of a state, even when the previous state is given.",
    rule="It holds if, in every random model, a later symbol and a later state each move that law "
    "and an earlier symbol does not.",
    page=PAGE,
)
def _b3() -> Finding:
    models = independence.survey()
    future = models[["future_symbol", "future_state"]].min(axis=1) > ZERO
    past = models["past_symbol"] > ZERO
    return Finding(
        universal(future.all() and not past.any()),
        f"The future moves it in {future.sum()} of {len(models)} random models, the next symbol "
        f"by up to {models['future_symbol'].max():.2f}; the past moves it in {past.sum()}.",
    )


@claim(
    "B4",
    where="§3.3",
    statement="The observations are i.i.d. given the states, but not marginally.",
    rule="It holds if random models are i.i.d. given a path and dependent without it. It holds "
    "with conditions if a path that changes state leaves them independent but not identically "
    "distributed.",
    page=PAGE,
)
def _b4() -> Finding:
    models = independence.survey()
    as_claimed = (models[["switch_dependence", "stay_from_iid"]].max(axis=1) < ZERO) & (
        models["dependence"] > ZERO
    )
    unlike = int((models["switch_from_iid"] > ZERO).sum())
    return Finding(
        universal(as_claimed.all(), unlike),
        f"In {as_claimed.sum()} of {len(models)} random models they are independent given the path "
        f"and dependent without it; in {unlike}, a change of state makes their laws differ.",
    )


@claim(
    "B5",
    where="§3.4",
    statement="The Viterbi distribution does not factorise, as the best path varies with the data.",
    rule="Among random models whose best path depends on the data, it holds if none factorises, "
    "and with conditions if fewer than half do.",
    page=PAGE,
)
def _b5() -> Finding:
    factorises = independence.survey().query("viterbi_paths > 1")["viterbi_dependence"] < ZERO
    return Finding(
        universal(factorises.mean() < 0.5, int(factorises.sum())),
        f"Of {len(factorises)} random models whose best path depends on the data, "
        f"{(~factorises).sum()} do not factorise and {factorises.sum()} do.",
    )
