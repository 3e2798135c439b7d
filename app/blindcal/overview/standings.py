"""Holds a study's judges, as they are now, against its reports."""

from collections.abc import Mapping, Sequence

from blindcal.config.settings import Settings
from blindcal.decisions.gate import Decision, check_all
from blindcal.judges.base import Judge
from blindcal.runs.drift_checks import conclude_drift_checks
from blindcal.runs.results.current_report import current_reports
from blindcal.runs.services import Services


def gate(
    services: Services,
    study_id: int | None,
    settings: Settings,
    fingerprints: Mapping[str, str],
    only: str | None = None,
    judges: Sequence[Judge] = (),
) -> list[Decision]:
    conclude_drift_checks(services)
    with services.database.read() as session:
        documents = [each.document for each in current_reports(session, study_id)]
    return check_all(settings, fingerprints, documents, only, judges)
