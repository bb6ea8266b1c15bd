import os
import time

import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client

from hmmlit.studies import runner
from hmmlit.studies.runner import run_trials

SETTINGS = [{"scale": 1.0}, {"scale": 10.0}]


@pytest.fixture
def draw():
    # A local function is pickled by value, so that workers need not import this file.
    def draw(rng, scale):
        return [{"method": m, "value": scale * rng.random(), "pid": os.getpid()} for m in "ab"]

    return draw


def assert_same_numbers(left, right):
    pd.testing.assert_frame_equal(
        left.drop(columns="pid"), right.drop(columns="pid"), check_exact=True
    )


def test_the_table_is_tidy_and_no_two_trials_share_a_seed(draw):
    table = run_trials(draw, SETTINGS, 3, rng=0)
    assert list(table.columns) == ["scale", "trial", "method", "value", "pid"]
    assert table["trial"].tolist() == [0, 0, 1, 1, 2, 2] * 2
    assert (table["value"] / table["scale"]).round(12).is_unique


def test_paired_trials_share_their_seed_across_settings(draw):
    table = run_trials(draw, SETTINGS, 3, rng=0, paired=True)
    small, large = table["value"].to_numpy().reshape(2, -1)
    np.testing.assert_allclose(10 * small, large)
    assert len(set(small)) == 6


def test_the_seed_decides_the_numbers(draw):
    first = run_trials(draw, SETTINGS, 3, rng=1)
    assert_same_numbers(first, run_trials(draw, SETTINGS, 3, rng=np.random.default_rng(1)))
    assert not set(first["value"]) & set(run_trials(draw, SETTINGS, 3, rng=2)["value"])


def test_more_trials_keep_the_earlier_ones(draw):
    longer = run_trials(draw, SETTINGS, 7, rng=0).query("trial < 3").reset_index(drop=True)
    assert_same_numbers(longer, run_trials(draw, SETTINGS, 3, rng=0))


@pytest.mark.parametrize("n_jobs", [2, 3])
def test_workers_give_the_same_numbers(draw, n_jobs):
    table = run_trials(draw, SETTINGS, 101, rng=0, n_jobs=n_jobs)
    assert os.getpid() not in set(table["pid"])
    assert_same_numbers(table, run_trials(draw, SETTINGS, 101, rng=0, n_jobs=1))


def test_a_short_run_starts_no_workers(draw, monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "2")
    assert set(run_trials(draw, SETTINGS, 20, rng=0)["pid"]) == {os.getpid()}


@pytest.mark.skipif(os.cpu_count() == 1, reason="one core has no workers to move to")
def test_a_long_run_moves_to_workers_part_way(draw, monkeypatch):
    def slow(rng, scale):
        time.sleep(0.02)
        return draw(rng, scale)

    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "2")
    monkeypatch.setattr(runner, "HEAD_START_SECONDS", 0.1)
    table = run_trials(slow, SETTINGS, 10, rng=0)
    assert table["pid"].iloc[0] == os.getpid() != table["pid"].iloc[-1]
    assert_same_numbers(table, run_trials(draw, SETTINGS, 10, rng=0, n_jobs=1))


def test_a_dask_cluster_runs_every_trial_and_gives_the_same_numbers(draw):
    cluster = Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, joblib.parallel_config(backend="dask"):
        table = run_trials(draw, SETTINGS, 50, rng=0)
        workers = set(cluster.run(os.getpid).values())
    assert set(table["pid"]) <= workers
    assert_same_numbers(table, run_trials(draw, SETTINGS, 50, rng=0, n_jobs=1))


def test_no_trials_is_refused(draw):
    with pytest.raises(ValueError, match="n_trials must be at least 1"):
        run_trials(draw, SETTINGS, 0)
