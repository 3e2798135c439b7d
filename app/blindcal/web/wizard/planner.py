"""Turns the margin of error that someone wants for a rate into a sample size."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from blindcal.messages import Message, message
from blindcal.runs.creation.summary import InputSummary
from blindcal.text import typed_number
from blindcal.web.wizard.controls import Control
from blindcal.web.wizard.document import Document

OUT_OF_RANGE = message("plan_out_of_range", "Give a number from {low:g} to {high:g}.")


@dataclass(frozen=True)
class Percentage(Control):
    parent: tuple[str, ...] = ("plan",)
    low: float = 0.1
    high: float = 100

    def share(self, document: Document) -> float | None:
        """None unless it is a number in range."""
        typed = self.shown(document).strip("±%％ ").replace(",", ".")
        try:
            typed = typed_number(typed)
            return float(typed) / 100 if self.low <= float(typed) <= self.high else None
        except ValueError:
            return None


CONTROLS = (
    Percentage(
        "margin",
        message("field_plan_margin", "Margin of error (± points)"),
        message("hint_plan_margin", "Half the width of the 95% interval."),
        default=3,
        high=25,
    ),
    Percentage(
        "rate",
        message("field_plan_rate", "Expected rate (%)"),
        message("hint_plan_rate", "If unsure, keep 50: it needs about the most labels."),
        default=50,
        high=99.9,
    ),
    Percentage(
        "sensitivity",
        message("field_plan_sensitivity", "Judge’s sensitivity (%)"),
        message("hint_plan_sensitivity", "Its accuracy on items that have the label."),
        default=90,
        low=50,
    ),
    Percentage(
        "specificity",
        message("field_plan_specificity", "Judge’s specificity (%)"),
        message("hint_plan_specificity", "Its accuracy on the other items."),
        default=90,
        low=50,
    ),
)


class SizeAdvice(NamedTuple):
    wanted: float
    size: int | None
    """None where labelling every item does not give the wanted margin."""
    without_judge: int | None
    smallest_margin: float
    present_margin: float
    judge_helps: bool


@dataclass(frozen=True)
class Planner:
    """Its numbers are no settings of the run, so the draft keeps them apart."""

    typed: Document
    controls = CONTROLS

    def read(self, form: Mapping[str, str]) -> None:
        for control in self.controls:
            if control.name in form:
                control.read(self.typed, [form[control.name]])

    @property
    def problems(self) -> dict[str, Message]:
        wrong = [each for each in self.controls if each.share(self.typed) is None]
        return {each.name: OUT_OF_RANGE(low=each.low, high=each.high) for each in wrong}

    def advice(self, inputs: InputSummary) -> SizeAdvice | None:
        from blindcal.stats.planning import RatePlan  # NumPy is slow to load

        if self.problems:
            return None
        wanted, rate, sensitivity, specificity = (c.share(self.typed) or 0 for c in self.controls)
        calibration = inputs.settings.judge_calibration
        helps = bool(inputs.judges) and not calibration.sample_only
        items, held_out = inputs.item_count, calibration.design.test_share
        plan = RatePlan(items, rate, sensitivity, specificity, helps, held_out)
        alone = replace(plan, judges_all=False).size_for(wanted)
        margins = plan.margin(items), plan.margin(inputs.sample_size)
        return SizeAdvice(wanted, plan.size_for(wanted), alone, *margins, helps)
