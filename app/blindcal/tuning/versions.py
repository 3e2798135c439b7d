"""The versions of a study's judges, side by side."""

from dataclasses import dataclass
from difflib import ndiff

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from blindcal.analysis.change import VersionChange, measure_change
from blindcal.analysis.disagreements import DisagreementText
from blindcal.analysis.question import Question
from blindcal.decisions.standing import WITHHELD, Standing
from blindcal.errors import InputError
from blindcal.generation.jobs import jobs_of
from blindcal.generation.models import Job
from blindcal.messages import Message, message
from blindcal.report.models import StoredReport
from blindcal.runs.evidence import gather
from blindcal.runs.models import Phase, Run
from blindcal.runs.staleness import standings_now
from blindcal.stats.figure import Figure

NO_PARENT = message(
    "comparison_needs_parent",
    "This needs a run that improves an earlier judge, once its calls are made.",
)


@dataclass(frozen=True)
class Version:
    run_id: int
    number: int
    question: str
    judge: str
    title: Message
    figure: Figure
    standing: Standing
    is_tuned: bool
    is_held_out: bool
    """The figure is from the held-out test set."""
    required: float | None

    @property
    def withheld(self) -> Message | None:
        """Why a figure that meets the requirements is no pass."""
        doubt = self.standing.verdict.withheld
        return WITHHELD[doubt] if doubt else None


@dataclass(frozen=True)
class VersionComparison:
    parent: Run
    judge: str
    diff: list[str]
    changes: dict[str, VersionChange]
    """By the question's text."""

    @property
    def items_shown(self) -> set[str]:
        changes = self.changes.values()
        return {each.item for change in changes for each in (*change.fixed, *change.broken)}


def versions(session: Session, study_id: int) -> list[Version]:
    """From each run's last report that is not interim."""
    final = select(func.max(StoredReport.id)).filter_by(study_id=study_id, interim=False)
    reports = select(StoredReport).where(StoredReport.id.in_(final.group_by(StoredReport.run_id)))
    return [
        version
        for report in session.scalars(reports.order_by(StoredReport.run_id))
        for version in _versions_in(session, report)
    ]


def _versions_in(session: Session, report: StoredReport) -> list[Version]:
    run, standings = report.document.run, standings_now(session, report.document)
    return [
        Version(
            report.run_id,
            run.number,
            scheme,
            name,
            found.section.headlines[found.section.headline],
            judge.deciding.figure(found.section.headline),
            standings[scheme, name],
            name in run.tuned_judges,
            judge.sealed is not None,
            found.required_by(run.requirements),
        )
        for scheme, found in report.document.schemes.items()
        for name, judge in found.ranked
    ]


def compare_with_parent(session: Session, run: Run) -> VersionComparison:
    if run.parent_id is None or run.phase in (Phase.SETUP, Phase.GENERATING):
        raise InputError(NO_PARENT)
    parent, evidence = session.get_one(Run, run.parent_id), gather(session, run, interim=True)
    after = evidence.judges[0]
    before = next(
        each for each in gather(session, parent, interim=True).judges if each.name == after.name
    )
    old, new = (
        next(job for job in jobs_of(session, each.id) if job.name == after.name)
        for each in (parent, run)
    )
    return VersionComparison(
        parent,
        after.name,
        [line for line in ndiff(_prompt_lines(old), _prompt_lines(new)) if line[0] != "?"],
        {
            scheme.question: measure_change(Question(evidence, scheme), before, after)
            for scheme in run.settings.schemes
        },
    )


def example_from(disagreement: DisagreementText) -> str:
    """A disagreement's item and its human label, as a judge is shown them."""
    content = disagreement.content
    responses = zip(("Response A", "Response B"), content.responses, strict=False)
    parts = [*content.context.items(), ("Item", content.text), *responses]
    return "\n".join(f"{name}: {text}" for name, text in [*parts, ("Answer", disagreement.gold)])


def _prompt_lines(job: Job) -> list[str]:
    prompt = job.judge.prompt()
    return "\n\n".join([*prompt.examples, prompt.text]).splitlines()
