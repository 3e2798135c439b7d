"""A draft's files. They arrive as uploads only: the browser never names a path on the server."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from werkzeug.datastructures import FileStorage

from blindcal.config.problems import Location
from blindcal.config.settings import Columns, JudgeCalibration
from blindcal.errors import InputError
from blindcal.files.store import FileStore
from blindcal.files.table import Table, as_text
from blindcal.formats.recognising import known_suffixes, read_items_file
from blindcal.formats.results.reading import result_suffixes
from blindcal.messages import Message, message
from blindcal.web.wizard.controls import Choice, Control, Pairs, bind
from blindcal.web.wizard.document import CALIBRATION, Document, get, name_of, put

TOP_ROWS = 20
MAX_CATEGORIES = 10
MAX_CATEGORY_LENGTH = 30
LIKELY_COLUMNS = ("id", "text", "item_id", "label")
ANY_BYTES = "latin_1"


class Peek(NamedTuple):
    top: Table
    row_count: int
    categories: dict[str, list[str]]
    """The sorted values of each column that repeats a few short ones."""


@lru_cache(maxsize=64)
def peek(path: Path, encoding: str | None = None) -> Peek:
    """The first rows of a kept file. Its path holds its hash, so the cache cannot go stale."""
    return peek_into(read_items_file(path, LIKELY_COLUMNS, encoding))


def peek_into(table: Table) -> Peek:
    top = table.with_rows(islice(table.rows, TOP_ROWS))
    return Peek(top, len(table.lines), _categories(table))


def _categories(table: Table) -> dict[str, list[str]]:
    found = {column: Counter[str]() for column in table.columns}
    for row in table.rows:
        for column, counts in list(found.items()):
            if value := as_text(row.cells.get(column)).strip():
                counts[value] += 1
            if len(counts) > MAX_CATEGORIES or len(value) > MAX_CATEGORY_LENGTH:
                del found[column]
        if not found:
            break
    return {
        column: sorted(counts) for column, counts in found.items() if counts.total() > len(counts)
    }


@dataclass(frozen=True)
class FileList:
    at: Location
    label: Message
    hint: Message

    @property
    def accept(self) -> str:
        return ",".join(
            dict.fromkeys(
                [*known_suffixes(), *([*result_suffixes(), ".zip"] if self is ITEMS else ())]
            )
        )

    @property
    def name(self) -> str:
        return name_of(self.at)

    def paths(self, document: Document) -> list[str]:
        return list(get(document, self.at, []))

    def peeks(self, document: Document, store: FileStore) -> dict[str, Peek]:
        return {path: self._peek(document, store.folder / path) for path in self.paths(document)}

    def _peek(self, document: Document, path: Path) -> Peek:
        """Items are shown even if garbled, so that their encoding can be put right."""
        chosen = document.get("encoding")
        for encoding in dict.fromkeys([chosen, None, ANY_BYTES]) if self is ITEMS else ():
            with suppress(InputError):
                return peek(path, encoding)
        return peek(path)

    def mapping(self, document: Document, store: FileStore, at: Location) -> list[Control]:
        """Controls that say which of its files' columns are which, and what odd labels mean."""
        paths = [path for each in self.peeks(document, store).values() for path in each.top.paths]
        columns = {path: path for path in paths}
        if not columns:
            return []
        choices = (
            Choice(
                "item_id", message("field_column_item_id", "The item's id is in"), options=columns
            ),
            Choice(
                "by",
                message("field_column_by", "Who gave it is in"),
                options={"": message("option_rater_or_judge", "rater or judge")} | columns,
            ),
            Choice("label", message("field_column_label", "The label is in"), options=columns),
            Choice(
                "scheme",
                message("field_column_scheme", "The question's name is in"),
                message("hint_column_scheme", "Not needed with one question."),
                options=columns,
            ),
        )
        spellings = Pairs(
            "spellings",
            message("field_spellings", "Other spellings of the labels"),
            message("hint_spellings", "One on each line, such as pos = positive."),
        )
        return bind(Columns, at, *choices) + bind(JudgeCalibration, CALIBRATION, spellings)

    def add(self, document: Document, upload: FileStorage, store: FileStore) -> None:
        """Keep a readable table, in place of any earlier one of the same name."""
        kept = store.keep(upload.stream, upload.filename or "")
        self._peek(document, store.folder / kept)
        by_name = {Path(path).name: path for path in [*self.paths(document), kept]}
        put(document, self.at, list(by_name.values()))

    def remove(self, document: Document, unwanted: str) -> None:
        if unwanted in self.paths(document):
            get(document, self.at).remove(unwanted)


ITEMS = FileList(
    ("data_files",),
    message("field_items_file", "File of items"),
    message(
        "hint_items_file",
        "CSV, Excel, JSON or Parquet, with one item in each row; a Label Studio export; or the "
        "results of Inspect, promptfoo, DeepEval, Ragas, MLflow or Langfuse. If the items have "
        "images, add a zip of them.",
    ),
)
RECORDED = FileList(
    (*CALIBRATION, "recorded"),
    message("field_verdicts_file", "Recorded verdicts"),
    message(
        "hint_verdicts_file",
        "A table of item_id, judge, scheme, sample and label, or Label Studio's predictions. "
        "It is never previewed, so you can still label blind.",
    ),
)
LABELS = FileList(
    (*CALIBRATION, "human", "labels"),
    message("field_labels_file", "Existing human labels"),
    message(
        "hint_labels_file",
        "A table of item_id, rater, scheme and label, or a Label Studio or Potato export. "
        "It is never previewed, so you can still label blind.",
    ),
)
