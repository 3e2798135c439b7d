"""Holds a study's judges, as they are now, against its reports."""

from collections.abc import Mapping

from sqlalchemy import select

from blindcal.config.settings import Settings
from blindcal.decisions.gate import Decision, check_all
from blindcal.report.models import StoredReport
from blindcal.runs.services import Services
from blindcal.runs.staleness import as_it_is_now, conclude_drift_checks


def gate(
    services: Services, study_id: int | None, settings: Settings, fingerprints: Mapping[str, str]
) -> list[Decision]:
    conclude_drift_checks(services)
    with services.database.read() as session:
        reports = select(StoredReport).filter_by(study_id=study_id).order_by(StoredReport.id.desc())
        documents = [report.document for report in session.scalars(reports)]
        judges = [as_it_is_now(session, *each) for each in fingerprints.items()]
    return check_all(settings, judges, documents)
