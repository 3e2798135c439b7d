"""A jury's fitted weights, as a report stores them."""

from blindcal.analysis.base import Finding
from blindcal.stats.jury import ChoiceFit, ScaleFit


class JuryFit(Finding):
    """All that turns the members' votes into a verdict, so that it can be used on other items."""

    members: list[str]
    labels: list[str]
    """The lists in `model` are in the order of `members` and `labels`."""
    model: ChoiceFit | ScaleFit
