"""How a judge's numbers become verdicts."""

from typing import Literal

from blindcal.schemes.base import Scheme
from blindcal.strict import StrictModel


class Scoring(StrictModel):
    positive: str | None = None
    """The label that a high score means. A rating scale needs none."""
    threshold: float | Literal["auto"] = "auto"
    """A score at or above it is positive."""

    def applies_to(self, scheme: Scheme) -> bool:
        if self.positive is None:
            return scheme.ratings is not None
        return len(scheme.label_names) == 2 and self.positive in scheme.label_names
