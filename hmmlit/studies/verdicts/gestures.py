"""Verdicts on the gesture trial, from substitute data: D14 and D15."""

import itertools

from hmmlit.studies import gestures, paper
from hmmlit.studies.agreement import NAMES, graded, listed
from hmmlit.studies.claims import Finding, claim

PAGE = "davis-lovell/gestures"


@claim(
    "D14",
    where="§5.1",
    statement="On gestures coded as 18 directions over 25 frames, all three trainers recognise "
    "80–90%, with no significant difference.",
    rule="On Libras hand movements, in place of the paper's videos. Two parts: each trainer's "
    "mean accuracy is from 80% to 90%; and no paired difference is decided. Holds if both are "
    "true, with conditions if one is.",
    page=PAGE,
)
def _d14() -> Finding:
    scores = gestures.accuracies(gestures.study("libras"))["recorded"][list(NAMES)]
    pairs = itertools.combinations(NAMES, 2)
    decided = sum(gestures.split_interval(scores[a] - scores[b]).sign != 0 for a, b in pairs)
    means = scores.mean() / 100
    return Finding(
        graded(means.between(*paper.GESTURE_ACCURACY).all(), decided == 0),
        f"On substitute data, accuracy is {listed(means, '.0%')}, with {decided} of the 3 paired "
        "differences decided.",
    )


@claim(
    "D15",
    where="§5.1",
    statement="Gestures are told apart mostly by which directions occur (B), not by their "
    "order (A).",
    rule="On Libras, shuffle the frames of every sequence and train again. Two parts, for every "
    "trainer: more than half of its accuracy above chance remains; and it loses under 5 points. "
    "Holds if both are true, with conditions if one is.",
    page=PAGE,
)
def _d15() -> Finding:
    frame = gestures.study("libras")
    means, chance = gestures.accuracies(frame).mean(), 100 / frame["label"].nunique()
    recorded, shuffled = (means[condition][list(NAMES)] for condition in ("recorded", "shuffled"))
    kept = (shuffled - chance) / (recorded - chance)
    return Finding(
        graded((kept > 0.5).all(), (recorded - shuffled < 5).all()),
        f"On substitute data, shuffling keeps at least {kept.min():.0%} of the accuracy above "
        f"chance; the points lost are {listed(recorded - shuffled, '.0f')}.",
    )
