"""The difference between two systems, as the report holds it."""

from typing import Self

from blindcal.analysis.base import Finding
from blindcal.messages import Message
from blindcal.stats.figure import Figure


class Difference(Finding):
    """Its figures are `first` minus `second`."""

    first: str
    second: str
    label: str | None
    """Null for the mean rating."""
    paired: bool
    """Whether it compares answers to the same inputs. The figures' `n` then counts inputs."""
    judge_only: Figure
    corrected: Figure
    adjusted: Figure
    """`corrected`, with its interval widened for the number of comparisons (Bonferroni)."""
    higher: str | None
    """The system with the higher figure, if the adjusted interval excludes 0."""
    winner: str | None
    """The better system, if the adjusted interval excludes 0 and a label is known to be good."""
    more_labels: int | None
    """About how many more labelled items might settle it, if the estimate holds."""
    note: Message | None
    """Why it is not paired, or on which inputs it is."""
    conclusion: Message | None = None

    def other_than(self, system: str) -> str:
        return self.second if system == self.first else self.first

    @property
    def judge_favours(self) -> str:
        """The system with the higher figure by the judge alone."""
        return self.first if (self.judge_only.value or 0) > 0 else self.second

    @property
    def is_reversed(self) -> bool:
        """The judge alone points the other way, and one of the two figures is clear."""
        product = (self.judge_only.value or 0) * (self.corrected.value or 0)
        return product < -1e-12 and bool(self.higher or self.judge_only.sign)

    def for_label(self, label: str) -> Self:
        """For either label of a binary question: one is the mirror image of the other."""
        if label == self.label:
            return self
        figures = {name: _negated(each) for name, each in self if isinstance(each, Figure)}
        higher = self.higher and self.other_than(self.higher)
        return self.model_copy(update={**figures, "label": label, "higher": higher})


def _negated(figure: Figure) -> Figure:
    ends = figure.value, figure.high, figure.low
    value, low, high = (None if each is None else 0 - each for each in ends)
    return Figure(value, low, high, figure.n, figure.note)
