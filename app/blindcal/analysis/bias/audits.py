"""Tests a judge for a bias toward length, format or its own model family."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import ClassVar

import numpy as np

from blindcal.analysis.base import Finding
from blindcal.analysis.bias.traits import OWN_FAMILY, SYSTEM, TextTraits, Traits
from blindcal.analysis.evidence import JudgeFacts
from blindcal.analysis.question import Question
from blindcal.items.style import Style
from blindcal.messages import Message, message
from blindcal.stats import bias
from blindcal.stats.bias import MARGIN, Contrast
from blindcal.stats.figure import Figure, Floats
from blindcal.stats.means import pearson

TITLES = {
    "position": message("bias_position", "Position"),
    "length": message("bias_length", "Length"),
    "headings": message("bias_headings", "Headings"),
    "lists": message("bias_lists", "Lists"),
    "bold": message("bias_bold", "Bold text"),
    OWN_FAMILY: message("bias_own_family", "Its own family"),
}
CAUSES = {
    "position": message("swayed_by_position", "position"),
    "length": message("swayed_by_length", "length"),
    "headings": message("swayed_by_headings", "headings"),
    "lists": message("swayed_by_lists", "lists"),
    "bold": message("swayed_by_bold", "bold text"),
    OWN_FAMILY: message("swayed_by_own_family", "its own family"),
    SYSTEM: message("swayed_by_system", "the system that wrote the answer"),
}
"""The same inside a sentence."""
ENTANGLED = message(
    "family_entangled_with_length",
    "Its family's answers nearly always differ in length, so the two cannot be told apart: "
    "a flag for length may be for either.",
)
CONFOUNDED = message(
    "bias_confounded",
    "In these items, the effect of {cause} cannot be told apart from that of {others:and}, so the "
    "cause is unclear.",
)
UNSUPPORTED = message(
    "bias_unsupported", "The gap could come from a difference in accuracy, or from another trait."
)
ONE_OF_MANY = message(
    "bias_one_of_many",
    "Its interval excludes zero, but among several tests one such result can be chance.",
)


class JudgeAndPeople(Finding):
    judge: Figure
    people: Figure


class TraitFigures(JudgeAndPeople):
    """For pairs, the share of votes for the side with the trait. Otherwise, correlations."""

    error: Figure | None = None
    score: Figure | None = None
    flips: Figure | None = None
    repeat_flips: Figure | None = None
    chose_longer: JudgeAndPeople | None = None
    by_gap: dict[str, JudgeAndPeople] = {}
    family: str | None = None
    unrelated: dict[str, Figure] = {}
    """The effect on each judge of another family."""


class BiasTest(TraitFigures):
    finding: bias.Finding
    effect: Figure
    note: Message | None
    confounded_with: list[str] = []
    """The other traits, or `system`, that could be the cause of a bias that was found."""


class Biases(Finding):
    margin: float
    toward: list[str]
    audits: dict[str, BiasTest]

    @property
    def found(self) -> list[str]:
        return [name for name, test in self.audits.items() if test.finding == "bias"]

    @property
    def unclear(self) -> list[str]:
        """The traits that show a gap whose cause may be another."""
        suspects = {other for test in self.audits.values() for other in test.confounded_with}
        return [
            name
            for name, test in self.audits.items()
            if test.confounded_with
            or (name in suspects and test.finding == "too_little_data" and test.effect.sign)
        ]


class Audit(ABC):
    traits_class: ClassVar[type[Traits]]

    def __init__(self, question: Question, judge: JudgeFacts, scores: Mapping[str, float]) -> None:
        self.question, self.judge, self.scores = question, judge, scores
        self.family = question.config.family_of(judge.name)
        self.traits = self.traits_class(question, judge, scores)

    def measure(self) -> Biases:
        return Biases(
            margin=MARGIN,
            toward=[label for label, score in self.scores.items() if score == 1],
            audits={name: self._test(name) for name in self.contrasts},
        )

    @cached_property
    def contrasts(self) -> dict[str, Contrast]:
        return self._contrasts()

    @cached_property
    def findings(self) -> dict[str, bias.Finding]:
        return dict(zip(self.contrasts, bias.findings([*self.contrasts.values()]), strict=True))

    def _contrasts(self) -> dict[str, Contrast]:
        return self.traits.contrasts(self.family) if self.traits.keys else {}

    @abstractmethod
    def _beside_people(self, amount: Floats) -> TraitFigures: ...

    def _figures(self, name: str) -> TraitFigures:
        return self._beside_people(self.traits.amounts[name])

    def _test(self, name: str) -> BiasTest:
        tested, finding = self.contrasts[name], self.findings[name]
        effect = tested.figure
        note = None
        if finding != "bias" and effect.sign:
            note = ONE_OF_MANY if tested.is_supported else UNSUPPORTED
        if name != OWN_FAMILY:
            fields = self._figures(name).set_fields
            is_of_style = finding == "bias" and name in Style._fields
            if is_of_style and (others := self.traits.confounders(name)):
                fields = {**fields, "confounded_with": others}
                note = CONFOUNDED(cause=CAUSES[name], others=[CAUSES[each] for each in others])
            return BiasTest(**fields, finding=finding, effect=effect, note=note)
        belonging = self.traits.belonging(self.family)
        assert belonging is not None
        is_entangled = self.traits.is_entangled(belonging)
        return BiasTest(
            **self._beside_people(belonging).set_fields,
            family=self.family,
            unrelated={} if is_entangled else self._effects_on_unrelated_judges(),
            finding=finding,
            effect=Figure(note=ENTANGLED) if is_entangled else effect,
            note=ENTANGLED if is_entangled else note,
        )

    def _effects_on_unrelated_judges(self) -> dict[str, Figure]:
        effects = {}
        for other in self.question.evidence.single_judges:
            if self.question.config.family_of(other.name) != self.family:
                theirs = self.traits_class(self.question, other, self.scores)
                if theirs.keys and (side := theirs.belonging(self.family)) is not None:
                    effects[other.name] = theirs.for_family(side).figure
        return effects


class TextAudit(Audit):
    traits_class = TextTraits

    def _beside_people(self, amount: Floats) -> TraitFigures:
        seen = self.traits
        return TraitFigures(
            judge=pearson(amount, seen.judge, seen.design),
            people=pearson(amount, seen.people, seen.design),
            error=pearson(amount, seen.judge - seen.people, seen.design),
        )

    def _figures(self, name: str) -> TraitFigures:
        found = super()._figures(name)
        if name != "length":
            return found
        return TraitFigures(**found.set_fields, score=self._length_with_score())

    def _length_with_score(self) -> Figure | None:
        column = self.question.settings.item_properties.score_keys.get(self.judge.name)
        seen, own = self.traits, self.question.unit_scores_of(self.judge)
        if column is None and not own:
            return None
        items = self.question.items
        scores = np.array([items[key].number(column) if column else own[key] for key in seen.keys])
        known = ~np.isnan(scores)
        return pearson(seen.amounts["length"][known], scores[known], seen.design[known])
