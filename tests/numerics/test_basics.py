import queue
import signal
import threading
import time

import numpy as np
import pytest
import threadpoolctl
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

from fhat.numerics import threads
from fhat.numerics.moments import Scatter, extremes, membership
from fhat.numerics.softmax import softmax


@pytest.mark.parametrize("spread", [1, 30, 1e4])
@pytest.mark.parametrize("classes", [2, 4, 200])
def test_softmax_matches_scipy(spread, classes):
    scores = np.random.default_rng(0).normal(0, spread, (classes, 3, 333))
    scores[1, 1] = -np.inf
    expected, normalisers = special.softmax(scores, axis=0), special.logsumexp(scores, axis=0).sum(axis=1)
    np.testing.assert_allclose(softmax(scores), normalisers, rtol=1e-13)
    np.testing.assert_allclose(scores, expected, rtol=1e-14, atol=1e-300)


@given(st.integers(1, 39), st.sampled_from([0, 1e6]), st.booleans())
def test_merged_scatters_equal_one_pass(cut, offset, factored):
    random = np.random.default_rng(cut)
    matrix, labels = random.normal(offset, 1, (3, 40)), np.sort(random.integers(0, 3, 40))
    first, second = (
        Scatter.of(matrix[:, part], membership(labels[part], 3), factored)
        for part in (slice(cut), slice(cut, None))
    )
    expected = sum(
        np.cov(matrix[:, labels == label], ddof=0) * (labels == label).sum() for label in set(labels)
    )
    np.testing.assert_allclose((first + second).product(np.eye(3)), expected, atol=1e-7)


@pytest.mark.parametrize("rows", [5, 1024, 2031])
def test_extremes_of_rows_stored_one_after_another(rows):
    table = np.random.default_rng(0).normal(size=(rows, 3))
    table[-1, 0], table[0, 1] = 9, np.nan
    np.testing.assert_array_equal(
        extremes(table.T, True), [np.nanmin(table, axis=0), np.nanmax(table, axis=0)]
    )


def test_blas_has_one_thread_inside_and_its_own_number_after():
    with threadpoolctl.threadpool_limits(2, "blas"):
        with threads.serial_blas():
            inside = [library.get_num_threads() for library in threads._libraries()]
        assert (set(inside), {library.get_num_threads() for library in threads._libraries()}) == ({1}, {2})


def test_the_pool_keeps_order_nests_and_drops_work_after_a_failure(monkeypatch):
    monkeypatch.setenv("FHAT_THREADS", "3")
    assert threads.run(lambda top: sum(threads.run(abs, range(top))), range(50)) == [
        n * (n - 1) // 2 for n in range(50)
    ]
    started, gate = [], threading.Event()

    def work(item):
        started.append(item)
        if not item:
            raise KeyboardInterrupt
        gate.wait(10)

    with pytest.raises(KeyboardInterrupt):
        threads.run(work, range(1000))
    gate.set()
    threads.run(abs, range(9))
    assert len(started) <= 4


@pytest.mark.skipif(not hasattr(signal, "siginterrupt"), reason="needs POSIX signals")
def test_a_signal_ends_the_wait_even_if_its_handler_restarts_system_calls(monkeypatch):
    monkeypatch.setenv("FHAT_THREADS", "2")
    noticed, waits = threading.Event(), queue.Queue()

    def work(item):
        if item:
            time.sleep(0.3)
            signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)
            waits.put(noticed.wait(10))

    before = signal.signal(signal.SIGUSR1, lambda *_: noticed.set())
    try:
        signal.siginterrupt(signal.SIGUSR1, False)  # as Polars does for Ctrl-C
        threads.run(work, [0, 1])
    finally:
        signal.signal(signal.SIGUSR1, before)
    assert waits.get()
