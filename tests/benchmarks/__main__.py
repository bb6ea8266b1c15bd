"""Run the benchmark, and rewrite the measurements that the Speed page shows."""

import argparse
import logging
import secrets

import numpy as np
import pandas as pd

from tests.benchmarks import other_calls, report, workloads
from tests.benchmarks.side_by_side import compare

OURS_ALONE = {
    "short": other_calls.short_calls,
    "calls": other_calls.data_calls,
    "theory": other_calls.model_calls,
    "growth": other_calls.growth,
    "start-up": other_calls.start_up,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument(
    "--only", nargs="+", choices=["peers", *OURS_ALONE], default=["peers", *OURS_ALONE]
)
parser.add_argument("--seed", type=int, help="for the drawn shapes; by default a fresh one")
options = parser.parse_args()
logging.getLogger("hmmlearn").setLevel(logging.ERROR)

if "peers" in options.only:
    seed = secrets.randbelow(10**6) if options.seed is None else options.seed
    rows = []
    for k, workload in enumerate(
        [*workloads.FIXED, *workloads.draw(6, np.random.default_rng(seed))]
    ):
        print(workload, flush=True)
        rows += compare(workload, np.random.default_rng(k))
    report.write("machine", f"{report.machine()} The drawn shapes are those of seed {seed}.")
    report.side_by_side(pd.DataFrame(rows))
for name, measure in OURS_ALONE.items():
    if name in options.only:
        report.write(name, report.table(measure()))
