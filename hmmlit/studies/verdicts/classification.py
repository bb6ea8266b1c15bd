"""Verdicts on two-class scores and the cost of training: D12 and D13."""

from hmmlit.studies import classification, paper
from hmmlit.studies.agreement import graded, listed, same_order
from hmmlit.studies.claims import Finding, claim
from hmmlit.studies.intervals import paired_interval

PAGE = "davis-lovell/classification"


@claim(
    "D12",
    where="Fig. 14",
    statement="Out of 1,000, path counting classifies 669.8 correctly, the ensemble 644.7 and "
    "Baum-Welch 553.1. Path counting does worse with initial_val 15 than with 5.",
    rule="Two parts: the three paired differences between trainers are decided with the printed "
    "signs; and initial_val 15 is decided worse than 5 on the same data. Holds if both are true, "
    "with conditions if one is. The paper gives no spread, so the scores themselves are not "
    "judged.",
    page=PAGE,
)
def _d12() -> Finding:
    frame = classification.study()
    ordered = same_order(frame, paper.FIG14_SCORES[5], "correct")
    change = paired_interval(frame, "path-counting-15", "path-counting", "correct")
    return Finding(
        graded(ordered, change.sign < 0),
        f"Scores are {listed(frame.groupby('method')['correct'].mean(), '.0f')}, which does "
        f"{'' if ordered else 'not '}confirm the printed order; raising initial_val to 15 "
        f"changes the score by {change:.1f}.",
    )


@claim(
    "D13",
    where="Fig. 14",
    statement="Path counting trains fastest.",
    rule="Count passes over the training set, two for forward-backward and one for Viterbi. Holds "
    "if path counting is decided to need fewer than both other trainers, with conditions if "
    "it beats only one.",
    page=PAGE,
)
def _d13() -> Finding:
    frame = classification.study()
    rivals = "baum-welch", "ensemble"
    savings = [paired_interval(frame, rival, "path-counting", "passes") for rival in rivals]
    return Finding(
        graded(*(saving.sign > 0 for saving in savings)),
        f"The mean number of passes is {listed(frame.groupby('method')['passes'].mean(), '.0f')}.",
    )
