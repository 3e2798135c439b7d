"""The results that a list or an overview shows, to those whom they cannot harm."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.accounts.models import Role, User
from blindcal.db.database import Database
from blindcal.exposure import sights
from blindcal.exposure.models import Exposure
from blindcal.exposure.record import record_exposure
from blindcal.messages import Message
from blindcal.overview.listing import ListedRun, ListedStudy
from blindcal.report.models import StoredReport
from blindcal.runs.results.current_report import as_it_stands

if TYPE_CHECKING:
    from blindcal.decisions.standing import Standing
    from blindcal.report.document import ReportDocument

REPORTS_KEPT_PARSED = 48
BEST_FIRST = ("pass", "inconclusive", "stale", "fail")


@dataclass(frozen=True)
class Result:
    """A run's latest report, as it stands today. Only its overall figures may be shown."""

    document: "ReportDocument"

    @cached_property
    def standings(self) -> "dict[str, Standing]":
        """Each judge's worst over the questions. The judge to use comes first."""
        from blindcal.decisions.standing import worst  # NumPy is slow to load

        questions = self.document.schemes.values()
        found = {
            name: worst(q.judges[name].verdict.standing for q in questions if name in q.judges)
            for question in questions
            for name, _ in question.by_merit
        }
        return dict(sorted(found.items(), key=lambda each: BEST_FIRST.index(each[1])))

    @property
    def best(self) -> str | None:
        return next(iter(self.standings), None)

    @property
    def dropped(self) -> list[str]:
        """The judges that did clearly worse in this spot check."""
        questions = self.document.schemes.values()
        return sorted({name for q in questions for name, it in q.ranked if it.has_dropped})

    @property
    def changed(self) -> list[str]:
        """The judges that erred differently in a later batch."""
        questions = self.document.schemes.values()
        return sorted({name for q in questions for name, it in q.ranked if it.basis.changed})

    def judges_with(self, standing: str) -> list[str]:
        return [name for name, own in self.standings.items() if own == standing]

    @property
    def warnings_by_judge(self) -> dict[Message, set[str]]:
        """What must be read together with the standings, and the judges that it concerns."""
        found = defaultdict(set)
        for (_, judge), verdict in self.document.verdicts.items():
            for warning in filter(None, (verdict.stale, *verdict.warnings)):
                found[warning].add(judge)
        return found

    def warnings(self, judges: Iterable[str]) -> list[Message]:
        return [text for text, own in self.warnings_by_judge.items() if not own.isdisjoint(judges)]


def show_results(
    database: Database,
    user: User,
    wanted: Iterable[tuple[ListedStudy, ListedRun]],
    *,
    reveal: bool = False,
) -> dict[int, Result]:
    """By run id, those that this person may see. The first look at each report is recorded.

    After a recorded look, a change to an earlier label does not count. So results are hidden while
    labels are expected, and a page that updates itself does not record the same figures again.
    """
    reports = [(study, each.report) for study, each in wanted if each.report]
    with database.read() as session:
        seen = _seen_by(session, user, [report.id for _, report in reports])
    is_free = reveal or user.role == Role.RESEARCHER  # who never labels
    shown = [
        report
        for study, report in reports
        if is_free or not study.expects_labels or report.id in seen
    ]
    if unseen := [report for report in shown if report.id not in seen]:
        with database.write() as session:
            for each in unseen:
                record_exposure(
                    session,
                    study_id=each.study_id,
                    run_id=each.run_id,
                    person=user.name,
                    what=sights.RESULTS,
                )
    parsed = [_parsed(database, report.id) for report in shown]
    with database.read() as session:
        return {each.run_id: Result(as_it_stands(session, each).document) for each in parsed}


def _seen_by(session: Session, user: User, report_ids: list[int]) -> set[int]:
    """Those of these reports whose overall figures this person is on record as having seen."""
    of_the_run = Exposure.what.in_([sights.RESULTS, sights.REPORT]) & (
        Exposure.run_id == StoredReport.run_id
    )
    looks = select(Exposure.id).where(
        Exposure.study_id == StoredReport.study_id,
        Exposure.person == user.name,
        Exposure.created_at >= StoredReport.created_at,
        of_the_run | (Exposure.what == sights.VERSIONS),
    )
    seen = select(StoredReport.id).where(StoredReport.id.in_(report_ids), looks.exists())
    return set(session.scalars(seen))


@lru_cache(maxsize=REPORTS_KEPT_PARSED)
def _parsed(database: Database, report_id: int) -> StoredReport:
    """A stored report never changes, and its id is never given to another."""
    with database.read() as session:
        report = session.get_one(StoredReport, report_id)
        assert report.document
        session.expire(report, ["stored_document"])
        return report
