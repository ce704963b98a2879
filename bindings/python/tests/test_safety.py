import multiprocessing
import os
import signal
import threading
import time

import larsen
import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose

X, Y = np.random.default_rng(5).random((30, 4)), np.arange(30.0)
HOLED = np.where(np.arange(120).reshape(30, 4) == 9, np.nan, X)


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda: larsen.path(HOLED, Y), ValueError, "NaN at row 2, column 1"),
        (lambda: larsen.path(X, Y).predict(HOLED, step=1), ValueError, "NaN at row 2, column 1"),
        (lambda: larsen.path(X, Y[1:]), ValueError, "expected 30 values in y"),
        (lambda: larsen.path(X, X), ValueError, "one dimension"),
        (lambda: larsen.path(Y, Y), ValueError, "has shape"),
        (lambda: larsen.path(np.empty((0, 10**12)), []), ValueError, "at least 1 row"),
        (lambda: larsen.path(X), TypeError, "give the response"),
        (lambda: larsen.path(X * 1j, Y), TypeError, "real numbers"),
        (lambda: larsen.path(X, ["a"] * 30), TypeError, "must be numbers"),
        (lambda: larsen.path(X, Y, lamda2=1), TypeError, "did you mean `lambda2`"),
        (lambda: larsen.path(X, Y, lambda2=10**400), ValueError, "lambda2"),
        (lambda: larsen.path(X, Y, max_steps=-1), ValueError, "whole number"),
        (lambda: larsen.path(X, Y, positive="yes"), TypeError, "true or false"),
        (lambda: larsen.path(X, Y, scad=3, mcp=3), ValueError, "not both"),
        (lambda: larsen.path(X, Y, memory_limit="1K"), MemoryError, "limit is 1024 bytes"),
        (lambda: larsen.path(X, Y).at(), ValueError, "no chosen position"),
        (lambda: larsen.path(X, Y).at(fraction=[0.1, 0.2]), ValueError, "one position"),
        (lambda: larsen.cv(X, Y, folds=31), ValueError, "30"),
        (lambda: larsen.cv(X, Y, group_column=HOLED[:, 1]), ValueError, "no gap"),
        (lambda: larsen.load(os.devnull), ValueError, "not a saved larsen path"),
        (lambda: larsen.load("absent.json"), FileNotFoundError, "absent.json"),
        (lambda: larsen._native.Handle(b"{}"), ValueError, "damaged"),
    ],
)
def test_bad_input_gets_the_library_s_message(call, kind, words):
    with pytest.raises(kind, match=words):
        call()


@pytest.mark.parametrize("form", [scipy.sparse.csc_array, scipy.sparse.csr_array, scipy.sparse.coo_array])
@pytest.mark.parametrize("index", [-1, 10**9])
def test_a_sparse_matrix_with_broken_indices_is_refused(form, index):
    broken = form(X)
    (broken.col if broken.format == "coo" else broken.indices)[3] = index
    with pytest.raises(ValueError):
        larsen.path(broken, Y)


def test_another_thread_can_interrupt_a_job_that_would_take_hours(wide):
    has_started, deadline = threading.Event(), time.monotonic() + 120

    def progress(done, total):
        has_started.set()
        assert time.monotonic() < deadline

    # A shell's background jobs ignore the signal. The other thread could not run if the GIL were held.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=lambda: has_started.wait() and signal.raise_signal(signal.SIGINT), daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        larsen.stability(*wide, subsamples=10**6, scad=3.7, progress=progress)


def test_progress_ends_at_its_total(wide, capsys):
    larsen.stability(*wide, progress=True)
    assert "100 of 100 fits" in capsys.readouterr().err
    with pytest.raises(ZeroDivisionError):
        larsen.stability(*wide, progress=lambda done, total: 1 / 0)


def fit_and_read(x, y, path):
    return larsen.cv(x, y).model.coef, path.predict(x, step=range(20))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_children_of_a_process_that_has_used_its_threads_can_fit_and_read():
    x = np.random.default_rng(6).random((4000, 250))
    arguments = (x, x[:, :40].sum(1), larsen.path(x, x[:, :40].sum(1)))
    want = fit_and_read(*arguments)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        for got, own in zip(pool.apply_async(fit_and_read, arguments).get(120), want, strict=True):
            assert_allclose(got, own, atol=1e-9)
