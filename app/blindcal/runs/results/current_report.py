"""A report as it stands today. Whatever shows a judge's verdict gets it from here."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sqlalchemy import ColumnElement, Engine, func, select
from sqlalchemy.orm import Session

from blindcal import languages
from blindcal.generation.models import Job
from blindcal.items.formats import Formats
from blindcal.items.images import ReadImage
from blindcal.messages import Message
from blindcal.report.models import StoredReport, latest_report
from blindcal.runs.models import Batch, Run
from blindcal.runs.results.staleness import as_it_is_now
from blindcal.sampling import holdout
from blindcal.sampling.models import Sample
from blindcal.studies.images import read_image

if TYPE_CHECKING:
    from blindcal.report.document import ReportDocument


@dataclass(frozen=True)
class CurrentReport:
    stored: StoredReport
    document: "ReportDocument"
    formats: Formats
    read_image: ReadImage

    @property
    def is_as_built(self) -> bool:
        return self.document is self.stored.document

    def to_json(self) -> Mapping[str, object]:
        return self.stored.to_json() if self.is_as_built else self.document.to_json()

    @property
    def html(self) -> str:
        """In the current language."""
        is_stored = self.is_as_built and self.stored.language_tag == languages.tag()
        return self.stored.html if is_stored else self._drawn(self.document)

    @property
    def items_in_html(self) -> set[str]:
        """The keys of the items whose verdicts `report.html` gives away."""
        from blindcal.report.file_items import for_the_file

        listed = for_the_file(self.stored.items).values()
        return {each.item for some in listed for each in some} | self.document.items_shown

    def for_sharing(self) -> tuple[Mapping[str, object], str]:
        """The document and its page, without item text."""
        document = self.document.without_item_text()
        return document.to_json(), self._drawn(document, with_text=False)

    def _drawn(self, document: "ReportDocument", *, with_text: bool = True) -> str:
        from blindcal.report.html import render_html

        items, is_whole = self.stored.items, self.stored.has_every_item
        return render_html(
            document, items, self.formats, self.read_image, with_text=with_text, is_whole=is_whole
        )


def as_it_stands(
    session: Session, report: StoredReport, before: Batch | None = None
) -> CurrentReport:
    """With `before`, what that batch and later ones found is left out."""
    from blindcal.decisions.since import Since  # NumPy is slow to load

    built, run = report.document, session.get_one(Run, report.run_id)
    spot_checks = select(Run.id).join(Sample, Sample.id == Run.sample_id)
    # A later run on the same labels, such as one that adds a jury, does not undo a spot check.
    first = session.scalar(select(func.min(Run.id)).filter_by(sample_id=run.sample_id))
    later = spot_checks.where(
        Sample.strategy == "spot_check", Run.id > first, Sample.id != run.sample_id
    )
    jobs = {job.name: job for job in session.scalars(select(Job).filter_by(run_id=run.id))}
    since = Since(
        built,
        {name: as_it_is_now(session, jobs[name].judge) for name in built.run.judges},
        holdout.state_of(session, run.study_id, run.sample_id),
        [each.document for each in _latest(session, run.study_id, StoredReport.run_id.in_(later))],
        _changes(session, run, before),
        {name: job.judge.price for name, job in jobs.items()},
    )
    return CurrentReport(
        report,
        built.brought_up_to(since.result()),
        run.settings.item_properties.part_formats,
        images_of(session.get_bind().engine, run.study_id),
    )


def _changes(
    session: Session, run: Run, before: Batch | None
) -> dict[tuple[str, str], tuple[str, Message | None]]:
    """A later run on the calibration's own items says nothing new, so it is stale as well."""
    same_items = select(Run.id).filter_by(study_id=run.study_id, dataset_id=run.dataset_id)
    found = select(Batch.name, Batch.changes).where(
        Batch.study_id == run.study_id,
        Batch.changes.is_not(None),
        (Batch.created_at > run.created_at) | Batch.calibration_id.in_(same_items),
        *([Batch.id < before.id] if before else []),
    )
    return {
        (wording, fingerprint): (name, Message.from_json(how[0]) if any(how) else None)
        for name, changes in session.execute(found.order_by(Batch.id.desc()))
        for wording, fingerprint, *how in changes or ()
    }


def images_of(engine: Engine, study_id: int) -> ReadImage:
    """A report is drawn after its transaction has ended, so each image is read in its own."""

    def read(hash: str) -> bytes:
        with Session(engine) as session:
            return read_image(session, study_id, hash)

    return read


def current_report(session: Session, run_id: int) -> CurrentReport | None:
    """The run's latest."""
    report = latest_report(session, run_id)
    return as_it_stands(session, report) if report else None


def current_reports(session: Session, study_id: int | None) -> list[CurrentReport]:
    """Each run's latest, the newest first."""
    return [as_it_stands(session, each) for each in _latest(session, study_id)]


def _latest(
    session: Session, study_id: int | None, *conditions: ColumnElement[bool]
) -> list[StoredReport]:
    ids = select(func.max(StoredReport.id)).filter_by(study_id=study_id).where(*conditions)
    reports = select(StoredReport).where(StoredReport.id.in_(ids.group_by(StoredReport.run_id)))
    return list(session.scalars(reports.order_by(StoredReport.id.desc())))
