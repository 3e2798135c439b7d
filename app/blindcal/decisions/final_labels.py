"""The best label that there is for each item, and where it came from."""

from collections.abc import Iterator, Mapping
from typing import Any

from blindcal.analysis.evidence import Evidence, JudgeFacts
from blindcal.analysis.question import Question
from blindcal.errors import InputError
from blindcal.report.summary import by_merit
from blindcal.schemes.votes import Verdict


def delivered_rows(
    evidence: Evidence, report: Mapping[str, Any] | None, judge_name: str | None
) -> Iterator[dict[str, Any]]:
    """Gold first; then what a broken rule decides; then the verdict."""
    for scheme in evidence.settings.schemes:
        question, found = Question(evidence, scheme), report and report["schemes"][scheme.name]
        best = next((name for name, _ in by_merit(found)), None) if found else None
        judge = _judge(evidence, judge_name or best)
        verdicts = question.verdicts(judge) if judge else {}
        threshold = (
            found["judges"][judge.name]["calibration"]["certified"]["threshold"]
            if found and judge
            else None
        )
        for item in evidence.items:
            verdict = verdicts.get(item.key) or Verdict([])
            failed = [*map(bool, evidence.broken_rules.get(item.key, []))]
            ruled = scheme.overruled(verdict.label, failed) if failed else verdict.label
            row: dict[str, Any] = {
                "item_id": item.key,
                "scheme": scheme.name,
                "confidence": None,
                "certified": None,
            }
            if item.key in question.gold:
                source = "adjudication" if item.key in question.rulings else "people"
                yield row | {"label": question.gold[item.key], "source": source}
            elif ruled != verdict.label:
                yield row | {"label": ruled, "source": "rule"}
            elif judge and verdict.confidence is not None:
                clears = None if threshold is None else verdict.confidence >= threshold - 1e-9
                said = {"label": ruled, "source": f"judge: {judge.name}"}
                yield row | said | {"confidence": verdict.confidence, "certified": clears}
            else:
                yield row | {"label": None, "source": "none"}


def _judge(evidence: Evidence, name: str | None) -> JudgeFacts | None:
    by_name = {judge.name: judge for judge in evidence.judges}
    if name and name not in by_name:
        raise InputError(
            f"This run has no judge named {name}. It has {', '.join(by_name) or 'none'}."
        )
    return by_name[name] if name else next(iter(by_name.values()), None)
