"""One item of a data set."""

from dataclasses import dataclass

from blindcal.digest import digest
from blindcal.items.content import Content


@dataclass(frozen=True, slots=True)
class ItemRecord:
    key: str
    content: Content
    fields: dict[str, str]
    """Columns that nobody is shown, and any other that results are grouped by."""

    @property
    def identity(self) -> str:
        return digest(self.key, self.content.to_json())
