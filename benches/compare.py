"""larsen beside its peers, on the same data in one run: python3 benches/compare.py [SECTION ...]

Sections: tall wide shapes glmnet sweep cv csv accuracy prediction penalties evidence sparse
packages features cluster.
The peers are installed under target/peers on first use: the Python ones with pip, and R's with micromamba,
if that is there. Needs Linux or macOS.
"""

import functools
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Iterable, Sequence
from pathlib import Path

BENCHES = Path(__file__).resolve().parent
PEERS = BENCHES.parent / "target" / "peers"
PYTHON, RSCRIPT = PEERS / "python" / "bin" / "python", PEERS / "r" / "bin" / "Rscript"
ROUNDS = 3
PATIENCE = 100

Case = tuple[str, int, int, float, int]
TALL: list[Case] = [("chain", n, p, 0.1, 0) for n, p in [(442, 64), (100_000, 200), (5000, 1000), (4000, 2000)]]
WIDE: list[Case] = [
    (kind, *case)
    for case in [(200, 20_000, 0, 0), (1000, 5000, 0, 0), (200, 20_000, 0.1, 200), (100, 4000, 0.1, 0)]
    for kind in ("chain", "factor")
]
SHAPES: list[Case] = [
    ("chain", 20, 3, 0.1, 0),
    ("chain", 442, 10, 0, 0),
    ("factor", 4420, 640, 0, 0),
    ("chain", 1_000_000, 50, 0.1, 0),
    ("factor", 600, 600, 0, 0),
    ("factor", 600, 660, 0.1, 0),
    ("chain", 20_000, 2000, 0.1, 50),
    ("genotypes", 2000, 500, 0.1, 0),
    ("genotypes", 200, 20_000, 0, 0),
    ("spectra", 200, 100, 0, 0),
    ("spectra", 70, 700, 0.01, 0),
    ("spectra", 100, 700, 0, 0),
    ("spectra", 200, 1000, 0, 0),
    ("spectra", 500, 2000, 0, 0),
    ("chain", 500, 50_000, 0, 0),
]
GRID: list[tuple[str, Case]] = (
    [
        ("fit", (kind, n, p, 0.1, 0))
        for n, p in [(600, 660), (2000, 4000), (1000, 5000), (100, 4000), (200, 20_000), (500, 50_000)]
        for kind in ("chain", "factor")
    ]
    + [("fit", ("chain", 200, 100_000, 0.1, 0))]
    + [("tune", ("chain", n, p, 0, 0)) for n, p in [(600, 1300), (200, 20_000)]]
)
NESTED: list[Case] = [("chain", n, p, 0, 0) for n, p in [(442, 10), (5000, 200), (120, 200), (71, 4088), (600, 1300)]]
STABILITY: list[Case] = [
    ("chain", 71, 4088, 0, 20),
    ("factor", 120, 200, 0, 10),
    ("genotypes", 400, 20_000, 0, 100),
    ("chain", 5000, 500, 0, 15),
]
SWEEP_ROWS, SWEEP_RATIOS, SWEEP_VALUES = [50, 150, 400, 1200], [0.5, 1, 1.5, 2, 3, 5, 10, 30, 100, 500], 20_000_000


def environment(name: str, requirements: str) -> Path:
    """The Python of an environment that has these requirements."""
    python, mark = PEERS / name / "bin" / "python", PEERS / name / "installed"
    if not mark.exists():
        venv.create(PEERS / name, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "-q", "-r", BENCHES / requirements], check=True)
        mark.touch()
    return python


def install() -> None:
    environment("python", "requirements.txt")
    if not RSCRIPT.exists() and shutil.which("micromamba"):
        packages = ["r-base", "r-elasticnet", "r-glmnet"]
        subprocess.run(
            ["micromamba", "create", "-qy", "-p", str(PEERS / "r"), "-c", "conda-forge", *packages], check=True
        )


@functools.cache
def install_packages(with_r: bool) -> None:
    """larsen's own, as they now are."""
    bindings = BENCHES.parent / "bindings"
    subprocess.run(
        [PYTHON, "-m", "pip", "install", "-q", "--force-reinstall", "--no-deps", bindings / "python"], check=True
    )
    if with_r:
        path = {"PATH": f"{RSCRIPT.parent}{os.pathsep}{os.environ['PATH']}"}
        command = ["R", "CMD", "INSTALL", "--preclean", "--clean", str(bindings / "r")]
        subprocess.run(command, env=os.environ | path, check=True, stdout=subprocess.DEVNULL)


def build(*target: str) -> str:
    command = ["cargo", "build", "--release", "--message-format", "json-render-diagnostics", *target]
    messages = map(json.loads, subprocess.check_output(command, cwd=BENCHES.parent).splitlines())
    return next(str(m["executable"]) for m in messages if m.get("executable") and m["target"]["name"] == target[-1])


def process(command: Sequence[str | Path]) -> tuple[float, float]:
    """The seconds and peak megabytes of a whole process."""
    # A small parent, since a child's peak starts from its parent's size.
    measure = (
        "import resource,subprocess,sys,time;start=time.perf_counter();"
        "subprocess.run(sys.argv[1:],check=True,stdout=subprocess.DEVNULL);"
        "print(time.perf_counter()-start,resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    seconds, peak = subprocess.check_output([sys.executable, "-S", "-c", measure, *command]).split()
    return float(seconds), int(peak) * (1 if sys.platform == "darwin" else 1024) / 1e6


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def shown(seconds: float) -> str:
    if seconds == float("inf"):
        return f"> {PATIENCE} s"
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1e3 * seconds:.3g} ms"


class Bench:
    def __init__(self, folder: Path) -> None:
        self.file = folder / "data"
        self.worker, self.larsen = build("--bench", "worker"), build("--bin", "larsen")
        self.solvers: dict[str, list[str | Path]] = {"larsen": [self.worker]}
        self.solvers |= {peer: [PYTHON, BENCHES / "peers.py", peer] for peer in ("spams", "sklearn")}
        if RSCRIPT.exists():
            self.solvers |= {peer: [RSCRIPT, BENCHES / "peers.R", peer] for peer in ("glmnet", "enet")}

    def prepare(self, case: Case) -> tuple[str, list[str]]:
        import designs

        kind, n, p, lambda2, steps = case
        designs.write(self.file, *designs.draw(kind, n, p))
        title = f"{n:,} × {p:,} {kind}, λ₂ = {lambda2:g}" + (f", {steps} steps" if steps else "")
        return title, [str(self.file), str(n), str(lambda2), str(steps)]

    def race(
        self, names: Sequence[str], task: str, arguments: list[str], rounds: int = ROUNDS
    ) -> dict[str, dict[str, float]]:
        """Runs the solvers in turn for a few rounds, so that all meet the same load, and takes medians."""
        runs: dict[str, list[dict[str, float]]] = {name: [] for name in names if name in self.solvers}
        for _ in range(rounds):
            for name, results in runs.items():
                if not results or results[0]["seconds"] < (8 if name in ("larsen", "glmnet") else 1.5):
                    try:
                        output = subprocess.check_output([*self.solvers[name], task, *arguments], timeout=PATIENCE)
                        results.append(json.loads(output))
                    except subprocess.TimeoutExpired:
                        results.append({"seconds": float("inf")})
        return {name: {**r[0], "seconds": statistics.median(x["seconds"] for x in r)} for name, r in runs.items()}

    def fit_row(self, case: Case) -> list[str]:
        title, arguments = self.prepare(case)
        # With a ridge penalty scikit-learn needs the p × p matrix, and then minutes.
        skipped = ["sklearn"] if case[3] > 0 and case[2] > max(case[1], 2000) else []
        found = self.race(
            [name for name in ("larsen", "spams", "sklearn", "glmnet") if name not in skipped], "fit", arguments
        )
        own = found["larsen"]

        def cell(name: str) -> str:
            if name not in found:
                return "–"
            is_off = abs(found[name].get("l1_norm", own["l1_norm"]) / own["l1_norm"] - 1) > 0.01
            return shown(found[name]["seconds"]) + " †" * is_off

        fastest = min(found[name]["seconds"] for name in ("spams", "sklearn") if name in found)
        ratio = (
            f"**{fastest / own['seconds']:,.1f}×**"
            if fastest < float("inf")
            else f"> {PATIENCE / own['seconds']:,.0f}×"
        )
        return [title, cell("larsen"), cell("spams"), cell("sklearn"), ratio, cell("glmnet")]

    def fits(self, cases: list[Case]) -> None:
        table(["Problem", "larsen", "SPAMS", "scikit-learn", "Ratio", "glmnet"], map(self.fit_row, cases))

    def grid_row(self, task: str, case: Case) -> list[str]:
        title, arguments = self.prepare(case)
        own, glmnet = (found["seconds"] for found in self.race(["larsen", "glmnet"], task, arguments).values())
        peak = process([self.worker, "once" if task == "fit" else "tune once", *arguments])[1]
        title = title.split(", λ₂")[0] + ", default cv" * (task == "tune")
        return [title, shown(own), shown(glmnet), f"**{glmnet / own:.2f}×**", f"{peak:.0f} MB"]

    def sweep_cell(self, n: int, p: int) -> str:
        if n * p > SWEEP_VALUES:
            return ""
        found = self.race(["larsen", "glmnet"], "fit", self.prepare(("chain", n, p, 0.1, 0))[1], rounds=1)
        return f"{shown(found['larsen']['seconds'])}, {found['glmnet']['seconds'] / found['larsen']['seconds']:.1f}×"

    def sweep(self) -> None:
        rows = ([f"{ratio:g}", *(self.sweep_cell(n, int(n * ratio)) for n in SWEEP_ROWS)] for ratio in SWEEP_RATIOS)
        table(["p/n", *(f"n = {n:,}" for n in SWEEP_ROWS)], rows)

    def write_csv(self, n: int, p: int) -> Path:
        import designs
        import numpy

        file, names = self.file.with_suffix(".csv"), [f"x{j}" for j in range(p)] + ["y"]
        numpy.savetxt(
            file, numpy.column_stack(designs.draw("chain", n, p)), "%.10g", ",", header=",".join(names), comments=""
        )
        return file

    def cv(self) -> None:
        found = self.race(["larsen", "spams", "glmnet", "enet"], "cv", self.prepare(("chain", 5000, 200, 0, 0))[1])
        names = {
            "larsen": "larsen",
            "spams": "SPAMS loop",
            "glmnet": "cv.glmnet, 6 alphas",
            "enet": "cv.enet, one λ₂ only",
        }
        rows = [
            [names[k], shown(v["seconds"]), f"{v['seconds'] / found['larsen']['seconds']:,.1f}×"]
            for k, v in found.items()
        ]
        table(["10 folds × 6 λ₂ on 5,000 × 200", "Time", "Ratio"], rows)

        arguments, file = self.prepare(("chain", 71, 4088, 0, 0))[1], self.write_csv(71, 4088)
        in_turn = self.race(["larsen"], "threads", arguments)["larsen"]["seconds"]
        seconds, peak = sorted(process([self.larsen, "cv", file, "-r", "y", "-q"]) for _ in range(ROUNDS))[ROUNDS // 2]
        row = [shown(seconds), shown(in_turn), f"{seconds / in_turn:.2f}", f"{peak:.0f} MB"]
        table(["`larsen cv` on 71 × 4,088", "Its 61 fits on one thread", "Share", "Peak memory"], [row])

    def evidence_row(self, case: Case) -> list[str]:
        """With a number of variables it is stability selection, and without, nested cross-validation."""
        title, arguments = self.prepare(case)
        if case[4]:
            first, second = self.race(["larsen", "sklearn"], "stability", arguments).values()
        else:
            first, second = (self.race(["larsen"], task, arguments, rounds=1)["larsen"] for task in ("tune", "nested"))
        title = title.split(", λ₂")[0] + f", {case[4]} variables" * (case[4] > 0)
        return [
            title,
            shown(first["seconds"]),
            shown(second["seconds"]),
            f"**{second['seconds'] / first['seconds']:.1f}×**",
        ]

    def evidence(self) -> None:
        table(["Cross-validation", "Plain", "Nested", "Ratio"], map(self.evidence_row, NESTED))
        table(["Stability selection", "larsen", "`lars_path` loop", "Ratio"], map(self.evidence_row, STABILITY))

    def csv_row(self, shape: tuple[int, int]) -> list[str]:
        file = self.write_csv(*shape)
        commands: list[list[str | Path]] = [[self.larsen, "fit", file, "-r", "y", "-q"]]
        commands += [[*self.solvers[peer], "csv", file, "0", "0", "0"] for peer in ("spams", "sklearn")]
        rounds = [[process(command) for command in commands] for _ in range(ROUNDS)]
        own, *peers = (sorted(runs)[ROUNDS // 2] for runs in zip(*rounds, strict=True))
        times = [shown(own[0]), shown(min(peers)[0]), f"**{min(peers)[0] / own[0]:.1f}×**"]
        return [
            f"{shape[0]:,} × {shape[1]:,}",
            *times,
            f"{own[1]:.0f} MB",
            f"{8 * shape[0] * (shape[1] + 1) / 1e6:.0f} MB",
        ]

    def csv(self) -> None:
        header = ["Lasso from CSV", "larsen", "pandas and the faster peer", "Ratio", "Peak memory", "Matrix"]
        table(header, map(self.csv_row, [(200_000, 100), (200, 20_000)]))

    def accuracy(self) -> None:
        print(flush=True)
        subprocess.run([PYTHON, BENCHES / "accuracy.py", self.worker, self.file], check=True)

    def prediction(self) -> None:
        print(flush=True)
        subprocess.run([PYTHON, BENCHES / "prediction.py", self.larsen, RSCRIPT, self.file.parent], check=True)

    def sparse(self) -> None:
        subprocess.run([PYTHON, BENCHES / "sparse_data.py", self.worker, self.larsen, self.file], check=True)

    def interfaces(self, section: str) -> None:
        install_packages(with_r=True)
        subprocess.run([PYTHON, BENCHES / "interfaces.py", section, self.worker, self.larsen, self.file], check=True)

    def cluster(self) -> None:
        install_packages(with_r=False)
        subprocess.run([PYTHON, BENCHES / "cluster.py", self.file.parent], check=True)

    def penalties(self) -> None:
        python = environment("penalties", "requirements-penalties.txt")
        subprocess.run([python, BENCHES / "penalties.py", self.worker, self.file], check=True)


def main() -> None:
    if Path(sys.prefix) != PEERS / "python":
        install()
        os.execv(PYTHON, [str(PYTHON), __file__, *sys.argv[1:]])
    started = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder))
        sections = {
            "tall": lambda: bench.fits(TALL),
            "wide": lambda: bench.fits(WIDE),
            "shapes": lambda: bench.fits(SHAPES),
            "glmnet": lambda: table(
                ["Work", "larsen", "glmnet", "Ratio", "Peak memory"], (bench.grid_row(*row) for row in GRID)
            ),
            "sweep": bench.sweep,
            "cv": bench.cv,
            "csv": bench.csv,
            "accuracy": bench.accuracy,
            "prediction": bench.prediction,
            "penalties": bench.penalties,
            "evidence": bench.evidence,
            "sparse": bench.sparse,
            "packages": lambda: bench.interfaces("packages"),
            "features": lambda: bench.interfaces("features"),
            "cluster": bench.cluster,
        }
        if not set(sys.argv[1:]) <= set(sections):
            sys.exit(__doc__)
        for name in sys.argv[1:] or sections:
            if name in ("glmnet", "sweep", "sparse", "packages", "features") and not RSCRIPT.exists():
                print(f"\nThe section {name} needs R, which is installed only if micromamba is there.")
            else:
                sections[name]()
    print(f"\n† The path ends over 1% from larsen's last L1 norm. Took {time.perf_counter() - started:.0f} s.")


if __name__ == "__main__":
    main()
