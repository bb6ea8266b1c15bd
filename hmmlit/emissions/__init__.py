"""Emission families, one to a file, behind the protocol in `base`."""

from hmmlit.emissions.parameters import Parameters
from hmmlit.emissions.unconstrained import from_vector, to_vector

__all__ = ["Parameters", "from_vector", "to_vector"]
