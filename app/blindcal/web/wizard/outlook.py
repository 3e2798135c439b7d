"""What a draft's run would do and cost, and how its judges did on three items."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from sqlalchemy.orm import Session

from blindcal.judges.estimate import rough_count
from blindcal.labelling.rewording import Rewording
from blindcal.messages import Message
from blindcal.runs.creation.setup import reworded_in
from blindcal.runs.creation.summary import InputSummary
from blindcal.runs.creation.trial import JudgeTrial, trials_of
from blindcal.web.wizard.document import name_of
from blindcal.web.wizard.limits import MODELS
from blindcal.web.wizard.wording import fix_for_fault, fix_for_unreadable


class Fix(NamedTuple):
    advice: Message
    control: str


def _control_of(judge: int, key: str) -> str:
    return f"scores-{judge}-positive" if key == "scores" else name_of((*MODELS, judge, key))


@dataclass(frozen=True)
class Outlook:
    inputs: InputSummary
    trials: list[JudgeTrial]
    rewordings: list[Rewording]

    @classmethod
    def of(
        cls, session: Session, inputs: InputSummary, draft_id: int, study_id: int | None
    ) -> Self:
        rewordings = reworded_in(session, study_id, inputs.settings) if study_id else []
        return cls(inputs, trials_of(session, draft_id, inputs), rewordings)

    @property
    def is_trying(self) -> bool:
        return any("waiting" in trial.states for trial in self.trials)

    def fixes(self, number: int) -> list[Fix]:
        """Each distinct thing that went wrong with this judge."""
        items = self.trials[number].items
        found = [fix_for_fault(fault) for item in items for fault in item.failures]
        found += [fix_for_unreadable(why) for item in items for why in item.unreadable]
        return [Fix(advice, _control_of(number, key)) for advice, key in dict(found).items()]

    @property
    def first_fix(self) -> Fix | None:
        return next((fix for number in range(len(self.trials)) for fix in self.fixes(number)), None)

    @property
    def file_notes(self) -> tuple[list[Message], list[Message], list[Message]]:
        """On the files of items, of verdicts and of labels, which are read in that order."""
        settings, notes = self.inputs.settings, self.inputs.notes
        verdicts = len(settings.data_files)
        labels = verdicts + len(settings.judge_calibration.recorded)
        return notes[:verdicts], notes[verdicts:labels], notes[labels:]

    @property
    def calls(self) -> int:
        return self.inputs.calls

    @property
    def cheaper(self) -> int | None:
        """The number of calls when only the sample is judged, if that is possible and fewer."""
        if self.inputs.settings.judge_calibration.design.needs_verdicts:
            return None
        fewer = self.inputs.calls_if_sample_only
        return fewer if fewer < self.calls else None

    @property
    def unpriced(self) -> int | None:
        """The number of the first judge without a price."""
        return next((n for n, trial in enumerate(self.trials) if not trial.judge.price), None)

    @property
    def cost(self) -> float:
        return sum(trial.estimate.cost or 0 for trial in self.trials)

    @property
    def tokens(self) -> int:
        estimates = [trial.estimate for trial in self.trials]
        return rough_count(sum(each.input_tokens + each.output_tokens for each in estimates))

    @property
    def seconds(self) -> float | None:
        """Judges work side by side. None until each has answered."""
        times = [trial.run_seconds for trial in self.trials]
        return None if None in times else max(filter(None, times), default=0)

    @property
    def requirements(self) -> dict[str, float | dict[str, float]]:
        """Those that are set. Each question is held to kappa or to F1, never to both."""
        from blindcal.analysis.sections import section_for  # NumPy is slow to load

        settings = self.inputs.settings
        tested = {key for each in settings.schemes for key in section_for(each.kind).requirements}
        return settings.judge_calibration.requirements.model_dump(
            exclude={"min_kappa", "min_f1"} - tested, exclude_none=True
        )
