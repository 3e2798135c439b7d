"""The versions of one judge that were edited from one another, and so share a sample."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from blindcal.errors import InputError
from blindcal.generation.jobs import job_named, jobs_of
from blindcal.generation.models import Job, Status
from blindcal.messages import message
from blindcal.report.models import StoredReport
from blindcal.runs.models import Run
from blindcal.sampling.models import Sample
from blindcal.tuning.prompt_text import has_texts, whole_prompt

NOT_COMPARABLE = message(
    "version_not_comparable",
    "Choose another version of this judge, which has finished judging the same sample.",
)
NO_PROMPT = message("run_has_no_prompt", "No judge of this run has a prompt to edit.")


@dataclass(frozen=True, eq=False)
class PromptVersion:
    """People know it by the number of its run."""

    run: Run
    job: Job

    @property
    def is_judged(self) -> bool:
        return self.run.is_judged

    def has_text_of(self, other: "PromptVersion") -> bool:
        return whole_prompt(self.job.judge) == whole_prompt(other.job.judge)


@dataclass(frozen=True)
class Lineage:
    versions: dict[int, PromptVersion]
    """By run id, the earliest first."""
    chosen: PromptVersion
    newest_run: Run
    """The latest version's, unless a run that was set up another way has a report since."""
    newest_judges: set[str]
    """That run's, by their written fingerprints."""

    @property
    def latest(self) -> PromptVersion:
        return _latest(self.versions.values())

    def is_replaced(self, version: PromptVersion) -> bool:
        return version.job.judge.written_fingerprint not in self.newest_judges

    @property
    def comparable(self) -> list[PromptVersion]:
        return [e for e in self.versions.values() if e.is_judged and e is not self.chosen]

    @property
    def read_again(self) -> PromptVersion | None:
        """The newest later version that only reads the chosen one's replies another way."""
        own = self.chosen
        later = (e for e in reversed(self.versions.values()) if e.run.id > own.run.id)
        found = next((e for e in later if e.has_text_of(own)), None)
        return found if found and found.job.judge.reading != own.job.judge.reading else None

    def against(self, run_id: int | None = None) -> PromptVersion | None:
        """The version asked for, or else the nearest judged one that it was edited from."""
        if run_id is not None:
            if self.versions.get(run_id) not in self.comparable:
                raise InputError(NOT_COMPARABLE)
            return self.versions[run_id]
        earlier = self.versions.get(self.chosen.run.parent_id or 0)
        while earlier and not earlier.is_judged:
            earlier = self.versions.get(earlier.run.parent_id or 0)
        return earlier


def lineage_of(session: Session, run: Run, judge: str | None = None) -> Lineage:
    """Without a name, that of the run's first judge that has a prompt."""
    names = [judge] if judge else [j.name for j in jobs_of(session, run.id) if has_texts(j.judge)]
    if not names:
        raise InputError(NO_PROMPT)
    name = job_named(session, run.id, names[0]).name
    rows = session.execute(
        select(Run, Job)
        .join(Job, Job.run_id == Run.id)
        .where(Run.study_id == run.study_id, Run.sample_id == run.sample_id)
        .where(Job.name == name, Job.status != Status.DROPPED)
        .order_by(Run.id)
    ).all()
    roots: dict[int | None, int] = {}
    for each, _ in rows:  # a parent is always older
        roots[each.id] = roots.get(each.parent_id, each.parent_id or each.id)
    related = [(each, job) for each, job in rows if roots[each.id] == roots[run.id]]
    versions = {each.id: PromptVersion(each, job) for each, job in related}
    latest = _latest(versions.values()).run
    newest = _calibrated_since(session, latest) or latest
    kept = (job for job in jobs_of(session, newest.id) if job.status != Status.DROPPED)
    judges = {job.judge.written_fingerprint for job in kept}
    return Lineage(versions, versions[run.id], newest, judges)


def _latest(versions: Iterable[PromptVersion]) -> PromptVersion:
    """Of those that have judged the sample, if any has."""
    return max(versions, key=lambda each: (each.is_judged, each.run.id))


def _calibrated_since(session: Session, run: Run) -> Run | None:
    reported = select(StoredReport.run_id).filter_by(study_id=run.study_id, interim=False)
    later = select(Run).join(Sample, Sample.id == Run.sample_id)
    later = later.where(Run.id > run.id, Run.id.in_(reported), Sample.strategy != "spot_check")
    has_judges = exists().where(Job.run_id == Run.id)
    return session.scalar(later.where(has_judges).order_by(Run.id.desc()).limit(1))
