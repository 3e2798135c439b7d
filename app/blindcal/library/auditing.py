"""Reports on one table of human and judge labels, in a database that lasts only for the call."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from os import PathLike
from pathlib import Path
from typing import Literal

from blindcal.environment import Environment
from blindcal.files.records import table_of_records
from blindcal.formats.sheet import Layout, Sheet
from blindcal.library.observer import Observer
from blindcal.library.report import Report
from blindcal.runs import audit as audits
from blindcal.runs.headless import RunOutcome
from blindcal.runs.services import Services

Columns = str | Sequence[str]


def audit(
    table: str | PathLike[str] | Iterable[Mapping[str, object]],
    *,
    human: Columns,
    judge: Columns,
    id: str | None = None,
    text: str | None = None,
    length: str | None = None,
    score: Columns = (),
    type: Literal["radio", "likert"] | None = None,
    out: str | PathLike[str] | None = None,
) -> Report:
    """Compare judges with people, as `blindcal audit` does. `table` is a file or a list of dicts.

    `human`, `judge` and `score` each name one column or several. Files are written only to `out`.
    """
    layout = Layout(_listed(human), _listed(judge), id, text, length, (*_listed(score),), type)
    source = Path(table) if isinstance(table, str | PathLike) else table_of_records(table)
    with audited(Sheet(source, layout), Observer(), None if out is None else Path(out)) as outcome:
        return Report(outcome)


@contextmanager
def audited(sheet: Sheet, observer: Observer, out: Path | None) -> Iterator[RunOutcome]:
    """Without `out`, the output files are gone once the block ends."""
    for assumption in sheet.assumptions:
        observer.note(assumption)
    with tempfile.TemporaryDirectory() as scratch:
        services = Services.open(Environment(Path(scratch), f"sqlite:///{scratch}/audit", "", None))
        with closing(services.database), observer.working("Building the report"):
            outcome = audits.audit(services, sheet, observer.actor, out)
        yield outcome


def _listed(columns: Columns) -> list[str]:
    return [columns] if isinstance(columns, str) else list(columns)
