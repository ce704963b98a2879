"""A path, and what is at positions on it."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ._calling import File, Result, field, read_only
from ._figure import Figure
from ._model import Model
from ._options import Data, Estimate, Floats, Integers, PathFigure, Positions, Scale
from ._tables import as_table

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Path(Result):
    """The coefficients for one λ₂, from the empty model onwards: exact, or for the other penalties on a grid.

    A position is one of the keywords `fraction` (s), `norm`, `penalty` (λ₁), `step`, `variables` and `criterion`.
    `naive=True` or `corrected=True` beside it asks for that estimate.
    """

    lambda2: float = field()
    estimate: str = field()
    steps: int = field()
    #: Why it ends where it does, such as "complete" or "max_variables".
    stop: str = field()
    #: The worst breach of the optimality conditions that the fit's own check found.
    measured_error: float | None = field()
    constant_columns: Integers = field()
    dependent_columns: Integers = field()

    @cached_property
    def knots(self) -> dict[str, Any]:
        """The table of `larsen knots` by column, as `pandas.DataFrame` takes it. A criterion that is absent is NaN."""
        found = self._ask("knots")
        moves: dict[str, list[list[str]]] = {kind: [[] for _ in range(self.steps + 1)] for kind in ("entered", "left")}
        for knot, column, sign in zip(
            *(found["events"][key].tolist() for key in ("knot", "column", "sign")), strict=True
        ):
            moves["entered" if sign > 0 else "left"][knot].append(self.names[column])
        return read_only(found["columns"]) | moves

    @property
    def penalty_factors(self) -> Floats:
        """Each term's, with any adaptive weights."""
        factors: Floats = self._ask("scaling")["penalty_factors"]
        return factors

    def at(self, **position: Unpack[Positions]) -> Model:
        """The model at one position, or without any at the path's own choice."""
        return Model(self._ask("at", position))

    def coefficients(self, *, scale: Scale | None = None, **positions: Unpack[Positions]) -> Floats:
        """A row for each term, and a column for each of a list of positions; by default every knot."""
        values: Floats = self._ask("coefficients", {"scale": scale, **positions})["values"]
        return values[:, 0] if is_single(positions) else values

    def intercepts(self, **positions: Unpack[Positions]) -> Floats:
        """Those that go with `coefficients`."""
        values: Floats = self._ask("coefficients", {"columns": [], **positions})["intercepts"]
        return values

    def predict(self, X: Data, **positions: Unpack[Positions]) -> Floats:
        """As for a model, with a column for each of a list of positions."""
        values: Floats = self._ask("predict", positions, as_table(X))
        return values if any(np.ndim(own) for own in where(positions)) else values[:, 0]

    def with_estimate(self, **estimate: Unpack[Estimate]) -> Path:
        """The same path, in the naive or the corrected estimate."""
        return Path(self._ask("path", estimate))

    def equivalents(self, **position: Unpack[Positions]) -> dict[str, dict[str, float]]:
        """The parameters with which glmnet and scikit-learn reach the naive estimate there."""
        return {package: own for found in self._ask("equivalents", position) for package, own in found.items()}

    def plot(self, **options: Unpack[PathFigure]) -> Figure:
        """The coefficients along the path. A position is marked."""
        return Figure(self._ask("draw", options))

    def save(self, file: File) -> None:
        """Writes the file of `larsen fit`. With as many columns as rows, the rows can be rebuilt from it."""
        self._ask("save", {"file": file})

    def __repr__(self) -> str:
        return f"<larsen.Path: {self._fields['title']}, {self.steps} steps>"


def where(positions: Mapping[str, Any]) -> list[Any]:
    return [own for name, own in positions.items() if name not in Estimate.__annotations__ and own is not None]


def is_single(positions: Mapping[str, Any]) -> bool:
    return [np.ndim(own) for own in where(positions)] == [0]
