"""Audits a sheet, in a database that lasts only for the call."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from blindcal.environment import Environment
from blindcal.files.scratch import scratch_folder
from blindcal.formats.sheet import Sheet
from blindcal.library.observer import Observer
from blindcal.runs import audit as audits
from blindcal.runs.headless import RunOutcome
from blindcal.runs.services import Services


@contextmanager
def audited(
    sheet: Sheet, observer: Observer, out: Path | None, beside: Path
) -> Iterator[RunOutcome]:
    """Without `out`, the output files are gone once the block ends. Images are under `beside`."""
    for assumption in sheet.assumptions:
        observer.note(assumption)
    with scratch_folder() as scratch:
        services = Services.open(Environment(scratch, f"sqlite:///{scratch}/audit", "", None))
        with closing(services.database), observer.working("Building the report"):
            outcome = audits.audit(services, sheet, observer.actor, out, beside)
        yield outcome
