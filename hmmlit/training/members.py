"""The members of an ensemble: one model for each sequence, each trained by Baum-Welch."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hmmlit.batch import Batch
from hmmlit.inference.chain import Chunk
from hmmlit.limits import MAX_CELLS, require_at_most
from hmmlit.model import HMM
from hmmlit.random_models import random_rows
from hmmlit.sequences import single
from hmmlit.training import stacked
from hmmlit.training.blank import blank_emission, random_emission
from hmmlit.training.em import Learner, Rules

_TYPICAL_SWEEPS = 60  # for sharing members among threads


@dataclass(repr=False)
class Members(Sequence[HMM]):
    """K models held as arrays, which read like a list of models."""

    like: HMM
    chains: np.ndarray  # (K, 1 + N, N): pi, then A
    emissions: dict[str, np.ndarray]  # each (K, N, ...)
    totals: np.ndarray  # (K, 1 + 2 N): the expected count behind each row of pi, A and B

    def __len__(self) -> int:
        return len(self.chains)

    def __getitem__(self, k: Any) -> Any:
        if isinstance(k, slice):
            return [self[each] for each in range(len(self))[k]]
        emission = self.like.emission.replace(**{n: v[k] for n, v in self.emissions.items()})
        return self.like._trusting(
            initial=self.chains[k, 0], transition=self.chains[k, 1:], emission=emission
        )


def train_members(
    batch: Batch, rules: Rules, rng: np.random.Generator | None
) -> tuple[Members, np.ndarray, np.ndarray]:
    """Train from random starts, or from the batch's model if `rng` is None.

    Returns the members, their summed history, and for each its number of updates, whether it
    converged and its last objective, of shape (K, 3).
    """
    start, count = batch.model, len(batch.sequences)
    size = start.transition.size + sum(array.size for array in start.emission.parameters.values())
    require_at_most(count * size, MAX_CELLS, "parameters in all members")
    compiled = rules.fit_in_a_kernel(start, int(batch.sequences.lengths.max()))
    members, histories, outcomes = (_train_stacks if compiled else _train_each)(batch, rules, rng)
    longest = np.arange(max(map(len, histories)))
    summed = np.zeros(len(longest))
    for history in histories:
        summed += history.take(longest, mode="clip")  # one that has stopped keeps its last value
    return members, summed, outcomes


def _train_stacks(batch: Batch, rules: Rules, rng: np.random.Generator | None) -> tuple[Any, ...]:
    start, codes = batch.model, batch.encoded()
    n, m = start.emission.probs.shape
    stacks = stacked.stack_model(start)[None].repeat(len(batch.sequences), axis=0)
    if rng is not None:
        stacks = np.where(rules.learned_rows(n)[:, None], random_rows(stacks > 0, rng), stacks)

    def run(chunk: Chunk) -> tuple[np.ndarray, np.ndarray]:
        return rules.climb_stacks(batch, stacks[chunk.sequences], codes[chunk.steps], chunk.offsets)

    chain = start._chain
    histories, parts = zip(
        *chain.map_chunks(run, batch.offsets, _TYPICAL_SWEEPS * chain.step_work), strict=True
    )
    outcomes = np.concatenate(parts)
    emissions = {"probs": stacks[:, 1 + n :, :m]}
    return (
        Members(start, stacks[:, : 1 + n, :n], emissions, outcomes[:, 3:]),
        histories,
        outcomes[:, :3],
    )


def _train_each(batch: Batch, rules: Rules, rng: np.random.Generator | None) -> tuple[Any, ...]:
    start, x = batch.model, batch.encoded()
    blank = start._trusting(emission=blank_emission(start, x, rules.prior))
    if not np.isfinite(scores := Batch(blank, batch.sequences).log_likelihoods()).all():
        batch.require_possible(scores)  # here, where the sequence still has its number
    results, totals = [], []
    for k, sequence in enumerate(batch.sequences):
        own = start
        if rng is not None:
            drawn = {
                "initial": random_rows(start.initial > 0, rng),
                "transition": random_rows(start.transition > 0, rng),
                "emission": random_emission(
                    blank, x[batch.offsets[k] : batch.offsets[k + 1]], rules.prior, rng
                ),
            }
            own = start._trusting(
                **{name: part for name, part in drawn.items() if name not in rules.frozen}
            )
        learner = Learner(own, single(sequence), rules)
        results.append(learner.train())
        totals.append(np.r_[1.0, learner.counts.transition.sum(axis=1), learner.counts.occupancy])

    models = [result.model for result in results]
    chains = np.array([np.vstack([model.initial, model.transition]) for model in models])
    emissions = {
        name: np.array([getattr(model.emission, name) for model in models])
        for name in start.emission.parameter_names
    }
    outcomes = np.array([(len(r.history), r.converged, r.history[-1]) for r in results])
    return (
        Members(start, chains, emissions, np.array(totals)),
        [r.history for r in results],
        outcomes,
    )
