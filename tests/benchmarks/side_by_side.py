"""Time each operation on each side, counting only the sides whose answer agrees with ours."""

from functools import partial

import numpy as np

from hmmlit.training.counts import expected_counts
from tests.benchmarks import sides
from tests.benchmarks.dynamax_side import dynamax
from tests.benchmarks.pomegranate_side import pomegranate
from tests.benchmarks.timing import measure
from tests.reference import log_densities

# Each mode, and the operations in which it differs from the package's first mode.
PEERS = [
    ("hmmlearn", partial(sides.hmmlearn, implementation="scaling"), sides.OPERATIONS),
    (
        "hmmlearn",
        partial(sides.hmmlearn, implementation="log"),
        ("log-likelihood", "posterior", "update"),
    ),
    ("dynamax", partial(dynamax, smoother="hmm_two_filter_smoother"), sides.OPERATIONS),
    ("dynamax", partial(dynamax, smoother="hmm_smoother"), ("posterior", "update")),
    ("pomegranate", pomegranate, sides.OPERATIONS),
]


def compare(workload, rng):
    """Yield a row of milliseconds for each operation; NaN where a peer has no answer."""
    model, data = workload.build(rng)
    ours = sides.hmmlit(model, data)
    theirs = [(name, make(model, data), operations) for name, make, operations in PEERS]
    for operation in sides.OPERATIONS:
        call, read = ours[operation]
        answer, seconds = measure(call)
        row = {"workload": str(workload), "drawn": workload.drawn, "operation": operation}
        times = {name: np.nan for name, *_ in PEERS}
        disagree = set()
        for name, side, operations in theirs:
            if operation not in side or operation not in operations:
                continue
            try:
                with np.errstate(all="ignore"):
                    result, took = measure(side[operation][0])
                    agrees = _agree(
                        operation, model, data, read(answer), side[operation][1](result)
                    )
            except (ValueError, RuntimeError) as error:
                print(f"  {name} failed on {operation}: {error!s:.100}")
                agrees = False
            if agrees:
                times[name] = np.fmin(times[name], 1e3 * took)
            else:
                disagree.add(name)
        if np.isnan(list(times.values())).all():
            raise AssertionError(f"no peer agrees with hmmlit on {operation} for {workload}")
        wrong = sorted(name for name in disagree if np.isnan(times[name]))
        yield row | {"hmmlit": 1e3 * seconds, **times, "disagree": " ".join(wrong)}


def _agree(operation, model, data, ours, theirs):
    # Loose enough for the float32 buffers in pomegranate, so that no peer is left out on a nicety.
    if operation == "log-likelihood":
        return abs(ours - theirs) <= 1e-6 * abs(ours)
    if operation == "Viterbi":  # equally good paths may differ
        steps = np.flatnonzero(ours != theirs)
        if len(steps) == 0 or theirs.max() >= model.n_states:
            return len(steps) == 0
        table = log_densities(model.emission, data.values[steps])
        a, b = (
            _log_prior(model, data, path) + table[np.arange(len(steps)), path[steps]].sum()
            for path in (ours, theirs)
        )
        return abs(a - b) <= 1e-9 * abs(a)
    if operation == "update":  # rows for states that the data hardly leaves mean nothing
        used = expected_counts(model, data).transition.sum(axis=1) > 1
        ours, theirs = ours[used], theirs[used]
    return np.allclose(ours, theirs, rtol=0, atol=1e-4)


def _log_prior(model, data, path):
    probs = model.transition[np.roll(path, 1), path]
    probs[data.offsets[:-1]] = model.initial[path[data.offsets[:-1]]]
    return np.log(probs).sum()
