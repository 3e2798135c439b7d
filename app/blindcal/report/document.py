"""`report.json`: a run's results, with advice and a methods paragraph for each question."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter

from blindcal.analysis.base import Finding
from blindcal.analysis.disagreements import Disagreement, find_disagreements
from blindcal.analysis.evidence import Evidence
from blindcal.analysis.provenance import describe_blinding, describe_run
from blindcal.analysis.question import Question
from blindcal.decisions.advice import Advice, advise
from blindcal.decisions.results import QuestionResult, RunResult, decide_question
from blindcal.errors import InputError
from blindcal.messages import Message, message
from blindcal.report.methods import methods_paragraph

AllDisagreements = dict[str, list[Disagreement]]
ALL_DISAGREEMENTS = TypeAdapter(AllDisagreements)


class QuestionReport(QuestionResult):
    advice: list[Advice]
    methods: Message


class _Versioned(Finding):
    format: Literal[1]


class ReportDocument(RunResult, _Versioned):
    """A Blindcal report. Later releases may add fields."""

    schemes: Mapping[str, QuestionReport]

    @property
    def items_shown(self) -> set[str]:
        """The keys of the items whose verdicts the report gives away."""
        questions = self.schemes.values()
        overlooked = [judge.overlooked_rules for q in questions for judge in q.judges.values()]
        return {each.item for q in questions for each in q.disagreements.shown} | {
            case.item for found in overlooked if found for case in found.cases
        }

    def brought_up_to(self, now: RunResult) -> "ReportDocument":
        """With today's verdicts and their advice. Itself, where they are as it has them."""

        def gist(result: RunResult) -> object:
            verdicts = result.verdicts.values()
            return result.run.warnings, [(each.standing, each.withheld) for each in verdicts]

        if gist(now) == gist(self):
            return self
        counts = [each.counts for each in self.schemes.values()]
        blinding = describe_blinding(
            blind=sum(each.blind_labels for each in counts),
            imported=sum(each.imported_labels for each in counts),
        )
        run = now.run.model_copy(update={"blinding": blinding})
        schemes = {
            name: each.model_copy(update={"advice": list(advise(each, run))})
            for name, each in now.schemes.items()
        }
        return self.model_copy(update={"run": run, "schemes": schemes})

    def without_item_text(self) -> "ReportDocument":
        """For sharing. The judges' reasons go too, since they quote the items."""
        schemes = {
            name: each.model_copy(update={"disagreements": each.disagreements.without_item_text()})
            for name, each in self.schemes.items()
        }
        return self.model_copy(update={"schemes": schemes})


def build_report(evidence: Evidence) -> ReportDocument:
    return build_with_disagreements(evidence)[0]


def build_with_disagreements(evidence: Evidence) -> tuple[ReportDocument, AllDisagreements]:
    """The report, which holds a bounded number of disagreements, and all of them by question."""
    run, schemes, disagreements = describe_run(evidence), {}, {}
    for scheme in evidence.settings.schemes:
        question = Question(evidence, scheme)
        result = decide_question(question, run)
        schemes[scheme.name] = QuestionReport(
            **result.set_fields,
            advice=list(advise(result, run)),
            methods=methods_paragraph(result, run),
        )
        disagreements[scheme.name] = question.once(find_disagreements)
    return ReportDocument(format=1, run=run, schemes=schemes), disagreements


def read_report(path: Path) -> ReportDocument:
    try:
        return ReportDocument.model_validate_json(path.read_bytes())
    except (OSError, ValueError):
        raise InputError(
            message(
                "not_a_report", "{path} cannot be read as a Blindcal report.json.", path=str(path)
            )
        ) from None
