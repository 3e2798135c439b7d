"""Rates and mean ratings for each system and slice, each corrected from its own labels."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from blindcal.analysis.agreement.breakdowns import MOST_SLICES, OTHERS, slice_of
from blindcal.analysis.base import Finding
from blindcal.analysis.evidence import ItemFacts, JudgeFacts
from blindcal.analysis.outcomes import OutcomeVariable, asked_of_all, label_outcomes, rating_outcome
from blindcal.analysis.question import Question
from blindcal.analysis.rates import Rate, beside
from blindcal.messages import message
from blindcal.stats.differences import guarded_mean
from blindcal.stats.figure import Figure, Flags
from blindcal.stats.means import mean
from blindcal.stats.proportion import proportion
from blindcal.stats.rates import Corrected

MOST_SYSTEMS = 12
MOST_LABELS = 20
FEWEST_LABELS = 10
FEWEST_ITEMS = 5
"""The judge's rate in a smaller slice would give away its verdicts on single items."""
SURELY_SAMPLED = 5
"""Where a random sample should hold this many items of a kind, it hardly ever holds none."""

TOO_FEW_LABELS = message(
    "subset_too_few_labels", "Too few human labels: {labels:,} of the {needed} needed."
)
TOO_FEW_ITEMS = message("subset_too_few_items", "Too few items.")
NO_VERDICTS = message("subset_no_verdicts", "The judge gave no verdict on these items.")
ONLY_SCORES = message("subset_only_scores", "The judge gives scores, not ratings on this scale.")
LEFT_OUT = message("subset_without_verdicts", "Items without a verdict ({missing:,}) are left out.")


class Subset(Finding):
    """The items of one system, or of one slice."""

    items: int
    labelled: int
    """Those with a human label. A tie is not one."""
    without_verdict: int
    rates: dict[str, Rate]
    mean_rating: Rate | None = None

    def rate_of(self, label: str | None) -> Rate:
        """The mean rating has no label."""
        return self.mean_rating if label is None and self.mean_rating else self.rates[str(label)]


@dataclass(frozen=True)
class Measurable:
    items: list[ItemFacts]
    outcomes: list[OutcomeVariable]
    """In step with `items`. The rating comes first, where there is one."""


def measure_systems(question: Question, judge: JudgeFacts) -> dict[str, Subset] | None:
    return question.once(_systems, judge) or None


def _systems(question: Question, judge: JudgeFacts) -> dict[str, Subset]:
    members = question.once(members_of_systems, judge)
    return {name: _subset(question, judge, chosen) for name, chosen in members.items()}


def measure_slices(question: Question, judge: JudgeFacts) -> dict[str, dict[str, Subset]] | None:
    columns = question.settings.item_properties.slice_keys
    if not (columns and (found := question.once(measurable, judge)).outcomes and found.items):
        return None
    measured = {}
    for column in columns:
        values = [slice_of(item, column) for item in found.items]
        members = _largest(values, MOST_SLICES)
        if (rest := ~np.any([*members.values()], axis=0)).any():
            members[OTHERS] = rest | members.get(OTHERS, False)
        measured[column] = {
            value: _subset(question, judge, chosen, FEWEST_ITEMS)
            for value, chosen in members.items()
        }
    return measured


def members_of_systems(question: Question, judge: JudgeFacts) -> dict[str, Flags]:
    """Empty for pairs, which have their ranking."""
    properties = question.settings.item_properties
    if not properties.system_keys or properties.response_keys:
        return {}
    if not (found := question.once(measurable, judge)).outcomes:
        return {}
    return _largest([system_of(question, item) for item in found.items], MOST_SYSTEMS)


def system_of(question: Question, item: ItemFacts) -> str:
    """Empty where the data does not say."""
    names = [item.fields[key].strip() for key in question.settings.item_properties.system_keys]
    return " / ".join(names) if any(names) else ""


def measurable(question: Question, judge: JudgeFacts) -> Measurable:
    whole = _has_random_gaps(question, judge)
    labels = label_outcomes(question, judge, whole=whole)
    commonest = sorted(labels, key=lambda each: -np.nansum(each.raw))[:MOST_LABELS]
    rating = rating_outcome(question, judge, whole=whole)
    return Measurable(
        question.asked_of(asked_of_all(judge) if whole else judge),
        [*filter(None, [rating]), *(each for each in labels if each in commonest)],
    )


def corrected(outcome: OutcomeVariable) -> Figure:
    if (labels := outcome.label_count) < FEWEST_LABELS:
        return Figure(n=labels, note=TOO_FEW_LABELS(labels=labels, needed=FEWEST_LABELS))
    if outcome.label is None:
        return guarded_mean(outcome.census, outcome.filled, outcome.truths, outcome.bounds)
    return outcome.corrected_share().figure


def judge_only(outcome: OutcomeVariable) -> Figure:
    """Of the items with a verdict, so that a failed call counts against no system."""
    known = ~np.isnan(outcome.raw)
    if not known.any():
        return Figure(note=ONLY_SCORES if outcome.answered.any() else NO_VERDICTS)
    raw, design = outcome.raw[known], outcome.census.design[known]
    is_rating = outcome.label is None
    figure = mean(raw, design, outcome.bounds) if is_rating else proportion(raw == 1, design)
    return figure if known.all() else replace(figure, note=LEFT_OUT(missing=int((~known).sum())))


def _subset(question: Question, judge: JudgeFacts, chosen: Flags, fewest: int = 1) -> Subset:
    outcomes = [each.within(chosen) for each in question.once(measurable, judge).outcomes]
    size, rates = int(chosen.sum()), {}
    for each in outcomes:
        raw = judge_only(each) if size >= fewest else Figure(n=size, note=TOO_FEW_ITEMS)
        rates[each.label] = beside(question, raw, Corrected(corrected(each)))
    subset = Subset(
        items=size,
        labelled=outcomes[0].label_count,
        without_verdict=int((~outcomes[0].answered).sum()),
        rates={label: rate for label, rate in rates.items() if label is not None},
    )
    return subset.model_copy(update={"mean_rating": rates[None]}) if None in rates else subset


def _largest(names: list[str], most: int) -> dict[str, Flags]:
    sizes, listed = Counter(filter(None, names)), np.array(names, object)
    largest = sorted(sizes, key=lambda name: (-sizes[name], name))[:most]
    return {name: listed == name for name in sorted(largest)}


def _has_random_gaps(question: Question, judge: JudgeFacts) -> bool:
    """Whether the sample can stand for the items that a file of verdicts leaves out.

    They may be one system's worst answers, so they count where they can. They cannot where the
    file was made for the sample, which then holds far fewer of them than chance would.
    """
    items, found = question.evidence.items, question.all_verdicts(judge)
    absent = sum(item.key not in found for item in items)
    expected = absent * len(question.sample) / max(len(items), 1)
    sampled = sum(item.key not in found for item in question.sample)
    return expected < SURELY_SAMPLED or sampled >= expected / 4
