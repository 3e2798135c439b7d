"""What an import format provides. A new one is a subclass, in its own module in this package."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from blindcal.config.settings import Settings
from blindcal.errors import InputError
from blindcal.files.table import Row, Table, as_text, is_same
from blindcal.formats.joining import ItemFinder
from blindcal.items.content import Content
from blindcal.messages import Message, message, sentences
from blindcal.schemes.base import Scheme


@dataclass(frozen=True)
class ImportTarget:
    """The study that labels or verdicts are read for."""

    settings: Settings
    contents: Mapping[str, Content]
    """By the item's id."""
    written: Mapping[str, Content] = field(default_factory=dict)
    """Those that have images, as the user's file gives them. Other tools' files do the same."""

    @cached_property
    def schemes(self) -> dict[str, Scheme]:
        return {scheme.name: scheme for scheme in self.settings.annotation_schemes}

    @cached_property
    def finder(self) -> ItemFinder:
        return ItemFinder({**self.contents, **self.written}, self.settings.item_properties)

    def key_of(self, data: Mapping[str, object], likely: object = None) -> str:
        """The item that another tool's record is about: by its id, or else by its content."""
        id_key = self.settings.item_properties.id_key
        own = next((cell for name, cell in data.items() if is_same(name, id_key)), None)
        return self.finder.key_of(data, likely) if own is None else as_text(own)


class Format:
    """Each method gives None for a file that is not this format's, and the next format is tried."""

    suffixes: ClassVar[tuple[str, ...]] = ()
    """The endings of the files that `load` is tried on."""
    headers: ClassVar[tuple[str, ...]] = ()
    """Columns by which its header is found, in a grid that has titles above it."""
    is_fallback: ClassVar[bool] = False
    """It takes any table, so it is tried last."""

    def load(self, path: Path, expected: Collection[str], encoding: str | None) -> Table | None:
        """A row for each record. Only for a file that is not a plain table, such as an archive."""
        return None

    def items(self, table: Table) -> Table | None:
        """A row for each item, with the columns that the user may choose from."""
        return None

    def labels(self, table: Table, target: ImportTarget) -> Table | None:
        """Rows of `item_id`, `rater`, `scheme` and `label`, and optionally `status`."""
        return None

    def verdicts(self, table: Table, target: ImportTarget) -> Table | None:
        """Rows of `item_id`, `judge`, `scheme` and `label` or `raw`.

        Optionally also `sample`, `order`, `reason` and `abstained`.
        """
        return None


def converted(
    table: Table, tool: str, rows: Iterable[Row], left_out: Counter[Message] | None = None
) -> Table:
    """`rows` is lazy and may assume the tool's layout: a surprise becomes an InputError.

    While it runs, it counts in `left_out` what it passes over. Each message takes a `count`.
    """
    try:
        result = table.with_rows(rows, message("read_as_tool", "read as {tool}", tool=tool))
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise InputError(
            message(
                "export_misshapen",
                "{name} looks like {tool}, but does not have the expected structure: {cause}.",
                name=table.name,
                tool=tool,
                cause=repr(error),
            )
        ) from None
    remarks = [remark(count=count) for remark, count in (left_out or {}).items() if count]
    if not result.lines:
        refusal = message(
            "export_without_answers",
            "{name} looks like {tool}, but holds no answer to this study's questions. "
            "Give each question the same name as it has in that file.",
            name=table.name,
            tool=tool,
        )
        also = message("export_also", "Blindcal also {remarks:commas}.", remarks=remarks)
        raise InputError(sentences(refusal, also) if remarks else refusal)
    for remark in remarks:
        result.note(remark)
    return result
