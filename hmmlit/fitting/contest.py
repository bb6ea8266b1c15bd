"""Fitting every candidate and baseline to every fold."""

from dataclasses import replace

import numpy as np

from hmmlit._engine.scheduler import run_jobs
from hmmlit.data.encoded import Encoded
from hmmlit.fitting.folds import Fold
from hmmlit.fitting.markov import markov_chain
from hmmlit.fitting.plan import Options, Plan
from hmmlit.fitting.ranking import Scored, best_of
from hmmlit.fitting.trainers import sweep_work
from hmmlit.training.result import warn_at_cap


def score_models(
    observed: Encoded,
    folds: list[Fold],
    plans: list[Plan],
    options: Options,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> list[Scored]:
    """Score the baselines, and then the plans."""
    counts = sorted({plan.n_states for plan in plans})
    # A mixture of symbols is just another law of symbols, but a mixture of Gaussians is more.
    mixed = [] if observed.encoder.symbols else counts
    mixtures = [replace(Plan(n, **options), restarts=1, tol=1e-4) for n in mixed]
    everything, seed = [Plan(1, **options), *mixtures, *plans], int(rng.integers(2**63))
    for plan in plans:
        plan.require_room(observed)
    jobs = [
        (plan, observed, folds, plan in mixtures, seed, None if n_jobs is None else 1)
        for plan in everything
    ]
    work = sweep_work(observed, everything[-1].masks.transition)
    n_updates = everything[-1].n_updates * (1 + len(folds))
    iid, *scored = run_jobs(_assess, jobs, work, n_updates, n_jobs, "models")
    chain = Scored("Markov chain", None, *markov_chain(observed, folds, rng))
    return [iid, *([best_of(scored[: len(mixed)])] if mixed else []), chain, *scored[len(mixed) :]]


def _assess(
    plan: Plan, observed: Encoded, folds: list[Fold], apart: bool, seed: int, n_jobs: int | None
) -> Scored:
    """Fit each fold, then all the data. Taken `apart` into single steps, an HMM is a mixture."""
    scores = []
    for fold in folds:
        model = plan.run(_steps(fold.train) if apart else fold.train, seed, n_jobs).model
        if apart:
            scores.append(fold.totals(model.log_likelihood(_steps(fold.test))))
        else:
            scores.append(fold.score(model))
    whole = plan.run(_steps(observed) if apart else observed, seed, n_jobs)
    n, outcome = plan.n_states, (np.concatenate(scores), whole.log_likelihood)
    if apart:
        return Scored(
            f"i.i.d. mixture of {n}", None, *outcome, whole.model.emission.n_parameters + n - 1
        )
    name = f"HMM, {n} states" if n > 1 else "i.i.d."
    if plan.stopped_early(whole):
        warn_at_cap(f"The fit with {n} states", plan.max_iter)
    return Scored(name, plan, *outcome, whole.model.n_parameters)


def _steps(observed: Encoded) -> Encoded:
    return observed.recut(slice(None), np.arange(observed.n_steps + 1))
