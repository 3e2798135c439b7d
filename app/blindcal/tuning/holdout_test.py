"""Opens the held-out test set for one judge, or retires it."""

from sqlalchemy import select

from blindcal.analysis.question import Question
from blindcal.decisions.results import HoldoutResult, decide_holdout
from blindcal.errors import InputError
from blindcal.generation.jobs import job_named
from blindcal.languages import ENGLISH, in_language
from blindcal.messages import message
from blindcal.report.models import latest_report
from blindcal.runs.models import CLOSED, Run
from blindcal.runs.results.evidence import gather
from blindcal.runs.results.reports import keep_report
from blindcal.runs.services import Services, in_worker_process
from blindcal.sampling import holdout
from blindcal.tuning.successors import can_top_up, top_up

NO_HOLDOUT = message("run_has_no_holdout", "This run has no held-out test set.")
CLOSE_FIRST = message(
    "holdout_needs_closing",
    "Close labelling before you open the held-out test set, so that the judge’s thresholds are "
    "fixed first.",
)
NOTHING_TO_DRAW = message(
    "holdout_cannot_be_replaced",
    "The held-out test set cannot be replaced, because no item is left to draw. Add items to "
    "your data in a new run.",
)


def open_holdout(services: Services, run: Run, judge: str, actor: str) -> None:
    """Only figures come out: the items stay hidden, so the set can test a later version."""
    with services.database.read() as session:
        report = latest_report(session, run.id)
        if not holdout.state_of(session, run.study_id, run.sample_id).items:
            raise InputError(NO_HOLDOUT)
        if report is None or not run.is_closed:
            raise InputError(CLOSE_FIRST)
        fingerprint = job_named(session, run.id, judge).fingerprint
        found = report.document.schemes
        evidence = gather(session, run, interim=False, held_out=True)
    facts = next(each for each in evidence.judges if each.name == judge)
    results = {
        scheme.wording: decide_holdout(
            Question(evidence, scheme), facts, found[scheme.name].judges[judge]
        )
        for scheme in run.settings.schemes
    }
    with services.database.write() as session:
        seen = holdout.state_of(session, run.study_id, None).results.get(fingerprint, {})
        # Looking again at the same figures is no opening.
        if not all(_is_same(seen.get(wording), each) for wording, each in results.items()):
            holdout.record_opening(
                session,
                study_id=run.study_id,
                run_id=run.id,
                judge=judge,
                fingerprint=fingerprint,
                actor=actor,
                results={wording: each.to_stored() for wording, each in results.items()},
            )
    # Later reports count openings too, and the newest must be the one left in a shared folder.
    with services.database.read() as session:
        closed = select(Run.id).where(
            Run.study_id == run.study_id, Run.phase.in_(CLOSED), ~Run.is_batch
        )
        outdated = session.scalars(closed.where(Run.id >= run.id).order_by(Run.id)).all()
    for run_id in outdated:
        _report_again(services, run_id, actor)


@in_worker_process
def _report_again(services: Services, run_id: int, actor: str) -> None:
    with services.database.read() as session:
        run = session.get_one(Run, run_id)
    keep_report(services, run, actor)


def replace_holdout(services: Services, run: Run, actor: str) -> int:
    """Its items become open ones, and a new run draws as many new ones to hold out."""
    with services.database.write() as session:
        size = holdout.state_of(session, run.study_id, run.sample_id).items
        if not (size and can_top_up(run)):
            raise InputError(NOTHING_TO_DRAW)
        holdout.retire(session, run.study_id)
    return top_up(services, run, size, actor)


def _is_same(stored: object, result: HoldoutResult) -> bool:
    """Compared as English sentences, since release 0.1 stored no codes."""
    if stored is None:
        return False
    with in_language(ENGLISH):
        then, now = HoldoutResult.model_validate(stored).to_json(), result.to_json()
    return {"sample_id": result.sample_id} | then == now  # nor did it store the sample
