"""Verdicts on condition numbers: D7, D8 and D9."""

import pandas as pd

from hmmlit.studies import conditioning, paper
from hmmlit.studies.agreement import NAMES, beside, graded, listed, same_order
from hmmlit.studies.claims import Finding, Verdict, claim

PAGE = "davis-lovell/conditioning"


@claim(
    "D7",
    where="Fig. 8",
    statement="Baum-Welch, the ensemble and path counting reach qualities of −59.2, −41.8 and "
    "−34.6, with inverse condition numbers of 0.062, 0.12 and 0.090.",
    rule="Does not hold unless the paired differences between trainers are decided with the "
    "printed signs, in both columns. Holds if, besides, all six numbers lie in the central 95% of "
    "what ten of our trials would print; otherwise holds with conditions. The true model's row "
    "calibrates the generator, so it is no test.",
    page=PAGE,
)
def _d7() -> Finding:
    frame, printed = conditioning.study(), paper.FIG8_RESULTS.loc[list(NAMES)]
    tables = {v: beside(frame, printed[v], paper.FIG8_MODELS, value=v) for v in printed.columns}
    inside, means = pd.concat(tables)["inside"], frame.groupby("method").mean()
    orders = sum(same_order(frame, printed[v], v) for v in printed.columns)
    verdict = Verdict.HOLDS if inside.all() else Verdict.CONDITIONS
    return Finding(
        verdict if orders == 2 else Verdict.FAILS,
        f"Quality is {listed(means['quality'], '.1f')}, and the inverse condition "
        f"number {listed(means['icn'], '.3f')}. The printed order is kept in {orders} "
        f"of the 2 columns, and {inside.sum()} of the {len(inside)} numbers are within reach of "
        "ten trials.",
    )


@claim(
    "D8",
    where="§4.1",
    statement="The condition number does not predict quality on unseen data.",
    rule="For each trainer, take the rank correlation between a fit's inverse condition number "
    "and its quality less the true model's. Holds if all three are within 0.3 of zero, with "
    "conditions if some are.",
    page=PAGE,
)
def _d8() -> Finding:
    correlations = conditioning.correlations(conditioning.study())
    return Finding(
        graded(*(abs(rho.mean) < 0.3 for rho in correlations.values())),
        f"Its rank correlation with quality is {listed(correlations, '.2f')}.",
    )


@claim(
    "D9",
    where="Fig. 9",
    statement="Trained models are poorly conditioned whatever the generator, and path counting's "
    "range is the narrowest.",
    rule="Two parts: each trainer's mean inverse condition number is below 0.2 in every fifth of "
    "the true models, ranked by theirs; and path counting's central 90% is the narrowest. Holds "
    "if both are true, with conditions if one is.",
    page=PAGE,
)
def _d9() -> Finding:
    fits = conditioning.across_generators()
    fits = fits[fits["method"].isin(NAMES)]
    highest = fits.groupby(["method", pd.qcut(fits["true_icn"], 5)])["icn"].mean().max()
    numbers = fits.groupby("method")["icn"]
    widths = numbers.quantile(0.95) - numbers.quantile(0.05)
    return Finding(
        graded(highest < 0.2, widths.idxmin() == "path-counting"),
        f"The highest mean in any fifth is {highest:.2f}, and the central 90% spans "
        f"{listed(widths, '.3f')}.",
    )
