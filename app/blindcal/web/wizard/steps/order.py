"""The wizard's pages, in order."""

from blindcal.web.wizard.steps.base import Step
from blindcal.web.wizard.steps.data import DataStep
from blindcal.web.wizard.steps.judges import JudgesStep
from blindcal.web.wizard.steps.questions import QuestionsStep
from blindcal.web.wizard.steps.review import ReviewStep

STEPS: dict[str, type[Step]] = {
    step.slug: step for step in (DataStep, QuestionsStep, JudgesStep, ReviewStep)
}
MERGED = {"sample": ReviewStep.slug}
"""Released addresses, and the steps that hold their controls."""
