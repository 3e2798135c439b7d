"""Adds what a report needs to give costs and to try a smaller k. Other readers do without it."""

from dataclasses import replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.analysis.evidence import Evidence, JudgeFacts, QuestionUsage, with_members
from blindcal.generation.jobs import jobs_of
from blindcal.generation.models import Job
from blindcal.generation.usage import median_seconds, usage_by_question
from blindcal.runs.models import Run
from blindcal.sampling.samples import in_sample
from blindcal.schemes.votes import Verdict, Vote
from blindcal.studies.models import DatasetItem, Item


def with_costs(session: Session, run: Run, evidence: Evidence) -> Evidence:
    jobs = {job.name: job for job in jobs_of(session, run.id) if job.judge.makes_calls}
    if not jobs:
        return evidence
    sampled = in_sample(run.sample_id)
    named = select(DatasetItem.key, Item.identity).join(Item, Item.id == DatasetItem.item_id)
    named = named.where(DatasetItem.dataset_id == run.dataset_id, Item.id.in_(sampled))
    identities = dict(session.execute(named).all())
    judges = [
        _with_cost(session, run, jobs[each.name], each, identities) if each.name in jobs else each
        for each in evidence.judges
    ]
    return replace(evidence, judges=with_members(judges))


def _with_cost(
    session: Session, run: Run, job: Job, facts: JudgeFacts, identities: dict[str, str]
) -> JudgeFacts:
    judge, pairwise = job.judge, run.settings.judge_calibration.pairwise
    schemes = {scheme.name: scheme for scheme in run.schemes.values()}

    def reduce(name: str, key: str, votes: list[Vote]) -> Verdict:
        # A sampled item's ties are broken as a new run would break them.
        rules = judge.rules_for(job.orders, identities.get(key, key), name, pairwise)
        return judge.reduce(schemes[name], votes, rules)

    usage = {
        run.schemes[scheme_id].name: QuestionUsage(*counts, median_seconds(session, job, scheme_id))
        for scheme_id, counts in usage_by_question(session, job).items()
    }
    return replace(facts, usage=usage, price=judge.price, reduce=reduce)
