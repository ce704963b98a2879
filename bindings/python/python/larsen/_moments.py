"""All that a fit needs from tall data."""

from __future__ import annotations

from ._calling import Result, ask, field
from ._options import Floats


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
