"""A judge as it is now, which may no longer be as a report found it."""

from collections.abc import Sequence
from typing import NamedTuple


class Candidate(NamedTuple):
    name: str
    fingerprint: str
    served_model: str | None = None
    """Whatever answered its latest call."""
    has_drifted: bool = False

    def change_from(self, served: Sequence[str]) -> str | None:
        """How its model differs from the one that gave a report's replies, if it does."""
        if served and self.served_model and self.served_model not in served:
            then = ", ".join(served)
            return f"It was calibrated on {then}, and is now served by {self.served_model}."
        if self.has_drifted:
            return "Its latest drift check, in any study, found more change than noise."
        return None
