"""Human labels that were sent to adjudication after someone had seen a verdict on them.

Only a judge's errors are sent, so a change can help that judge and seldom hurts it.
"""

from dataclasses import replace
from typing import Literal

from blindcal.analysis.base import Finding
from blindcal.analysis.question import Question

Fate = Literal["waiting", "kept", "changed", "kept_unblinded", "changed_unblinded"]


class DoubtCounts(Finding):
    sent: int
    waiting: int
    """No adjudicator has decided them."""
    changed: int
    """By an adjudicator who had not seen the verdict. The figures use the new labels."""
    changed_unblinded: int
    """By an adjudicator who had seen the verdict. Only final labels use the new labels."""


def before_doubts(question: Question) -> Question:
    """As if no label had been sent. Adjudicated labels from before that still count."""
    return question.once(_before_doubts)


def _before_doubts(question: Question) -> Question:
    evidence, name = question.evidence, question.scheme.name
    doubts = evidence.doubts.get(name, {})
    kept = {k: each for k, each in evidence.adjudications.get(name, {}).items() if k not in doubts}
    kept |= {key: each.earlier for key, each in doubts.items() if each.earlier}
    return replace(question, evidence=replace(evidence, adjudications={name: kept}, doubts={}))


def fates_of(question: Question) -> dict[str, Fate]:
    """By item."""
    found: dict[str, Fate] = {}
    for key, doubt in question.evidence.doubts.get(question.scheme.name, {}).items():
        if key not in question.answers:
            continue
        before = before_doubts(question).gold.get(key)
        if doubt.is_decided:
            found[key] = "kept" if question.gold.get(key) == before else "changed"
        elif doubt.unblinded:
            found[key] = (
                "kept_unblinded" if doubt.unblinded.value == before else "changed_unblinded"
            )
        else:
            found[key] = "waiting"
    return found


def count_doubts(question: Question) -> DoubtCounts | None:
    if not (fates := list(fates_of(question).values())):
        return None
    return DoubtCounts(
        sent=len(fates),
        waiting=fates.count("waiting"),
        changed=fates.count("changed"),
        changed_unblinded=fates.count("changed_unblinded"),
    )
