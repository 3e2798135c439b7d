"""The versions of one judge that were edited from one another, and so share a sample."""

from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.errors import InputError
from blindcal.generation.jobs import job_named, jobs_of
from blindcal.generation.models import Job, Status
from blindcal.messages import message
from blindcal.runs.models import Run
from blindcal.tuning.prompt_text import has_texts, whole_prompt

NOT_COMPARABLE = message(
    "version_not_comparable",
    "Choose another version of this judge, which has finished judging the same sample.",
)
NO_PROMPT = message("run_has_no_prompt", "No judge of this run has a prompt to edit.")


@dataclass(frozen=True, eq=False)
class PromptVersion:
    number: int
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

    @property
    def latest(self) -> PromptVersion:
        """Of those that have judged the sample, if any has."""
        return max(self.versions.values(), key=lambda each: (each.is_judged, each.number))

    @property
    def comparable(self) -> list[PromptVersion]:
        return [e for e in self.versions.values() if e.is_judged and e is not self.chosen]

    @property
    def read_again(self) -> PromptVersion | None:
        """The newest later version that only reads the chosen one's replies another way."""
        own = self.chosen
        later = (e for e in reversed(self.versions.values()) if e.number > own.number)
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
    versions = {each.id: PromptVersion(n, each, job) for n, (each, job) in enumerate(related, 1)}
    return Lineage(versions, versions[run.id])
