"""What a job's own calls have taken so far. Reused replies took nothing."""

from collections import Counter
from dataclasses import dataclass, field, replace

from blindcal.judges.calls import Completion, Finish, JudgeRequest, rough_tokens

NAMED_FAULTS = (Finish.TRUNCATED, Finish.REFUSED, "empty")


@dataclass
class TokenCounts:
    replies: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    unmetered: int = 0
    """Replies whose tokens the server did not count. They are estimated, so budgets still hold."""
    without_schema: int = 0
    votes: int = 0
    """Replies that were not asked for again."""
    unreadable_votes: int = 0
    had_streak: bool = False
    """The judge was paused for unreadable replies, and they have not been asked for again."""
    faults: dict[str, int] = field(default_factory=dict)
    served_models: list[str] = field(default_factory=list)

    def with_prompts_scaled(self, factor: float) -> "TokenCounts":
        return replace(self, input_tokens=round(self.input_tokens * factor))

    def count(self, request: JudgeRequest, reply: Completion, unreadable: str | None) -> None:
        self.replies += 1
        read, wrote = reply.input_tokens, reply.output_tokens
        self.input_tokens += round(request.tokens) if read is None else read
        self.output_tokens += round(rough_tokens(reply.text)) if wrote is None else wrote
        self.unmetered += read is None or wrote is None
        self.without_schema += not reply.had_schema
        if unreadable in NAMED_FAULTS:
            self.faults = dict(Counter(self.faults) + Counter([str(unreadable)]))
        if reply.served_model and reply.served_model not in self.served_models:
            self.served_models = [*self.served_models, reply.served_model]
