"""The versions of a study's judges, side by side."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from blindcal.analysis.provenance import RunFacts
from blindcal.decisions.results import JudgeResult, QuestionResult
from blindcal.decisions.standing import JudgeVerdict
from blindcal.generation.jobs import job_named, jobs_of
from blindcal.items.content import Content
from blindcal.items.formats import BY_SHAPE, Format, Formats
from blindcal.judges.quoting import CHANGE_A_PROMPT, quoted
from blindcal.messages import Message
from blindcal.runs.history import as_written
from blindcal.runs.results.current_report import current_reports
from blindcal.schemes.language_files import IN_ENGLISH, PromptPhrases
from blindcal.stats.figure import Figure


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


def versions(session: Session, study_id: int) -> list[Version]:
    """From each run's latest report, the earliest run first."""
    reports = sorted(current_reports(session, study_id), key=lambda each: each.stored.run_id)
    return [
        Version(report.stored.run_id, report.document.run, scheme, question, name)
        for report in reports
        for scheme, question in report.document.schemes.items()
        for name, _ in question.ranked
    ]


def without_repeats(found: list[Version], chosen_run_id: int) -> list[Version]:
    """A jury's run repeats its members' results. Of such rows, the chosen or the newest stays."""
    members = {name for each in found for name in each.run.judges[each.judge].members}
    kept: dict[object, Version] = {}
    for each in sorted(found, key=lambda each: (each.run_id == chosen_run_id, each.run_id)):
        result = each.scheme, each.judge, repr(each.figure), each.verdict.standing
        is_member = each.judge in members
        kept[result, each.run.judges[each.judge].fingerprint if is_member else each.run_id] = each
    shown = set(map(id, kept.values()))
    return [each for each in found if id(each) in shown]


def still_stale(session: Session, found: list[Version]) -> list[Version]:
    """The stale versions that no later calibration replaces, one for each judge."""
    panels = {run_id: jobs_of(session, run_id) for run_id in {each.run_id for each in found}}
    newest = {
        as_written(job_named(session, each.run_id, each.judge), panels[each.run_id]): each
        for each in sorted(found, key=lambda each: (each.run_id, bool(each.verdict.stale)))
        if not (each.run.interim or each.result.spot_check) or each.verdict.stale
    }
    return [each for each in newest.values() if each.verdict.stale]


def example_from(
    content: Content, human_label: str, formats: Formats = BY_SHAPE, say: PromptPhrases = IN_ENGLISH
) -> str:
    """An item and its human label, as a judge is shown them."""

    def written(source: str, given: Format | None) -> str:
        return quoted(source, given, ()) if given in CHANGE_A_PROMPT else source

    answers = (written(each, formats.responses) for each in content.responses)
    parts = [
        *((key, written(each, formats.context.get(key))) for key, each in content.context.items()),
        (say("Item"), written(content.text, formats.text)),
        *zip((say("Response A"), say("Response B")), answers, strict=False),
        (say("Answer"), human_label),
    ]
    return "\n".join(say("{name}: {text}", name=name, text=text) for name, text in parts)
