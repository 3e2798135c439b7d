"""Which calibration a batch rests on."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from blindcal.errors import InputError
from blindcal.messages import Message, message
from blindcal.report.models import StoredReport
from blindcal.runs.creation.inputs import Inputs
from blindcal.runs.models import Run
from blindcal.sampling.models import Sample

if TYPE_CHECKING:
    from blindcal.report.document import ReportDocument

NOT_CALIBRATED = message(
    "batch_needs_calibration",
    "A batch needs a calibrated judge, and this study has no report on one yet. Run the study, "
    "label its sample and build the report first.",
)
NOT_THE_CALIBRATED = message(
    "batch_judge_not_calibrated",
    "{judge} is not the judge that was calibrated, so it cannot label a batch. {difference} "
    "Undo the change, or calibrate it as it is now.",
)
OTHER_NAME = message("batch_judge_renamed", "It was calibrated under another name.")


class CalibratedRun(NamedTuple):
    run: Run
    report: "ReportDocument"


def find_calibration(
    session: Session, study_id: int, config: Inputs | None = None
) -> CalibratedRun:
    """The newest or, with a config, the newest that covers all of its judges."""
    objections = []
    for each in _calibrations(session, study_id):
        if not (objection := config and _objection(each.report, config)):
            return each
        objections.append(objection)
    raise InputError(objections[0] if objections else NOT_CALIBRATED)


def _calibrations(session: Session, study_id: int) -> Iterator[CalibratedRun]:
    """Those with a final report come first."""
    latest = select(func.max(StoredReport.id)).filter_by(study_id=study_id)
    rows = (
        select(Run, StoredReport)
        .join(StoredReport, StoredReport.run_id == Run.id)
        .join(Sample, Sample.id == Run.sample_id)
        .where(StoredReport.id.in_(latest.group_by(StoredReport.run_id)))
        .where(Sample.strategy != "spot_check")
        .order_by(StoredReport.interim, Run.id.desc())
    )
    for run, report in session.execute(rows).all():
        if report.document.run.judges:
            yield CalibratedRun(run, report.document)


def _objection(report: "ReportDocument", config: Inputs) -> Message | None:
    from blindcal.decisions.gate import difference_from  # NumPy is slow to load

    for name, fingerprint in config.fingerprints.items():
        difference = difference_from(report, config.settings, fingerprint)
        then = report.run.judges.get(name)
        if difference or not then or then.fingerprint != fingerprint:
            return NOT_THE_CALIBRATED(judge=name, difference=difference or OTHER_NAME)
    return None
