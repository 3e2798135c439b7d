"""Takes a run as far as it can go without a person."""

from collections.abc import Generator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy.orm import Session

from blindcal.db.database import patiently
from blindcal.errors import BlindcalError, listing
from blindcal.generation.models import AT_WORK
from blindcal.generation.progress import JudgeProgress, judge_progress
from blindcal.generation.readability import readability_of
from blindcal.generation.reading import ALL_NUMBERS
from blindcal.labelling.progress import Progress
from blindcal.messages import Message, message, plural, sentences
from blindcal.report.files import WrittenReport
from blindcal.runs import lifecycle
from blindcal.runs.drift_checks import conclude_drift_checks
from blindcal.runs.early_stopping import take_due_looks
from blindcal.runs.models import Phase, Run
from blindcal.runs.repairs.asking_again import calls_to_ask_again
from blindcal.runs.repairs.unreadable_groups import (
    UnreadableGroup,
    show_unreadable,
    unreadable_groups,
)
from blindcal.runs.results.current_report import current_report
from blindcal.runs.results.outputs import output_folder, write_outputs
from blindcal.runs.results.reports import make_report
from blindcal.runs.services import Services

if TYPE_CHECKING:
    from blindcal.report.document import ReportDocument

POLL_SECONDS = 0.5
STILL_PENDING = message(
    "calls_still_pending",
    "The run is paused, and every reply is kept. Fix the cause and run the same command. "
    "Or add --without-missing to try the failed calls once more, and then continue without them.",
)
NEEDS_SETTING = message(
    "paused_for_a_setting",
    "The run is paused, and every reply is kept. Change the config as follows, and run it again.",
)
CAN_ASK_AGAIN = message(
    "can_ask_again",
    "To ask again only where a reply cannot be read, add --ask-again. Calls to make: {count:,}.",
)
CAN_SHOW = message(
    "can_show_unreadable",
    "To see the judge's words and an example of each group, add --show-unreadable. They could "
    "give a verdict away.",
)
GROUP = plural(
    "unreadable_group",
    "{judge}, on “{question}”: {count:,} unreadable reply ({cause}).",
    "{judge}, on “{question}”: {count:,} unreadable replies ({cause}).",
)
FOR_EXAMPLE = message("unreadable_example", "For example: {reply}.")
WORKER_STOPPED = message("worker_stopped", "The worker stopped. Run the same command to continue.")
CANCELLED = message("run_cancelled_by_admin", "An admin cancelled the run. Every reply is kept.")
PAUSED_BY_ADMIN = message("judge_paused_by_admin", "An admin paused this judge.")
JUDGE_PROBLEM = message("judge_and_problem", "{judge}: {problem}")


@dataclass(frozen=True)
class RunOutcome:
    run: Run
    labelling: Progress
    report: "ReportDocument | None"
    folder: Path

    @property
    def written(self) -> WrittenReport | None:
        names = self.run.settings.judge_calibration.output.files
        return WrittenReport(self.report, self.folder, names) if self.report else None


def generate(
    services: Services,
    run_id: int,
    actor: str,
    *,
    without_missing: bool = False,
    show: bool = False,
) -> Generator[list[JudgeProgress]]:
    """Start or resume the run's calls, and yield their progress until they end.

    With `show`, the error of a paused run quotes its unreadable replies.
    """
    lifecycle.start(services, run_id, actor)
    phase, judges = _progress(services, run_id)
    if phase != Phase.GENERATING:
        return
    from blindcal.runs.worker import Worker  # recorded judges need none

    try:
        with Worker(services) as worker:
            while phase == Phase.GENERATING:
                if not worker.is_alive:
                    raise BlindcalError(WORKER_STOPPED)
                if problems := _problems_if_stuck(judges):
                    if not without_missing:
                        raise BlindcalError(_why_paused(services, run_id, judges, problems, show))
                    lifecycle.go_on_without_missing(services, run_id, actor)
                worker.wait(POLL_SECONDS)
                phase, judges = patiently(partial(_progress, services, run_id))
                yield judges
    except KeyboardInterrupt:
        yield _progress(services, run_id)[1]  # with the replies saved while stopping
        raise
    if phase == Phase.SETUP:
        raise BlindcalError(CANCELLED)


def conclude(services: Services, run_id: int, actor: str) -> RunOutcome:
    """Report on the labels that there are. A fully labelled sample completes the run."""
    conclude_drift_checks(services)
    take_due_looks(services, run_id)
    with services.database.read() as session:
        run = session.get_one(Run, run_id)
        labelling = lifecycle.labelling_progress(session, run)
    if run.phase != Phase.HUMAN_CALIBRATION:
        write_outputs(services, run_id)
    elif labelling.labels:
        make_report(services, run_id, actor, close=labelling.complete)
    if labelling.complete:
        lifecycle.finish(services, run_id, actor)
    with services.database.read() as session:
        run = session.get_one(Run, run_id)
        report = current_report(session, run_id)
        document = report.document if report else None
        return RunOutcome(run, labelling, document, output_folder(services, run))


def about_unreadable(services: Services, run_id: int, *, show: bool = False) -> list[Message]:
    """For each judge that is paused for unreadable replies, or has finished with many."""
    with services.database.read() as session:
        run = session.get_one(Run, run_id)
        jobs = [
            judge.job
            for judge in judge_progress(session, run_id)
            if show or judge.is_unreadable or _is_often_unreadable(session, judge)
        ]
        groups = [group for job in jobs for group in unreadable_groups(session, job)]
        if not groups:
            return []
        offer = CAN_ASK_AGAIN(count=calls_to_ask_again(session, run).total)
    if show:
        return [offer, *map(_described, show_unreadable(services.database, run, jobs, None))]
    return [offer, CAN_SHOW, *map(_described, groups)]


def _why_paused(
    services: Services,
    run_id: int,
    judges: list[JudgeProgress],
    problems: list[Message],
    show: bool,
) -> Message:
    causes = {each.job.problem and each.job.problem.code for each in judges if each.is_held_up}
    if causes == {ALL_NUMBERS.code} and not show:  # another call would give another number
        return listing(NEEDS_SETTING, problems).message
    return listing(STILL_PENDING, problems + about_unreadable(services, run_id, show=show)).message


def _is_often_unreadable(session: Session, judge: JudgeProgress) -> bool:
    readable = readability_of(session, judge.job)
    return bool(readable and readable.is_low)


def _described(group: UnreadableGroup) -> Message:
    counted = GROUP(
        judge=group.judge, question=group.question, count=group.replies, cause=group.cause
    )
    # As a literal, so that a reply cannot send control codes to the terminal.
    example = FOR_EXAMPLE(reply=repr(group.example)) if group.example else None
    return sentences(counted, example, group.fix)


def _progress(services: Services, run_id: int) -> tuple[str, list[JudgeProgress]]:
    with services.database.read() as session:
        return session.get_one(Run, run_id).phase, judge_progress(session, run_id)


def _problems_if_stuck(judges: list[JudgeProgress]) -> list[Message]:
    if any(judge.job.status in AT_WORK or judge.job.busy_with for judge in judges):
        return []
    return [
        JUDGE_PROBLEM(
            judge=judge.job.name,
            problem=sentences(judge.job.problem or PAUSED_BY_ADMIN, *judge.causes),
        )
        for judge in judges
        if judge.is_held_up
    ]
