"""Seeded data for the benchmarks."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def columns(kind: str, n: int, p: int, random: np.random.Generator) -> Array:
    if kind == "genotypes":
        x = (random.random((p, n)) < random.uniform(0.05, 0.5, (p, 1))).astype(float)
        for j in range(1, p):
            inherited = random.random(n) < (1.0 if j % 7 == 0 else 0.6)
            x[j, inherited] = x[j - 1, inherited]
        return x.T
    x = random.standard_normal((p, n))
    if kind == "chain":
        for j in range(1, p):
            x[j] = 0.5 * x[j - 1] + 0.75**0.5 * x[j]
    elif kind == "factor":
        x += random.standard_normal((p, 5)) @ random.standard_normal((5, n)) / 5**0.5
    elif kind == "spectra":
        offsets = np.linspace(0, 1, p)[:, None] - random.random(30)
        x = np.exp(-((offsets / 0.08) ** 2)) @ random.random((30, n)) + 1e-3 * x
    else:
        raise ValueError(f"unknown design {kind}")
    return x.T


def draw(kind: str, n: int, p: int, seed: int = 2005, effects: int = 20) -> tuple[Array, Array]:
    """Column-major X, and a response of some of its columns with a signal-to-noise ratio of 4."""
    random = np.random.default_rng(seed)
    x = columns(kind, n, p, random)
    chosen = random.choice(p, min(effects, p), replace=False)
    signal = x[:, chosen] @ random.standard_normal(len(chosen))
    return x, signal + 0.5 * signal.std() * random.standard_normal(n)


def write(file: Path, x: Array, y: Array) -> None:
    with open(file, "wb") as handle:
        x.T.tofile(handle)
        y.tofile(handle)


def read(file: Path, n: int) -> tuple[Array, Array]:
    values = np.fromfile(file).reshape(-1, n)
    return values[:-1].T, values[-1]
