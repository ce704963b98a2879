"""scikit-learn estimators. They keep a model, and never the path."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._fitting import cv, path
from ._model import Model
from ._options import Criterion, Data, Floats, Integers
from ._tables import is_frame

try:
    from sklearn.base import BaseEstimator, RegressorMixin
    from sklearn.model_selection import check_cv
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError("LarsEN and LarsENCV need scikit-learn 1.6 or later") from error

POSITIONS = ("fraction", "norm", "penalty", "step", "variables", "criterion")
STOPS = {"fraction": "max_fraction", "penalty": "min_penalty", "variables": "max_variables"}


@dataclass(eq=False, repr=False, kw_only=True)
class Estimator(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """The options of every fit, as `larsen.path` takes them. None leaves one to the library."""

    fit_intercept: bool = True
    normalize: bool | None = None
    naive: bool = False
    corrected: bool = False
    max_steps: int | None = None
    max_variables: int | None = None
    min_penalty: float | None = None
    max_fraction: float | None = None
    penalty_factors: ArrayLike | Mapping[str, float] | None = None
    positive: bool = False
    signs: ArrayLike | None = None
    method: str | None = None
    adaptive: float | None = None
    garrote: bool = False
    first_fit: tuple[float, float] | None = None
    scad: float | None = None
    mcp: float | None = None
    lq: float | None = None
    group_lasso: bool = False
    orthonormal_groups: bool = False
    sup_norm: bool = False
    term_groups: ArrayLike | Mapping[str, str | float] | None = None
    penalties: ArrayLike | None = None
    categorical: Sequence[str] | None = None
    reference: Mapping[str, str | float] | None = None
    impute: bool = False
    threads: int | None = None
    memory_limit: int | str | None = None

    def predict(self, X: Data) -> Floats:
        check_is_fitted(self)
        return self.model_.predict(validate_data(self, X, reset=False, **checks(X)))

    def _read(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None) -> tuple[Data, Any, dict[str, Any]]:
        """The data as scikit-learn's conventions have it, and the library's keywords."""
        X, y = validate_data(self, X, y, y_numeric=True, ensure_min_samples=2, **checks(X))
        options = self.get_params(deep=False)
        options["intercept"] = options.pop("fit_intercept")
        if sample_weight is not None:
            weights = np.asarray(sample_weight)
            if not weights.any():
                raise ValueError("the sample weights are all zero")
            options["counts"] = np.full(np.shape(y)[0], weights) if weights.ndim == 0 else weights
        return X, y, options

    def _keep(self, model: Model) -> None:
        self.model_, self.coef_, self.intercept_ = model, model.coef.copy(), model.intercept

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = not self.impute
        tags.input_tags.allow_nan = self.impute
        return tags


def checks(X: Data) -> dict[str, Any]:
    """A frame keeps its categories, and the library finds what is not finite as it reads."""
    return {"skip_check_array": is_frame(X), "accept_sparse": ["csc", "csr"], "ensure_all_finite": False}


@dataclass(eq=False, repr=False)
class LarsEN(Estimator):
    """The elastic net at one position of its exact path: by default the end, or the answer of `glmnet` or `sklearn`.

    Give one of `fraction`, `norm`, `penalty`, `step`, `variables` and `criterion`. The other parameters are those of
    `larsen.path`. After fitting it has `coef_`, `intercept_` and `model_`, whose `names` go with `coef_`.
    """

    lambda2: float | None = None
    fraction: float | None = None
    _: KW_ONLY
    norm: float | None = None
    penalty: float | None = None
    step: float | None = None
    variables: int | None = None
    criterion: Criterion | None = None
    noise_variance: float | None = None
    glmnet: tuple[float, float] | None = None
    sklearn: tuple[float, float] | None = None
    sklearn_scaled: tuple[float, float] | None = None

    def fit(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None) -> LarsEN:
        """A sample weight of 2 is the row twice, as elsewhere in scikit-learn."""
        X, y, options = self._read(X, y, sample_weight)
        position = {name: own for name in POSITIONS if (own := options.pop(name)) is not None}
        is_on_grid = any(options[name] for name in ("scad", "mcp", "lq", "group_lasso", "sup_norm"))
        if not is_on_grid and all(options[name] is None for name in ("max_steps", *STOPS.values())):
            # The rest of the path would be thrown away.
            options |= {STOPS[name]: own for name, own in position.items() if name in STOPS}
        fitted = path(X, y, **options)
        self._keep(fitted.at(**position or ({} if fitted._fields["has_choice"] else {"step": fitted.steps})))
        return self


@dataclass(eq=False, repr=False)
class LarsENCV(Estimator):
    """The elastic net at the position and λ₂ that exact cross-validation chooses.

    The parameters are those of `larsen.cv`. In place of `folds`, `cv` takes a splitter of scikit-learn's that holds out
    each row once. After fitting it has `coef_`, `intercept_`, `model_`, `lambda2_`, `fraction_`, `best_`, `curves_`
    and `nested_`.
    """

    lambda2: ArrayLike | None = None
    _: KW_ONLY
    folds: int | None = None
    cv: Any = None
    seed: int | None = None
    leave_one_out: bool = False
    forward_chaining: bool = False
    repeats: int | None = None
    nested: bool = False
    by: str | None = None
    grid: int | None = None
    grid_values: ArrayLike | None = None
    one_se: bool = False

    def fit(
        self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> LarsENCV:
        """Each of the `groups` stays whole in one fold. Sample weights are as for `LarsEN`."""
        X, y, options = self._read(X, y, sample_weight)
        if (splitter := options.pop("cv")) is None:
            options["group_column"] = groups
        elif self.folds is not None:
            raise ValueError("give `cv` or `folds`, not both")
        else:
            options["fold_column"] = fold_ids(list(check_cv(splitter).split(X, y, groups)), X.shape[0])
        tuned = cv(X, y, **options)
        self._keep(tuned.model)
        self.lambda2_, self.fraction_ = tuned.model.lambda2, tuned.model.fraction
        self.best_, self.curves_, self.nested_ = tuned.best, tuned.curves, tuned.nested
        return self


def fold_ids(splits: Sequence[tuple[Any, Any]], rows: int) -> Integers:
    ids = np.full(rows, -1)
    for fold, (_, held_out) in enumerate(splits):
        ids[held_out] = fold
    everything = np.arange(rows)
    if ids.min() < 0 or any(
        not np.array_equal(np.sort(everything[training]), np.flatnonzero(ids != fold))
        for fold, (training, _) in enumerate(splits)
    ):
        raise ValueError(
            "`cv` must hold out each row once, and train on all the others; "
            "for other schemes there are `repeats` and `forward_chaining`"
        )
    return ids
