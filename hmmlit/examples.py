"""The toy model that runs through the book."""

from hmmlit.emissions.categorical import Categorical
from hmmlit.model import HMM

#: Four days of a symptom diary.
DIARY = ("fine", "cough", "fever", "cough")


def diary_model() -> HMM:
    """Return a patient who is well or ill, and each day reports being fine, a cough or a fever.

    Examples
    --------
    >>> diary_model().states
    ('well', 'ill')
    """
    emission = Categorical([[0.7, 0.2, 0.1], [0.1, 0.4, 0.5]], ["fine", "cough", "fever"])
    return HMM([0.8, 0.2], [[0.8, 0.2], [0.4, 0.6]], emission, states=["well", "ill"])
