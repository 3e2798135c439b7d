from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import ClassVar

from blindcal.analysis.agreement.breakdowns import Grouping
from blindcal.analysis.agreement.judges import Agreement
from blindcal.analysis.agreement.raters import AmongRaters
from blindcal.analysis.bias.audits import Audit, TextAudit
from blindcal.analysis.calibration.confidence import Calibration, calibrate
from blindcal.analysis.evidence import JudgeFacts
from blindcal.analysis.question import Comparison, Question
from blindcal.analysis.systems.ranking import SystemRatings
from blindcal.messages import Message, message

ACCURACY = message("title_accuracy", "Accuracy")


class Section(ABC):
    headlines: ClassVar[Mapping[str, Message]]
    """The titles of a judge's main figures, by their field in `Agreement`."""
    requirements: ClassVar[Mapping[str, str]]
    """The headline figure that each requirement tests."""
    accuracy_title: ClassVar[Message] = ACCURACY
    """What `accuracy_all` is for this type of question."""
    audit: ClassVar[type[Audit]] = TextAudit

    @property
    def headline(self) -> str:
        """The figure that is charted, and that judges are chosen by."""
        return next(iter(self.headlines))

    @abstractmethod
    def measure_judge(self, question: Question, comparison: Comparison) -> Agreement: ...

    @abstractmethod
    def measure_raters(self, question: Question) -> AmongRaters: ...

    def measure_calibration(self, question: Question, comparison: Comparison) -> Calibration:
        return calibrate(question, comparison.confidence, comparison.right, comparison.design)

    def groupings(self, question: Question, keys: list[str]) -> Iterator[Grouping]:
        """This type's own ways to break accuracy down."""
        yield from ()

    def rate_systems(self, question: Question, judge: JudgeFacts | None) -> SystemRatings:
        """Without a judge, by the human labels."""
        return SystemRatings()
