import _thread
import gc
import multiprocessing
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest

import hmmlit as hl
from hmmlit._engine.scheduler import map_in_order
from tests.reference import example_model


def answers(family):
    rng = np.random.default_rng(0)
    model = example_model(family, hl.topology.left_right(5), rng)
    data, _ = model.sample(rng.integers(1, 120, 900), rng=rng)
    trained = hl.baum_welch(model, data, max_iter=2, tol=0).model
    mixing = example_model(family, hl.topology.ergodic(3), rng)
    long, _ = mixing.sample(70_000, rng=rng)  # it is cut into windows
    return [
        mixing.log_likelihood(long),
        hl.baum_welch(mixing, long, max_iter=1, tol=0).model.transition,
        model.log_likelihood(data),
        model.posterior(data).values,
        model.viterbi(data).path.values,
        trained.transition,
        *trained.emission.parameters.values(),
    ]


def assert_identical(first, second):
    for a, b in zip(first, second, strict=True):
        np.testing.assert_array_equal(a, b)


@pytest.mark.parametrize("family", ["categorical", "full mixture"])
def test_every_bit_is_the_same_for_any_number_of_threads(family, monkeypatch):
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 1)
    alone = answers(family)
    for threads in (2, 5):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        assert_identical(alone, answers(family))


def test_work_is_shared_and_the_first_error_is_the_one_raised(monkeypatch):
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 2)
    both = threading.Barrier(2, timeout=30)

    def fail(item):
        both.wait()
        raise ValueError(f"item {item}")

    with pytest.raises(ValueError, match="item 0"):
        list(map_in_order(fail, range(2)))
    assert list(map_in_order(str, range(100))) == list(map(str, range(100)))


def test_calls_from_several_threads_at_once(monkeypatch):
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 2)
    expected = answers("categorical")
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(answers, ["categorical"] * 8):
            assert_identical(expected, found)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:This process:DeprecationWarning")
def test_forked_workers_after_a_threaded_fit(monkeypatch):
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 2)
    expected = answers("categorical")
    with multiprocessing.get_context("fork").Pool(2) as pool:
        for found in pool.map_async(answers, ["categorical"] * 2).get(timeout=120):
            assert_identical(expected, found)


@pytest.mark.parametrize(
    "train",
    [
        lambda model, data, n: hl.baum_welch(model, data, max_iter=n, tol=0),
        lambda model, data, n: hl.ensemble_average(model, data, max_iter=n, tol=0),
        lambda model, data, n: hl.viterbi_path_counting(model, data, loops=n),
    ],
)
def test_ctrl_c_stops_a_fit_that_would_take_hours(train):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts without it
    model = hl.examples.diary_model()
    data, _ = model.sample(1000, 20, rng=0)
    # Python drops an interrupt that lands in a finaliser, and the compiler leaves many. So compile
    # first: the short run's kernels, and with tied states those that the long run uses.
    train(model, data, 1)
    train(model.replace(tied=[0, 1]), data, 1)
    gc.collect()
    threading.Timer(0.3, _thread.interrupt_main).start()
    began = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        train(model, data, 10**8)
    assert time.monotonic() - began < 60  # it hears the interrupt; how soon is for the benchmark
