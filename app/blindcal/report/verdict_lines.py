"""The lines of `llm_labels.jsonl`."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from blindcal.analysis.evidence import Evidence
from blindcal.messages import Message
from blindcal.schemes.base import Scheme
from blindcal.schemes.votes import Verdict


def verdict_lines(evidence: Evidence) -> Iterator[dict[str, Any]]:
    """One for each judge, item and question that has at least one vote, readable or not."""
    for judge, item, scheme in product(evidence.judges, evidence.items, evidence.settings.schemes):
        if verdict := judge.verdicts.get(scheme.name, {}).get(item.key):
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
    return verdict.detail | {name: values for name, values in lists.items() if any(values)}


def _after_rules(
    scheme: Scheme, verdict: Verdict, broken: list[list[Message]] | None
) -> dict[str, Any]:
    if broken is None:
        return {}
    delivered = scheme.overruled(verdict.label, [*map(bool, broken)])
    return {"delivered_label": delivered, "rule_failures": broken}


def vote_rows(evidence: Evidence) -> Iterator[dict[str, Any]]:
    """In the shape of a file of recorded verdicts."""
    for judge, item, scheme in product(evidence.judges, evidence.items, evidence.settings.schemes):
        verdict = judge.verdicts.get(scheme.name, {}).get(item.key) or Verdict([])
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
            }
