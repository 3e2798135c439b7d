"""Which of two answers is better. Judges are asked in both orders, to expose position bias."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Literal

from pydantic import Field

from blindcal.items.content import Content
from blindcal.messages import message
from blindcal.schemes.labels import LabelOption, Labels
from blindcal.schemes.language_files import (
    PromptPhrases,
    listed_pattern,
    listed_sentences,
    listed_words,
)
from blindcal.schemes.reading.vocabulary import Vocabulary
from blindcal.schemes.reply import fold
from blindcal.schemes.single_choice import OneLabel
from blindcal.schemes.votes import Rules, Verdict, Vote

OUTCOMES = ("A", "B", "tie", "inconsistent", "invalid")
FOR_A = {"A": 1.0, "tie": 0.5, "B": 0.0}
AS_SHOWN = {
    "A": message("pair_left", "The left or upper answer"),
    "B": message("pair_right", "The right or lower answer"),
    "tie": message("pair_tie", "Tie"),
}

NOUN = (
    r"(?:output|response|answer|assistant|option|model|candidate|reply"
    rf"{listed_pattern('pair_nouns')})"
)
SLOT = r"(?:\([ab12]\)|[ab12])"
NAMED_SLOT = re.compile(rf"(?:{NOUN}[ _]?)?\(?([ab12])\)?(?:{listed_pattern('better')})")
SLOTS = {"a": "A", "1": "A", "b": "B", "2": "B"}
COMPARISON = re.compile(r"([ab]) ?(>{1,3}|<{1,3}|==?|≈|≫) ?(?!\1)([ab])")
# "[[C]]" is how the widely copied MT-Bench prompt says tie.
TIES = {"tie", "a tie", "draw", "equal", "c", *listed_words("ties")}
# "Better at grammar" is about one aspect, so a verdict must end there or go on to its reason.
VERDICT_END = r"(?= ?(?:[.!,;:。\n]|$)| (?:because|as|since|than|overall|for the given)\b)"


class Pairwise(OneLabel):
    kind: ClassVar[str] = "pairwise"
    titles: ClassVar = {"pairwise": message("type_pairwise", "The better of two answers")}
    usual_question: ClassVar[str] = "Which answer is better?"
    response_count: ClassVar[int] = 2
    orders: ClassVar[tuple[str, ...]] = ("ab", "ba")
    verdict_sentences: ClassVar[tuple[str, ...]] = (
        rf"(?<!\w)({NOUN} {SLOT}|\([ab]\)|[ab]) is "
        r"(?:(?:the|slightly|much|clearly|significantly|overall) ){0,3}"
        rf"(?:better|preferred|winner)"
        rf"(?: (?:one|choice|{NOUN}))?{VERDICT_END}",
        rf"\bi (?:prefer|choose|pick) ({NOUN} {SLOT}){VERDICT_END}",
        r"\bit(?: is|'s) (a tie)(?=[.!\n]|$)",
        *listed_sentences("pair_sentences", slot=rf"(?:{NOUN} ?{SLOT}|[ab])"),
    )

    annotation_type: Literal["pairwise"]
    labels: Labels = Field(default_factory=list, max_length=0)

    @property
    def question(self) -> str:
        return self.description or message("usual_question_of_pairs", "Which answer is better?")

    @cached_property
    def options(self) -> list[LabelOption]:
        return [
            LabelOption(name="A", tooltip="response A"),
            LabelOption(name="B", tooltip="response B"),
            LabelOption(name="tie", tooltip="neither is better"),
        ]

    def _meanings(self, say: PromptPhrases) -> dict[str, str]:
        return {name: say(text) for name, text in super()._meanings(say).items()}

    def parse_answer(self, given: Any, content: Content) -> str:
        is_a_tie = fold(str(given)) in listed_words("ties")
        return "tie" if is_a_tie else super().parse_answer(given, content)

    def interpret(self, said: Any) -> str | None:
        word = fold(str(said))
        if slot := NAMED_SLOT.fullmatch(word):
            return SLOTS[slot[1]]
        if compared := COMPARISON.fullmatch(word):
            left, sign, right = compared.groups()
            return "tie" if sign[0] in "=≈" else SLOTS[right if sign[0] == "<" else left]
        return "tie" if word in TIES else None

    def vocabulary(self, words: Mapping[str, str]) -> Vocabulary:
        return replace(super().vocabulary(words), names_slots=True)

    def describe_as_shown(self, answer: str, content: Content) -> str:
        return AS_SHOWN[answer]

    def overruled(self, answer: Any, failed: Sequence[bool]) -> Any:
        outcomes = {(True, False): "B", (False, True): "A", (True, True): "tie"}
        return outcomes.get((failed[0], failed[1]), answer)

    def favours_failure(self, answer: Any, failed: Sequence[bool]) -> bool:
        return answer in ("A", "B") and failed[self.favoured_text(answer)]

    @property
    def direction(self) -> dict[str, float]:
        return FOR_A

    def favoured_text(self, answer: Any) -> int:
        return int(answer == "B")

    def parse_order(self, given: str) -> str:
        order = given.strip().lower() or self.orders[0]
        if order not in self.orders:
            raise ValueError(
                message("order_invalid", "the order “{given}” must be ab or ba", given=order)
            )
        return order

    def swapped(self, answer: Any) -> Any:
        return {"A": "B", "B": "A"}.get(answer, answer)

    def reduce(self, votes: list[Vote], rules: Rules) -> Verdict:
        """The outcome is an answer only where every order has a modal vote, and they agree."""
        by_order = {
            order: OneLabel.reduce(
                self,
                [vote for vote in votes if vote.order == order],
                replace(rules, seed=rules.seed + order),
            )
            for order in sorted(rules.orders)
        }
        answers = {order: verdict.label for order, verdict in by_order.items()}
        named = set(answers.values())
        outcome = "invalid" if None in named else "inconsistent" if len(named) > 1 else named.pop()
        as_tie = "tie" if rules.inconsistent == "tie" else None
        label = {"invalid": None, "inconsistent": as_tie}.get(outcome, outcome)
        shares = super().reduce(votes, rules).per_label_confidence
        return Verdict(
            votes,
            label,
            shares[label] if label else None,
            any(verdict.split for verdict in by_order.values()),
            shares,
            {"outcome": outcome, "by_order": answers},
        )
