"""Sparse columns beside glmnet's, and beside the same numbers held dense: sparse_data.py WORKER LARSEN FILE"""

import json
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import designs
import numpy as np
from compare import BENCHES, ROUNDS, RSCRIPT, process, shown, table
from designs import Array
from scipy.sparse import csc_matrix, random_array
from sklearn.datasets import dump_svmlight_file

ROWS, COLUMNS, EFFECTS = 20_000, 100_000, 300
DENSE_CASES = [(5000, 500, 0.1, None), (500, 20_000, 0, None), (300, 3000, 0.1, None), (5000, 10_000, 0, 300)]


def words(kind: str, per_row: int) -> tuple[Any, Array]:
    """Flags of words whose rank is a uniform number cubed, or counts of words by Zipf's law in texts of any length."""
    random = np.random.default_rng(0)
    lengths = np.full(ROWS, per_row) if kind == "flags" else random.poisson(per_row * random.lognormal(0, 0.6, ROWS))
    rows, draws = np.repeat(np.arange(ROWS), lengths), random.random(lengths.sum())
    frequencies = np.cumsum(1 / (np.arange(COLUMNS) + 2.7))
    columns = (COLUMNS * draws**3).astype(int) if kind == "flags" else frequencies.searchsorted(draws * frequencies[-1])
    x = csc_matrix((np.ones(len(rows)), (rows, columns)), (ROWS, COLUMNS))
    if kind == "flags":
        x.data[:] = 1
    return x, x[:, :EFFECTS] @ random.standard_normal(EFFECTS) + random.standard_normal(ROWS)


def write(file: Path, x: Any, y: Array) -> None:
    for suffix, values in [("", y), (".offsets", x.indptr), (".rows", x.indices), (".values", x.data)]:
        values.astype("<f8" if values.dtype.kind == "f" else "<i8").tofile(f"{file}{suffix}")


def first_penalty(x: Any, y: Array) -> float:
    squares = np.ravel(x.power(2).sum(axis=0)) - np.ravel(x.sum(axis=0)) ** 2 / len(y)
    return float(2 * (np.abs(x.T @ (y - y.mean()))[squares > 0] / np.sqrt(squares[squares > 0])).max())


def run(command: list[Any], settings: dict[str, Any] | None = None) -> Any:
    return json.loads(subprocess.check_output(list(map(str, command)), input=json.dumps(settings).encode()))


def medians(rounds: list[list[Any]]) -> list[float]:
    return [statistics.median(own["seconds"] for own in runs) for runs in zip(*rounds, strict=True)]


def beside_glmnet(worker: str, file: Path, kind: str, per_row: int) -> Iterator[list[str]]:
    x, y = words(kind, per_row)
    write(file, x, y)
    first, own = first_penalty(x, y), [worker, "sparse", file, ROWS, 0, 0]
    stops: dict[str, dict[str, Any]] = {
        "0.03": {"min_penalty": 0.03 * first},
        "3,000 variables": {"max_variables": 3000},
    }
    for stop, settings in stops.items():
        # The check reads all the entries twice for each knot.
        found = run([worker, "sparse checked", *own[2:]] if stop == "0.03" else own, settings)
        assert (found["breach"] or 0) < 1e-9
        peer = [RSCRIPT, BENCHES / "peers.R", "glmnet", "sparse", file, ROWS, found["penalty"] / first, 0]
        times = medians([[run(own, settings), run(peer)] for _ in range(ROUNDS)])
        end = f"0.03, {found['variables']} variables" if stop == "0.03" else stop
        yield [f"{kind}, {x.nnz / 1e6:.1f} million", end, *map(shown, times), f"**{times[1] / times[0]:.1f}×**"]


def beside_dense(worker: str, file: Path, case: tuple[int, int, float, int | None]) -> list[str]:
    n, p, lambda2, variables = case
    cells = [f"{n:,} × {p:,}, λ₂ = {lambda2:g}" + f", {variables} variables" * bool(variables)]
    settings, dense = {"lambda2": [lambda2], "max_variables": variables}, file.with_suffix(".dense")
    for density in (0.01, 0.1):
        random = np.random.default_rng(0)
        x = csc_matrix(random_array((n, p), density=density, rng=random))
        y = x[:, :50] @ random.standard_normal(50) + 0.3 * random.standard_normal(n)
        write(file, x, y)
        designs.write(dense, x.toarray(), y)
        commands = [[worker, "sparse", file, n, 0, 0], [worker, "settings", dense, n, 0, 0]]
        times = medians([[run(command, settings) for command in commands] for _ in range(ROUNDS)])
        cells += [shown(times[0]), f"**{times[1] / times[0]:.1f}×**"]
    return cells


def from_file(larsen: str, file: Path) -> list[str]:
    x, y = words("flags", 100)
    dump_svmlight_file(x, y, str(file), zero_based=False)
    command = [larsen, "fit", str(file), "-q", "--min-penalty", str(0.03 * first_penalty(x, y))]
    seconds, peak = sorted(process(command) for _ in range(ROUNDS))[ROUNDS // 2]
    return [f"{file.stat().st_size / 1e6:.0f} MB", shown(seconds), f"{peak:.0f} MB"]


def main() -> None:
    worker, larsen, file = sys.argv[1], sys.argv[2], Path(sys.argv[3])
    cases = [(kind, per_row) for per_row in (100, 1000) for kind in ("flags", "counts")]
    rows = (row for case in cases for row in beside_glmnet(worker, file, *case))
    table(["Entries", "Path to", "larsen", "glmnet", "Ratio"], rows)
    header = ["Problem", "1% full", "Dense takes", "10% full", "Dense takes"]
    table(header, (beside_dense(worker, file, case) for case in DENSE_CASES))
    table(["LIBSVM file", "`larsen fit`", "Peak memory"], [from_file(larsen, file)])


if __name__ == "__main__":
    main()
