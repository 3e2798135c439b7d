"""What the run will do, and how many calls that takes."""

from typing import NamedTuple

from blindcal.config.loading import parse_settings
from blindcal.errors import InputError
from blindcal.labelling.rewording import Rewording
from blindcal.messages import Message, message
from blindcal.runs.inputs import Inputs, read_inputs
from blindcal.runs.setup import reworded_in
from blindcal.web.wizard.document import CALIBRATION, put
from blindcal.web.wizard.steps.base import Step
from blindcal.web.wizard.steps.data import DataStep
from blindcal.web.wizard.steps.judges import JudgesStep
from blindcal.web.wizard.steps.questions import QuestionsStep
from blindcal.web.wizard.steps.sample import SampleStep

EDITED = (DataStep, QuestionsStep, JudgesStep, SampleStep)


class Review(NamedTuple):
    unfinished: list[Step]
    problem: Message | None = None
    inputs: Inputs | None = None

    @property
    def calls(self) -> int:
        return sum(self.inputs.calls.values()) if self.inputs else 0

    @property
    def cheaper(self) -> int | None:
        """The number of calls when only the sample is judged, if that is possible and fewer."""
        if self.inputs is None or self.inputs.settings.judge_calibration.design.needs_verdicts:
            return None
        fewer = sum(self.inputs.calls_if_sample_only.values())
        return fewer if fewer < self.calls else None

    @property
    def requirements(self) -> dict[str, float | dict[str, float]]:
        """Those that are set. Each question is held to kappa or to F1, never to both."""
        from blindcal.analysis.sections import section_for  # SciPy is slow to load

        if self.inputs is None:
            return {}
        settings = self.inputs.settings
        tested = {key for each in settings.schemes for key in section_for(each.kind).requirements}
        return settings.judge_calibration.requirements.model_dump(
            exclude={"min_kappa", "min_f1"} - tested, exclude_none=True
        )


class ReviewStep(Step):
    slug = "review"
    title = message("step_review", "Review")

    def act(self, verb: str, subject: str) -> None:
        if verb == "sample-only":
            put(self.document, (*CALIBRATION, "sample_only"), True)
        if verb == "majority":
            put(self.document, (*CALIBRATION, "human", "gold"), "majority")
        if verb == "carry-over":
            put(self.document, (*CALIBRATION, "human", "carry_over"), subject == "yes")

    def rewordings(self, study_id: int, inputs: Inputs) -> list[Rewording]:
        with self.services.database.read() as session:
            return reworded_in(session, study_id, inputs.settings)

    def review(self) -> Review:
        try:
            inputs = read_inputs(parse_settings(self.document), self.services.files.folder)
        except InputError as error:
            steps = [step(self.document, self.services) for step in EDITED]
            return Review([step for step in steps if step.problems()], error.message)
        return Review([], inputs=inputs)
