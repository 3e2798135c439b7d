"""What trying a new version of a judge will take."""

from dataclasses import dataclass

from sqlalchemy import distinct, func, select
from sqlalchemy.orm import Session

from blindcal.generation.models import Job, StoredRequest
from blindcal.generation.usage import tokens_to_go_by
from blindcal.judges.estimate import Estimate
from blindcal.runs.models import Run
from blindcal.sampling.samples import in_sample


@dataclass(frozen=True)
class VersionWorkload:
    items: int
    estimate: Estimate


def workload_of_new_version(session: Session, run: Run, job: Job) -> VersionWorkload:
    """The sample's requests once more, with as many tokens as this version's took."""
    sampled = in_sample(run.sample_id)
    items, requests = session.execute(
        select(
            func.count(distinct(StoredRequest.item_id)),
            func.count(distinct(StoredRequest.request_hash)),
        ).where(StoredRequest.job_id == job.id, StoredRequest.item_id.in_(sampled))
    ).one()
    so_far = tokens_to_go_by(session, job)
    estimate = job.judge.live().estimate(requests * job.k, job.prompt_tokens, so_far)
    return VersionWorkload(items, estimate)
