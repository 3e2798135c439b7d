"""What the report measures for each kind of question.

A kind has one module here and one template in `templates/report/sections/`, both named after it.
"""

from collections.abc import Mapping
from importlib import import_module
from typing import Any, Protocol, cast

from blindcal.analysis.question import Comparison, Question


class Section(Protocol):
    HEADLINES: Mapping[str, str]
    """The titles of a judge's main figures, by key. The first is the one that is charted."""
    REQUIREMENTS: Mapping[str, str]
    """The key of the headline figure that each requirement tests."""

    def measure_judge(self, question: Question, comparison: Comparison) -> dict[str, Any]:
        """Goes under `judges.<judge>`. Must hold the headline figures and `calibration`."""

    def measure_raters(self, question: Question) -> dict[str, Any]:
        """Goes under the scheme: `humans`, and whatever else compares raters with one another."""


def section_for(kind: str) -> Section:
    return cast(Section, import_module(f"{__name__}.{kind}"))
