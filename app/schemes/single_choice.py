"""Exactly one label from a list: `radio` and `select`."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar, Literal

from pydantic import Field

from app.schemes.base import Scheme
from app.schemes.content import Content
from app.schemes.labels import Labels, describe, fold
from app.schemes.reading import read_choice
from app.schemes.votes import Verdict, Vote, break_tie, most_common


class SingleChoice(Scheme):
    kind: ClassVar[str] = "single_choice"

    annotation_type: Literal["radio", "select"]
    labels: Labels = Field(min_length=2)

    @cached_property
    def label_names(self) -> list[str]:
        return [label.name for label in self.labels]

    @cached_property
    def spellings(self) -> dict[str, str]:
        return {fold(name): name for name in self.label_names}

    def label_guide(self) -> str:
        return describe(self.labels)

    def answer_instruction(self) -> str:
        return "exactly one of the labels above"

    def answer_schema(self) -> dict[str, Any]:
        return {"type": "string", "enum": self.label_names}

    def parse_answer(self, given: Any, content: Content) -> str:
        name = self.spellings.get(fold(str(given)))
        if name is None or given is None:
            raise ValueError(f"“{given}” is not one of {', '.join(self.label_names)}")
        return name

    def read_vote(self, reply: str, content: Content) -> Vote:
        return read_choice(reply, self.spellings)

    def reduce(self, votes: list[Vote], seed: str) -> Verdict:
        cast = [vote.label for vote in votes if vote.label is not None]
        if not cast:
            return Verdict(votes)
        leaders = most_common(cast)
        label = break_tie(leaders, seed)
        shares = {name: cast.count(name) / len(votes) for name in self.label_names}
        return Verdict(votes, label, shares[label], len(leaders) > 1, shares)

    def majority(self, answers: Sequence[str]) -> str | None:
        leaders = most_common(answers)
        return leaders[0] if len(leaders) == 1 else None
