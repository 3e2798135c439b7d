"""What calls will take, before they are made."""

from dataclasses import dataclass

from app.config.judges import JudgeSettings
from app.judging.tally import Tally

ANSWER_TOKENS = 20
REASON_TOKENS = 60
THINKING_TOKENS = 1000


@dataclass(frozen=True)
class Estimate:
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    """None where the judge has no price."""


def estimate(
    judge: JudgeSettings, calls: int, prompt_tokens: float, so_far: Tally | None = None
) -> Estimate:
    """From the replies so far or, without any, from the length of the average prompt."""
    if so_far and so_far.replies:
        read, wrote = so_far.input_tokens / so_far.replies, so_far.output_tokens / so_far.replies
    else:
        wanted = ANSWER_TOKENS + REASON_TOKENS * judge.explain + THINKING_TOKENS * bool(judge.think)
        read, wrote = prompt_tokens, min(wanted, judge.max_tokens or wanted)
    cost = judge.price.of(calls * read, calls * wrote) if judge.price else None
    return Estimate(calls, round(calls * read), round(calls * wrote), cost)


def money(amount: float) -> str:
    """Prices name no currency, so neither does this."""
    return "under 0.01" if 0 < amount < 0.005 else f"{amount:,.2f}"
