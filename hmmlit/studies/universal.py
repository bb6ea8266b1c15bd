"""How a claim about all models is judged."""

import numpy as np

from hmmlit.studies.claims import Verdict


def universal(typical: bool | np.bool_, exceptions: int = 0) -> Verdict:
    """Judge a claim by whether typical cases bear it out, and by how many others do not."""
    if not typical:
        return Verdict.FAILS
    return Verdict.CONDITIONS if exceptions else Verdict.HOLDS
