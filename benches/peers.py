"""scikit-learn and SPAMS, each called in its fastest way. Takes the arguments of worker.rs,
after the peer's name."""

import json
import statistics
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from designs import Array, read

LAMBDA2 = (0, 0.01, 0.1, 1, 10, 100)


def median(work: Callable[[], Any]) -> tuple[float, Any]:
    """The rule of clock/mod.rs."""

    def timed() -> tuple[float, Any]:
        start = time.perf_counter()
        result = work()
        return time.perf_counter() - start, result

    first, result = timed()
    if first > 3:
        return first, result
    start, times = time.perf_counter(), list[float]()
    while len(times) < 3 or time.perf_counter() - start < 1:
        times.append(timed()[0])
    return statistics.median_high(times), result


def standardized(x: Array, y: Array) -> tuple[Array, Array]:
    z = np.asfortranarray(x - x.mean(axis=0))
    norms = np.sqrt(np.einsum("ij,ij->j", z, z))
    z /= np.where(norms > 0, norms, 1)
    return z, y - y.mean()


def products(x: Array, y: Array) -> tuple[Array, Array, Array]:
    """The standardised Gram matrix and correlations, scaled after the product to save a pass."""
    centred = x - x.mean(axis=0)
    gram = centred.T @ centred
    norms = np.sqrt(np.diag(gram))
    norms = np.where(norms > 0, norms, 1)
    return np.asfortranarray(gram / np.outer(norms, norms)), centred.T @ (y - y.mean()) / norms, norms


def sklearn_path(x: Array, y: Array, lambda2: float, steps: int) -> Array:
    from sklearn.linear_model import lars_path, lars_path_gram

    n, p = x.shape
    limit = steps or 20 * (p if lambda2 else min(n, p))
    if p > n and lambda2 == 0:
        z, centred = standardized(x, y)
        return np.asarray(lars_path(z, centred, method="lasso", max_iter=limit, copy_X=False)[2])
    gram, correlations, _ = products(x, y)
    gram.flat[:: p + 1] += lambda2
    found = lars_path_gram(correlations, gram, n_samples=n, method="lasso", max_iter=limit, copy_Gram=False)
    return np.asarray(found[2])


def spams_solve(y: Array, lambda2: float, most: int, length: int, **problem: Array) -> Array:
    import spams

    mode = spams.spams_wrap.PENALTY
    found = spams.lasso(
        np.asfortranarray(y[:, None]),
        return_reg_path=True,
        mode=mode,
        lambda1=0.0,
        lambda2=lambda2,
        L=most,
        max_length_path=length,
        **problem,
    )
    path = np.asarray(found[1])
    # The unused end of the path is left at zero.
    used = np.flatnonzero(path.any(axis=0))
    return path[:, : used[-1] + 1 if len(used) else 1]


def spams_gram_path(y: Array, gram: Array, correlations: Array, lambda2: float, most: int, length: int) -> Array:
    # Given a Gram matrix, SPAMS does not add its own lambda2 to it.
    diagonal = gram.diagonal().copy()
    np.fill_diagonal(gram, diagonal + lambda2)
    path = spams_solve(y - y.mean(), 0.0, most, length, Q=gram, q=np.asfortranarray(correlations[:, None]))
    np.fill_diagonal(gram, diagonal)
    return path


def spams_path(x: Array, y: Array, lambda2: float, steps: int) -> Array:
    n, p = x.shape
    most = p if lambda2 else min(n, p)
    most, length = (min(most, steps), steps + 1) if steps else (most, (2 if lambda2 else 4) * most + 50)
    if p > n:
        z, centred = standardized(x, y)
        return spams_solve(centred, lambda2, most, length, D=z)
    gram, correlations, _ = products(x, y)
    return spams_gram_path(y, gram, correlations, lambda2, most, length)


def spams_cv(x: Array, y: Array) -> float:
    """The usual loop, with one Gram matrix per fold: the least error on 100 fractions, refitted."""
    p, grid = x.shape[1], np.linspace(0, 1, 100)
    errors = np.zeros((len(LAMBDA2), len(grid)))
    for fold in range(10):
        out = np.arange(len(y)) % 10 == fold
        train_x, train_y = x[~out], y[~out]
        gram, correlations, norms = products(train_x, train_y)
        held_x, held_y = (x[out] - train_x.mean(axis=0)) / norms, y[out] - train_y.mean()
        for index, lambda2 in enumerate(LAMBDA2):
            path = spams_gram_path(train_y, gram, correlations, lambda2, p, 2 * p + 50)
            l1 = np.abs(path).sum(axis=0)
            place = np.interp(grid * l1[-1], l1, np.arange(len(l1)))
            left = np.minimum(place.astype(int), len(l1) - 2)
            beta = path[:, left] * (left + 1 - place) + path[:, left + 1] * (place - left)
            errors[index] += ((held_x @ ((1 + lambda2) * beta) - held_y[:, None]) ** 2).mean(axis=0) / 10
    spams_path(x, y, LAMBDA2[int(errors.min(axis=1).argmin())], 0)
    return float(errors.min())


def sklearn_stability(x: Array, y: Array, variables: int) -> Array:
    """The usual loop on 100 halves. Variables also leave, so it allows two steps for each."""
    random, counts = np.random.default_rng(1), np.zeros(x.shape[1])
    for _ in range(50):
        for half in random.permutation(len(y))[: len(y) // 2 * 2].reshape(2, -1):
            used = sklearn_path(x[half], y[half], 0, 2 * variables) != 0
            too_many = (used[:, :-1] | used[:, 1:]).sum(axis=0) > variables
            counts += used[:, too_many.argmax() if too_many.any() else -1]
    return counts / 100


PATHS = {"sklearn": sklearn_path, "spams": spams_path}


def main() -> None:
    warnings.simplefilter("ignore")
    peer, task, file, rows, ridge, steps = sys.argv[1:]
    lambda2 = float(ridge)
    if task == "csv":
        import pandas

        table = pandas.read_csv(file).to_numpy()
        PATHS[peer](table[:, :-1], table[:, -1], lambda2, 0)
        return
    x, y = read(Path(file), int(rows))
    if task == "cv":
        seconds, error = median(lambda: spams_cv(x, y))
        print(json.dumps({"seconds": seconds, "error": error}))
        return
    PATHS[peer](x[:5, :2], y[:5], 0, 0)  # The import is not timed.
    if task == "stability":
        print(json.dumps({"seconds": median(lambda: sklearn_stability(x, y, int(steps)))[0]}))
        return
    seconds, path = median(lambda: PATHS[peer](x, y, lambda2, int(steps)))
    l1_norm = (1 + lambda2) * float(np.abs(path[:, -1]).sum())
    print(json.dumps({"seconds": seconds, "steps": path.shape[1] - 1, "l1_norm": l1_norm}))


if __name__ == "__main__":
    main()
