"""The results of cross-validation and of stability selection."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from ._calling import File, Result, field
from ._figure import Figure
from ._model import Model
from ._options import CurveFigure, Data, FigureOptions, Floats
from ._path import Path

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass(frozen=True)
class Choice:
    """A λ₂, an estimate and a position, with the cross-validated error there."""

    lambda2: float
    estimate: str
    #: The position on the tuning axis: by default the fraction.
    s: float
    #: The mean squared error. It was chosen for being low, so it is optimistic.
    error: float
    standard_error: float
    #: Whether an early stop ends the search here.
    at_edge: bool
    r2: float | None
    variables: int | None


@dataclass(frozen=True)
class Nested:
    """The error of the whole procedure, choosing included."""

    error: float
    standard_error: float
    r2: float | None


@dataclass(frozen=True, eq=False)
class Curve:
    """The cross-validated error of one λ₂, from the most regularised position to the least."""

    lambda2: float
    estimate: str
    s: Floats
    error: Floats
    standard_error: Floats
    #: A row for each fold, unless there are very many.
    fold_errors: Floats
    best: Choice


class Tuned(Result):
    """The curves and choices of a cross-validation, and the path refitted on all the rows."""

    #: What `s` measures.
    by: str = field()
    folds: int = field()
    repeats: int = field()
    #: Each row's out-of-fold prediction, if those were asked for; NaN for a row that was never held out.
    predictions: Floats | None = field()
    #: "largest" or "smallest", if a λ₂ beyond the list may do better.
    lambda2_edge: str | None = field()

    @property
    def best(self) -> Choice:
        """The least error over all λ₂ and positions."""
        return Choice(**self._fields["best"])

    @property
    def one_se(self) -> Choice:
        """The most regularised position within one standard error of that."""
        return Choice(**self._fields["one_se"])

    @property
    def choice(self) -> Choice:
        """The one of those that `model` is at."""
        return Choice(**self._fields["choice"])

    @property
    def nested(self) -> Nested | None:
        """The error to report, with `nested=True`."""
        return None if self._fields["nested"] is None else Nested(**self._fields["nested"])

    @cached_property
    def curves(self) -> list[Curve]:
        """One for each λ₂."""
        return [Curve(**own | {"best": Choice(**own["best"])}) for own in self._fields["curves"]]

    @cached_property
    def model(self) -> Model:
        return Model(self._fields["model"])

    @cached_property
    def one_se_model(self) -> Model:
        return Model(self._fields["one_se_model"])

    @cached_property
    def path(self) -> Path:
        """At the best λ₂, with the choice as its own."""
        return Path(self._ask("path"))

    def predict(self, X: Data) -> Floats:
        """By `model`."""
        return self.model.predict(X)

    def plot(self, **options: Unpack[CurveFigure]) -> Figure:
        """The curves."""
        return Figure(self._ask("draw", options))

    def plot_predictions(self, **options: Unpack[FigureOptions]) -> Figure:
        """The observations against their out-of-fold predictions."""
        return Figure(self._ask("draw", {"predictions": True, **options}))

    def save(self, file: File, *, keep_path: bool | None = None) -> None:
        """Writes the file of `larsen cv`. With as many columns as rows, it holds the path only on request."""
        self._ask("save", {"file": file, "keep_path": keep_path})

    def __repr__(self) -> str:
        own = self.choice
        return f"<larsen.Tuned: λ₂ = {own.lambda2:g}, {own.estimate}, {self.by} {own.s:.3g}, error {own.error:.4g}>"


class Stability(Result):
    """How often each term is selected in random halves of the rows."""

    frequency: Floats = field()
    threshold: float = field()
    #: The most variables in each half's model.
    variables: int = field()
    subsamples: int = field()
    false_positives: float = field()

    @property
    def terms(self) -> list[str]:
        """The names that go with `frequency`."""
        return self.names

    @property
    def selected(self) -> list[str]:
        """The terms that reach the threshold, the most frequent first."""
        return [self.names[j] for j in self._fields["selected"]]

    def plot(self, **options: Unpack[FigureOptions]) -> Figure:
        """The highest frequencies, with the threshold."""
        return Figure(self._ask("draw", options))

    def __repr__(self) -> str:
        return f"<larsen.Stability: {self.selected} reach {self.threshold:.3g}>"
