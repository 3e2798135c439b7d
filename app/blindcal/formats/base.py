"""What an import format provides. A new one is a subclass, in its own module in this package."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from blindcal.config.settings import Settings
from blindcal.errors import InputError
from blindcal.files.table import Row, Table, as_text, is_same
from blindcal.items.content import Content
from blindcal.messages import message
from blindcal.schemes.base import Scheme


@dataclass(frozen=True)
class ImportTarget:
    """The study that labels or verdicts are read for."""

    settings: Settings
    contents: Mapping[str, Content]
    """By the item's id."""

    @cached_property
    def schemes(self) -> dict[str, Scheme]:
        return {scheme.name: scheme for scheme in self.settings.annotation_schemes}

    def key_of(self, data: Mapping[str, object]) -> str:
        """The item that another tool's record is about: by its id or, without one, by its text."""
        properties = self.settings.item_properties
        own = next((cell for name, cell in data.items() if is_same(name, properties.id_key)), None)
        if own is not None:
            return as_text(own)
        text = as_text(data.get(properties.text_key))
        keys = self._keys_by_text.get(text, [])
        if len(keys) == 1:
            return keys[0]
        # No item has this id, so each row that carries it is listed as a problem.
        return str(
            message(
                "record_matches_no_item",
                "(no id, and {count} items have the text {text})",
                count=len(keys),
                text=text[:40],
            )
        )

    @cached_property
    def _keys_by_text(self) -> dict[str, list[str]]:
        keys = defaultdict(list)
        for key, content in self.contents.items():
            keys[content.text].append(key)
        return keys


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


def converted(table: Table, tool: str, rows: Iterable[Row]) -> Table:
    """`rows` is lazy and may assume the tool's layout: a surprise becomes an InputError."""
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
    if not result.lines:
        raise InputError(
            message(
                "export_without_answers",
                "{name} looks like {tool}, but holds no answer to this study's questions. "
                "Give each question the same name as it has in that file.",
                name=table.name,
                tool=tool,
            )
        )
    return result
