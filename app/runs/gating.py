"""Holds a study's judges, as they are now, against its reports."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import select

from app.config.settings import Settings
from app.report.candidate import Candidate
from app.report.gate import Decision, check
from app.report.models import Report
from app.runs.drift import conclude_drift_checks
from app.runs.history import as_it_is_now
from app.runs.services import Services
from app.studies.models import Study


def gate(services: Services, settings: Settings, fingerprints: Mapping[str, str]) -> list[Decision]:
    conclude_drift_checks(services)
    with services.database.read() as session:
        reports = (
            select(Report.document).join(Study).where(Study.name == settings.annotation_task_name)
        )
        documents = session.scalars(reports.order_by(Report.id.desc())).all()
        judges = [as_it_is_now(session, *each) for each in fingerprints.items()]
    return decisions(settings, judges, list(documents))


def decisions(settings: Settings, judges: list[Candidate], documents: list[Any]) -> list[Decision]:
    config = settings.judge_calibration
    return [
        check(judge, scheme, config, documents) for judge in judges for scheme in settings.schemes
    ]
