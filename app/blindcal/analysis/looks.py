"""Early stopping: which planned looks have their labels, and the evidence at each."""

from dataclasses import dataclass, replace

from blindcal.analysis.base import Finding
from blindcal.analysis.evidence import Evidence
from blindcal.analysis.question import Question
from blindcal.sampling.order import Drawn, waves_of
from blindcal.stats.looks import FEWEST_ITEMS

MANY_SKIPPED = 0.1


@dataclass(frozen=True)
class Look:
    keys: frozenset[str]
    tail: float


class PlannedCheck(Finding):
    items: int
    level: float
    """Of its two-sided intervals, such as 0.994."""
    tested: bool


class EarlyStopping(Finding):
    checks: list[PlannedCheck]
    level: float
    """Of the intervals on this question, other than those of a check or of the held-out set."""

    @property
    def next_check(self) -> PlannedCheck | None:
        reached = max((each.items for each in self.checks if each.tested), default=0)
        return next((each for each in self.checks if each.items > reached), None)


def looks_of(evidence: Evidence) -> list[Look]:
    """The planned ones, or none without early stopping."""
    design, sample = evidence.settings.judge_calibration.design, evidence.sample
    if not design.stops_early(sample.strategy):
        return []
    column = evidence.settings.item_properties.group_key or ""
    # A prompt's examples keep their place, so that each version of a judge has the same waves.
    members = [
        Drawn(
            item.key,
            item.stratum or sample.frame.get(item.key, ""),
            item.fields.get(column, ""),
        )
        for item in evidence.items
        if item.stratum is not None or item.is_example
    ]
    examples = {item.key for item in evidence.items if item.is_example}
    looks, keys = [], frozenset[str]()
    for wave in waves_of(members, design.seed, by_verdict=bool(sample.stratified_on)):
        keys |= set(wave.keys) - examples
        looks.append(Look(keys, wave.tail))
    # A top-up gives no second chance at the sizes whose results have been seen.
    seen = max((each.before for each in sample.top_ups if each.after_results), default=0)
    *early, last = looks
    return [*(each for each in early if len(each.keys) >= max(FEWEST_ITEMS, seen + 1)), last]


def at_each_look(question: Question) -> list[Question]:
    """The question with only the labels of each look that has them all, at that look's level."""
    return question.once(_at_each_look)


def at_latest_level(question: Question) -> Question:
    """With all its labels, and intervals as wide as those of the latest look."""
    if not (looks := question.once(_planned)):
        return question
    reached = [look for look in looks if _has_its_labels(question, look)]
    tail = (reached[-1] if reached else looks[0]).tail
    return question if tail == question.tail else replace(question, tail=tail)


def describe_early_stopping(question: Question) -> EarlyStopping | None:
    checks = [
        PlannedCheck(
            items=len(look.keys), level=level_of(look.tail), tested=_has_its_labels(question, look)
        )
        for look in question.once(_planned)
    ]
    return EarlyStopping(checks=checks, level=level_of(question.tail)) if checks else None


def level_of(tail: float) -> float:
    return round(1 - 2 * tail, 6)


def _planned(question: Question) -> list[Look]:
    return looks_of(question.evidence)


def _at_each_look(question: Question) -> list[Question]:
    name, found = question.scheme.name, []
    for look in question.once(_planned):
        if _has_its_labels(question, look):
            answers = {key: each for key, each in question.answers.items() if key in look.keys}
            # Its labels are all in, whether or not labelling goes on.
            evidence = replace(question.evidence, answers={name: answers}, interim=False)
            found.append(replace(question, evidence=evidence, tail=look.tail))
    return found


def _has_its_labels(question: Question, look: Look) -> bool:
    """A skip stands in for a label, or one item could hold up every look.

    But skipped items are the hard ones, so an early look that lacks many is not tested.
    """
    raters, skips = question.config.human.num_raters, question.evidence.skips
    for key in look.keys:
        wanted = raters if question.items[key].in_overlap else 1
        if len(question.answers.get(key, ())) + skips[key] < wanted:
            return False
    is_last = len(look.keys) == len(question.sample)
    return is_last or len(look.keys - question.answers.keys()) <= MANY_SKIPPED * len(look.keys)
