"""What a study's earlier runs mean for this one."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from blindcal.analysis.evidence import SMALL_SAMPLE, Baseline
from blindcal.exposure import sights
from blindcal.exposure.models import Exposure, Sight
from blindcal.generation.jobs import jobs_of
from blindcal.generation.models import Job, Status
from blindcal.report.models import StoredReport
from blindcal.runs.models import Run
from blindcal.runs.searches import Search
from blindcal.sampling.design import TopUp
from blindcal.sampling.models import Sample, SampledItem
from blindcal.sampling.samples import in_sample, sampled_ids, top_ups

Written = str | frozenset[str]


def tuned_judges(session: Session, run: Run) -> list[str]:
    if run.is_batch:
        return []
    own = in_sample(run.sample_id)
    overlapping = select(SampledItem.sample_id).where(SampledItem.item_id.in_(own))
    first_look = session.scalar(
        select(func.min(Exposure.created_at))
        .join(Run, Run.id == Exposure.run_id)
        .where(
            Run.study_id == run.study_id,
            Run.sample_id.in_(overlapping),
            Exposure.sight == Sight.VERDICT,
            # They show how the judge words its answers, but not where it is wrong.
            Exposure.what != sights.UNREADABLE_REPLIES,
        )
    )
    if first_look is None:
        return []
    older = select(Job).join(Run, Run.id == Job.run_id)
    older = older.where(Run.study_id == run.study_id, Run.created_at < first_look, ~Run.is_batch)
    panels = defaultdict(list)
    for job in session.scalars(older):
        panels[job.run_id].append(job)
    known = set[Written]()
    for panel in panels.values():
        known |= {as_written(job, panel) for job in panel}
        # A jury of all of a run's judges is no choice that the labels could have guided.
        for some in (panel, [job for job in panel if job.status != Status.DROPPED]):
            known.add(frozenset(e.judge.written_fingerprint for e in some if not e.judge.members))
    own_jobs = jobs_of(session, run.id)
    tuned = {job.name for job in own_jobs if as_written(job, own_jobs) not in known}
    return _with_their_juries(tuned, own_jobs)


def _with_their_juries(names: set[str], panel: Sequence[Job]) -> list[str]:
    return [job.name for job in panel if names & {job.name, *job.judge.members}]


def as_written(job: Job, panel: Sequence[Job]) -> Written:
    """Names a judge, or a jury within its run's `panel`, however often it was called afresh."""
    if not (members := job.judge.members):
        return job.judge.written_fingerprint
    return frozenset(each.judge.written_fingerprint for each in panel if each.name in members)


def searched_judges(session: Session, run: Run) -> list[str]:
    """The tuned judges whose prompt a search wrote from the labels of items in this sample."""
    own = in_sample(run.sample_id)
    overlapping = select(SampledItem.sample_id).where(SampledItem.item_id.in_(own))
    found = select(Search).join(Run, Run.id == Search.run_id).where(Run.sample_id.in_(overlapping))
    searches = session.scalars(found.where(Search.study_id == run.study_id)).all()
    tuned = tuned_judges(session, run) if searches else []
    panel = jobs_of(session, run.id)
    searched = {
        job.name
        for job in panel
        if job.name in tuned and any(each.has_written(job.judge) for each in searches)
    }
    return _with_their_juries(searched, panel)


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
    reports = select(StoredReport).filter_by(study_id=run.study_id, interim=False)
    earlier = session.scalars(reports.where(StoredReport.run_id < run.id).order_by(StoredReport.id))
    members = {job.name: {*job.judge.members} for job in jobs_of(session, run.id)}
    return {
        (scheme, name): Baseline(
            document.run.number,
            judge.accuracy_all,
            judge.threshold,
            judge.score.positive if judge.score else None,
            judge.jury_fit,
        )
        for document in (report.document for report in earlier)
        if document.run.sample.strategy != "spot_check"
        for scheme, found in document.schemes.items()
        for name, judge in found.judges.items()
        if judge.accuracy_all.n >= SMALL_SAMPLE
        and {*document.run.judges[name].members} == members.get(name, set())
    }
