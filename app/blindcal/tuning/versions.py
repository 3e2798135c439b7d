"""The versions of a study's judges, side by side."""

from dataclasses import dataclass
from difflib import ndiff

from sqlalchemy.orm import Session

from blindcal.analysis.change import VersionChange, measure_change
from blindcal.analysis.disagreements import DisagreementText
from blindcal.analysis.evidence import JudgeFacts
from blindcal.analysis.provenance import RunFacts
from blindcal.analysis.question import Question
from blindcal.decisions.results import JudgeResult, QuestionResult
from blindcal.decisions.standing import JudgeVerdict
from blindcal.errors import InputError
from blindcal.generation.jobs import job_named
from blindcal.generation.models import Job
from blindcal.messages import Message, message
from blindcal.runs.current_report import current_reports
from blindcal.runs.evidence import gather
from blindcal.runs.models import Phase, Run
from blindcal.stats.figure import Figure

NO_PARENT = message(
    "comparison_needs_parent",
    "This needs a run that improves an earlier judge, once its calls are made.",
)
OTHER_MODEL = message(
    "comparison_other_model",
    "The earlier version was answered by {then:commas}, and this one by {now:commas}.",
)
CHANGED_MODEL = message(
    "comparison_changed_model", "The model has changed since the earlier version was judged."
)


@dataclass(frozen=True)
class Version:
    """One judge on one question, in one run's report."""

    run_id: int
    run: RunFacts
    scheme: str
    question: QuestionResult
    judge: str

    @property
    def result(self) -> JudgeResult:
        return self.question.judges[self.judge]

    @property
    def verdict(self) -> JudgeVerdict:
        return self.result.verdict

    @property
    def title(self) -> Message:
        section = self.question.section
        return section.headlines[section.headline]

    @property
    def figure(self) -> Figure:
        return self.result.deciding.figure(self.question.section.headline)

    @property
    def required(self) -> float | None:
        return self.question.required_by(self.run.requirements)


@dataclass(frozen=True)
class VersionComparison:
    parent: Run
    judge: str
    diff: list[str]
    changes: dict[str, VersionChange]
    """By the question's text."""
    model_change: Message | None
    """Set where more than the prompt differs."""

    @property
    def items_shown(self) -> set[str]:
        changes = self.changes.values()
        return {each.item for change in changes for each in (*change.fixed, *change.broken)}


def versions(session: Session, study_id: int) -> list[Version]:
    """From each run's latest report, the earliest run first."""
    reports = sorted(current_reports(session, study_id), key=lambda each: each.stored.run_id)
    return [
        Version(report.stored.run_id, report.document.run, scheme, question, name)
        for report in reports
        for scheme, question in report.document.schemes.items()
        for name, _ in question.ranked
    ]


def still_stale(session: Session, found: list[Version]) -> list[Version]:
    """The stale versions that no later calibration replaces, one for each judge."""
    newest = {
        job_named(session, each.run_id, each.judge).judge.written_fingerprint: each
        for each in sorted(found, key=lambda each: (each.run_id, bool(each.verdict.stale)))
        if not (each.run.interim or each.result.spot_check) or each.verdict.stale
    }
    return [each for each in newest.values() if each.verdict.stale]


def compare_with_parent(session: Session, run: Run) -> VersionComparison:
    if run.parent_id is None or run.phase in (Phase.SETUP, Phase.GENERATING):
        raise InputError(NO_PARENT)
    parent, evidence = session.get_one(Run, run.parent_id), gather(session, run, interim=True)
    after = evidence.judges[0]
    before = next(
        each for each in gather(session, parent, interim=True).judges if each.name == after.name
    )
    old, new = (job_named(session, each.id, after.name) for each in (parent, run))
    return VersionComparison(
        parent,
        after.name,
        [line for line in ndiff(_prompt_lines(old), _prompt_lines(new)) if line[0] != "?"],
        {
            scheme.question: measure_change(Question(evidence, scheme), before, after)
            for scheme in run.settings.schemes
        },
        _model_change(before, after),
    )


def _model_change(before: JudgeFacts, after: JudgeFacts) -> Message | None:
    then, now = (sorted(each.provenance.served_models) for each in (before, after))
    if then and now and then != now:
        return OTHER_MODEL(then=then, now=now)
    return CHANGED_MODEL if before.stale and not after.stale else None


def example_from(disagreement: DisagreementText) -> str:
    """A disagreement's item and its human label, as a judge is shown them."""
    content = disagreement.content
    responses = zip(("Response A", "Response B"), content.responses, strict=False)
    parts = [*content.context.items(), ("Item", content.text), *responses]
    return "\n".join(f"{name}: {text}" for name, text in [*parts, ("Answer", disagreement.gold)])


def _prompt_lines(job: Job) -> list[str]:
    prompt = job.judge.prompt()
    return "\n\n".join([*prompt.examples, prompt.text]).splitlines()
