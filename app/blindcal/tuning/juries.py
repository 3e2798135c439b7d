"""Fits a jury to the replies and labels that a run already has."""

from collections.abc import Sequence
from itertools import count

from sqlalchemy.orm import Session

from blindcal.config.juries import JurySettings
from blindcal.errors import InputError
from blindcal.generation.jobs import jobs_of
from blindcal.generation.models import Job
from blindcal.messages import Message, message
from blindcal.runs import lifecycle
from blindcal.runs.drift_checks import conclude_drift_checks
from blindcal.runs.models import Run
from blindcal.runs.results.reports import make_report
from blindcal.runs.results.staleness import change_since_judging
from blindcal.runs.services import Services
from blindcal.tuning.successors import run_like

CLOSE_FIRST = message(
    "jury_needs_closing", "A jury is fitted on a run’s human labels. Close its labelling first."
)
NOT_A_CALIBRATION = message(
    "jury_needs_calibration",
    "A batch or a spot check uses the juries of its calibration. Fit the jury on that run.",
)
STALE_MEMBER = message(
    "jury_member_stale", "{judge} is stale, so recalibrate it before you fit a jury. {change}"
)


def can_fit_jury(session: Session, run: Run) -> bool:
    """Whether it has several judges, and no jury of them all."""
    if _objection(run) or not any(each.has_one_label for each in run.settings.schemes):
        return False
    panel = jobs_of(session, run.id)
    return len(_singles(panel)) > 1 and not _has_jury_of(panel, _singles(panel))


def fit_jury(
    services: Services, run: Run, actor: str, name: str | None = None, members: Sequence[str] = ()
) -> int:
    """The id of a run with this jury and its report. No call is made, and no label is asked for."""
    if problem := _objection(run):
        raise InputError(problem)
    conclude_drift_checks(services)
    with services.database.read() as session:
        panel = jobs_of(session, run.id)
        if _has_jury_of(panel, members or _singles(panel), name):
            return run.id
        for job in panel:
            # An edited function is another judge, which would have to be called.
            is_needed = job.name in (members or _singles(panel)) or job.judge.change
            if is_needed and (change := change_since_judging(session, run, job)):
                raise InputError(STALE_MEMBER(judge=job.name, change=change))
    calibration, kept = run.settings.judge_calibration, {job.name for job in panel}
    models = [own.model_dump() for own in calibration.models if own.name in kept]
    juries = [own.model_dump() for own in calibration.juries if own.name in kept]
    juries.append({"name": name or _free_name(kept), "members": [*members]})
    run_id = run_like(services, run, actor, models=models, juries=juries)
    lifecycle.start_without_calls(services, run_id, actor)
    make_report(services, run_id, actor, close=True)
    return run_id


def _objection(run: Run) -> Message | None:
    if run.is_batch or run.settings.judge_calibration.design.strategy == "spot_check":
        return NOT_A_CALIBRATION
    return None if run.is_closed else CLOSE_FIRST


def _singles(panel: Sequence[Job]) -> list[str]:
    return [job.name for job in panel if not job.judge.members]


def _has_jury_of(panel: Sequence[Job], members: Sequence[str], name: str | None = None) -> bool:
    return any({*job.judge.members} == {*members} and name in (None, job.name) for job in panel)


def _free_name(taken: set[str]) -> str:
    usual = JurySettings().name
    names = (usual if number == 1 else f"{usual}-{number}" for number in count(1))
    return next(name for name in names if name not in taken)
