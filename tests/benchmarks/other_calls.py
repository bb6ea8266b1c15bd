"""Everything else that users call, on a small and a large input; start-up; and growth."""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import hmmlit as hl
from tests.benchmarks.timing import measure
from tests.benchmarks.workloads import Workload

SIZES = {"12 × 10 steps": (12, 10), "2,000 × 100 steps": (2000, 100)}


def calls(count, length, folder):
    """Name the calls on data of one size: five states, with six symbols or four features."""
    rng = np.random.default_rng(0)
    model, data = Workload("categorical", "ergodic", 5, 6, count, length).build(rng)
    full, vectors = Workload("full", "ergodic", 5, 4, count, length).build(rng)
    lists = [[f"word {code}" for code in x] for x in data]
    named = model.replace(emission=model.emission.replace(symbols=[f"word {m}" for m in range(6)]))
    gappy, gappy_vectors = (
        hl.Sequences(np.where(rng.random(d.values.shape) < 0.1, np.nan, d.values), d.lengths)
        for d in (data, vectors)
    )
    steps = np.arange(count * length)
    table = pd.DataFrame({"id": steps // length, "day": steps % length, "word": np.ravel(lists)})
    table.sample(frac=1, random_state=0).to_csv(folder / "data.csv", index=False)

    def read():
        return hl.read_csv(folder / "data.csv", value="word", sequence="id", time="day")

    rows, labels = read(), np.arange(count) % 2
    classifier = hl.HMMClassifier(3, random_state=0).fit(data, labels)
    peer = hl.to_hmmlearn(model)
    return {
        "`sample`": lambda: model.sample(length, count, rng=rng),
        "hmmlearn's `sample`, as many steps": lambda: peer.sample(count * length),
        "`filter`": lambda: model.filter(data),
        "`forecast`, 10 steps": lambda: model.forecast(data, 10),
        "`sample_paths`, 10 paths": lambda: model.sample_paths(data, 10, rng=rng),
        "`log_likelihood`, lists of words": lambda: named.log_likelihood(lists),
        "`posterior`": lambda: model.posterior(data),
        "`posterior`, 10% missing": lambda: model.posterior(gappy),
        "update, full Gaussian": lambda: hl.baum_welch(full, vectors, 1, 0),
        "update, full Gaussian, 10% missing": lambda: hl.baum_welch(full, gappy_vectors, 1, 0),
        "`baum_welch`, 100 updates": lambda: hl.baum_welch(model, data, 100, 0),
        "`ensemble_average`": lambda: hl.ensemble_average(model, data, rng=0, max_iter=100),
        "`ensemble_average`, full Gaussian, 10 updates": lambda: hl.ensemble_average(
            full, vectors, rng=0, max_iter=10, tol=0
        ),
        "`viterbi_path_counting`": lambda: hl.viterbi_path_counting(model, data, rng=0),
        "`viterbi_path_counting`, full Gaussian": lambda: hl.viterbi_path_counting(
            full, vectors, rng=0
        ),
        "`fit`, categorical": lambda: hl.fit(data, 5, rng=0),
        "`fit`, Gaussian": lambda: hl.fit(vectors, 5, "gaussian", rng=0),
        "`compare`, 1 to 3 states": lambda: hl.compare(data, [1, 2, 3], rng=0),
        "`HMMClassifier.fit`": lambda: hl.HMMClassifier(3, random_state=0).fit(data, labels),
        "`HMMClassifier.predict`": lambda: classifier.predict(data),
        "`read_csv`": read,
        "`decode`": lambda: named.decode(rows),
        "`estimate_autocovariance`, 5 lags": lambda: hl.theory.estimate_autocovariance(
            vectors, range(5)
        ),
        "`estimate_mutual_information`, 5 lags": lambda: hl.theory.estimate_mutual_information(
            data, range(1, 6), model.emission
        ),
    }


def theory_calls(n_states):
    model = hl.random_model(hl.topology.ergodic(n_states), 6, rng=0)
    theory, lags = hl.theory, range(1, 51)
    return {
        "`stationary_law`": lambda: theory.stationary_law(model),
        "`is_stationary`": lambda: theory.is_stationary(model),
        "`autocovariance`, 50 lags": lambda: theory.autocovariance(model, lags),
        "`mutual_information`, 50 lags": lambda: theory.mutual_information(model, lags),
        "`duration_pmf`, up to 200": lambda: theory.duration_pmf(model, range(n_states // 2), 200),
        "`kl_divergence`, 5 steps": lambda: theory.kl_divergence(model, model, 5),
        "`inverse_condition_number`": lambda: theory.inverse_condition_number(model),
    }


def short_calls():
    """Time one call on one sequence of ten steps, in microseconds."""
    rows = {}
    for family in ("categorical", "poisson", "diagonal", "full", "mixture"):
        model, data = Workload(family, "ergodic", 5, 4, 1, 10).build(np.random.default_rng(0))
        x, names = np.array(data[0]), ("log_likelihood", "posterior", "viterbi")
        rows[family] = {
            f"`{name}`": 1e6 * measure(partial(getattr(model, name), x), 0.1)[1] for name in names
        }
    return pd.DataFrame(rows).T


def milliseconds(named_calls):
    with warnings.catch_warnings(action="ignore", category=hl.ConvergenceWarning):
        return {name: 1e3 * measure(call, 0.2)[1] for name, call in named_calls.items()}


def data_calls():
    with tempfile.TemporaryDirectory() as folder:
        return pd.DataFrame(
            {k: milliseconds(calls(*size, Path(folder))) for k, size in SIZES.items()}
        )


def model_calls():
    return pd.DataFrame({f"{n} states": milliseconds(theory_calls(n)) for n in (5, 500)})


def growth():
    """Time an update, and trace the memory of scoring and updating, at one and ten times a size."""
    usual = {
        "n_sequences": Workload("categorical", "ergodic", 8, 18, 10_000, 25),
        "length": Workload("categorical", "ergodic", 4, 4, 1, 1_000_000),
        "n_states": Workload("categorical", "banded", 200, 32, 32, 5000),
    }
    cases = [*usual.items(), ("n_sequences", Workload("diagonal", "ergodic", 8, 26, 3000, 40))]
    rows = []
    for field, workload in cases:
        for sized in (workload, workload._replace(**{field: 10 * getattr(workload, field)})):
            model, data = sized.build(np.random.default_rng(0))
            row = {"workload": str(sized), "input MB": data.values.nbytes / 1e6}
            for name, call in {
                "score": partial(model.log_likelihood, data),
                "update": partial(hl.baum_welch, model, data, 1, 0),
            }.items():
                row[f"{name} ms"] = 1e3 * measure(call)[1]
                tracemalloc.start()  # it sees numba's arrays as well as NumPy's
                call()
                row[f"{name} MB"] = tracemalloc.get_traced_memory()[1] / 1e6
                tracemalloc.stop()
            rows.append(row)
    return pd.DataFrame(rows).set_index("workload")


def start_up():
    """Time new processes, in seconds, first with nothing compiled and then with the cache warm."""
    score = "import hmmlit as hl; hl.examples.diary_model().log_likelihood(hl.examples.DIARY)"
    fits = {
        "categorical": "import hmmlit as hl; hl.fit([0, 1, 1, 2, 0, 0, 1] * 9, 2, rng=0)",
        "Gaussian": "import hmmlit as hl; hl.fit([0.1, 0.4, 5.2, 4.9] * 9, 2, 'gaussian', rng=0)",
        "long left-right": "import hmmlit as hl; "
        "hl.fit([[0] * 400 + [1, 2] * 500] * 9, 3, topology='left-right', rng=0)",
    }
    seconds = {}
    for family, fit in fits.items():
        with tempfile.TemporaryDirectory() as cache:
            seconds[f"The very first `fit`, {family}, compiling"] = _run(fit, cache)
            seconds[f"Import and `fit` again, {family}"] = _run(fit, cache)
            seconds["Import and score"] = min(_run(score, cache) for _ in range(3))
    return pd.Series(seconds, name="seconds").to_frame()


def _run(code, cache):
    began = time.perf_counter()
    subprocess.run(
        [sys.executable, "-c", code], env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True
    )
    return time.perf_counter() - began
