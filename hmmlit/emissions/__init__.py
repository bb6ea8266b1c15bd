"""What every emission family has, once it has named its parameters."""

from hmmlit.emissions.parameters import Parameters
from hmmlit.emissions.unconstrained import from_vector, to_vector

__all__ = ["Parameters", "from_vector", "to_vector"]
