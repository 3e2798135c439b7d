"""The cheapest judge that passes, and the fewest votes with which each judge still does."""

from blindcal.analysis.base import Finding
from blindcal.decisions.results import JudgeResult, QuestionResult
from blindcal.judges.estimate import money
from blindcal.messages import Message, message, sentences

NONE_PASSES = message("cheapest_none_passes", "No judge passes, so none is recommended.")
NONE_PRICED = message(
    "cheapest_none_priced",
    "No judge that passes has a known cost, so none can be called the cheapest.",
)
CHEAPEST = message(
    "cheapest_judge", "{judge} is the cheapest judge that passes, at {cost} for 1,000 items."
)
ONLY = message(
    "cheapest_only_judge",
    "{judge} is the only judge that passes, and costs {cost} for 1,000 items.",
)
CHEAPEST_KNOWN = message(
    "cheapest_known",
    "Of the passing judges with a known cost, {judge} is the cheapest, at {cost} for 1,000 items. "
    "The cost is unknown for {others:and}.",
)
MOST_ACCURATE = message(
    "cheapest_most_accurate",
    "The most accurate judge that passes is {judge}, with {accuracy:percent} against "
    "{own:percent}.",
)
MOST_ACCURATE_SINGLE = message(
    "cheapest_most_accurate_single",
    "Apart from any jury with no clear gain, the most accurate judge that passes is {judge}, with "
    "{accuracy:percent} against {own:percent}.",
)
ITS_COST = message("cheapest_other_cost", "{judge} costs {cost} for 1,000 items.")
ENOUGH = message(
    "smaller_k_enough", "For {judge}, k = {size} is enough on these labels, in place of k = {k}."
)
ENOUGH_AT = message("smaller_k_cost", "That would cost about {cost} for 1,000 items.")
NEEDS_ALL = message(
    "smaller_k_not_shown",
    "For {judge}, the stored votes do not show that a k below {k} is enough.",
)
TEST_AGAIN = message("smaller_k_holdout", "Confirm the smaller k on the held-out set.")


class SmallestK(Finding):
    k: int
    """The judge's own, where no smaller k is shown to be enough."""
    per_thousand_items: float | None
    summary: Message


class CostAdvice(Finding):
    cheapest: str | None
    """Of the judges whose standing is a pass and whose cost is known."""
    summary: Message
    smallest_k: dict[str, SmallestK]
    """By judge, for those that pass with more than one vote."""


def advise_on_cost(question: QuestionResult) -> CostAdvice | None:
    """None where no judge made a call, or there is no human label."""
    judges = dict(question.by_merit)
    if not (question.counts.gold and any(e.cost and e.cost.calls for e in judges.values())):
        return None
    passing = {name: each for name, each in judges.items() if each.verdict.standing == "pass"}
    costs = {name: each.price for name, each in passing.items() if each.price is not None}
    if (cheapest := question.cheapest) is None:
        summary = NONE_PRICED if passing else NONE_PASSES
    elif others := [name for name in passing if name not in costs]:
        summary = CHEAPEST_KNOWN(judge=cheapest, cost=money(costs[cheapest]), others=others)
    else:
        says = ONLY if len(passing) == 1 else CHEAPEST
        summary = says(judge=cheapest, cost=money(costs[cheapest]))
    smallest = {name: _smallest_k(name, each) for name, each in passing.items() if each.fewer_votes}
    return CostAdvice(cheapest=cheapest, summary=summary, smallest_k=smallest)


def why_for_its_cost(question: QuestionResult) -> Message | None:
    """Where the judge to use is the cheapest: its cost, and what paying more would buy."""
    advice = advise_on_cost(question)
    if not advice or advice.cheapest != question.by_merit[0][0]:
        return None
    return sentences(advice.summary, more_accurate(question))


def more_accurate(question: QuestionResult) -> Message | None:
    """Names the most accurate judge that passes, unless that is the cheapest."""
    if (cheapest := question.cheapest) is None:
        return None
    passing = {name: each for name, each in question.by_merit if each.verdict.standing == "pass"}
    accuracy = {name: each.deciding.accuracy_all.value or 0 for name, each in passing.items()}
    worthwhile = [name for name, each in passing.items() if each.unbeaten_member not in passing]
    top = max(worthwhile, key=accuracy.__getitem__)
    if round(accuracy[top] - accuracy[cheapest], 12) <= 0:
        return None
    says = MOST_ACCURATE if accuracy[top] == max(accuracy.values()) else MOST_ACCURATE_SINGLE
    cost = passing[top].price
    return sentences(
        says(judge=top, accuracy=accuracy[top], own=accuracy[cheapest]),
        None if cost is None else ITS_COST(judge=top, cost=money(cost)),
    )


def _smallest_k(name: str, judge: JudgeResult) -> SmallestK:
    tried, cost = judge.fewer_votes or [], judge.price
    k = tried[0].k
    size = min((each.k for each in tried if each.is_enough), default=k)
    if size == k:
        return SmallestK(k=k, per_thousand_items=cost, summary=NEEDS_ALL(judge=name, k=k))
    cost = None if cost is None else cost * size / k
    summary = sentences(
        ENOUGH(judge=name, size=size, k=k),
        ENOUGH_AT(cost=money(cost)) if cost else None,
        TEST_AGAIN if judge.sealed else None,
    )
    return SmallestK(k=size, per_thousand_items=cost, summary=summary)
