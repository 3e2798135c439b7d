"""The lines of `llm_labels.jsonl`."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from blindcal.analysis.evidence import Evidence, ItemFacts, JudgeFacts
from blindcal.analysis.question import Question
from blindcal.messages import Message
from blindcal.schemes.base import Scheme
from blindcal.schemes.votes import Verdict


def _verdicts(evidence: Evidence) -> Iterator[tuple[JudgeFacts, ItemFacts, Scheme, Verdict]]:
    """A fitted threshold is the same for every item here, as in final labels."""
    questions = [Question(evidence, scheme) for scheme in evidence.settings.schemes]
    for judge in evidence.judges:
        found = [(each.scheme, each.all_verdicts(each.as_shipped(judge))) for each in questions]
        for item, (scheme, verdicts) in product(evidence.items, found):
            if verdict := verdicts.get(item.key):
                yield judge, item, scheme, verdict


def verdict_lines(evidence: Evidence) -> Iterator[dict[str, Any]]:
    """One for each judge, item and question that has at least one vote, readable or not."""
    for judge, item, scheme, verdict in _verdicts(evidence):
        yield {
            "model": judge.name,
            "instance_id": item.key,
            "schema_name": scheme.name,
            "annotation_type": scheme.annotation_type,
            "modal_label": verdict.label,
            "confidence": verdict.confidence,
            "k": len(verdict.votes),
            "samples": [vote.label for vote in verdict.votes],
            "per_label_confidence": verdict.per_label_confidence,
            "split": verdict.split,
            **_particulars(verdict),
            **_after_rules(scheme, verdict, evidence.broken_rules.get(item.key)),
        }


def _particulars(verdict: Verdict) -> dict[str, Any]:
    """Fields that only some questions and judges have."""
    lists: dict[str, list[Any]] = {
        "orders": [vote.order for vote in verdict.votes],
        "abstained": [vote.abstained for vote in verdict.votes],
    }
    found = verdict.detail | {name: values for name, values in lists.items() if any(values)}
    if verdict.score is None:
        return found
    return found | {"score": verdict.score, "scores": [vote.score for vote in verdict.votes]}


def _after_rules(
    scheme: Scheme, verdict: Verdict, broken: list[list[Message]] | None
) -> dict[str, Any]:
    if broken is None:
        return {}
    delivered = scheme.overruled(verdict.label, [*map(bool, broken)])
    failures = [list(map(str, each)) for each in broken]
    return {"delivered_label": delivered, "rule_failures": failures}


def vote_rows(evidence: Evidence) -> Iterator[dict[str, Any]]:
    """In the shape of a file of recorded verdicts."""
    for judge, item, scheme, verdict in _verdicts(evidence):
        for place, vote in enumerate(verdict.votes):
            yield {
                "item_id": item.key,
                "judge": judge.name,
                "scheme": scheme.name,
                "sample": sum(each.order == vote.order for each in verdict.votes[:place]),
                "order": vote.order,
                "label": scheme.swapped(vote.label) if vote.order == "ba" else vote.label,
                "abstained": vote.abstained,
                "verdict": verdict.label,
                "confidence": verdict.confidence,
                "outcome": verdict.detail.get("outcome"),
                "score": vote.score,
            }
