"""The keywords, for type checkers and editors. The library checks them, and holds their defaults."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
#: An array in any order, a pandas or polars frame, or a SciPy sparse matrix.
Data = Any
#: A value for each row, or the name of a column of them.
PerRow = ArrayLike | str
#: True for a line on standard error, or a function of what is done and the total.
Progress = bool | Callable[[int, int], object]
Scale = Literal["original", "unit-norm", "population-sd", "sample-sd"]
Axis = Literal["fraction", "norm", "step", "penalty"]
Criterion = Literal["cp", "aic", "bic", "gcv"]


class DataOptions(TypedDict, total=False):
    response: str
    weights: PerRow | None
    counts: PerRow | None
    column_names: Sequence[str]
    ignore: str | Sequence[str]
    label: str
    categorical: str | Sequence[str]
    reference: Mapping[str, str | float]
    drop_missing: bool
    threads: int | None
    memory_limit: int | str | None


class Estimate(TypedDict, total=False):
    naive: bool
    corrected: bool
    estimate: Literal["naive", "corrected"]


class FitOptions(DataOptions, Estimate, total=False):
    impute: bool
    lambda2: ArrayLike | None
    glmnet: tuple[float, float]
    sklearn: tuple[float, float]
    sklearn_scaled: tuple[float, float]
    intercept: bool
    no_intercept: bool
    normalize: bool
    no_normalize: bool
    max_steps: int | None
    max_variables: int | None
    min_penalty: float | None
    max_fraction: float | None
    penalty_factors: ArrayLike | Mapping[str, float]
    positive: bool
    signs: ArrayLike
    method: Literal["lasso", "lar"]
    adaptive: float
    garrote: bool
    first_fit: tuple[float, float]
    noise_variance: float
    scad: float
    mcp: float
    lq: float
    group_lasso: bool
    orthonormal_groups: bool
    sup_norm: bool
    term_groups: ArrayLike | Mapping[str, str | float]
    penalties: ArrayLike
    for_saving: bool


class TuningOptions(FitOptions, total=False):
    folds: int | ArrayLike
    fold_column: PerRow
    group_column: PerRow
    leave_one_out: bool
    forward_chaining: bool
    seed: int
    repeats: int
    nested: bool
    predictions: bool
    by: Axis | Literal["refit-fraction"]
    rescale_folds: bool
    grid: int
    grid_values: ArrayLike
    one_se: bool
    keep_path: bool


class StabilityOptions(FitOptions, total=False):
    variables: int
    subsamples: int
    false_positives: float
    group_column: PerRow
    seed: int


class Positions(Estimate, total=False):
    fraction: ArrayLike
    norm: ArrayLike
    penalty: ArrayLike
    step: ArrayLike
    variables: ArrayLike
    criterion: Criterion | Sequence[Criterion]


class FigureOptions(TypedDict, total=False):
    title: str
    size: tuple[int, int]


class CurveFigure(FigureOptions, total=False):
    log: bool
    zoom: tuple[float, float]


class ModelFigure(FigureOptions, total=False):
    scale: Scale
    labels: int
    zoom: tuple[float, float]


class PathFigure(ModelFigure, Positions, total=False):
    axis: Axis
    log: bool
    highlight: str | Sequence[str]
