"""What calls will take, before they are made."""

import math
from dataclasses import dataclass

from blindcal.config.judges import JudgeSettings
from blindcal.judges.token_counts import TokenCounts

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

    def __str__(self) -> str:
        tokens = f"{_rounded(self.input_tokens)} tokens in and {_rounded(self.output_tokens)} out"
        cost = "" if self.cost is None else f", costing {money(self.cost)}"
        return f"{self.calls:,} call{'s' * (self.calls != 1)}, roughly {tokens}{cost}"


def estimate(
    judge: JudgeSettings, calls: int, prompt_tokens: float, so_far: TokenCounts | None = None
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
    """Prices name no currency, so neither does this. A small amount keeps two digits."""
    decimals = 1 - math.floor(math.log10(amount)) if 0 < amount < 0.01 else 2
    return f"{amount:,.{decimals}f}"


def _rounded(tokens: int) -> str:
    return f"{round(tokens, 2 - len(str(tokens))):,}"
