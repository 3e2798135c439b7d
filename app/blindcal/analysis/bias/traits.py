"""How far a judge and the people each favour an item, lined up with the item's traits."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from statistics import fmean

import numpy as np

from blindcal.analysis.evidence import JudgeFacts
from blindcal.analysis.question import Question
from blindcal.items.style import Style
from blindcal.schemes.votes import Vote
from blindcal.stats.bias import Contrast, contrast
from blindcal.stats.figure import Floats
from blindcal.stats.means import midranks
from blindcal.stats.regression import slope, unexplained

FEWEST_ON_A_SIDE = 5
LEAST_APART = 0.2
"""With less of a family's variation left once length is known, the two cannot be told apart."""
OWN_FAMILY = "self_preference"
SYSTEM = "system"
MOST_SYSTEMS = 20
"""Rarer systems are taken together, which keeps the regression small."""
STILL_CLEAR = 0.05
"""The p that a gap must keep, with something else held equal, to be told apart from it."""


def by_order(votes: Iterable[Vote], scores: Mapping[str, float]) -> dict[str, list[float]]:
    found: dict[str, list[float]] = {}
    for vote in votes:
        if vote.label is not None:
            found.setdefault(vote.order, []).append(scores[vote.label])
    return found


class Traits(ABC):
    """On the items that have both labels and a verdict."""

    def __init__(self, question: Question, judge: JudgeFacts, scores: Mapping[str, float]) -> None:
        self.question, verdicts = question, question.all_verdicts(judge)
        own = {
            key: fmean(map(fmean, by_order(verdict.votes, scores).values()))
            for key in question.answers
            if (verdict := verdicts.get(key))
            and not np.isnan(self._amounts_of(key)[0])
            and (verdict.label is not None or verdict.is_inconsistent)
        }
        self.keys = list(own)
        self.judge = np.array([*own.values()])
        self.people = np.array([fmean(scores[a.value] for a in question.answers[k]) for k in own])
        self.design = question.design[np.array([key in own for key in question.answers], bool)]

    @abstractmethod
    def _amounts_of(self, key: str) -> Floats:
        """How much of each trait the item has, in the order of `Style`."""

    @abstractmethod
    def _scaled(self, name: str) -> Floats:
        """A trait, scaled so that a slope is the gap between having it and not."""

    @abstractmethod
    def _usual(self, trait: Floats) -> float:
        """The value of an item that does not show the trait."""

    @abstractmethod
    def _centred(self, trait: Floats) -> Floats: ...

    @property
    @abstractmethod
    def _intercept(self) -> list[Floats]: ...

    @cached_property
    def amounts(self) -> dict[str, Floats]:
        amounts = np.array([self._amounts_of(key) for key in self.keys])
        return dict(zip(Style._fields, amounts.T, strict=True))

    @cached_property
    def varying(self) -> dict[str, Floats]:
        traits = {name: self._scaled(name) for name in self.amounts}
        return {name: trait for name, trait in traits.items() if self._showing(trait)}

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
        return trait if family and self._showing(trait) else None

    def is_entangled(self, belonging: Floats) -> bool:
        controls = [*self._length_controls, *self._intercept]
        return unexplained(self._centred(belonging), controls) < LEAST_APART

    def contrasts(self, family: str) -> dict[str, Contrast]:
        belonging = self.belonging(family)
        is_apart = belonging is not None and not self.is_entangled(belonging)
        found = {}
        for name, trait in self.varying.items():
            # Format is tested given length; so is length given format, unless they are one thing.
            others = [*self.varying.values(), *([belonging] if is_apart else [])]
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

    def confounders(self, name: str) -> list[str]:
        """The other traits, and the system, that could each account for the gap on this trait."""
        others = {key: [trait] for key, trait in self.varying.items() if key != name}
        if self._systems:
            others[SYSTEM] = self._systems
        gaps, columns = self.judge - self.people, [self.varying[name], *self._intercept]
        alone = slope(gaps, columns, self.design)

        def remains(held_equal: list[Floats]) -> bool:
            left = slope(gaps, [*columns, *held_equal], self.design)
            return bool(
                alone and left and left.value * alone.value > 0 and left.p_value < STILL_CLEAR
            )

        return [key for key, held_equal in others.items() if not remains(held_equal)]

    @cached_property
    def _systems(self) -> list[Floats]:
        """For each system, 1 where it wrote the text or answer A, and -1 where it wrote B."""
        written = [self.question.systems_of(self.question.items[key]) for key in self.keys]
        counts = Counter(name for names in written for name in names)
        columns = (
            np.array([(name in names[:1]) - (name in names[1:]) for names in written], float)
            for name, _ in counts.most_common(MOST_SYSTEMS)
        )
        return list(columns) if len(counts) > 1 else []

    def for_family(self, belonging: Floats) -> Contrast:
        return self._contrast(belonging, self._length_controls, [])

    @property
    def _length_controls(self) -> list[Floats]:
        if "length" not in self.varying:
            return []
        length = self.amounts["length"]
        return [self.varying["length"], np.tanh(length / np.sqrt((length**2).mean()))]

    def _showing(self, trait: Floats) -> int:
        return int(np.count_nonzero(trait != self._usual(trait)))

    def _contrast(self, trait: Floats, controls: list[Floats], rivals: list[Floats]) -> Contrast:
        if self._showing(trait) < FEWEST_ON_A_SIDE:
            return Contrast(None)
        columns = [trait, *controls, *self._intercept]
        return contrast(self.judge, self.people, columns, rivals, self.design)


class TextTraits(Traits):
    """An item is one text, which is compared with the other items."""

    def _amounts_of(self, key: str) -> Floats:
        style = self.question.styles_of(self.question.items[key])[0]
        if column := self.question.settings.item_properties.length_key:
            style = style._replace(length=self.question.items[key].number(column))
        return np.array(style, float)

    def _scaled(self, name: str) -> Floats:
        if name == "length":  # one step is from the lower to the upper quartile
            return 2 * midranks(self.amounts[name]) / len(self.keys)
        return np.sign(self.amounts[name])

    def _usual(self, trait: Floats) -> float:
        return float(np.median(trait))

    def _centred(self, trait: Floats) -> Floats:
        return trait - float(trait.mean())

    @property
    def _intercept(self) -> list[Floats]:
        return [np.ones(len(self.keys))]


class PairTraits(Traits):
    """Each amount is how much more answer A has than answer B, so 0 is no difference."""

    def _amounts_of(self, key: str) -> Floats:
        first, second = self.question.styles_of(self.question.items[key])
        return np.subtract(first, second, dtype=float)

    def _scaled(self, name: str) -> Floats:
        return np.sign(self.amounts[name])

    def _usual(self, trait: Floats) -> float:
        return 0

    def _centred(self, trait: Floats) -> Floats:
        return trait

    @property
    def _intercept(self) -> list[Floats]:
        """There is none: the two sides are alike but for their traits."""
        return []
