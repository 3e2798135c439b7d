"""Opens the sealed test set for one judge, or retires it."""

from sqlalchemy import select

from blindcal.errors import InputError
from blindcal.generation.jobs import job_named
from blindcal.runs.evidence import gather
from blindcal.runs.history import seal_facts
from blindcal.runs.models import Phase, Run
from blindcal.runs.reports import keep_report, latest_report
from blindcal.runs.services import Services
from blindcal.sampling import holdout
from blindcal.tuning.successors import can_top_up, top_up

CLOSED = (Phase.REPORT, Phase.COMPLETED)


def open_seal(services: Services, run: Run, judge: str, actor: str) -> None:
    """Only figures come out: the items stay hidden, so the set can test a later version."""
    from blindcal.analysis.question import Question
    from blindcal.report.document import measure_sealed

    with services.database.read() as session:
        report, seal = latest_report(session, run.id), seal_facts(session, run)
        if not seal.items:
            raise InputError("This run has no sealed items.")
        if report is None or run.phase not in CLOSED:
            raise InputError(
                "Close labelling first, so that thresholds are fixed on the open items."
            )
        fingerprint = job_named(session, run.id, judge).fingerprint
        found = report.document["schemes"]
        evidence = gather(session, run, interim=False, sealed=True)
    facts = next(each for each in evidence.judges if each.name == judge)
    results = {
        scheme.wording: measure_sealed(
            Question(evidence, scheme), facts, found[scheme.name]["judges"][judge]["calibration"]
        )
        for scheme in run.settings.schemes
    }
    with services.database.write() as session:
        holdout.record_opening(
            session,
            study_id=run.study_id,
            run_id=run.id,
            judge=judge,
            fingerprint=fingerprint,
            actor=actor,
            results=results,
        )
    # Later reports count openings too, and the newest must be the one left in a shared folder.
    with services.database.read() as session:
        closed = select(Run).where(Run.study_id == run.study_id, Run.phase.in_(CLOSED))
        outdated = session.scalars(closed.where(Run.id >= run.id).order_by(Run.id)).all()
    for each in outdated:
        keep_report(services, each, actor)


def replace_seal(services: Services, run: Run, actor: str) -> int:
    """Its items become open ones, and a new run draws as many new ones to seal."""
    with services.database.write() as session:
        size = seal_facts(session, run).items
        if not (size and can_top_up(run)):
            raise InputError("There are no undrawn items to replace it with. Add some to the data.")
        holdout.retire(session, run.study_id)
    return top_up(services, run, size, actor)
