"""How often each solver's whole path is optimal, on ties and on badly conditioned data."""

import json
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
from designs import Array, draw, write
from peers import PATHS, standardized


def breach(x: Array, y: Array, lambda2: float, path: Array) -> float:
    """The worst breach of the optimality conditions, relative to the first correlation, at the knots
    (columns of naive standardised coefficients) and between them. The last must have no penalty."""
    z, centred = standardized(x, y)
    path = np.hstack([(path[:, 1:] + path[:, :-1]) / 2, path])
    gradients = z.T @ (centred[:, None] - z @ path) - lambda2 * path
    bounds = np.abs(gradients).max(axis=0)
    bounds[-1] = 0
    # Dust that a peer leaves in a dropped coefficient is not held against it.
    active = np.abs(path) > 1e-12 * np.abs(path).max()
    off = np.where(active, np.abs(gradients - bounds * np.sign(path)), np.abs(gradients) - bounds)
    return float(np.nan_to_num(off.max(), nan=np.inf) / np.abs(z.T @ centred).max())


def breaches(worker: str, file: Path, x: Array, y: Array, lambda2: float) -> list[float]:
    write(file, x, y)
    knots = json.loads(subprocess.check_output([worker, "path", file, str(len(y)), str(lambda2), "0"]))
    paths = [np.transpose(knots), *(solve(x, y, lambda2, 0) for solve in PATHS.values())]
    return [breach(x, y, lambda2, path) for path in paths]


def main() -> None:
    warnings.simplefilter("ignore")
    worker, file = sys.argv[1], Path(sys.argv[2])
    random, ties = np.random.default_rng(1), list[list[float]]()
    while len(ties) < 1000:
        n, p = random.integers(4, 13), random.integers(2, 13)
        x, y = random.integers(0, 2, (n, p)).astype(float), random.integers(0, 4, n).astype(float)
        if x.std(axis=0).all() and np.abs((x - x.mean(axis=0)).T @ y).max() > 1e-9:
            ties.append(breaches(worker, file, x, y, 0.5 * (len(ties) % 2)))
    print("| Problem | larsen | scikit-learn | SPAMS |\n|---|---|---|---|")
    solved = " | ".join(str(count) for count in (np.array(ties) < 1e-7).sum(axis=0))
    print(f"| 1,000 small 0/1 designs: paths within 1e-7 | {solved} |")
    cases = [("spectra", 200, 100, 0), ("spectra", 70, 700, 0), ("spectra", 70, 700, 1e-6), ("genotypes", 60, 800, 0)]
    for kind, rows, columns, lambda2 in cases:
        worst = " | ".join(f"{value:.0e}" for value in breaches(worker, file, *draw(kind, rows, columns), lambda2))
        print(f"| {kind} {rows} × {columns}, λ₂ = {lambda2:g}: worst breach | {worst} |")


if __name__ == "__main__":
    main()
