"""Two versions of a judge on the same human labels."""

from typing import Literal

import numpy as np

from blindcal.analysis.base import Finding
from blindcal.analysis.by_section import measure_agreement
from blindcal.analysis.evidence import JudgeFacts
from blindcal.analysis.question import Question
from blindcal.analysis.sections import section_for
from blindcal.messages import Message, message
from blindcal.stats.figure import Figure, Flags
from blindcal.stats.means import mean_score
from blindcal.stats.paired import difference

Direction = Literal["better", "worse", "mixed", "unclear"]
ACCURACY = message("title_accuracy_of_all", "Accuracy")
FALSE_PASSES = message("title_false_passes", "False pass rate")
FALSE_FAILS = message("title_false_fails", "False fail rate")


class ChangedItem(Finding):
    item: str
    text: str
    gold: str


class VersionChange(Finding):
    outcome: Direction
    figures: list[tuple[Message, Figure, Figure]]
    """Each figure's title, and its value before and after."""
    change: Figure
    examples: int
    fixed: list[ChangedItem]
    broken: list[ChangedItem]


def measure_change(question: Question, before: JudgeFacts, after: JudgeFacts) -> VersionChange:
    section, design = section_for(question.scheme.kind), question.gold_design
    old, new = (each.over_all_gold(each.credit) for each in map(question.compare, (before, after)))
    was, now = measure_agreement(question, before), measure_agreement(question, after)
    headline = was.figure(section.headline), now.figure(section.headline)
    figures = [
        (ACCURACY, mean_score(old, design), mean_score(new, design)),
        (section.headlines[section.headline], *headline),
    ]
    if was.failing and now.failing:
        figures.append((FALSE_PASSES, was.failing.let_through, now.failing.let_through))
        figures.append((FALSE_FAILS, was.failing.wrongly_blocked, now.failing.wrongly_blocked))
    change = difference(new, old, design)
    return VersionChange(
        outcome=_outcome(change, *headline),
        figures=figures,
        change=change,
        examples=question.evidence.example_count,
        fixed=_listed(question, new > old),
        broken=_listed(question, new < old),
    )


def _listed(question: Question, chosen: Flags) -> list[ChangedItem]:
    keys = np.array([*question.gold], object)[chosen]
    return [
        ChangedItem(
            item=item.key,
            text=item.content.text,
            gold=question.scheme.describe(question.gold[item.key], item.content),
        )
        for item in (question.items[key] for key in keys if question.is_done(key))
    ]


def _outcome(change: Figure, headline_before: Figure, headline_after: Figure) -> Direction:
    """A judge that only ever gives the commonest label can be more accurate, and useless."""
    if not change.sign:
        return "unclear"
    if change.sign * ((headline_after.value or 0) - (headline_before.value or 0)) < 0:
        return "mixed"
    return "better" if change.sign > 0 else "worse"
