"""The grid solver beside adelie and skglm, on the same 100 penalties. compare.py runs it in an
environment of its own, since adelie needs numpy below 2: penalties.py WORKER FILE"""

import json
import statistics
import subprocess
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import designs
import numpy as np
from compare import ROUNDS, shown, table
from designs import Array
from peers import median, standardized

GROUP = 5
SHAPES = [("chain", 5000, 500), ("chain", 200, 10_000)]
OTHER_SHAPES = [("factor", 5000, 500), ("factor", 200, 10_000), ("genotypes", 1000, 3000), ("spectra", 200, 1000)]
PENALTIES: dict[str, Any] = {
    "Group lasso": "group_lasso",
    "Sup-norm": "sup_norm",
    "SCAD": {"scad": 3.7},
    "MCP": {"mcp": 3},
    "Lq": {"lq": 0.5},
}


def grid(x: Array, y: Array, grouped: bool) -> Array:
    """Values of t = λ₁/2. On wide data the concave paths end at 0.05 of the first, before they saturate."""
    z, centred = standardized(x, y)
    entries = np.sqrt(((centred @ z).reshape(-1, GROUP if grouped else 1) ** 2).mean(axis=1))
    return np.geomspace(1, 1e-3 if x.shape[0] > x.shape[1] else 0.01 if grouped else 0.05, 100) * float(entries.max())


def adelie_path(x: Array, y: Array, ts: Array, is_tight: bool) -> Array:
    import adelie

    z, centred = standardized(x, y)
    root = np.sqrt(len(y))
    z *= root
    found = adelie.grpnet(
        z,
        adelie.glm.gaussian(centred),
        groups=np.arange(0, x.shape[1], GROUP),
        lmda_path=ts / root,
        intercept=False,
        early_exit=False,
        progress_bar=False,
        max_iters=10**7,
        **({"tol": 1e-13} if is_tight else {}),
    )
    return np.asarray(found.betas.toarray() * root)


def skglm_path(x: Array, y: Array, ts: Array, name: str, tolerance: float) -> Array:
    from skglm.datafits import Quadratic
    from skglm.penalties import SCAD, MCPenalty
    from skglm.solvers import AndersonCD

    z, centred = standardized(x, y)
    root = np.sqrt(len(y))
    z *= root
    solver, penalty = AndersonCD(tol=tolerance * ts[0] / root, fit_intercept=False), SCAD(1.0, 3.7)
    found = solver.path(z, centred, Quadratic(), penalty if name == "SCAD" else MCPenalty(1.0, 3.0), alphas=ts / root)
    return np.asarray(found[1].T * root)


def breach(x: Array, y: Array, ts: Array, name: str, betas: Array) -> float:
    """The worst of all the points, relative to the first correlation."""
    z, centred = standardized(x, y)
    width = GROUP if name == "Group lasso" else 1
    beta, gradient = (own.reshape(len(ts), -1, width) for own in (betas, (centred - betas @ z.T) @ z))
    t, size = ts[:, None] * np.sqrt(width), np.linalg.norm(beta, axis=2)
    slopes = {"SCAD": np.minimum(t, (3.7 * t - size).clip(0) / 2.7), "MCP": (t - size / 3).clip(0)}
    pull = (slopes.get(name, t) / np.where(size > 0, size, 1))[..., None] * beta
    return float((np.linalg.norm(gradient - pull, axis=2) - t * (size == 0)).max() / np.abs(centred @ z).max())


def row(worker: str, file: Path, shape: tuple[str, int, int], name: str, races: bool) -> list[str]:
    x, y = designs.draw(*shape)
    designs.write(file, x, y)
    grouped = isinstance(PENALTIES[name], str)
    ts, settings = grid(x, y, grouped), {"penalty": PENALTIES[name]}
    if grouped:
        settings["term_groups"] = [j // GROUP for j in range(x.shape[1])]
    if name not in ("Lq", "Sup-norm"):
        settings["penalties"] = list(2 * ts)
    peers: list[Callable[[], Array]] = []
    if races and name == "Group lasso":
        peers = [lambda: adelie_path(x, y, ts, True), lambda: adelie_path(x, y, ts, False)]
    elif races and name in ("SCAD", "MCP"):
        peers = [lambda: skglm_path(x, y, ts, name, 1e-8), lambda: skglm_path(x, y, ts, name, 1e-4)]
        peers[1]()  # Compiling is not timed.

    def own() -> tuple[float, float]:
        command = [worker, "settings", str(file), str(len(y)), "0", "0"]
        found = json.loads(subprocess.check_output(command, input=json.dumps(settings).encode()))
        return found["seconds"], found["breach"]

    rounds = [[own(), *map(median, peers)] for _ in range(ROUNDS if races else 1)]
    seconds = [statistics.median(run[0] for run in runs) for runs in zip(*rounds, strict=True)]
    cells = [f"{shape[1]:,} × {shape[2]:,} {shape[0]}", name, f"{shown(seconds[0])} ({rounds[0][0][1]:.0e})"]
    for time, (_, betas) in zip(seconds[1:], rounds[0][1:], strict=True):
        cells += [f"{shown(time)} ({breach(x, y, ts, name, np.asarray(betas)):.0e})", f"**{time / seconds[0]:.1f}×**"]
    return cells + [""] * (7 - len(cells))


def main() -> None:
    warnings.simplefilter("ignore")
    worker, file = sys.argv[1], Path(sys.argv[2])
    header = ["Problem", "Penalty", "larsen", "Tight peer", "Ratio", "Default peer", "Ratio"]
    table(header, (row(worker, file, shape, name, True) for shape in SHAPES for name in PENALTIES))
    others = ([row(worker, file, shape, name, False) for name in PENALTIES] for shape in OTHER_SHAPES)
    table(["Problem", *PENALTIES], ([rows[0][0], *(own[2].split(" (")[0] for own in rows)] for rows in others))


if __name__ == "__main__":
    main()
