"""The fitted form of every straight-line model."""

from dataclasses import dataclass

from surveyml.arrays import Floats
from surveyml.outcomes import FAMILIES


@dataclass(frozen=True)
class Linear:
    coefficients: Floats
    """Columns × outputs; a column that was dropped has zeros."""
    intercepts: Floats
    """One per output; for `cumulative`, the rising cut points."""
    link: str
    """That of a family of outcomes."""

    def predict(self, matrix: Floats) -> Floats:
        family = next(family for family in FAMILIES.values() if family.link == self.link)
        return family.predict(matrix @ self.coefficients, self.intercepts)

    def require_sound(self) -> None:
        if all(family.link != self.link for family in FAMILIES.values()):
            raise ValueError(f"this version has no link {self.link!r}")
