"""The bias tests for pairs, which add position, and wins of the longer answer."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from blindcal.analysis.bias.audits import Audit, JudgeAndPeople, TraitFigures
from blindcal.analysis.bias.position import Swaps
from blindcal.analysis.bias.traits import PairTraits
from blindcal.items.style import Style
from blindcal.stats.bias import Contrast
from blindcal.stats.figure import Figure, Floats
from blindcal.stats.means import mean
from blindcal.stats.proportion import proportion

POSITION = "position"
LENGTH_GAPS = {
    "1 to 1.25 times as long": 1.25,
    "1.25 to 2 times as long": 2,
    "2 times or more as long": np.inf,
}


def length_gap(styles: list[Style]) -> str:
    shorter, longer = sorted(each.length for each in styles)
    times = max(longer, 1) / max(shorter, 1)
    return next(name for name, limit in LENGTH_GAPS.items() if times < limit)


class PairAudit(Audit):
    traits_class = PairTraits

    @cached_property
    def _swaps(self) -> Swaps:
        return Swaps.of(self.question, self.judge)

    def _contrasts(self) -> dict[str, Contrast]:
        return {POSITION: self._swaps.contrast()} | super()._contrasts()

    def _beside_people(self, amount: Floats) -> TraitFigures:
        differs = amount != 0
        judge, people = (
            mean(np.where(amount > 0, for_a, 1 - for_a)[differs], self.traits.design[differs])
            for for_a in (self.traits.judge, self.traits.people)
        )
        return TraitFigures(judge=judge, people=people)

    def _figures(self, name: str) -> TraitFigures:
        if name == POSITION:
            return self._swaps.measure(self.question)
        found, question = super()._figures(name), self.question
        if name != "length":
            return found
        styles = (question.styles_of(question.items[key]) for key in self.traits.keys)
        gaps = np.array(list(map(length_gap, styles)))
        return TraitFigures(
            **found.set_fields,
            chose_longer=JudgeAndPeople(
                judge=self._chose_longer(question.labels_of(self.judge)),
                people=self._chose_longer(question.gold),
            ),
            by_gap={
                gap: self._beside_people(self.traits.amounts[name] * (gaps == gap))
                for gap in sorted(set(gaps.tolist()))
            },
        )

    def _chose_longer(self, labels: Mapping[str, str]) -> Figure:
        """Of the labelled pairs on which these labels name an answer."""
        question = self.question
        styles = (question.styles_of(question.items[key]) for key in question.answers)
        longer = np.sign([first.length - second.length for first, second in styles])
        agrees = longer * [self.scores[labels.get(key, "tie")] - 0.5 for key in question.answers]
        return proportion(agrees[agrees != 0] > 0, question.design[agrees != 0])
