"""What calls will take, before they are made."""

import math
from dataclasses import dataclass

from blindcal.messages import plural

ANSWER_TOKENS = 20

CALLS = plural("estimate_of_calls", "{count:,} call", "{count:,} calls")
UNPRICED = plural(
    "estimate",
    "{count:,} call, roughly {read:,} input and {wrote:,} output tokens",
    "{count:,} calls, roughly {read:,} input and {wrote:,} output tokens",
)
PRICED = plural(
    "estimate_with_cost",
    "{count:,} call, roughly {read:,} input and {wrote:,} output tokens, costing {cost}",
    "{count:,} calls, roughly {read:,} input and {wrote:,} output tokens, costing {cost}",
)


@dataclass(frozen=True)
class Estimate:
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    """None where the judge has no price."""

    def __str__(self) -> str:
        read, wrote = rough_count(self.input_tokens), rough_count(self.output_tokens)
        if self.cost is None and not (read or wrote):
            return str(CALLS(count=self.calls))
        if self.cost is None:
            return str(UNPRICED(count=self.calls, read=read, wrote=wrote))
        return str(PRICED(count=self.calls, read=read, wrote=wrote, cost=money(self.cost)))


def money(amount: float) -> str:
    """Prices name no currency, so neither does this. A small amount keeps two digits."""
    decimals = 1 - math.floor(math.log10(amount)) if 0 < amount < 0.01 else 2
    return f"{amount:,.{decimals}f}"


def rough_count(tokens: int) -> int:
    """To two significant digits."""
    return round(tokens, 2 - len(str(tokens)))
