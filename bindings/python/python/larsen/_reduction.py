"""Reducing rows to moments: those in memory, or the blocks of a Dask frame or array, in a tree."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeVar, overload

import numpy as np

from ._calling import ask
from ._moments import Moments
from ._native import Handle
from ._options import Data, DataOptions, Integers, PerRow
from ._tables import as_table, is_frame, label

if TYPE_CHECKING:
    from typing_extensions import Unpack

#: Each task of the tree adds up so many results.
BRANCHES = 8
#: The cross-products of a column with more levels would take gigabytes.
MOST_LEVELS = 10_000
PER_ROW = ("y", "weights", "counts", "fold_column", "group_column")

ByFold = dict[Any, Handle]
Part = TypeVar("Part")


@overload
def moments(X: Data, y: PerRow | None = None, **options: Unpack[DataOptions]) -> Moments: ...
@overload
def moments(
    X: Data,
    y: PerRow | None = None,
    *,
    folds: int | None = None,
    fold_column: PerRow | None = None,
    group_column: PerRow | None = None,
    seed: int = 1,
    **options: Unpack[DataOptions],
) -> list[Moments]: ...
def moments(
    X: Data, y: PerRow | None = None, *, folds: int | None = None, seed: int = 1, **options: Any
) -> Moments | list[Moments]:
    """Reduces the rows to all that `path` needs, or by fold to a list for `cv`.

    X may be a Dask frame or array of any length, with y and any weights as columns or as Dask collections in the
    same blocks. `folds` is a number of random folds, in which `group_column` keeps each group whole. Or
    `fold_column` gives each row's fold. A seed gives the same folds for the same blocks.
    """
    options = {name: own for name, own in {"y": y, **options}.items() if own is not None}
    if folds is not None and (not isinstance(folds, int | np.integer) or folds < 2):
        raise ValueError("`folds` must be a whole number, at least 2")
    if "fold_column" in options and (folds or "group_column" in options):
        raise ValueError("`fold_column` settles the folds, so leave `folds` and `group_column` out")
    if "group_column" in options and not folds:
        raise ValueError("`group_column` needs a number of `folds`")
    if options.get("impute"):
        raise ValueError("each block would impute its own means; fill the gaps beforehand, or give `drop_missing`")
    job = Job(folds, seed, options)
    found = reduce_dask(job, X) if hasattr(X, "__dask_graph__") else job.reduce(X, {})
    if not found:
        raise ValueError("there is no row to fit")
    by_fold = [Moments(found[fold]) for fold in sorted(found)]
    return by_fold if folds or "fold_column" in options else by_fold[0]


@dataclass(frozen=True)
class Job:
    """What is done to each block."""

    folds: int | None
    seed: int
    options: Mapping[str, Any]
    levels: Mapping[str, Sequence[object]] = field(default_factory=dict)

    def reduce(self, block: Data, per_row: Mapping[str, Any], index: int | None = None) -> ByFold:
        options = {**self.options, **per_row}
        given, groups = options.pop("fold_column", None), options.pop("group_column", None)
        ids = groups if given is None else given
        if isinstance(ids, str):
            if not is_frame(block) or ids not in block.columns:
                raise ValueError(f"there is no column named {ids!r}")
            options["ignore"], ids = [*listed(options.get("ignore")), ids], block[ids]
        try:
            table = as_table(block, self.levels)
            labels, parts = self.split(table[0], ids, given is not None, index or 0)
            found = ask("moments", keywords={**options, "parts": parts}, table=table) if table[0] else []
        except ValueError as error:
            raise error if index is None else ValueError(f"in block {index}: {error}") from None
        return {labels[own["part"]]: own["moments"] for own in found}

    def split(self, rows: int, ids: Any, are_folds: bool, index: int) -> tuple[Sequence[Hashable], Integers | None]:
        """The folds' labels, and each row's place among those."""
        if ids is None:
            if not self.folds:
                return [0], None
            # Blocks with fewer rows than folds must not all favour the first folds.
            random = np.random.default_rng([self.seed, index])
            return range(self.folds), (random.permutation(rows) + random.integers(self.folds)) % self.folds
        values = np.asarray(ids)
        try:
            distinct, places = np.unique(values, return_inverse=True)
            has_gap = (distinct != distinct).any()
        except TypeError:
            has_gap = True
        if has_gap:
            raise ValueError("the folds or groups must be all numbers or all texts, with no gap")
        if are_folds or not self.folds:
            return distinct.tolist(), places
        # A group falls in the same fold whichever block it is in.
        digests = (hashlib.blake2b(f"{self.seed} {label(own)}".encode(), digest_size=7).digest() for own in distinct)
        return range(self.folds), np.array([int.from_bytes(own, "big") % self.folds for own in digests], np.int64)[
            places
        ]


def listed(names: Any) -> list[str]:
    return [] if names is None else [names] if isinstance(names, str) else list(names)


def reduce_dask(job: Job, data: Any) -> ByFold:
    import dask

    vectors = {name: own for name, own in job.options.items() if name in PER_ROW and not isinstance(own, str)}
    job = replace(job, options={name: own for name, own in job.options.items() if name not in vectors})
    if hasattr(data, "columns"):
        job, blocks = with_levels(job, data), data.to_delayed()
    elif data.ndim == 2:
        data = data.rechunk({1: -1}) if data.numblocks[1] > 1 else data
        blocks = data.to_delayed().ravel()
    else:
        raise ValueError(f"X must have two dimensions, and not {data.ndim}")
    beside = {name: blocks_of(own, data, name) for name, own in vectors.items()}
    reduce = dask.delayed(job.reduce)
    parts = [reduce(block, {name: own[i] for name, own in beside.items()}, i) for i, block in enumerate(blocks)]
    found: ByFold = in_tree(parts, dask.delayed(merge)).compute()
    return found


def blocks_of(vector: Any, data: Any, name: str) -> Sequence[Any]:
    """A value for each row, in the blocks of the data."""
    import dask.array

    if hasattr(data, "chunks") and not np.isnan(data.shape[0]):
        vector = dask.array.asarray(vector)
        if len(vector) != len(data):
            raise ValueError(f"expected {len(data)} values in `{name}`, one per row, but found {len(vector)}")
        vector = vector.rechunk({0: data.chunks[0]})
    if not hasattr(vector, "to_delayed") or vector.npartitions != data.npartitions:
        raise ValueError(f"`{name}` must be the name of a column, or a Dask collection in the same blocks as X")
    return list(vector.to_delayed().ravel() if hasattr(vector, "chunks") else vector.to_delayed())


def in_tree(parts: list[Part], combine: Callable[..., Part]) -> Part:
    while len(parts) > 1:
        parts = [combine(*parts[first : first + BRANCHES]) for first in range(0, len(parts), BRANCHES)]
    return parts[0]


def merge(*parts: ByFold) -> ByFold:
    folds = {fold for part in parts for fold in part}
    return {fold: ask("merge", [part[fold] for part in parts if fold in part]) for fold in folds}


def with_levels(job: Job, frame: Any) -> Job:
    """Every block needs the same terms, so a first pass finds the levels that the frame does not declare."""
    import dask
    import pandas

    options = job.options
    roles = [options.get(name) for name in (*PER_ROW, "response", "ignore", "label")]
    others = {name for own in roles for name in listed(own)}
    named = [*listed(options.get("categorical")), *options.get("reference", ())]

    def is_open(name: str, dtype: Any) -> bool:
        if isinstance(dtype, pandas.CategoricalDtype):
            return not frame[name].cat.known
        return name in named or pandas.api.types.is_string_dtype(dtype)

    names = [name for name, dtype in frame.dtypes.items() if name not in others and is_open(name, dtype)]
    if not names:
        return job
    parts = [dask.delayed(levels_in)(block) for block in frame[names].to_delayed()]
    levels = {str(name): list(own) for name, own in in_tree(parts, dask.delayed(unite)).compute().items()}
    return replace(job, options={**options, "categorical": [*named, *levels]}, levels=levels)


def levels_in(block: Any) -> dict[str, set[object]]:
    return unite({name: set(column.dropna().unique()) for name, column in block.items()})


def unite(*parts: dict[str, set[object]]) -> dict[str, set[object]]:
    levels = {name: set().union(*(part[name] for part in parts)) for name in parts[0]}
    for name, own in levels.items():
        if len(own) > MOST_LEVELS:
            raise ValueError(
                f"column {name!r} has over {MOST_LEVELS:,} levels, too many for moments; name it in `ignore`"
            )
    return levels
