"""Where runs stand. Nothing here is judge output, so anyone may see it and stay blind."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.accounts.membership import open_to
from blindcal.accounts.models import Membership, Role, User
from blindcal.errors import InputError
from blindcal.generation.jobs import BUDGET_SPENT, dropped_jobs_of
from blindcal.generation.models import AT_WORK, Job
from blindcal.generation.progress import JudgeProgress, judge_progress
from blindcal.generation.readability import Readability, readability_of
from blindcal.labelling.disputes import Dispute, disputes
from blindcal.labelling.models import Queue
from blindcal.labelling.progress import Progress
from blindcal.messages import message
from blindcal.overview.listing import ListedRun
from blindcal.report.models import StoredReport
from blindcal.runs.creation.setup import next_number
from blindcal.runs.lifecycle import labelling_progress
from blindcal.runs.models import Phase, Run, Transition
from blindcal.sampling import holdout
from blindcal.studies.models import Study


@dataclass(frozen=True)
class RunOverview:
    run: Run
    judges: list[JudgeProgress]
    readability: dict[int, Readability | None]
    """By job id."""
    dropped: list[Job]
    labelling: Progress
    has_disputes: bool
    """Their number would tell an admin who labels how someone else had labelled an item."""
    reports: list[StoredReport]
    history: list[Transition]

    @property
    def pending(self) -> int:
        return sum(judge.job.pending for judge in self.judges)

    @property
    def juries(self) -> list[Job]:
        return [each.job for each in self.judges if each.job.judge.members]

    @property
    def held_up(self) -> list[JudgeProgress]:
        return [judge for judge in self.judges if judge.is_held_up]

    @property
    def troubled(self) -> list[JudgeProgress]:
        return [each for each in self.judges if each.stall or each.job.problem]

    @property
    def often_unreadable(self) -> list[tuple[Job, Readability]]:
        found = ((each.job, self.readability[each.job.id]) for each in self.judges)
        return [(job, own) for job, own in found if own and own.is_low and job.judge.has_prompt]

    @property
    def is_calling(self) -> bool:
        return any(judge.job.status in AT_WORK for judge in self.judges)

    @property
    def is_out_of_money(self) -> bool:
        return any(judge.job.problem == BUDGET_SPENT for judge in self.judges)

    @property
    def cost_to_come(self) -> float:
        return sum(judge.to_come.cost or 0 for judge in self.judges if judge.to_come)

    @property
    def spent(self) -> float | None:
        """None where no judge has a price."""
        costs = [job.spent for job in (*(judge.job for judge in self.judges), *self.dropped)]
        return None if set(costs) <= {None} else sum(filter(None, costs))


def overview_of(session: Session, run: Run) -> RunOverview:
    judges = judge_progress(session, run.id)
    return RunOverview(
        run,
        judges,
        {each.job.id: readability_of(session, each.job) for each in judges},
        dropped_jobs_of(session, run.id),
        labelling_progress(session, run),
        any(not each.is_doubted for each in open_disputes(session, run)),
        list(
            session.scalars(
                select(StoredReport).filter_by(run_id=run.id).order_by(StoredReport.id.desc())
            )
        ),
        list(session.scalars(select(Transition).filter_by(run_id=run.id).order_by(Transition.id))),
    )


def labelling_of(session: Session, rows: Iterable[ListedRun]) -> dict[int, Progress]:
    """By run id, for those that are being labelled."""
    judged = (each for each in rows if each.is_in_progress and each.is_judged)
    runs = (each.run for each in judged if not each.needs_no_labels)
    return {run.id: labelling_progress(session, run) for run in runs}


def annotators_of(session: Session, study_id: int) -> list[str]:
    members = select(User.name).join(Membership).where(Membership.study_id == study_id)
    active = members.where(User.role == Role.ANNOTATOR, User.is_active)
    return list(session.scalars(active.order_by(User.name)))


def open_disputes(session: Session, run: Run) -> list[Dispute]:
    if run.queue_id is None or run.phase == Phase.COMPLETED:
        return []
    queue = session.get_one(Queue, run.queue_id)
    found = holdout.open_rows(session, run.study_id, disputes(session, queue, run.schemes))
    return [each for each in found if each.adjudicated_label is None]


def find_run(session: Session, study: Study, number: int | None = None) -> Run:
    """The run with this number, or the latest that is not a batch's."""
    runs = select(Run).filter_by(study_id=study.id).order_by(Run.number.desc())
    latest = session.scalar(runs.filter_by(is_batch=False).limit(1))
    if latest is None:
        raise InputError(message("study_has_no_run", "“{study}” has no run yet.", study=study.name))
    run = session.scalar(runs.filter_by(number=number)) if number else latest
    if run is None:
        raise InputError(
            message(
                "no_such_run",
                "“{study}” has runs 1 to {last}.",
                study=study.name,
                last=next_number(session, study.id) - 1,
            )
        )
    return run


def latest_report_ids(session: Session, user: User) -> dict[int, int]:
    """By run id, with the newest report of all last."""
    reports = select(StoredReport.run_id, StoredReport.id).where(
        open_to(user, StoredReport.study_id)
    )
    return dict(session.execute(reports.order_by(StoredReport.id)).all())
