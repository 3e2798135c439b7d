"""Holds a study's judges, as they are now, against its reports."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.config.settings import Settings
from app.judging.models import Reply
from app.report.gate import Candidate, Decision, check
from app.report.models import Report
from app.runs.drift import conclude_drift_checks
from app.runs.models import DriftCheck
from app.runs.services import Services
from app.studies.models import Study


def gate(services: Services, settings: Settings, fingerprints: Mapping[str, str]) -> list[Decision]:
    conclude_drift_checks(services)
    with services.database.read() as session:
        reports = (
            select(Report.document).join(Study).where(Study.name == settings.annotation_task_name)
        )
        documents = session.scalars(reports.order_by(Report.id.desc())).all()
        judges = [_as_it_is_now(session, *each) for each in fingerprints.items()]
    return decisions(settings, judges, list(documents))


def decisions(settings: Settings, judges: list[Candidate], documents: list[Any]) -> list[Decision]:
    required = settings.judge_calibration.requirements
    return [
        check(judge, scheme, required, documents) for judge in judges for scheme in settings.schemes
    ]


def _as_it_is_now(session: Session, name: str, fingerprint: str) -> Candidate:
    checks = (
        select(DriftCheck).filter_by(fingerprint=fingerprint).where(DriftCheck.result.is_not(None))
    )
    drift = session.scalar(checks.order_by(DriftCheck.id.desc()).limit(1))
    own = [fingerprint, *([drift.job.fingerprint] if drift else [])]
    replies = select(Reply.served_model).where(Reply.fingerprint.in_(own))
    served = session.scalar(replies.order_by(Reply.created_at.desc()).limit(1))
    results = (drift and drift.result) or {}
    return Candidate(
        name, fingerprint, served, any(each["has_drifted"] for each in results.values())
    )
