"""The exact elastic-net and lasso path, by Zou and Hastie's LARS-EN.

>>> path = larsen.path(X, y, lambda2=0.1)
>>> path.at(fraction=0.45).predict(X)
>>> larsen.cv(X, y).model.coef

Keywords are the options of the `larsen` command, with underscores.
"""

from typing import TYPE_CHECKING

from ._figure import Figure
from ._fitting import cv, load, path, side_by_side, stability
from ._model import Model, Score
from ._moments import Moments, moments
from ._path import Path
from ._resampled import Choice, Curve, Nested, Stability, Tuned

if TYPE_CHECKING:
    from ._estimators import LarsEN as LarsEN
    from ._estimators import LarsENCV as LarsENCV

    __version__: str

# The estimators are left out, so that `import *` works without scikit-learn.
__all__ = [
    "Choice",
    "Curve",
    "Figure",
    "Model",
    "Moments",
    "Nested",
    "Path",
    "Score",
    "Stability",
    "Tuned",
    "cv",
    "load",
    "moments",
    "path",
    "side_by_side",
    "stability",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # These take far longer to import than all the rest.
        if name in ("LarsEN", "LarsENCV"):
            from . import _estimators

            return getattr(_estimators, name)
        if name == "__version__":
            from importlib.metadata import version

            return version("larsen")
        raise AttributeError(f"module 'larsen' has no attribute {name!r}")
