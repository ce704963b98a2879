"""One model from a path."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ._calling import File, Result, ask, field
from ._figure import Figure
from ._options import Data, FigureOptions, Floats, ModelFigure, PerRow, Scale
from ._tables import as_table, is_frame

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass(frozen=True)
class Score:
    """The errors of some predictions. R² is relative to the observations' own mean, and None if they are all equal."""

    rmse: float
    mae: float
    r2: float | None


class Model(Result):
    """An intercept and coefficients in the data's units. It holds nothing from which rows can be rebuilt."""

    coef: Floats = field("coefficients")
    intercept: float = field()
    lambda2: float = field()
    estimate: str = field()
    penalty: float = field()
    l1_norm: float = field()
    fraction: float = field()
    step: float = field()

    @property
    def selected(self) -> dict[str, float]:
        """The coefficients that are not 0, by name."""
        return {self.names[j]: float(self.coef[j]) for j in self.coef.nonzero()[0]}

    def coef_in(self, scale: Scale) -> Floats:
        """The coefficients per unit norm or per standard deviation of their columns."""
        values: Floats = self._ask("coefficients", {"scale": scale})["values"]
        return values[:, 0]

    def predict(self, X: Data) -> Floats:
        """An array's columns are taken by place. A frame's are found by name, and it needs only those in use."""
        values: Floats = self._ask("predict", table=as_table(X))
        return values[:, 0]

    def score(self, X: Data, y: PerRow | None = None) -> Score:
        """Without `y`, the response is the column that it was in the fit."""
        return Score(**self._ask("score", {"y": y}, as_table(X))[0])

    def plot(self, **options: Unpack[ModelFigure]) -> Figure:
        """The coefficients against the position of their columns, such as the wavelength."""
        return Figure(self._ask("draw", options))

    def plot_predictions(self, X: Data, y: PerRow, **options: Unpack[FigureOptions]) -> Figure:
        """The observations against the predictions."""
        observed = X[y] if isinstance(y, str) and is_frame(X) and y in X.columns else y
        return Figure(ask("draw", keywords={"observed": observed, "predicted": self.predict(X), **options}))

    def save(self, file: File) -> None:
        """Writes the file of `larsen export`, which holds only the columns in use."""
        self._ask("save", {"file": file})

    def __repr__(self) -> str:
        return f"<larsen.Model: {len(self.selected)} variables at s = {self.fraction:.3g}, λ₂ = {self.lambda2:g}>"
