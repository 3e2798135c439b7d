"""One item of a data set."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from blindcal.digest import digest
from blindcal.items.content import Content


@dataclass(frozen=True, slots=True)
class ItemRecord:
    key: str
    content: Content
    fields: dict[str, str]
    """Columns that nobody is shown, and any other that results are grouped by.

    What the user's file called each image is here too, under the image's reference.
    """
    written: Content | None = field(default=None, compare=False)
    """With its images as the user's file gives them. It is not stored."""

    @property
    def identity(self) -> str:
        return digest(self.key, self.content.to_json())


def data_hash(items: Sequence[ItemRecord], identities: Sequence[str]) -> str:
    """Names a data set. The items' identities are slow to work out, and callers have them."""
    return digest(identities, [digest(item.fields) for item in items])
