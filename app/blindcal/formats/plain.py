"""Any table, with the columns that the user names."""

from collections.abc import Collection, Mapping
from pathlib import Path

from blindcal.errors import InputError
from blindcal.files.reading import SUFFIXES, read_table
from blindcal.files.table import Table
from blindcal.formats.base import Format, ImportTarget
from blindcal.messages import message, sentences

SAY_WHICH = message(
    "name_the_columns",
    "Say which column holds what: in the wizard, or in a config under columns (for labels) or "
    "recorded_columns (for verdicts).",
)


class PlainTable(Format):
    suffixes = SUFFIXES
    is_fallback = True

    def load(self, path: Path, expected: Collection[str], encoding: str | None) -> Table:
        return read_table(path, expected, encoding)

    def items(self, table: Table) -> Table:
        return table

    def labels(self, table: Table, target: ImportTarget) -> Table:
        return _with_our_names(
            table, target.settings.judge_calibration.human.columns.named("rater")
        )

    def verdicts(self, table: Table, target: ImportTarget) -> Table:
        return _with_our_names(
            table, target.settings.judge_calibration.recorded_columns.named("judge")
        )


def _with_our_names(table: Table, named: Mapping[str, str]) -> Table:
    optional = {"scheme", *(["label"] if table.has("raw") or table.has("score") else [])}
    try:
        table.require(*(theirs for theirs in named.values() if theirs not in optional))
    except InputError as error:
        raise InputError(sentences(error.message, SAY_WHICH)) from None
    return table.renamed(
        {ours: column for ours, theirs in named.items() if (column := table.column(theirs))}
    )
