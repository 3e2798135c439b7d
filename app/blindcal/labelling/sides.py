"""Which way round a person sees a pair. The browser is never told which answer is A."""

from dataclasses import dataclass
from typing import Any

from blindcal.digest import digest
from blindcal.items.content import Content
from blindcal.schemes.base import Scheme


@dataclass(frozen=True)
class Sides:
    rater: str
    item_id: int

    @property
    def are_swapped(self) -> bool:
        return int(digest("sides", self.rater, self.item_id), 16) % 2 == 1

    def arrange(self, content: Content) -> Content:
        return content.swapped() if self.are_swapped else content

    def translate(self, scheme: Scheme, answer: Any) -> Any:
        """From the page's terms to the stored ones, or back: a swap undoes itself."""
        return scheme.swapped(answer) if self.are_swapped and answer is not None else answer
