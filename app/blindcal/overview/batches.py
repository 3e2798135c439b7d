"""A study's batches beside their calibration, with the results that this person may see."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.accounts.models import Role, User
from blindcal.db.database import Database
from blindcal.exposure import sights
from blindcal.exposure.models import Exposure
from blindcal.exposure.record import record_exposure
from blindcal.messages import message
from blindcal.overview.listing import ListedRun, ListedStudy
from blindcal.overview.results import Result, show_results
from blindcal.overview.trend import USUAL_LEVEL, Basis, Point, Trend
from blindcal.runs.batches.listing import ListedBatch, list_batches
from blindcal.runs.batches.results import calibration_of
from blindcal.runs.batches.standing import with_standing
from blindcal.runs.models import Batch, Run
from blindcal.schemes.base import Scheme
from blindcal.stats.figure import Figure

if TYPE_CHECKING:
    from blindcal.analysis.batches.result import BatchJudge, BatchResult
    from blindcal.analysis.rates import Rate
    from blindcal.decisions.results import JudgeResult

BASES: dict[str | None, Basis] = {"new_labels": "labels", "calibration": "carried_over"}
NOT_MEASURED = Figure(note=message("trend_not_measured", "Not measured for this judge and label"))


@dataclass(frozen=True)
class Series:
    """One judge's rate of one label or, without a label, its mean rating."""

    scheme: Scheme
    judge: str
    label: str | None
    schemes: list[Scheme]
    judges: list[str]

    @classmethod
    def chosen(
        cls,
        asked: Mapping[str, str],
        rows: list[ListedRun],
        results: Iterable["BatchResult"],
        reports: Sequence[Result] = (),
    ) -> Self:
        """The newest row comes first. Whatever is not asked for, or is unknown, has a default.

        Only the flagged label is read from `results`. It is no judge output, so they may be hidden.
        """
        from blindcal.analysis.scores import failing_label  # NumPy is slow to load

        schemes = rows[0].run.settings.schemes
        scheme = next((e for e in schemes if e.name == asked.get("question")), schemes[0])
        judges = list(dict.fromkeys(name for row in rows for name in row.judges)) or [""]
        judges = best_first(judges, reports)
        judge = asked["judge"] if asked.get("judge") in judges else judges[0]
        label = asked.get("label")
        if label not in scheme.label_names:
            usual = (
                e.schemes[scheme.name].flagged_label for e in results if scheme.name in e.schemes
            )
            failing = failing_label(scheme)
            defaults = (*usual, failing, _rarest(scheme, reports), *scheme.label_names)
            known = (each for each in defaults if each in scheme.label_names)
            label = None if scheme.ratings else next(known, None)
        return cls(scheme, judge, label, list(schemes), judges)

    @property
    def query(self) -> dict[str, str | None]:
        return {"question": self.scheme.name, "judge": self.judge, "label": self.label}

    def label_to_list(self, result: "BatchResult | None") -> str | None:
        """A mean rating has no items of its own, so it leads to those of the flagged label."""
        question = result.schemes.get(self.scheme.name) if result else None
        return question.flagged_label if question and self.label is None else self.label

    def of(self, judge: "BatchJudge | JudgeResult | None") -> "Rate | None":
        if judge is None:
            return None
        return judge.mean_rating if self.label is None else judge.rates.get(self.label)


@dataclass(frozen=True)
class Monitoring:
    batches: list[tuple[ListedRun, ListedBatch]]
    """With the spot checks, and the oldest first."""
    calibrations: list[ListedRun]
    results: dict[int, "BatchResult"]
    """Of the batches, by run id. A hidden one is missing."""
    reports: dict[int, Result]
    """Of the calibrations, likewise."""

    @cached_property
    def hidden(self) -> set[int]:
        """The ids of the runs that have a result which is not shown."""
        there = [row for row, batch in self.batches if batch.result] + self.calibrations
        return {row.run.id for row in there} - self.results.keys() - self.reports.keys()

    def series(self, asked: Mapping[str, str]) -> Series:
        rows = [row for row, _ in reversed(self.batches)] + self.calibrations
        results = [e.result for _, e in reversed(self.batches) if e.batch and e.result]
        newest = sorted((e.run.id for e in self.calibrations), reverse=True)
        reports = [self.reports[each] for each in newest if each in self.reports]
        return Series.chosen(asked, rows, results, reports or [*self.reports.values()])

    def trend(self, series: Series) -> Trend:
        points = [self._calibration_point(row, series) for row in self.calibrations]
        points += [self._batch_point(row, batch, series) for row, batch in self.batches]
        return Trend(sorted(points, key=lambda each: each.added_at), series.label is not None)

    def _calibration_point(self, row: ListedRun, series: Series) -> Point:
        if not (report := self.reports.get(row.run.id)):
            return Point(row, row.run.created_at, is_hidden=True)
        question = report.document.schemes.get(series.scheme.name)
        if not (rate := series.of(question.judges.get(series.judge) if question else None)):
            return Point(row, row.run.created_at, NOT_MEASURED)
        return Point(
            row,
            row.run.created_at,
            rate.judge_only,
            rate.corrected,
            "labels",
            level=self._level(row, series),
        )

    def _level(self, row: ListedRun, series: Series) -> float:
        report = self.reports.get(row.run.id)
        question = report.document.schemes.get(series.scheme.name) if report else None
        return (
            question.early_stopping.level if question and question.early_stopping else USUAL_LEVEL
        )

    def _batch_point(self, row: ListedRun, batch: ListedBatch, series: Series) -> Point:
        point = Point(
            row,
            batch.added_at,
            repeats=batch.repeats,
            listed_label=series.label_to_list(batch.result),
        )
        if not (result := self.results.get(row.run.id)):
            return replace(point, is_hidden=row.run.id in self.hidden)
        question = result.schemes.get(series.scheme.name)
        judge = question.judges.get(series.judge) if question else None
        if batch.repeats:
            return replace(
                point, carry_over="changed" if judge and judge.carry_over == "changed" else None
            )
        if not (judge and (rate := series.of(judge))):
            carry_over = judge.carry_over if judge else None
            return replace(point, raw=NOT_MEASURED, carry_over=carry_over)
        basis = BASES.get(judge.corrected_from, "none")
        return replace(
            point,
            raw=rate.judge_only,
            corrected=rate.corrected,
            basis=basis,
            carry_over=judge.carry_over,
            level=self._level(row, series),
            is_stale=basis == "carried_over" and judge.stale is not None,
        )


def show_monitoring(
    database: Database, user: User, listed: ListedStudy, *, reveal: bool = False
) -> Monitoring:
    """Only stored results are read, so the work does not grow with the batches' sizes."""
    with database.read() as session:
        found = list_batches(session, listed.study.id)
    batches = [(row, each) for each in found if (row := listed.run(each.run.id))]
    used = {each.batch.calibration_id for each in found if each.batch}
    calibrations = [
        row for row in listed.runs if (row.run.id in used if used else row is listed.calibrated)
    ]
    checks = [row for row, _ in batches if row.is_spot_check]
    wanted = ((listed, row) for row in calibrations + checks)
    reports = show_results(database, user, wanted, reveal=reveal)
    measured = [each.batch for _, each in batches if each.batch and each.result]
    shown = reports.keys() | show_batches(database, user, listed, measured, reveal=reveal)
    results = {e.run.id: e.result for _, e in batches if e.result and e.run.id in shown}
    calibrated = {run_id: report.document for run_id, report in reports.items()}
    for batch in measured:
        if batch.run_id in results:
            if batch.calibration_id not in calibrated:
                with database.read() as session:
                    calibrated[batch.calibration_id] = calibration_of(session, batch)
            calibration = calibrated[batch.calibration_id]
            results[batch.run_id] = with_standing(results[batch.run_id], calibration)
    return Monitoring(batches, calibrations, results, reports)


def show_batches(
    database: Database, user: User, listed: ListedStudy, batches: list[Batch], *, reveal: bool
) -> set[int]:
    """The run ids of those whose results this person may see, by the rule of `show_results`."""
    run_ids = {each.run_id for each in batches}
    with database.read() as session:
        seen = _seen_by(session, user, listed.study.id) & run_ids
    is_free = reveal or user.role == Role.RESEARCHER or not listed.expects_labels
    if is_free and run_ids - seen:
        with database.write() as session:
            for run_id in sorted(run_ids - seen):
                record_exposure(
                    session,
                    study_id=listed.study.id,
                    run_id=run_id,
                    person=user.name,
                    what=sights.RESULTS,
                )
    return run_ids if is_free else seen


def best_first(judges: Iterable[str], reports: Sequence[Result]) -> list[str]:
    """By their standing in the first report. Hidden results must not decide the order."""
    places = {name: at for at, name in enumerate(reports[0].standings)} if reports else {}
    return sorted(judges, key=lambda name: places.get(name, len(places)))


def _rarest(scheme: Scheme, reports: Iterable[Result]) -> str | None:
    """What batches are going to flag, before the first has a result."""
    questions = filter(None, (each.document.schemes.get(scheme.name) for each in reports))
    if (judge := next((e for each in questions for e in each.judges.values()), None)) is None:
        return None
    given = [label for label, scores in judge.per_label.items() if scores.recall.n]
    rates = {label: rate for label, rate in judge.rates.items() if label in given} or judge.rates
    return min(rates, key=lambda label: round(rates[label].corrected.value or 0, 6), default=None)


def _seen_by(session: Session, user: User, study_id: int) -> set[int]:
    """The runs whose figures this person has seen since they were last worked out."""
    looks = select(Exposure.run_id).filter_by(
        study_id=study_id, person=user.name, what=sights.RESULTS
    )
    since = looks.join(Run, Run.id == Exposure.run_id).where(
        Exposure.created_at >= Run.labels_read_at
    )
    return set(session.scalars(since))
