"""An emission bound to some data: the evidence that `hmmlit.inference` reads."""

import numpy as np

from hmmlit._engine.evidence import Collector, Table
from hmmlit.data.encoded import Encoded
from hmmlit.emissions.base import Emission, stretches


class Evidence:
    """The densities of the data's steps. Statistics are the `collector`'s, if there is one."""

    def __init__(
        self, emission: Emission, data: Encoded, collector: Emission | None = None
    ) -> None:
        self.emission, self.data, self.collector = emission, data, collector or emission
        self.density_size = emission._density_size

    def table(self, steps: slice) -> Table:
        """Return the densities of some steps."""
        return self.data.placing_errors(self.emission._table, self.data.steps(steps), steps)

    def table_to_count(self, steps: slice) -> tuple[Table, Collector]:
        """Also return what makes statistics of a weight for each cell of the table."""
        return self.data.placing_errors(
            lambda x: self.emission._table_to_count(x, self.collector),
            self.data.steps(steps),
            steps,
        )

    def describe_impossible(self, step: int) -> str:
        """Say that the model cannot produce a step, and where that is."""
        value = np.asarray(self.data.sequences.values[step]).tolist()
        return f"{self.data.place(step)}: the model cannot produce {value!r:.80} here"

    def along(self, states: np.ndarray) -> np.ndarray:
        """Return each step's log-density in its own state; zero if it is missing or that is -1."""
        scores, wanted = np.zeros(len(states)), self.data.seen & (states >= 0)
        for stretch in stretches(len(states), self.emission.n_states):
            steps = stretch.start + np.flatnonzero(wanted[stretch])
            table = self.emission.log_density(self.data.x[steps])
            scores[steps] = table[np.arange(len(steps)), states[steps]]
        return scores
