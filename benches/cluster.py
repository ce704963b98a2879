"""Cross-validation of Parquet files that are far larger than the memory of two Dask workers: cluster.py FOLDER"""

import resource
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import dask.dataframe
import designs
import larsen
import pandas
from compare import shown, table
from dask.distributed import Client, LocalCluster

ROWS_PER_FILE, COLUMNS, FILES = 25_000, 100, [32, 64, 128, 256]
WORKERS, WORKER_BYTES = 2, 600_000_000


def peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def write(folder: Path) -> list[Path]:
    files = [folder / f"{index}.parquet" for index in range(FILES[-1])]
    for index, file in enumerate(files):
        x, noise = designs.draw("chain", ROWS_PER_FILE, COLUMNS, seed=index, effects=1)
        frame = pandas.DataFrame(x, columns=[f"x{j}" for j in range(COLUMNS)]).assign(y=x[:, :10].sum(axis=1) + noise)
        frame.to_parquet(file, index=False, use_dictionary=False)
    return files


def rows(files: list[Path]) -> Iterator[list[str]]:
    for count in FILES:
        # Fresh workers, so that each peak is this run's.
        options = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": WORKER_BYTES}
        with LocalCluster(n_workers=WORKERS, threads_per_worker=1, **options) as cluster, Client(cluster) as client:  # type: ignore[no-untyped-call]
            larsen.moments(dask.dataframe.read_parquet(files[:WORKERS]), response="y")
            start = time.perf_counter()
            folds = larsen.moments(dask.dataframe.read_parquet(files[:count]), response="y", folds=10)
            larsen.cv(folds)
            seconds, peak = time.perf_counter() - start, max(client.run(peak_bytes).values())
            start = time.perf_counter()
            dask.dataframe.read_parquet(files[:count]).sum().compute()
            reading = time.perf_counter() - start
        total, size = sum(fold.count for fold in folds), sum(file.stat().st_size for file in files[:count])
        assert total == count * ROWS_PER_FILE
        sizes = [f"{total:,.0f}", f"{size / 1e9:.1f} GB, {size / WORKERS / WORKER_BYTES:.1f}×"]
        yield [*sizes, shown(seconds), shown(1e6 * seconds / total), shown(reading), f"{peak / 1e6:.0f} MB"]


if __name__ == "__main__":
    header = [
        "Rows",
        "Files, and over the workers' memory",
        "Time",
        "Per million rows",
        "Dask's column sums",
        "A worker's peak",
    ]
    table(header, rows(write(Path(sys.argv[1]))))
