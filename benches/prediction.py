"""Held-out error of `larsen cv` with no options, over cv.glmnet's: prediction.py LARSEN RSCRIPT FOLDER."""

import json
import subprocess
import sys
from pathlib import Path

import designs
import numpy as np
from designs import Array

TEST_ROWS, SPLITS, FOLDS = 500, 12, 10
# The design, its size, and how many columns have an effect.
PROBLEMS = [
    ("chain", 100, 97, 8),
    ("chain", 400, 50, 20),
    ("chain", 100, 2000, 10),
    ("chain", 100, 500, 500),
    ("factor", 100, 1000, 50),
    ("genotypes", 200, 2000, 100),
    ("spectra", 70, 300, 5),
]


def write_table(file: Path, x: Array, **others: Array) -> None:
    header = ",".join([f"x{j}" for j in range(x.shape[1])] + list(others))
    np.savetxt(file, np.column_stack([x, *others.values()]), "%.17g", ",", header=header, comments="")


def error_ratio(x: Array, y: Array, n: int, larsen: str, rscript: str, folder: Path) -> float:
    """Both tune on the first n rows, with the same folds, and predict the rest."""
    train, test, saved = folder / "train.csv", folder / "test.csv", folder / "model.json"
    write_table(train, x[:n], y=y[:n], fold=np.arange(n, dtype=np.float64) % FOLDS + 1)
    write_table(test, x[n:])
    subprocess.check_output([larsen, "cv", train, "-r", "y", "--fold-column", "fold", "-o", saved, "-q"])
    own = json.loads(subprocess.check_output([larsen, "predict", saved, test, "--format", "json"]))
    peer = subprocess.check_output([rscript, Path(__file__).with_suffix(".R"), train, test])
    errors = [np.array(found, dtype=float) - y[n:] for found in (own["solutions"][0]["predictions"], peer.split())]
    return float(errors[0] @ errors[0] / (errors[1] @ errors[1]))


def main(larsen: str, rscript: str, folder: str) -> None:
    print("| Problem | Effects | Typical ratio | Worst |\n|---|---|---|---|")
    for kind, n, p, effects in PROBLEMS:
        splits = (designs.draw(kind, n + TEST_ROWS, p, seed, effects) for seed in range(SPLITS))
        ratios = np.array([error_ratio(x, y, n, larsen, rscript, Path(folder)) for x, y in splits])
        typical = np.exp(np.log(ratios).mean())
        print(f"| {n:,} × {p:,} {kind} | {effects} | {typical:.2f} | {ratios.max():.2f} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
