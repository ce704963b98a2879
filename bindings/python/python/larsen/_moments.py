"""All that a fit needs from tall data."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, overload

import numpy as np

from ._blocks import Job
from ._calling import Result, ask, field
from ._options import Data, DataOptions, Floats, PerRow

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Moments(Result):
    """The count, means and centred cross-products of some rows, with the response last. Those of blocks add up."""

    count: float = field()
    means: Floats = field()
    cross_products: Floats = field()

    def __add__(self, other: object) -> Moments:
        if not isinstance(other, Moments):
            return NotImplemented
        return Moments(ask("merge", [self._handle, other._handle]))

    def __repr__(self) -> str:
        return f"<larsen.Moments: {self.count:,.0f} rows of {len(self.names)} terms>"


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
    seed: int | None = None,
    **options: Unpack[DataOptions],
) -> list[Moments]: ...
def moments(
    X: Data, y: PerRow | None = None, *, folds: int | None = None, seed: int | None = None, **options: Any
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
    job = Job(folds, 1 if seed is None else seed, options)
    if hasattr(X, "__dask_graph__"):
        from ._dask import reduce

        found = reduce(job, X)
    else:
        found = job.reduce(X, {})
    if not found:
        raise ValueError("there is no row to fit")
    by_fold = [Moments(found[fold]) for fold in sorted(found)]
    return by_fold if folds or "fold_column" in options else by_fold[0]
