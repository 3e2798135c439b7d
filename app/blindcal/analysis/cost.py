"""What a judge's verdicts cost on one question, and how long its calls take."""

from collections.abc import Mapping, Sequence
from typing import Self

from blindcal.analysis.base import Finding
from blindcal.analysis.evidence import JudgeFacts
from blindcal.analysis.question import Question
from blindcal.config.judges import Price
from blindcal.messages import Message, message

METERED_ENOUGH = 0.9
"""The share of votes that must have token counts, for their mean to stand for all."""

RECORDED = message("cost_recorded", "Its verdicts were recorded elsewhere, so no call was seen.")
NO_REPLIES = message("cost_no_replies", "It has no stored reply on this question.")
NO_PRICE = message("cost_no_price", "It has no price.")
NO_TOKENS = message("cost_no_tokens", "It did not report token counts for enough of its replies.")
NOT_TIMED = message("cost_not_timed", "Its stored replies were not timed.")
MEMBER_UNKNOWN = message("cost_member_unknown", "The cost is unknown for {members:and}.")
MEMBER_NOT_TIMED = message("cost_member_not_timed", "The time is unknown for {members:and}.")
OF_MEMBERS = message("cost_of_members", "The sum of its members’ costs.")
SLOWEST_MEMBER = message("cost_slowest_member", "The median of its slowest member.")


class Cost(Finding):
    per_thousand_items: float | None = None
    """For this question alone, with all k votes, both orders of a pair, and retries."""
    median_seconds: float | None = None
    """Of one call. An item takes `calls_per_item` calls, which can run at the same time."""
    note: Message | None = None
    """Why the cost is unknown, or how a jury's is made up."""
    seconds_note: Message | None = None
    calls: int = 0
    """The stored replies that these figures come from, reused ones included."""
    calls_per_item: float | None = None
    input_tokens_per_item: float | None = None
    output_tokens_per_item: float | None = None

    @property
    def lacks_price(self) -> bool:
        return self.note is not None and self.note.code == NO_PRICE.code

    def at(self, price: Price | None) -> Self:
        """A price can be given or changed after the report is built."""
        if not self.calls:
            return self
        read, wrote = self.input_tokens_per_item, self.output_tokens_per_item
        amount, note = None, NO_TOKENS if read is None else NO_PRICE
        if price and read is not None and wrote is not None:
            amount = 1000 * price.of(read, wrote)
        elif price and not price.of(1, 1):
            amount = 0.0
        known = {"per_thousand_items": amount, "note": note if amount is None else None}
        return self.model_copy(update=known)


def measure_cost(question: Question, judge: JudgeFacts) -> Cost:
    if judge.is_jury:
        return together({each.name: measure_cost(question, each) for each in judge.members})
    used = judge.usage.get(question.scheme.name)
    if used is None:
        why = RECORDED if judge.recorded else NO_REPLIES
        return Cost(per_thousand_items=None, median_seconds=None, note=why, seconds_note=why)
    # By the vote, so that calls which never got a reply do not make a judge look cheap.
    votes = (judge.provenance.k or 1) * len(question.scheme.orders)
    is_metered = used.metered_votes >= METERED_ENOUGH * used.votes
    return Cost(
        median_seconds=used.median_seconds,
        seconds_note=NOT_TIMED if used.median_seconds is None else None,
        calls=used.calls,
        calls_per_item=votes * used.calls / used.votes,
        input_tokens_per_item=votes * used.input_tokens / used.metered_votes
        if is_metered
        else None,
        output_tokens_per_item=(
            votes * used.output_tokens / used.metered_votes if is_metered else None
        ),
    ).at(judge.price)


def together(members: Mapping[str, Cost]) -> Cost:
    """A jury's, which needs every member's votes."""
    costs = members.values()
    unpriced = [name for name, each in members.items() if each.per_thousand_items is None]
    untimed = [name for name, each in members.items() if each.median_seconds is None]
    if not members:
        return Cost(per_thousand_items=None, median_seconds=None, note=NO_REPLIES)
    return Cost(
        per_thousand_items=total([each.per_thousand_items for each in costs]),
        median_seconds=None if untimed else max(each.median_seconds or 0 for each in costs),
        note=MEMBER_UNKNOWN(members=unpriced) if unpriced else OF_MEMBERS,
        seconds_note=MEMBER_NOT_TIMED(members=untimed) if untimed else SLOWEST_MEMBER,
        calls=sum(each.calls for each in costs),
        calls_per_item=total([each.calls_per_item for each in costs]),
    )


def repriced(
    costs: Mapping[str, Cost],
    prices: Mapping[str, Price | None],
    juries: Mapping[str, Sequence[str]],
) -> dict[str, Cost]:
    """By judge. `juries` names each jury's members."""
    single = {name: each.at(prices.get(name)) for name, each in costs.items() if name not in juries}
    return single | {
        name: together({member: each for member, each in single.items() if member in juries[name]})
        for name in costs.keys() & juries.keys()
    }


def total(parts: Sequence[float | None]) -> float | None:
    return None if None in parts else sum(each or 0 for each in parts)
