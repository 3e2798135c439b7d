"""The best label that there is for each item, and where it came from."""

from collections.abc import Iterator
from dataclasses import dataclass

from blindcal.analysis.evidence import Evidence, JudgeFacts
from blindcal.analysis.question import Question
from blindcal.decisions.results import RunResult
from blindcal.decisions.standing import Standings
from blindcal.errors import InputError
from blindcal.messages import message
from blindcal.schemes.votes import Verdict

NONE = message("no_judges_listed", "none")


@dataclass(frozen=True)
class FinalLabel:
    item_id: str
    scheme: str
    label: object
    source: str
    confidence: float | None = None
    certified: bool | None = None
    """The judge's confidence reaches a threshold whose error rate was verified."""


def final_labels(
    evidence: Evidence,
    report: RunResult | None,
    standings: Standings,
    judge_name: str | None,
) -> Iterator[FinalLabel]:
    """The human label first; then what a broken rule decides; then the verdict."""
    for scheme in evidence.settings.schemes:
        question, found = Question(evidence, scheme), report and report.schemes[scheme.name]
        best = next((name for name, _ in found.by_merit), None) if found else None
        judge = _judge(evidence, judge_name or best)
        verdicts, threshold = question.verdicts(judge) if judge else {}, None
        if found and judge and standings[scheme.name, judge.name].status != "stale":
            threshold = found.judges[judge.name].calibration.certified.threshold
        for item in evidence.items:
            verdict = verdicts.get(item.key) or Verdict([])
            failed = [*map(bool, evidence.broken_rules.get(item.key, []))]
            ruled = scheme.overruled(verdict.label, failed) if failed else verdict.label
            if item.key in question.gold:
                source = "adjudication" if item.key in question.adjudications else "people"
                yield FinalLabel(item.key, scheme.name, question.gold[item.key], source)
            elif ruled != verdict.label:
                yield FinalLabel(item.key, scheme.name, ruled, "rule")
            elif judge and verdict.confidence is not None:
                clears = None if threshold is None else verdict.confidence >= threshold - 1e-9
                source = f"judge: {judge.name}"
                yield FinalLabel(item.key, scheme.name, ruled, source, verdict.confidence, clears)
            else:
                yield FinalLabel(item.key, scheme.name, None, "none")


def _judge(evidence: Evidence, name: str | None) -> JudgeFacts | None:
    by_name = {judge.name: judge for judge in evidence.judges}
    if name and name not in by_name:
        raise InputError(
            message(
                "no_such_judge_to_export",
                "This run has no judge named {name}. It has {judges:commas}.",
                name=name,
                judges=list(by_name) or [NONE],
            )
        )
    return by_name[name] if name else next(iter(by_name.values()), None)
