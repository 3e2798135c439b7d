"""Studies with their runs, read in a few queries. Nothing here is judge output."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from blindcal.accounts.membership import open_to
from blindcal.accounts.models import User
from blindcal.generation.models import HELD_UP, Job, Status
from blindcal.report.models import StoredReport
from blindcal.runs.models import Batch, Phase, Run, Transition
from blindcal.runs.results.version_reports import needs_no_labels
from blindcal.sampling.models import Sample
from blindcal.studies.models import Study
from blindcal.text import searchable

UNDER_WAY = (Phase.GENERATING, Phase.HUMAN_CALIBRATION)


class BatchName(NamedTuple):
    id: int
    name: str


@dataclass(frozen=True, eq=False)
class ListedRun:
    run: Run
    jobs: list[Job]
    report: StoredReport | None
    """Its latest."""
    is_cancelled: bool
    is_spot_check: bool
    needs_no_labels: bool = False
    """It is under way on a fully labelled sample, whose labelling an earlier run has closed,
    or it judges a batch for which no labels are asked."""
    batch: BatchName | None = None
    restored_from: Run | None = None

    @property
    def judges(self) -> list[str]:
        return [job.name for job in self.jobs]

    @property
    def held_up(self) -> list[Job]:
        return [job for job in self.jobs if job.status in HELD_UP]

    @property
    def is_reading_verdicts(self) -> bool:
        """It is in the judging phase, but its judges' verdicts come from files."""
        calls = any(job.judge.makes_calls for job in self.jobs)
        return self.run.phase == Phase.GENERATING and bool(self.jobs) and not calls

    @property
    def is_judged(self) -> bool:
        return self.run.is_judged

    @property
    def is_closed(self) -> bool:
        return self.run.is_closed

    @property
    def is_in_progress(self) -> bool:
        is_labelling = self.run.phase == Phase.HUMAN_CALIBRATION and self.run.queue_id is not None
        return is_labelling or self.run.phase == Phase.GENERATING


@dataclass(frozen=True)
class ListedStudy:
    study: Study
    runs: list[ListedRun]
    """The newest first, without those of batches."""
    batches: list[ListedRun] = field(default_factory=list)
    """The run of each batch, the newest first."""

    @property
    def current(self) -> ListedRun | None:
        """The run that the overview follows: the newest that was not cancelled."""
        return min(self.runs, key=lambda each: each.is_cancelled, default=None)

    @property
    def deciding(self) -> ListedRun | None:
        """The run whose report matters most: the newest calibration with a final report."""
        reported = [(each, each.report) for each in self.runs if each.report]
        reported.sort(key=lambda pair: (pair[0].is_spot_check, pair[1].interim))
        return reported[0][0] if reported else None

    @property
    def judged(self) -> list[ListedRun]:
        return [each for each in self.runs if each.is_judged]

    @property
    def restored(self) -> dict[int, Run]:
        """By the id of each run that restores an earlier version, that version's run."""
        return {each.run.id: each.restored_from for each in self.runs if each.restored_from}

    @property
    def has_batches(self) -> bool:
        return bool(self.batches) or any(each.is_spot_check for each in self.runs)

    @property
    def calibrated(self) -> ListedRun | None:
        """The run whose judges would label a new batch."""
        reported = [e for e in self.runs if e.report and e.jobs and not e.is_spot_check]
        return min(reported, key=lambda e: bool(e.report and e.report.interim), default=None)

    @property
    def with_batches(self) -> list[ListedRun]:
        return self.runs + self.batches

    @property
    def expects_labels(self) -> bool:
        return bool(self.expecting_labels)

    @property
    def expecting_labels(self) -> list[ListedRun]:
        return [e for e in self.with_batches if e.run.phase in UNDER_WAY and not e.needs_no_labels]

    def run(self, run_id: int | None) -> ListedRun | None:
        return next((each for each in self.with_batches if each.run.id == run_id), None)

    def labels_the_rest(self, later: ListedRun) -> bool:
        """Whether this run gives all items to a judge that was tested on the sample alone."""
        judges = {job.fingerprint for job in later.jobs}
        return any(
            each.run.id < later.run.id
            and each.report
            and each.run.sample_id == later.run.sample_id
            and judges
            and judges <= {job.fingerprint for job in each.jobs}
            and each.run.settings.judge_calibration.sample_only
            and not later.run.settings.judge_calibration.sample_only
            for each in self.runs
        )


def find_studies(session: Session, user: User, search: str = "") -> list[Study]:
    """This person's, by their newest run. Names, descriptions and judges' names are searched."""
    newest = select(func.max(Run.created_at)).filter_by(study_id=Study.id).scalar_subquery()
    order = func.coalesce(newest, Study.created_at).desc(), Study.id.desc()
    studies = list(session.scalars(select(Study).where(open_to(user, Study.id)).order_by(*order)))
    if not search.strip():
        return studies
    judges = defaultdict(list)
    for study_id, name in session.execute(select(Job.study_id, Job.name).distinct()):
        judges[study_id].append(name)
    return [
        each for each in studies if matches(search, each.name, each.description, *judges[each.id])
    ]


def matches(search: str, *texts: str) -> bool:
    """In Python, because SQLite ignores case only in ASCII."""
    whole = searchable("\n".join(texts))
    return all(searchable(word) in whole for word in search.split())


def with_runs(session: Session, studies: Sequence[Study]) -> list[ListedStudy]:
    ids = [study.id for study in studies]
    jobs = defaultdict(list)
    kept = select(Job).where(Job.study_id.in_(ids), Job.status != Status.DROPPED)
    for job in session.scalars(kept.order_by(Job.id)):
        jobs[job.run_id].append(job)
    latest = select(func.max(StoredReport.id)).where(StoredReport.study_id.in_(ids))
    found = select(StoredReport).where(StoredReport.id.in_(latest.group_by(StoredReport.run_id)))
    reports = {report.run_id: report for report in session.scalars(found)}
    began = select(Transition.id).filter_by(run_id=Run.id, phase=Phase.GENERATING).exists()
    rows = (
        select(Run, began, Sample.strategy, Batch.id, Batch.name)
        .outerjoin(Sample, Sample.id == Run.sample_id)
        .outerjoin(Batch, Batch.run_id == Run.id)
        .where(Run.study_id.in_(ids), ~Run.is_batch | Batch.id.is_not(None))
    )
    runs, batches = defaultdict(list), defaultdict(list)
    for run, has_begun, strategy, batch_id, name in session.execute(rows.order_by(Run.id.desc())):
        # A spot check's sample is drawn from its verdicts, so until then only its settings say so.
        strategy = strategy or run.settings.judge_calibration.design.strategy
        is_cancelled = has_begun and run.phase == Phase.SETUP
        row = ListedRun(
            run, jobs[run.id], reports.get(run.id), is_cancelled, strategy == "spot_check"
        )
        if run.is_batch:
            own_name, asks_nobody = BatchName(batch_id, name), strategy == "imported"
            batches[run.study_id].append(replace(row, batch=own_name, needs_no_labels=asks_nobody))
        else:
            runs[run.study_id].append(row)
    for own in runs.values():
        own[:] = [
            replace(
                row,
                needs_no_labels=_needs_no_labels(session, row, own),
                restored_from=_restored_from(row, own),
            )
            for row in own
        ]
    return [ListedStudy(study, runs[study.id], batches[study.id]) for study in studies]


def _restored_from(row: ListedRun, newest_first: list[ListedRun]) -> Run | None:
    """The first run with this version's judge, if the version follows that run or a later one."""
    if row.run.parent_id is None or len(row.jobs) != 1:
        return None
    (own,) = row.jobs
    alike = (
        each.run
        for each in reversed(newest_first)
        if each.run.id <= row.run.parent_id and each.run.sample_id == row.run.sample_id
        for job in each.jobs
        if each.is_judged and job.fingerprint == own.fingerprint
        if job.judge.reading == own.judge.reading
    )
    return next(alike, None)


def _needs_no_labels(session: Session, row: ListedRun, newest_first: list[ListedRun]) -> bool:
    run = row.run
    has_closed = any(e.is_closed and e.run.sample_id == run.sample_id for e in newest_first)
    return run.phase in UNDER_WAY and has_closed and needs_no_labels(session, run)
