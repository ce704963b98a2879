"""The blocks of a Dask frame or array into moments, in a tree."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import dask
import dask.array
import numpy as np

from ._blocks import ByFold, Job, distinct_ids
from ._calling import NAMES_COLUMN, ask, listed
from ._tables import label

#: Each task of the tree adds up so many results.
BRANCHES = 8
#: The cross-products of a column with more levels would take gigabytes, and chance deals more groups evenly.
MOST_LEVELS = 10_000

Tally = dict[str, Counter[Any] | None]


def reduce(job: Job, data: Any) -> ByFold:
    if data.ndim != 2:
        raise ValueError(f"X must have two dimensions, and not {data.ndim}")
    vectors = {name: own for name, own in job.options.items() if name in NAMES_COLUMN and not np.isscalar(own)}
    if hasattr(data, "chunks"):
        data = data.rechunk({1: -1}) if data.numblocks[1] > 1 else data
    else:
        job = with_levels(job, data)
    beside = {name: blocks_beside(own, data, name) for name, own in vectors.items()}
    if (groups := job.options.get("group_column")) is not None:
        job = with_groups(job, beside.get("group_column") or blocks_of(column(data, groups)))
    each = dask.delayed(
        replace(job, options={name: own for name, own in job.options.items() if name not in vectors}).reduce
    )
    parts = [each(block, {name: own[i] for name, own in beside.items()}, i) for i, block in enumerate(blocks_of(data))]
    found: ByFold = in_tree(parts, merge)
    return found


def column(frame: Any, name: Any) -> Any:
    if name not in getattr(frame, "columns", ()):
        raise ValueError(f"there is no column named {name!r}")
    return frame[name]


def blocks_of(data: Any) -> list[Any]:
    return list(data.to_delayed().ravel() if hasattr(data, "chunks") else data.to_delayed())


def blocks_beside(vector: Any, data: Any, name: str) -> list[Any]:
    """A value for each row, in the blocks of the data."""
    if hasattr(data, "chunks") and not np.isnan(data.shape[0]):
        vector = dask.array.asarray(vector)
        if len(vector) != len(data):
            raise ValueError(f"expected {len(data)} values in `{name}`, one per row, but found {len(vector)}")
        vector = vector.rechunk({0: data.chunks[0]})
    if not hasattr(vector, "to_delayed") or vector.npartitions != data.npartitions:
        raise ValueError(f"`{name}` must be the name of a column, or a Dask collection in the same blocks as X")
    return blocks_of(vector)


def in_tree(parts: list[Any], combine: Callable[..., Any]) -> Any:
    while len(parts) > 1:
        parts = [dask.delayed(combine)(*parts[first : first + BRANCHES]) for first in range(0, len(parts), BRANCHES)]
    return parts[0].compute()


def merge(*parts: ByFold) -> ByFold:
    folds = {fold for part in parts for fold in part}
    return {fold: ask("merge", [part[fold] for part in parts if fold in part]) for fold in folds}


def with_groups(job: Job, blocks: Sequence[Any]) -> Job:
    def tally(ids: Any) -> Tally:
        return add_up({"": Counter(map(label, distinct_ids(ids)[0]))})

    groups = in_tree([dask.delayed(tally)(block) for block in blocks], add_up)[""]
    return job if groups is None else replace(job, dealt=job.deal(list(groups)))


def with_levels(job: Job, frame: Any) -> Job:
    """Every block needs the same terms, so a first pass finds the levels in use."""
    import pandas

    options, types = job.options, pandas.api.types
    roles = [own for name in NAMES_COLUMN if np.isscalar(own := options.get(name))]
    ignore = [*listed(options.get("ignore")), *listed(options.get("label"))]
    ignored = set(ask("ignored", keywords={"names": [str(name) for name in frame.columns], "ignore": ignore}))
    used = [name for name in frame.columns if str(name) not in ignored]
    named = [*listed(options.get("categorical")), *options.get("reference", ())]
    declared = [name for name, dtype in frame.dtypes.items() if isinstance(dtype, pandas.CategoricalDtype)]
    names = [
        own
        for own in used
        if own not in roles and (own in named + declared or types.is_string_dtype(frame.dtypes[own]))
    ]
    if not names:
        return job
    drops = options.get("drop_missing", False)

    def tally(block: Any) -> Tally:
        kept = block.dropna() if drops else block
        counts = {name: kept[name].value_counts() for name in names}
        return add_up({name: Counter(own[own > 0].to_dict()) for name, own in counts.items()})

    found = in_tree([dask.delayed(tally)(block) for block in blocks_of(frame[used if drops else names])], add_up)
    levels = {}
    for name, counts in found.items():
        if counts is None:
            raise ValueError(
                f"column {name!r} has over {MOST_LEVELS:,} levels, too many for moments; name it in `ignore`"
            )
        if name not in named + declared:
            ask("check_levels", keywords={"name": str(name), "counts": list(counts.values())})
        has_order = name in declared and frame[name].cat.known
        levels[str(name)] = (
            [own for own in (frame[name].cat.categories if has_order else counts) if own in counts],
            has_order,
        )
    return replace(job, options={**options, "categorical": [*named, *levels]}, levels=levels)


def add_up(*parts: Tally) -> Tally:
    """None stands for too many."""
    total: Tally = {}
    for name in parts[0]:
        known = [own for part in parts if (own := part[name]) is not None]
        counts: Counter[Any] = sum(known, Counter())
        total[name] = counts if len(known) == len(parts) and len(counts) <= MOST_LEVELS else None
    return total
