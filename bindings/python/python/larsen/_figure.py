"""Figures."""

from dataclasses import dataclass

from ._calling import File, ask


@dataclass(frozen=True, repr=False)
class Figure:
    """An SVG, which shows itself in a notebook."""

    svg: str

    def save(self, file: File) -> None:
        """Writes it, replacing any old file in one step."""
        ask("save", keywords={"file": file, "text": self.svg})

    def _repr_svg_(self) -> str:
        return self.svg

    def __str__(self) -> str:
        return self.svg

    def __repr__(self) -> str:
        return "<larsen.Figure: show it in a notebook, or save('figure.svg')>"
