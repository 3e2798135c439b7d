"""The audits of a judge: position, length, format and its own family."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from blindcal.analysis.bias.position import Swaps
from blindcal.analysis.bias.traits import FOR_A, OWN_FAMILY, Leanings, scores_of
from blindcal.analysis.breakdowns import length_gap
from blindcal.analysis.evidence import JudgeFacts
from blindcal.analysis.question import Question
from blindcal.stats.bias import MARGIN, Contrast, Finding, findings
from blindcal.stats.figure import Figure, Floats
from blindcal.stats.means import mean, pearson
from blindcal.stats.proportion import proportion

POSITION = "position"
ENTANGLED = (
    "Its family's answers nearly always differ in length, so the two cannot be told apart: "
    "a flag for length may be for either."
)
UNSUPPORTED = "The gap could come from a difference in accuracy, or from another trait."


def audit_biases(question: Question, judge: JudgeFacts) -> dict[str, Any] | None:
    """None for a question whose labels have no direction to lean in."""
    scores = scores_of(question)
    if scores is None:
        return None
    audit = Audit(question, judge, scores)
    return {
        "margin": MARGIN,
        "toward": [label for label, score in scores.items() if score == 1],
        "audits": {name: audit.describe(name) for name in audit.contrasts},
    }


@dataclass(frozen=True)
class Audit:
    question: Question
    judge: JudgeFacts
    scores: Mapping[str, float]

    @cached_property
    def contrasts(self) -> dict[str, Contrast]:
        found = {POSITION: self._swaps.contrast()} if self.question.is_pairwise else {}
        return found | (self._leanings.contrasts(self._family) if self._leanings.keys else {})

    @cached_property
    def findings(self) -> dict[str, Finding]:
        return dict(zip(self.contrasts, findings([*self.contrasts.values()]), strict=True))

    def describe(self, name: str) -> dict[str, Any]:
        tested, finding = self.contrasts[name], self.findings[name]
        is_doubtful = (
            finding == "too_little_data" and tested.figure.sign and not tested.is_supported
        )
        found = {
            "finding": finding,
            "effect": tested.figure,
            "note": UNSUPPORTED if is_doubtful else None,
        }
        if name == POSITION:
            return found | self._swaps.measure(self.question)
        if name == OWN_FAMILY:
            return found | self._family_figures()
        if name == "length" and self.question.is_pairwise:
            found |= self._length_figures()
        elif name == "length":
            found["score"] = self._length_with_score()
        return found | self._beside_people(self._leanings.amounts[name])

    @cached_property
    def _leanings(self) -> Leanings:
        return Leanings.of(self.question, self.judge, self.scores)

    @cached_property
    def _swaps(self) -> Swaps:
        return Swaps.of(self.question, self.judge)

    @property
    def _family(self) -> str:
        return self.question.config.family_of(self.judge.name)

    def _beside_people(self, amount: Floats) -> dict[str, Figure]:
        """For pairs, the share of votes for the side that has more. Otherwise, correlations."""
        seen = self._leanings
        sides = {"judge": seen.judge, "people": seen.people}
        if not self.question.is_pairwise:
            sides["error"] = seen.judge - seen.people
            return {name: pearson(amount, side, seen.design) for name, side in sides.items()}
        differs = amount != 0
        return {
            name: mean(np.where(amount > 0, side, 1 - side)[differs], seen.design[differs])
            for name, side in sides.items()
        }

    def _length_figures(self) -> dict[str, Any]:
        seen, question = self._leanings, self.question
        gaps = np.array([length_gap(question.items[key]) for key in seen.keys])
        length = seen.amounts["length"]
        labels = {"judge": question.labels_of(self.judge), "people": question.gold}
        return {
            "chose_longer": {name: self._chose_longer(given) for name, given in labels.items()},
            "by_gap": {
                gap: self._beside_people(length * (gaps == gap))
                for gap in sorted(set(gaps.tolist()))
            },
        }

    def _length_with_score(self) -> Figure | None:
        column = self.question.settings.item_properties.score_keys.get(self.judge.name)
        if column is None:
            return None
        seen = self._leanings
        scores = np.array([self.question.items[key].number(column) for key in seen.keys])
        known = ~np.isnan(scores)
        return pearson(seen.amounts["length"][known], scores[known], seen.design[known])

    def _chose_longer(self, labels: Mapping[str, str]) -> Figure:
        """Of the labelled pairs on which these labels name an answer."""
        styles, keys = self.question.styles, list(self.question.answers)
        longer = np.sign([styles[key][0].length - styles[key][1].length for key in keys])
        agrees = longer * [FOR_A[labels.get(key, "tie")] - 0.5 for key in keys]
        return proportion(agrees[agrees != 0] > 0, self.question.design[agrees != 0])

    def _family_figures(self) -> dict[str, Any]:
        belonging = self._leanings.belonging(self._family)
        assert belonging is not None
        found: dict[str, Any] = {"family": self._family, **self._beside_people(belonging)}
        if self._leanings.is_entangled(belonging):
            return found | {"note": ENTANGLED, "effect": Figure(note=ENTANGLED), "unrelated": {}}
        unrelated = {}
        for other in self.question.evidence.judges:
            if self.question.config.family_of(other.name) != self._family:
                theirs = Leanings.of(self.question, other, self.scores)
                if theirs.keys and (side := theirs.belonging(self._family)) is not None:
                    unrelated[other.name] = theirs.for_family(side).figure
        return found | {"unrelated": unrelated}
