"""What every question type provides."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Annotated, Any, ClassVar

from pydantic import StringConstraints

from blindcal.digest import digest
from blindcal.items.content import Content
from blindcal.items.record import ItemRecord
from blindcal.messages import Message, message
from blindcal.schemes.language_files import IN_ENGLISH, PromptPhrases
from blindcal.schemes.reply import ParsedReply
from blindcal.schemes.votes import Rules, Verdict, Vote
from blindcal.strict import StrictModel

Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=200, pattern=r"^[^\x00]*$"),
]


class Scheme(StrictModel):
    """One question. Answers to it are JSON values, whose shape the subclass decides."""

    kind: ClassVar[str]
    """Names the labelling widget and the report section."""
    titles: ClassVar[Mapping[str, Message]]
    """What the wizard calls each of its annotation types."""
    main_settings: ClassVar[tuple[str, ...]] = ()
    """The fields of this type that the wizard shows without unfolding anything."""
    more_settings: ClassVar[tuple[str, ...]] = ()
    """The fields of this type that the wizard folds away."""
    response_count: ClassVar[int] = 0
    """How many answers an item must have, besides its text."""
    usual_question: ClassVar[str] = "Your {name} for this item?"
    """What a judge is asked where the question has no description."""
    answer_key: ClassVar[str] = "label"
    """The field of a judge's JSON reply that holds the answer."""
    quotes_text: ClassVar[bool] = False
    """Answers point into the item's text, which must then be shown exactly as stored."""
    has_one_label: ClassVar[bool] = False
    """An answer is exactly one of its labels, as juries and log-probabilities need."""
    is_plain_choice: ClassVar[bool] = False
    """Its labels are unordered classes of one text, so one of them can mean failure."""
    has_majority: ClassVar[bool] = True
    """False where `majority` can only take the first answer."""
    orders: ClassVar[tuple[str, ...]] = ("",)
    """A judge is asked once in each. In `ba`, the item's two answers change places."""

    annotation_type: str
    name: Name
    description: str = ""
    guidelines: str = ""

    @property
    def question(self) -> str:
        if self.description:
            return self.description
        if self.name == "label":  # the name that Blindcal gives, so it is ours to translate
            return message("usual_question_unnamed", "Your label for this item?")
        return message("usual_question", "Your {name} for this item?", name=self.name)

    def question_for_judge(self, say: PromptPhrases = IN_ENGLISH) -> str:
        return self.description or say(self.usual_question, name=self.name)

    @property
    def wording(self) -> str:
        """A hash of what a person reads. Labels count only under the wording that they answered."""
        return digest(self.kind, self.name, self.description, self.guidelines, self.label_guide())

    @property
    @abstractmethod
    def label_names(self) -> list[str]: ...

    @abstractmethod
    def label_guide(self, say: PromptPhrases = IN_ENGLISH) -> str:
        """The possible answers and their meanings, as a judge is told them."""

    @abstractmethod
    def answer_instruction(self) -> str:
        """Tells a judge what to put under `answer_key`."""

    @abstractmethod
    def answer_schema(self) -> dict[str, object]:
        """The JSON Schema of that field, in the subset that every provider accepts."""

    @abstractmethod
    def parse_answer(self, given: Any, content: Content) -> Any:
        """The canonical form of an answer from a file or a page. Raises ValueError on a bad one."""

    @abstractmethod
    def read_vote(self, reply: ParsedReply, content: Content, words: Mapping[str, str]) -> Vote:
        """The vote in the terms of `content`, as the judge saw it. `words` gives the label that
        each of the judge's own words stands for."""

    @abstractmethod
    def reduce(self, votes: list[Vote], rules: Rules) -> Verdict: ...

    @abstractmethod
    def majority(self, answers: Sequence[Any]) -> Any:
        """The human label that several people's answers give, or None for a tie."""

    def supports(self, requirement: str) -> bool:
        """Whether it gives the figure for `min_accuracy`, `min_recall` or `max_let_through`."""
        return requirement in ("min_accuracy", "min_recall")

    def from_export(self, choice: Callable[[], object], spans: Callable[[], object]) -> object:
        """Other tools keep choices and spans in different places. Reads the one that applies."""
        return choice()

    def offers_every_answer_of(self, earlier: "Scheme") -> bool:
        """Whether labels given under an earlier wording are still possible answers."""
        return earlier.kind == self.kind and {*earlier.label_names} <= {*self.label_names}

    def from_chosen(self, names: list[str]) -> Any:
        """What `parse_answer` should get for the boxes ticked in another tool."""
        return names[0] if len(names) == 1 else " and ".join(names)

    def credit(self, given: Any, wanted: Any) -> float:
        """How accurate an answer is, from 0 to 1."""
        return float(given == wanted)

    def closeness(self, first: Any, second: Any) -> float:
        """Higher for answers that are more alike, where a near miss is better than a far one."""
        return self.credit(first, second)

    def labels_in(self, answer: Any) -> Collection[str]:
        return (answer,)

    @property
    def scores(self) -> Mapping[str, float] | None:
        """The number that each label stands for, where labels have one."""
        return None

    @property
    def is_binary(self) -> bool:
        """A choice between two labels, such as pass and fail."""
        return self.is_plain_choice and len(self.label_names) == 2

    @property
    def failing(self) -> str | None:
        """The label that is set to block an item, as the question spells it."""
        return None

    def prepared(self, items: list[ItemRecord]) -> list[ItemRecord]:
        """The items as they must be stored for this question."""
        return items

    def parse_order(self, given: str) -> str:
        """One of `orders`, from a file's cell. Raises ValueError on a bad one."""
        return self.orders[0]

    @property
    def ratings(self) -> Mapping[str, float] | None:
        """The scores, where they are ratings whose mean is worth reporting."""
        return None

    @property
    def direction(self) -> Mapping[str, float] | None:
        """Each label as a number from 0 to 1, if a judge can be biased toward some labels."""
        if not (scores := self.scores):
            return None
        least, most = min(scores.values()), max(scores.values())
        return {label: (score - least) / (most - least) for label, score in scores.items()}

    def for_any_item(self, answer: Any) -> Any:
        """The nearest answer that could be given without looking at the item."""
        return answer

    def favoured_text(self, answer: Any) -> int:
        """Which of the item's texts an answer is about."""
        return 0

    def swapped(self, answer: Any) -> Any:
        """The same answer, for the item with its two responses in each other's place."""
        return answer

    def overruled(self, answer: Any, failed: Sequence[bool]) -> Any:
        """The final label, given which of the item's texts break a rule."""
        return answer

    def favours_failure(self, answer: Any, failed: Sequence[bool]) -> bool:
        return False

    def category(self, answer: Any) -> str:
        """Puts an answer in one of few classes, to stratify by."""
        return str(answer)

    def describe(self, answer: Any, content: Content) -> str:
        return str(answer)

    def describe_as_shown(self, answer: Any, content: Content) -> str:
        """In the words of the labelling page."""
        return self.describe(answer, content)
