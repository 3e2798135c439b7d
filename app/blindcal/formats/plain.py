"""Any table, with the columns that the user names."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path

from blindcal.config.settings import Columns
from blindcal.errors import InputError
from blindcal.files.reading import SUFFIXES, read_table
from blindcal.files.table import Row, Table
from blindcal.formats.base import Format, ImportTarget
from blindcal.messages import message, sentences

SAY_WHICH = message(
    "name_the_columns",
    "Say which column holds what: in the wizard, or in a config under columns (for labels) or "
    "recorded_columns (for verdicts).",
)
JOINED = message("rows_joined_on_content", "matched to items by their content")
NAMED_AFTER_FILE = message("giver_named_after_file", "all by “{name}”, named after the file")
GIVER = re.compile(
    r"(annotator|rater|reviewer|labell?er|coder|worker|user|grader|evaluator|judge|model|llm|by)"
    r"(s|id|name|email|model|version)?|(created|completed|annotated|labell?ed|reviewed|rated)by"
)


class PlainTable(Format):
    suffixes = SUFFIXES
    is_fallback = True

    def load(self, path: Path, expected: Collection[str], encoding: str | None) -> Table:
        return read_table(path, expected, encoding)

    def items(self, table: Table) -> Table:
        return table

    def labels(self, table: Table, target: ImportTarget) -> Table:
        human = target.settings.judge_calibration.human
        return _with_our_names(table, human.columns, "rater", human.labels, target)

    def verdicts(self, table: Table, target: ImportTarget) -> Table:
        given = target.settings.judge_calibration
        return _with_our_names(table, given.recorded_columns, "judge", given.recorded, target)


def _with_our_names(
    table: Table, columns: Columns, giver: str, files: list[str], target: ImportTarget
) -> Table:
    named = columns.named(giver)
    found = {ours: column for ours, theirs in named.items() if (column := table.column(theirs))}
    optional = {"scheme", *(["label"] if table.has("raw") or table.has("score") else [])}
    if columns.item_id == Columns().item_id and table.has(target.settings.item_properties.text_key):
        optional.add("item_id")
    if not columns.by and _is_by_one(table, found.values(), files):
        optional.add(giver)
    try:
        table.require(*(theirs for ours, theirs in named.items() if ours not in optional))
    except InputError as error:
        raise InputError(sentences(error.message, SAY_WHICH)) from None
    result = table.renamed(found)
    if "item_id" not in found:
        keys = _keys_by_content(table, target)
        result = result.with_rows(
            Row(line, cells | {"item_id": key})
            for (line, cells), key in zip(result.rows, keys, strict=True)
        )
        result.note(JOINED)
    if giver not in found:
        name = Path(table.name).stem
        result = result.with_rows(Row(line, cells | {giver: name}) for line, cells in result.rows)
        result.note(NAMED_AFTER_FILE(name=name))
    return result


def _is_by_one(table: Table, used: Collection[str], files: list[str]) -> bool:
    """Not if another column may hold names, or if another file would give the same name."""
    others = (re.sub(r"[\W_]", "", name.lower()) for name in table.columns if name not in used)
    stems = [Path(name).stem for name in files]
    return not any(map(GIVER.fullmatch, others)) and stems.count(Path(table.name).stem) < 2


def _keys_by_content(table: Table, target: ImportTarget) -> Iterator[str]:
    properties = target.settings.item_properties
    columns = {key: column for key in properties.shown_keys if (column := table.column(key))}
    id_column, earlier = table.column(properties.id_key), Counter[str]()
    holds_the_items = [Path(name).name for name in target.settings.data_files] == [table.name]
    for row in table.rows:
        data = {key: row.cells.get(column) for key, column in columns.items()}
        likely = row.cells.get(id_column or "")
        if holds_the_items and not id_column and (keys := target.finder.keys_like(data)):
            likely = keys[earlier[keys[0]] % len(keys)]  # each repeated row became its own item
            earlier[keys[0]] += 1
        yield target.finder.key_of(data, likely)
