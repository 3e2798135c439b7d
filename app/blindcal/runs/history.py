"""What a study's earlier runs mean for this one."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from blindcal.analysis.evidence import SMALL_SAMPLE, Baseline, SealFacts
from blindcal.decisions.candidate import Candidate
from blindcal.exposure.models import Exposure, Sight
from blindcal.generation.jobs import jobs_of
from blindcal.generation.models import Job, Reply
from blindcal.report.models import StoredReport
from blindcal.runs.models import DriftCheck, Run
from blindcal.sampling import holdout
from blindcal.sampling.models import Sample, SampledItem
from blindcal.sampling.samples import TopUp, sampled_ids, top_ups


def seal_facts(session: Session, run: Run) -> SealFacts:
    state = holdout.state_of(session, run.study_id, run.sample_id)
    return SealFacts(state.items, state.openings, state.results, state.retired)


def tuned_judges(session: Session, run: Run) -> list[str]:
    own = select(SampledItem.item_id).filter_by(sample_id=run.sample_id)
    overlapping = select(SampledItem.sample_id).where(SampledItem.item_id.in_(own))
    first_look = session.scalar(
        select(func.min(Exposure.created_at))
        .join(Run, Run.id == Exposure.run_id)
        .where(
            Run.study_id == run.study_id,
            Run.sample_id.in_(overlapping),
            Exposure.sight == Sight.VERDICT,
        )
    )
    if first_look is None:
        return []
    older = select(Job).join(Run, Run.id == Job.run_id)
    older = older.where(Run.study_id == run.study_id, Run.created_at < first_look)
    known = {job.judge.written_fingerprint for job in session.scalars(older)}
    return [
        job.name for job in jobs_of(session, run.id) if job.judge.written_fingerprint not in known
    ]


def growth(session: Session, run: Run, sample: Sample) -> list[TopUp]:
    """Its top-ups or, where items or labels were added to the files, the step from a report."""
    if found := top_ups(session, sample):
        return found
    own = set(sampled_ids(session, sample.id))
    reported = select(Run.sample_id).join(StoredReport, StoredReport.run_id == Run.id).distinct()
    reported = reported.where(
        Run.study_id == run.study_id, StoredReport.created_at < sample.created_at
    )
    earlier = (set(sampled_ids(session, each)) for each in session.scalars(reported).all())
    sizes = [len(each) for each in earlier if each < own]
    return [TopUp(min(sizes), sample.size, after_results=True)] if sizes else []


def baselines(session: Session, run: Run) -> dict[tuple[str, str], Baseline]:
    reports = select(StoredReport.document).filter_by(study_id=run.study_id, interim=False)
    return {
        (scheme, judge): Baseline(document["run"]["number"], figures["accuracy_all"])
        for document in session.scalars(
            reports.where(StoredReport.run_id < run.id).order_by(StoredReport.id)
        )
        if document["run"]["sample"]["strategy"] != "spot_check"
        for scheme, found in document["schemes"].items()
        for judge, figures in found["judges"].items()
        if figures["accuracy_all"]["n"] >= SMALL_SAMPLE
    }


def as_it_is_now(session: Session, name: str, fingerprint: str) -> Candidate:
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


def gone_stale(session: Session, report: StoredReport) -> dict[str, str]:
    """The report's judges whose model has changed by now, and how."""
    changes = {
        name: as_it_is_now(session, name, then["fingerprint"]).change_from(then["served_models"])
        for name, then in report.document["run"]["judges"].items()
        if not then["recorded"]
    }
    return {name: change for name, change in changes.items() if change}
