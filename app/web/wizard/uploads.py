"""A draft's files. They arrive as uploads only: the browser never names a path on the server."""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from werkzeug.datastructures import FileStorage

from app.config.loading import Location
from app.files.store import FileStore
from app.files.tables import READERS, Table, read_table
from app.web.wizard.document import CALIBRATION, Document, get, name_of, put

PREVIEW_ROWS = 4


class Peek(NamedTuple):
    top: Table
    row_count: int


@lru_cache(maxsize=64)
def peek(path: Path) -> Peek:
    """The first rows of a kept file. Its path holds its hash, so the cache cannot go stale."""
    table = read_table(path)
    return Peek(replace(table, rows=table.rows[:PREVIEW_ROWS]), len(table.rows))


@dataclass(frozen=True)
class FileList:
    at: Location
    label: str
    hint: str
    accept = ",".join(READERS)

    @property
    def name(self) -> str:
        return name_of(self.at)

    def paths(self, document: Document) -> list[str]:
        return list(get(document, self.at, []))

    def peeks(self, document: Document, store: FileStore) -> dict[str, Peek]:
        return {path: peek(store.folder / path) for path in self.paths(document)}

    def add(self, document: Document, upload: FileStorage, store: FileStore) -> None:
        """Keep a readable table, in place of any earlier one of the same name."""
        kept = store.keep(upload.stream, upload.filename or "")
        peek(store.folder / kept)
        by_name = {Path(path).name: path for path in [*self.paths(document), kept]}
        put(document, self.at, list(by_name.values()))

    def remove(self, document: Document, unwanted: str) -> None:
        if unwanted in self.paths(document):
            get(document, self.at).remove(unwanted)


ITEMS = FileList(("data_files",), "Items", "CSV, TSV or JSON Lines, with one item in each row.")
RECORDED = FileList(
    (*CALIBRATION, "recorded"),
    "Recorded verdicts",
    "A table with the columns item_id, judge, scheme, sample and label. "
    "It is never previewed, so you can still label blind.",
)
LABELS = FileList(
    (*CALIBRATION, "human", "labels"),
    "Existing human labels",
    "A table with the columns item_id, rater, scheme and label. "
    "It is never previewed, so you can still label blind.",
)
