"""Holds a study's judges, as they are now, against its reports."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import select

from blindcal.config.settings import Settings
from blindcal.decisions.candidate import Candidate
from blindcal.decisions.gate import Decision, check
from blindcal.report.models import StoredReport
from blindcal.runs.history import as_it_is_now
from blindcal.runs.services import Services
from blindcal.tuning.drift import conclude_drift_checks


def gate(
    services: Services, study_id: int | None, settings: Settings, fingerprints: Mapping[str, str]
) -> list[Decision]:
    conclude_drift_checks(services)
    with services.database.read() as session:
        reports = select(StoredReport.document).filter_by(study_id=study_id)
        documents = session.scalars(reports.order_by(StoredReport.id.desc())).all()
        judges = [as_it_is_now(session, *each) for each in fingerprints.items()]
    return decisions(settings, judges, list(documents))


def decisions(settings: Settings, judges: list[Candidate], documents: list[Any]) -> list[Decision]:
    config = settings.judge_calibration
    return [
        check(judge, scheme, config, documents) for judge in judges for scheme in settings.schemes
    ]
