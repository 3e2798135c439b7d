"""Matches a draft's questions to the names that its files of verdicts and labels use."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from blindcal.config.problems import Location
from blindcal.files.store import FileStore
from blindcal.files.table import as_text
from blindcal.files.writing import unguarded
from blindcal.formats.recognising import read_items_file
from blindcal.messages import Message, message
from blindcal.web.wizard.document import CALIBRATION, Document, get
from blindcal.web.wizard.uploads import LABELS, LIKELY_COLUMNS, RECORDED
from blindcal.web.wizard.wording import HUMAN

DEFAULT_NAME = "label"
COLUMNS_AT = {RECORDED: (*CALIBRATION, "recorded_columns"), LABELS: (*HUMAN, "columns")}
NAME_PARAMETERS = {"recorded_scheme_unknown": "given", "label_of_unknown_scheme": "name"}
"""By the code of a row's problem, the parameter that holds the unknown name."""
UNKNOWN = message(
    "form_question_unknown",
    "An uploaded file names the question “{name}”, but no question has that short name.",
)


def adopt_name(document: Document, store: FileStore) -> None:
    """A single question that still has the default name takes the one name that the files use."""
    questions = document["annotation_schemes"]
    is_unnamed = [row.get("name") for row in questions] == [DEFAULT_NAME]
    if is_unnamed and not get(document, (*CALIBRATION, "schemas")):
        names = _names_in_files(document, store)
        if len(names) == 1:
            (questions[0]["name"],) = names


def unknown_name(
    document: Document, store: FileStore, error: Message
) -> tuple[Location, Message] | None:
    """One problem at a short name, in place of an error that repeats it for every row."""
    name = next(filter(None, _unknown_names(error)), None)
    if name is None:
        return None
    used, questions = _names_in_files(document, store), document["annotation_schemes"]
    number = next((n for n, row in enumerate(questions) if row.get("name") not in used), 0)
    return ("annotation_schemes", number, "name"), UNKNOWN(name=name)


def _unknown_names(said: object) -> Iterator[str]:
    if isinstance(said, list):
        for part in said:
            yield from _unknown_names(part)
    elif isinstance(said, Message) and said.code in NAME_PARAMETERS:
        yield said.params[NAME_PARAMETERS[said.code]]
    elif isinstance(said, Message):
        yield from _unknown_names(list(said.params.values()))


def _names_in_files(document: Document, store: FileStore) -> set[str]:
    return {
        name
        for files, at in COLUMNS_AT.items()
        for path in files.paths(document)
        for name in _values(store.folder / path, get(document, (*at, "scheme"), "scheme"))
    }


@lru_cache(maxsize=16)
def _values(path: Path, wanted: str) -> frozenset[str]:
    """A kept file's path holds its hash, so the cache cannot go stale."""
    table = read_items_file(path, LIKELY_COLUMNS)
    column = table.column(wanted)
    cells = {as_text(row.cells.get(column)) for row in table.rows} if column else set()
    return frozenset(unguarded(cell).strip() for cell in cells) - {""}
