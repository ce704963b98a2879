"""The library, the command, R and Python on the same jobs: interfaces.py packages|features WORKER LARSEN FILE"""

import os
import statistics
import subprocess
import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import designs
import larsen
import numpy as np
import pyarrow
import pyarrow.csv
import sparse_data
from compare import BENCHES, ROUNDS, RSCRIPT, process, shown, table
from peers import median, sklearn_path
from scipy.sparse import random_array
from sklearn.datasets import dump_svmlight_file
from sklearn.linear_model import ElasticNetCV, LassoLarsCV

Shape = tuple[int, int]
Options = dict[str, Any]
FITS = [(442, 10, 0), (442, 64, 0.1), (5000, 200, 0.1), (100_000, 200, 0.1), (100, 1000, 0.1), (200, 20_000, 0)]
FITS += [(200, 20_000, 0.1)]
TUNINGS = [(442, 10), (5000, 200), (60, 500)]
#: elasticnet would take many minutes beyond these.
MOST_ENET_VALUES, MOST_ENET_COLUMNS = 4_000_000, 2000
SMALL, TALL, WIDE = (90, 14), [(12_000, 150), (120_000, 150)], [(130, 6000), (130, 60_000)]
SPARSE = [(300, 500), (8000, 30_000), (80_000, 30_000)]
RIDGE = {"lambda2": 0.2}
FEATURES: list[tuple[str, str, Options, list[Shape]]] = [
    ("Path", "fit", RIDGE, [SMALL, *TALL, *WIDE]),
    ("Lasso", "fit", {}, WIDE),
    ("MCP", "fit", {"mcp": 3}, [SMALL, *TALL, *WIDE]),
    ("Sparse, 150 variables", "fit", {"max_variables": 150}, SPARSE),
    ("Cross-validation", "cv", {}, [SMALL, *TALL, *WIDE]),
    ("Nested", "cv", {"nested": True}, [SMALL, *TALL]),
    ("Stability", "stability", {}, [SMALL, *TALL, *WIDE]),
    ("Predicting at 20 s", "predict", RIDGE, [SMALL, *TALL, *WIDE]),
    ("Plot", "plot", RIDGE, [SMALL, *WIDE]),
    ("Save and load", "save", RIDGE, [SMALL, *WIDE]),
]


@dataclass
class Case:
    """One data set, in the files that each side reads."""

    worker: str
    command: str
    file: Path
    x: Any
    y: designs.Array

    @classmethod
    def draw(cls, shape: Shape) -> "Case":
        file = Path(sys.argv[4])
        if shape in SPARSE:
            random = np.random.default_rng(7)
            entries = random_array(shape, density=60 / max(shape[1], 1000), format="csc", rng=random)
            y = entries[:, :50] @ random.standard_normal(50) + 0.1 * random.standard_normal(shape[0])
            sparse_data.write(file, entries, y)
            return cls(sys.argv[2], sys.argv[3], file, entries, y)
        x, y = designs.draw("factor", *shape, seed=7)
        designs.write(file, x, y)
        return cls(sys.argv[2], sys.argv[3], file, x, y)

    def in_library(self, job: str, options: Options) -> float:
        settings = {name: [own] if name == "lambda2" else own for name, own in options.items()}
        if "mcp" in settings:
            settings["penalty"] = {"mcp": settings.pop("mcp")}
        return float(sparse_data.run([self.worker, f"job {job}", self.file, len(self.y), 0, 0], settings)["seconds"])

    def in_r(self, job: str, options: Options, package: str = "larsen") -> float:
        code = ", ".join(f"{name} = {own}" for name, own in options.items())
        code = code.replace("lambda2", "lambda").replace("True", "TRUE")
        return float(
            sparse_data.run([RSCRIPT, BENCHES / "interfaces.R", package, job, self.file, len(self.y), code])["seconds"]
        )

    def in_python(self, job: str, options: Options, x: Any = None) -> float:
        x, file = self.x if x is None else x, self.file.with_suffix(".json")
        fitters: dict[str, Callable[..., object]] = {"fit": larsen.path, "cv": larsen.cv, "stability": larsen.stability}
        if job in fitters:
            return median(lambda: fitters[job](x, self.y, **options))[0]
        path = larsen.path(x, self.y, **options)

        def save_and_load() -> object:
            path.save(file)
            return larsen.load(file)

        readers: dict[str, Callable[[], object]] = {
            "predict": lambda: path.predict(x, fraction=np.arange(1, 21) / 20),
            "plot": path.plot,
            "save": save_and_load,
        }
        return median(readers[job])[0]

    def as_text(self) -> list[str | Path]:
        if not isinstance(self.x, np.ndarray):
            rows = self.x.tocsr()
            rows.indices, rows.indptr = rows.indices.astype(np.int32), rows.indptr.astype(np.int32)
            dump_svmlight_file(rows, self.y, f"{self.file}.svm", zero_based=False)
            return [f"{self.file}.svm"]
        columns = {f"x{j}": own.round(6) for j, own in enumerate(self.x.T)} | {"y": self.y}
        pyarrow.csv.write_csv(pyarrow.table(columns), f"{self.file}.csv")
        return [f"{self.file}.csv", "--response", "y"]

    def in_command(self, job: str, options: Options, text: list[str | Path]) -> float:
        """A whole process, with its reading."""
        flags = [f"--{name.replace('_', '-')}" + f"={own}" * (own is not True) for name, own in options.items()]
        fit: list[str | Path] = [self.command, "fit", *text, *flags, "-q", "--output", self.file.with_suffix(".json")]
        readers: dict[str, list[str | Path]] = {
            "predict": [
                "predict",
                fit[-1],
                text[0],
                "--format=csv",
                "--fraction",
                ",".join(str(k / 20) for k in range(1, 21)),
            ],
            "plot": ["plot", fit[-1], "--output", self.file.with_suffix(".svg")],
        }
        if job in readers:
            subprocess.run(fit, check=True, stdout=subprocess.DEVNULL)
        command = fit if job == "save" else [self.command, *readers.get(job, [job, *text, *flags]), "-q"]
        first = process(command)[0]
        return first if first > 1 else statistics.median([first, process(command)[0], process(command)[0]])


def title(shape: Shape) -> str:
    return f"{shape[0]:,} × {shape[1]:,}"


def versus(own: float, peer: float) -> str:
    return f"{shown(peer)}, **{peer / own:,.{0 if peer > 10 * own else 1}f}×**"


def fit_row(n: int, p: int, lambda2: float) -> list[str]:
    case, options = Case.draw((n, p)), {"lambda2": lambda2}
    by_rows = np.ascontiguousarray(case.x)

    def one_round() -> list[float]:
        ours = [case.in_library("fit", options), case.in_r("fit", options), case.in_python("fit", options)]
        return [*ours, case.in_python("fit", options, by_rows)]

    times = [statistics.median(own) for own in zip(*(one_round() for _ in range(ROUNDS)), strict=True)]
    is_heavy = n * p > MOST_ENET_VALUES or p > MOST_ENET_COLUMNS
    enet = "" if is_heavy else versus(times[1], case.in_r("fit", options, "elasticnet"))
    needs_gram = lambda2 > 0 and p > MOST_ENET_COLUMNS
    lars = "" if needs_gram else versus(times[2], median(lambda: sklearn_path(case.x, case.y, lambda2, 0))[0])
    return [f"{title((n, p))}, λ₂ = {lambda2:g}", *map(shown, times), enet, lars]


def tuning_row(shape: Shape) -> list[str]:
    case = Case.draw(shape)
    grid = {"lambda2": 0.1, "s": "0:99 / 99", "mode": "'fraction'", "plot.it": "FALSE"}
    ours, theirs = (case.in_r("cv.enet", grid, package) for package in ("larsen", "elasticnet"))
    pairs = [
        (larsen.LarsENCV([0]), LassoLarsCV(cv=10, n_jobs=-1)),
        (larsen.LarsENCV(), ElasticNetCV(l1_ratio=[0.01, 0.1, 0.5, 1], cv=10, n_jobs=-1)),
    ]
    times = [[median(lambda own=own: own.fit(case.x, case.y))[0] for own in pair] for pair in pairs]  # type: ignore[misc]
    return [title(shape), *(cell for own, peer in [[ours, theirs], *times] for cell in (shown(own), versus(own, peer)))]


def feature_rows() -> Iterator[list[str]]:
    rows, only = {}, os.environ.get("FEATURE", "")
    features = [own for own in FEATURES if only in own[0]]
    for shape in dict.fromkeys(shape for *_, shapes in features for shape in shapes):
        case = Case.draw(shape)
        text = case.as_text()
        for name, job, options, _ in (own for own in features if shape in own[3]):
            times = [case.in_library(job, options), case.in_command(job, options, text)]
            rows[name, shape] = map(shown, [*times, case.in_r(job, options), case.in_python(job, options)])
    return ([name, title(shape), *rows[name, shape]] for name, *_, shapes in features for shape in shapes)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if sys.argv[1] == "features":
        table(["Feature", "Data", "Library", "Command", "R", "Python"], feature_rows())
    else:
        header = ["Path", "Library", "R", "Python", "Python, by rows", "`enet`", "`lars_path`"]
        table(header, (fit_row(*own) for own in FITS))
        header = ["10 folds", "Our `cv.enet`", "elasticnet's", "`LarsENCV([0])`", "`LassoLarsCV`", "`LarsENCV()`"]
        table([*header, "`ElasticNetCV`"], map(tuning_row, TUNINGS))
