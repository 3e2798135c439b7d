"""What every question type provides."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Annotated, Any, ClassVar

from pydantic import StringConstraints

from app.digest import digest
from app.schemes.content import Content
from app.schemes.votes import Verdict, Vote
from app.strict import StrictModel

Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=200, pattern=r"^[^\x00]*$"),
]


class Scheme(StrictModel):
    """One question. Answers to it are JSON values, whose shape the subclass decides."""

    kind: ClassVar[str]
    """Names the labelling widget and the report section."""

    annotation_type: str
    name: Name
    description: str = ""
    guidelines: str = ""

    @property
    def question(self) -> str:
        return self.description or f"Your {self.name} for this item?"

    @property
    def wording(self) -> str:
        """A hash of what a person reads. Labels count only under the wording that they answered."""
        return digest(self.kind, self.name, self.description, self.guidelines, self.label_guide())

    @property
    @abstractmethod
    def label_names(self) -> list[str]: ...

    @abstractmethod
    def label_guide(self) -> str:
        """The possible answers and their meanings, as a judge is told them."""

    @abstractmethod
    def answer_instruction(self) -> str:
        """Describes the `label` field of a judge's JSON reply."""

    @abstractmethod
    def answer_schema(self) -> dict[str, Any]:
        """The JSON Schema of that field, in the subset that every provider accepts."""

    @abstractmethod
    def parse_answer(self, given: Any, content: Content) -> Any:
        """The canonical form of an answer from a file or a page. Raises ValueError on a bad one."""

    @abstractmethod
    def read_vote(self, reply: str, content: Content) -> Vote: ...

    @abstractmethod
    def reduce(self, votes: list[Vote], seed: str) -> Verdict: ...

    @abstractmethod
    def majority(self, answers: Sequence[Any]) -> Any:
        """The gold that several people's answers give, or None for a tie."""
