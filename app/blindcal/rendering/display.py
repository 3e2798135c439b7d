"""How the report and the tuning pages show a study's items."""

from collections.abc import Callable
from dataclasses import dataclass

from blindcal.items.content import Content
from blindcal.items.formats import BY_SHAPE, Formats
from blindcal.items.images import Image
from blindcal.items.parts import Parts, parts_of
from blindcal.items.summary import summary_of

MOST_THUMBNAILS = 4


@dataclass(frozen=True)
class ItemDisplay:
    formats: Formats = BY_SHAPE
    image_address: Callable[[Image], str | None] | None = None

    def parts(self, content: Content) -> Parts:
        return parts_of(content, self.formats)

    def summary(self, content: Content, answer: int | None = None) -> str:
        return summary_of(content, self.formats, answer)

    def thumbnails(self, content: Content) -> list[str]:
        """The addresses of the item's first images."""
        if not self.image_address:
            return []
        return list(filter(None, map(self.image_address, content.images[:MOST_THUMBNAILS])))
