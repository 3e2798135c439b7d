"""Which system is better: every difference between two systems, and what may be said of it."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from math import comb

from blindcal.analysis.base import Finding
from blindcal.analysis.evidence import JudgeFacts
from blindcal.analysis.outcomes import OutcomeVariable
from blindcal.analysis.question import Question
from blindcal.analysis.rates import NOT_RANDOM, beside
from blindcal.analysis.scores import failing_label
from blindcal.analysis.systems import wording
from blindcal.analysis.systems.differences import Difference
from blindcal.analysis.systems.pairing import Answers, Pairing
from blindcal.analysis.systems.subsets import (
    FEWEST_LABELS,
    MOST_LABELS,
    MOST_SYSTEMS,
    measurable,
    measure_systems,
    members_of_systems,
    system_of,
)
from blindcal.messages import Message
from blindcal.stats.differences import widened
from blindcal.stats.figure import Figure
from blindcal.stats.planning import more_items_to_settle
from blindcal.stats.rates import Corrected


class SystemComparison(Finding):
    comparisons: int
    """How many differences were tested. The two labels of a binary question are one."""
    labels: list[str | None]
    """Those that were tested, the most telling first. Null is the mean rating."""
    best: str | None
    """The system that beats every other, where it is known which label is good."""
    summary: Message
    notes: list[Message]


def measure_differences(question: Question, judge: JudgeFacts) -> list[Difference] | None:
    if not measure_systems(question, judge):
        return None
    tested = question.once(tested_differences, judge)
    if not question.scheme.is_binary:
        return tested
    labels = question.scheme.label_names
    return [each.for_label(label) for each in tested for label in labels]


def summarise_comparison(question: Question, judge: JudgeFacts) -> SystemComparison | None:
    if not (systems := measure_systems(question, judge)):
        return None
    differences = question.once(tested_differences, judge)
    labels = [each.label for each in _tested(question, judge)]
    wins = Counter(each.winner for each in differences if each.winner)
    best = next((name for name in wins if wins[name] == len(systems) - 1), None)
    return SystemComparison(
        comparisons=len(differences),
        labels=labels,
        best=best,
        summary=wording.summary(differences, [*systems], labels, best),
        notes=[*dict.fromkeys(_notes(question, judge))],
    )


def tested_differences(question: Question, judge: JudgeFacts) -> list[Difference]:
    members, outcomes = question.once(members_of_systems, judge), _tested(question, judge)
    count, found = comb(len(members), 2) * len(outcomes), []
    for outcome in outcomes if count else ():
        inputs = int(outcome.census.design.groups.max()) + 1
        usual, strict = (
            {name: Answers(each.within(chosen), inputs) for name, chosen in members.items()}
            for each in (outcome, outcome.at_tail(question.tail / count))
        )
        for first, second in combinations(members, 2):
            pairing = Pairing(usual[first], usual[second])
            rate = beside(question, pairing.judge_only(), Corrected(pairing.corrected()))
            adjusted = rate.corrected
            if count > 1 and adjusted.value is not None:
                # Draws thin out far in the tails, so the interval is at least the normal one.
                normal = widened(adjusted, question.tail, count, outcome.bounds)
                adjusted = normal.spanning(Pairing(strict[first], strict[second]).corrected())
            names = first, second
            found.append(
                _decided(question, names, pairing, rate.judge_only, rate.corrected, adjusted)
            )
    return found


def _decided(
    question: Question,
    names: tuple[str, str],
    pairing: Pairing,
    judge_only: Figure,
    corrected: Figure,
    adjusted: Figure,
) -> Difference:
    outcomes = pairing.first.outcome, pairing.second.outcome
    label, sign = outcomes[0].label, adjusted.sign or 0
    by_sign = {1: names[0], -1: names[1]}
    more = None if sign else more_items_to_settle(adjusted, 0)
    found = Difference(
        first=names[0],
        second=names[1],
        label=label,
        paired=pairing.is_paired,
        judge_only=judge_only,
        corrected=corrected,
        adjusted=adjusted,
        higher=by_sign.get(sign),
        winner=by_sign.get(sign * _merit(question, label)),
        more_labels=more and more * (2 if pairing.is_paired else 1),
        note=wording.basis(pairing, has_groups=bool(question.settings.item_properties.group_key)),
    )
    few = [n for n, o in zip(names, outcomes, strict=True) if o.label_count < FEWEST_LABELS]
    # With `sample_only`, the weights stand for the items that nobody has judged.
    left = sum(round(each.census.design.weights.sum()) - len(each.truths) for each in outcomes)
    return found.model_copy(update={"conclusion": wording.conclusion(found, few, left)})


def _tested(question: Question, judge: JudgeFacts) -> list[OutcomeVariable]:
    outcomes = question.once(measurable, judge).outcomes
    if question.scheme.ratings is not None:
        return outcomes[:1]
    if question.scheme.is_binary:
        return [max(outcomes, key=lambda each: _merit(question, each.label))]
    return sorted(outcomes, key=lambda each: not _merit(question, each.label))


def _merit(question: Question, label: str | None) -> int:
    """1 where more of a label is better, −1 where it is worse, and 0 where that is unknown."""
    if not (label and (failing := failing_label(question.scheme))):
        return 0
    return -1 if label == failing else int(question.scheme.is_binary)


def _notes(question: Question, judge: JudgeFacts) -> Iterator[Message]:
    systems = measure_systems(question, judge) or {}
    sizes = Counter(system_of(question, item) for item in question.once(measurable, judge).items)
    is_clear = any(each.higher for each in question.once(tested_differences, judge))
    if is_clear and question.scheme.is_plain_choice and not failing_label(question.scheme):
        yield wording.NO_FAILING_LABEL
    if unnamed := sizes.pop("", 0):
        yield wording.UNNAMED(count=unnamed)
    if len(sizes) > MOST_SYSTEMS:
        yield wording.TOO_MANY_SYSTEMS(most=MOST_SYSTEMS, systems=len(sizes))
    if question.scheme.ratings is None and len(question.scheme.label_names) > MOST_LABELS:
        yield wording.TOO_MANY_LABELS(most=MOST_LABELS)
    if any(each.without_verdict for each in systems.values()):
        yield wording.missing_verdicts(systems)
    if not question.is_known_random:
        yield NOT_RANDOM
