"""The calls that fit data, or read a fit."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from ._calling import File, ask
from ._figure import Figure
from ._model import Model
from ._moments import Moments
from ._native import Handle
from ._options import Data, FitOptions, PathFigure, PerRow, Progress, StabilityOptions, TuningOptions
from ._path import Path
from ._resampled import Stability, Tuned
from ._tables import as_table

if TYPE_CHECKING:
    from typing_extensions import Unpack


def path(X: Data, y: PerRow | None = None, *, progress: Progress = False, **options: Unpack[FitOptions]) -> Path:
    """Fits the whole path for one `lambda2`, by default 0: the lasso.

    X is an array in any order, a pandas or polars frame, a SciPy sparse matrix, or `moments`. Columns of text and
    categories get an indicator for each level but the first. y is a vector, or the name of a column of X.
    The options are those of `larsen fit`, such as `max_variables=50`, `weights=w`, `positive=True` or `scad=3.7`.
    """
    return Path(fit("fit", X, y, options, progress))


def cv(X: Data, y: PerRow | None = None, *, progress: Progress = False, **options: Unpack[TuningOptions]) -> Tuned:
    """Chooses the position and `lambda2` by exact cross-validation, and refits on all the rows.

    The data is as for `path`, with moments by fold. The options are those of `larsen cv`, such as `folds=10`,
    `seed=1`, `group_column=ids`, `one_se=True` or `nested=True`.
    """
    return Tuned(fit("tune", X, y, options, progress))


def stability(
    X: Data, y: PerRow | None = None, *, progress: Progress = False, **options: Unpack[StabilityOptions]
) -> Stability:
    """Finds the terms that most random halves of the rows select. The options are those of `larsen stability`."""
    return Stability(fit("select", X, y, options, progress))


def fit(verb: str, X: Data, y: PerRow | None, options: Mapping[str, object], progress: Progress) -> Handle:
    parts = X if isinstance(X, list | tuple) else [X]
    handles = [own._handle for own in parts] if all(isinstance(own, Moments) for own in parts) else []
    fitted: Handle = ask(verb, handles, {"y": y, **options}, None if handles else as_table(X), progress)
    return fitted


def load(file: File) -> Path | Tuned | Model:
    """Reads what the command, R or `save` wrote."""
    handle: Handle = ask("load", keywords={"file": file})
    kinds: dict[str, type[Path | Tuned | Model]] = {"path": Path, "tuned": Tuned, "model": Model}
    return kinds[handle.kind](handle)


def side_by_side(results: Sequence[Path] | Sequence[Tuned], **options: Unpack[PathFigure]) -> Figure:
    """Several paths, or the curves of several cross-validations, in one figure."""
    if not results or not all(isinstance(own, Path | Tuned) for own in results):
        raise TypeError("give a list of paths, or of cross-validations")
    return Figure(ask("draw", [own._handle for own in results], options))
