"""The papers' experiments, and the verdicts drawn from them.

Each study is a module of this package: settings go in, and a tidy DataFrame comes out.
"""

from hmmlit.studies.claims import Verdict, finding, scorecard
from hmmlit.studies.runner import run_trials

__all__ = ["Verdict", "finding", "run_trials", "scorecard"]
