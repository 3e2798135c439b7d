"""`report.json`: a run's results, with advice and a methods paragraph for each question."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from blindcal.analysis.base import Finding
from blindcal.analysis.evidence import Evidence
from blindcal.analysis.items import LabelledItem, list_items
from blindcal.analysis.looks import at_latest_level
from blindcal.analysis.provenance import Blinding, RunFacts, describe_blinding, describe_run
from blindcal.analysis.question import Question
from blindcal.decisions.advice import Advice, advise
from blindcal.decisions.cheapest import CostAdvice, advise_on_cost
from blindcal.decisions.results import QuestionResult, RunResult, decide_question
from blindcal.decisions.watch_outs import WatchOut, watch_outs
from blindcal.errors import InputError
from blindcal.garbage import rarely_collected
from blindcal.messages import Message, message
from blindcal.report.methods import methods_paragraph

ItemsByQuestion = Mapping[str, Sequence[LabelledItem]]


class QuestionReport(QuestionResult):
    advice: list[Advice]
    methods: Message
    watch_outs: Sequence[WatchOut] = ()
    """Those of the judge to use, or of the human labels if there is no judge."""
    cost_advice: CostAdvice | None = None


class _Versioned(Finding):
    format: Literal[1]


class ReportDocument(RunResult, _Versioned):
    """A Blindcal report. Later releases may add fields."""

    schemes: Mapping[str, QuestionReport]

    @property
    def items_shown(self) -> set[str]:
        """The keys of the items whose verdicts `report.json` gives away."""
        shown = (each.disagreements.shown for each in self.schemes.values())
        return {each.item for some in shown for each in some} | self.items_breaking_rules

    @property
    def items_breaking_rules(self) -> set[str]:
        """The only items that the report's page in the app gives a verdict on."""
        judges = (judge for each in self.schemes.values() for judge in each.judges.values())
        overlooked = filter(None, (judge.overlooked_rules for judge in judges))
        return {case.item for found in overlooked for case in found.cases}

    @property
    def blinding(self) -> Blinding:
        """From the counts, as a report of the first release claimed it for imported labels too."""
        counts = [each.counts for each in self.schemes.values()]
        return describe_blinding(
            blind=sum(each.blind_labels for each in counts),
            imported=sum(each.imported_labels for each in counts),
        )

    def brought_up_to(self, now: RunResult) -> "ReportDocument":
        """With today's verdicts, prices and advice. Itself, where they are as it has them."""

        def gist(result: RunResult) -> object:
            verdicts = result.verdicts.values()
            judges = [judge for each in result.schemes.values() for judge in each.judges.values()]
            costs = [e.cost and (e.cost.per_thousand_items, e.cost.lacks_price) for e in judges]
            return result.run.warnings, [(each.standing, each.withheld) for each in verdicts], costs

        if gist(now) == gist(self):
            return self
        run = now.run.model_copy(update={"blinding": self.blinding})
        schemes = {
            name: each.model_copy(update=_conclusions(each, run))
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
    return build_with_items(evidence)[0]


@rarely_collected()
def build_with_items(evidence: Evidence) -> tuple[ReportDocument, ItemsByQuestion]:
    run, schemes, items = describe_run(evidence), {}, {}
    for scheme in evidence.settings.schemes:
        question = at_latest_level(Question(evidence, scheme))
        result = decide_question(question, run)
        schemes[scheme.name] = QuestionReport(
            **result.set_fields, **_conclusions(result, run), methods=methods_paragraph(result, run)
        )
        items[scheme.name] = question.once(list_items)
    return ReportDocument(format=1, run=run, schemes=schemes), items


def _conclusions(question: QuestionResult, run: RunFacts) -> dict[str, Any]:
    best = next((judge for _, judge in question.by_merit), None)
    found = {"advice": list(advise(question, run)), "watch_outs": watch_outs(question, best)}
    return {**found, "cost_advice": cost} if (cost := advise_on_cost(question)) else found


def read_report(path: Path) -> ReportDocument:
    try:
        return ReportDocument.model_validate_json(path.read_bytes())
    except (OSError, ValueError):
        raise InputError(
            message(
                "not_a_report", "{path} cannot be read as a Blindcal report.json.", path=str(path)
            )
        ) from None
