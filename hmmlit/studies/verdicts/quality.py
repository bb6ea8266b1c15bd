"""Verdicts on the model quality study: D10 and D11."""

import pandas as pd

from hmmlit.studies import paper, quality
from hmmlit.studies.agreement import NAMES, beside, listed, same_order
from hmmlit.studies.claims import Finding, Verdict, claim

RULE = (
    "Does not hold unless all three paired differences between trainers are decided with the "
    "printed sign. Holds if, besides, the trainers' six printed numbers all lie in the central "
    "95% of what five of our trials would print; otherwise holds with conditions."
)


def _judge(figure: str) -> Finding:
    frame, printed = quality.study(figure), quality.FIGURES[figure][1].loc[list(NAMES)]
    tables = {
        s: beside(frame, printed[s], paper.QUALITY_MODELS, statistic=s) for s in printed.columns
    }
    inside, ordered = pd.concat(tables)["inside"], same_order(frame, printed["mean"])
    verdict = Verdict.HOLDS if inside.all() else Verdict.CONDITIONS
    return Finding(
        verdict if ordered else Verdict.FAILS,
        f"Mean quality is {listed(frame.groupby('method')['quality'].mean(), '.1f')}, which is "
        f"{'' if ordered else 'not '}the printed order; {inside.sum()} of the {len(inside)} "
        "printed numbers are within reach of five trials.",
    )


@claim(
    "D10",
    where="Fig. 11",
    statement="On five distinct sequences, mean quality is −48.5 for path counting, −54.7 for the "
    "ensemble and −91.4 for Baum-Welch, with standard deviations 7.4, 9.1 and 35.4.",
    rule=RULE,
    page="davis-lovell/quality",
)
def _d10() -> Finding:
    return _judge("Fig. 11")


@claim(
    "D11",
    where="Fig. 12",
    statement="On copies of one sequence, mean quality is −64.8 for path counting, −77.5 for "
    "Baum-Welch and −84.0 for the ensemble, with standard deviations 14.6, 19.1 and 23.9.",
    rule=RULE,
    page="davis-lovell/quality",
)
def _d11() -> Finding:
    return _judge("Fig. 12")
