"""How far a judge and the people each lean toward an item, lined up with the item's traits."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

import numpy as np

from blindcal.analysis.evidence import JudgeFacts
from blindcal.analysis.question import Question
from blindcal.items.style import Style
from blindcal.schemes.votes import Vote
from blindcal.stats.bias import Contrast, contrast
from blindcal.stats.design import Design
from blindcal.stats.figure import Floats
from blindcal.stats.means import midranks
from blindcal.stats.regression import unexplained

FOR_A = {"A": 1.0, "tie": 0.5, "B": 0.0}
FEWEST_ON_A_SIDE = 5
LEAST_APART = 0.2
"""With less of a family's variation left once length is known, the two cannot be told apart."""
OWN_FAMILY = "self_preference"


def scores_of(question: Question) -> Mapping[str, float] | None:
    """Each label as a number from 0 to 1, if the labels have a direction."""
    if question.is_pairwise:
        return FOR_A
    if not (scores := question.scheme.scores):
        return None
    least, most = min(scores.values()), max(scores.values())
    return {label: (score - least) / (most - least) for label, score in scores.items()}


def by_order(votes: Iterable[Vote], scores: Mapping[str, float]) -> dict[str, list[float]]:
    found: dict[str, list[float]] = {}
    for vote in votes:
        if vote.label is not None:
            found.setdefault(vote.order, []).append(scores[vote.label])
    return found


@dataclass(frozen=True)
class Leanings:
    """On the items that have both labels and a verdict."""

    question: Question
    keys: list[str]
    judge: Floats
    people: Floats
    design: Design

    @classmethod
    def of(cls, question: Question, judge: JudgeFacts, scores: Mapping[str, float]) -> "Leanings":
        verdicts = question.all_verdicts(judge)
        own = {
            key: fmean(map(fmean, by_order(verdict.votes, scores).values()))
            for key in question.answers
            if (verdict := verdicts.get(key))
            and not np.isnan(question.styles[key][0].length)
            and (verdict.label is not None or verdict.detail.get("outcome") == "inconsistent")
        }
        people = [fmean(scores[each.value] for each in question.answers[key]) for key in own]
        design = question.design[np.array([key in own for key in question.answers], bool)]
        return cls(question, list(own), np.array([*own.values()]), np.array(people), design)

    @cached_property
    def amounts(self) -> dict[str, Floats]:
        """How much of each trait an item has, or how much more a pair's answer A has than B."""
        styles = np.array([self.question.styles[key] for key in self.keys], float)
        amounts = styles[:, 0] - styles[:, 1] if self.question.is_pairwise else styles[:, 0]
        return dict(zip(Style._fields, amounts.T, strict=True))

    @cached_property
    def traits(self) -> dict[str, Floats]:
        """Those that vary, scaled so that a slope is the gap between having one and not."""
        traits = {name: np.sign(amount) for name, amount in self.amounts.items()}
        if not self.question.is_pairwise:  # one step is from the lower to the upper quartile
            traits["length"] = 2 * midranks(self.amounts["length"]) / len(self.keys)
        return {name: trait for name, trait in traits.items() if self._varies(trait)}

    def belonging(self, family: str) -> Floats | None:
        """Which side is of this family. None where that never differs."""
        family_of = self.question.config.family_of
        trait = np.zeros(len(self.keys))
        for place, key in enumerate(self.keys):
            systems = self.question.systems_of(self.question.items[key])
            own = [
                family == family_of(s) or (not family_of(s) and family in s.casefold())
                for s in systems
            ]
            trait[place] = sum(sign * is_own for sign, is_own in zip((1, -1), own, strict=False))
        return trait if family and self._varies(trait) else None

    def is_entangled(self, belonging: Floats) -> bool:
        centred = belonging if self.question.is_pairwise else belonging - belonging.mean()
        return unexplained(centred, [*self._length_controls, *self._intercept]) < LEAST_APART

    def contrasts(self, family: str) -> dict[str, Contrast]:
        belonging = self.belonging(family)
        is_apart = belonging is not None and not self.is_entangled(belonging)
        found = {}
        for name, trait in self.traits.items():
            # Format is tested given length; so is length given format, unless they are one thing.
            others = [*self.traits.values(), *([belonging] if is_apart else [])]
            rivals = [
                other
                for other in others
                if other is not None
                and other is not trait
                and (
                    name != "length"
                    or unexplained(trait - trait.mean(), [other - other.mean()]) >= LEAST_APART
                )
            ]
            found[name] = self._contrast(trait, [], rivals)
        if belonging is not None:
            found[OWN_FAMILY] = self.for_family(belonging) if is_apart else Contrast(None)
        return found

    def for_family(self, belonging: Floats) -> Contrast:
        return self._contrast(belonging, self._length_controls, [])

    @property
    def _length_controls(self) -> list[Floats]:
        if "length" not in self.traits:
            return []
        length = self.amounts["length"]
        return [self.traits["length"], np.tanh(length / np.sqrt((length**2).mean()))]

    @property
    def _intercept(self) -> list[Floats]:
        """A pair has none: its two sides are alike but for their traits."""
        return [] if self.question.is_pairwise else [np.ones(len(self.keys))]

    def _varies(self, trait: Floats) -> bool:
        return bool(trait.any() if self.question.is_pairwise else np.ptp(trait))

    def _contrast(self, trait: Floats, controls: list[Floats], rivals: list[Floats]) -> Contrast:
        usual = 0 if self.question.is_pairwise else np.median(trait)
        if np.count_nonzero(trait != usual) < FEWEST_ON_A_SIDE:
            return Contrast(None)
        columns = [trait, *controls, *self._intercept]
        return contrast(self.judge, self.people, columns, rivals, self.design)
