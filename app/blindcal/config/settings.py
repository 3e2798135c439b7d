"""Everything that defines a run."""

from collections import Counter
from collections.abc import Callable
from pathlib import PureWindowsPath
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from blindcal import languages
from blindcal.config import conflicts
from blindcal.config.item_properties import ItemProperties
from blindcal.config.judges import AnyJudgeSettings, JudgeSettings, with_names
from blindcal.config.juries import JurySettings, check_juries
from blindcal.config.practice import MAX_PRACTICE_ITEMS, PracticeEntry
from blindcal.config.questions import Question
from blindcal.config.rules import RuleSet
from blindcal.config.sampling import Sampling
from blindcal.config.scores import Scoring
from blindcal.messages import Message, message
from blindcal.schemes.base import Name, Scheme
from blindcal.schemes.language_files import prompt_language_of, prompt_languages
from blindcal.strict import StrictModel

MAX_K = 100


class Columns(StrictModel):
    """What a file of labels or verdicts calls our columns."""

    item_id: str = "item_id"
    by: str | None = None
    """Who gave the label: `rater` or `judge`, unless set."""
    scheme: str = "scheme"
    label: str = "label"

    def named(self, giver: str) -> dict[str, str]:
        return self.model_dump(exclude={"by"}) | {giver: self.by or giver}


class Human(StrictModel):
    num_raters: int = Field(1, ge=1, le=50)
    overlap: float = Field(1, gt=0, le=1)
    """The share of sampled items that get `num_raters` labels. The rest get one."""
    carry_over: bool = False
    """Whether labels given under a question's earlier wording count."""
    gold: Literal["single", "majority"] = "single"
    gold_rater: str | None = None
    labels: list[str] = Field(default_factory=list)
    columns: Columns = Columns()
    practice: list[PracticeEntry] | None = Field(None, max_length=MAX_PRACTICE_ITEMS)
    """Items that annotators answer first. Unset, the study's practice round stays as it is."""

    @model_validator(mode="after")
    def _one_rule_for_gold(self) -> Self:
        if self.gold_rater and self.gold == "majority":
            raise ValueError(
                message(
                    "gold_rater_with_majority",
                    "{setting.gold_rater} cannot be used when {setting.gold} is set to the "
                    "majority. Change one of the two.",
                )
            )
        return self


class CalibrationSettings(StrictModel):
    n_bins: int = Field(10, ge=1, le=100)
    threshold: float = Field(0.8, ge=0, le=1)
    max_error: float = Field(0.1, gt=0, lt=1)
    risk: float = Field(0.1, gt=0, le=0.5)


class PairwiseRules(StrictModel):
    inconsistent: Literal["tie", "exclude"] = "tie"


class AltTestSettings(StrictModel):
    epsilon: float = Field(0.2, ge=0, le=1)


class Requirements(StrictModel):
    min_kappa: float | None = Field(0.6, ge=-1, le=1)
    min_f1: float | None = Field(0.6, ge=0, le=1)
    min_coverage: float | None = Field(0.95, ge=0, le=1)
    min_accuracy: float | None = Field(None, ge=0, le=1)
    min_auroc: float | None = Field(None, ge=0, le=1)
    """For judges that give a score."""
    min_recall: dict[str, Annotated[float, Field(ge=0, le=1)]] | None = None
    """By label."""
    max_let_through: float | None = Field(None, ge=0, le=1)
    max_flip_rate: float | None = Field(None, ge=0, le=1)


class OutputFiles(StrictModel):
    labels: Name = "llm_labels.jsonl"
    report_json: Name = "report.json"
    report_html: Name = "report.html"

    @model_validator(mode="after")
    def _three_plain_names(self) -> Self:
        names = {self.labels, self.report_json, self.report_html}
        if len(names) < 3 or any(PureWindowsPath(name).name != name for name in names):
            raise ValueError(
                message(
                    "output_names_invalid",
                    "Give three different file names, without folders. "
                    "Use output.dir to set the folder.",
                )
            )
        return self


class Output(StrictModel):
    dir: str = "judge_calibration_output"
    files: OutputFiles = OutputFiles()
    item_text: bool = True


class JudgeCalibration(StrictModel):
    enabled: bool = True
    prompt: str | None = None
    prompt_language: str | None = None
    """Of the default prompt and all that is added to a prompt. Unset, it stays as the study has it,
    and a new study takes `language`."""
    models: list[AnyJudgeSettings] = Field(default_factory=list)
    optimizer: AnyJudgeSettings | None = None
    """The model that writes prompts in a search. It judges nothing."""
    recorded: list[str] = Field(default_factory=list)
    recorded_columns: Columns = Columns()
    scores: dict[str, Scoring] = Field(default_factory=dict)
    """By the name of each judge that gives numbers."""
    juries: list[JurySettings] = Field(default_factory=list)
    spellings: dict[str, str] = Field(default_factory=dict)
    """The label that each odd spelling in a file stands for."""
    k_samples: int = Field(5, ge=1, le=MAX_K)
    budget: float | None = Field(None, gt=0, allow_inf_nan=False)
    max_items: int | None = Field(None, ge=1)
    fraction: float | None = Field(None, gt=0, le=1)
    sample_only: bool = False
    anchors: list[str] = Field(default_factory=list)
    """The ids of items that serve as examples in a prompt, and so count in no figure."""
    sampling: Sampling | None = None
    human: Human = Human()
    schemas: list[str] = Field(default_factory=list)
    rules: RuleSet = RuleSet()
    families: dict[str, str] = Field(default_factory=dict)
    """By the name of a recorded judge, or of a system whose name does not hold its family."""
    calibration: CalibrationSettings = CalibrationSettings()
    pairwise: PairwiseRules = PairwiseRules()
    alt_test: AltTestSettings = AltTestSettings()
    requirements: Requirements = Requirements()
    output: Output = Output()

    @property
    def design(self) -> Sampling:
        return self.sampling or Sampling()

    def family_of(self, name: str) -> str:
        own = next((judge.family for judge in self.models if judge.name == name), None)
        return (own or self.families.get(name, "")).strip().casefold()

    @property
    def labels_are_the_sample(self) -> bool:
        return not (self.sampling and self.sampling.asks_for_a_draw) and bool(self.human.labels)

    @field_validator("models")
    @classmethod
    def _name_every_judge(cls, models: list[JudgeSettings]) -> list[JudgeSettings]:
        _refuse_repeats([judge.name for judge in models if judge.name], conflicts.JUDGE_REPEATED)
        return with_names(models)

    @field_validator("prompt_language")
    @classmethod
    def _has_prompts(cls, code: str | None) -> str | None:
        if code not in (None, *prompt_languages()):
            raise ValueError(conflicts.NO_SUCH_PROMPTS(code=code, codes=prompt_languages()))
        return code

    @field_validator("optimizer")
    @classmethod
    def _is_a_model(cls, own: JudgeSettings | None) -> JudgeSettings | None:
        if own and "model" not in type(own).model_fields:
            raise ValueError(conflicts.OPTIMIZER_NOT_A_MODEL)
        return own

    @field_validator("budget")
    @classmethod
    def _can_be_kept(cls, budget: float | None, info: ValidationInfo) -> float | None:
        unpriced = [judge.name for judge in info.data.get("models", []) if not judge.price]
        if budget and unpriced:
            raise ValueError(
                message(
                    "budget_needs_prices",
                    "A budget needs a price for every judge. Give a price for {judges:commas}. "
                    "For a free model, give 0.",
                    judges=unpriced,
                )
            )
        return budget

    @model_validator(mode="after")
    def _verdicts_can_stratify(self) -> Self:
        by_verdict = self.design.by_verdict
        if self.design.needs_verdicts and self.sample_only:
            raise ValueError(conflicts.STRATA_NEED_ALL if by_verdict else conflicts.SPOT_NEEDS_ALL)
        if self.design.needs_verdicts and not (self.models or self.recorded):
            raise ValueError(
                conflicts.STRATA_NEED_JUDGE if by_verdict else conflicts.SPOT_NEEDS_JUDGE
            )
        return self


class Settings(StrictModel):
    annotation_task_name: Name
    task_description: str = ""
    language: Annotated[str, AfterValidator(languages.checked)] = languages.ENGLISH
    """Of the report files."""
    data_files: list[str] = Field(min_length=1)
    image_files: list[str] = Field(default_factory=list)
    """Zips that hold the images which the items name."""
    encoding: str | None = None
    item_properties: ItemProperties = ItemProperties()
    annotation_schemes: list[Question] = Field(min_length=1)
    judge_calibration: JudgeCalibration = JudgeCalibration()

    @property
    def schemes(self) -> list[Scheme]:
        """The questions that this run asks."""
        chosen = self.judge_calibration.schemas
        return [scheme for scheme in self.annotation_schemes if not chosen or scheme.name in chosen]

    @property
    def has_prompts(self) -> bool:
        return any(own.has_prompt for own in self.judge_calibration.models)

    @property
    def prompt_language(self) -> str:
        return prompt_language_of(self.judge_calibration.prompt_language or self.language)

    def with_prompt_language(self, code: str) -> Self:
        """It is written down only where there are prompts, and something is not in English."""
        is_needed = self.has_prompts and {code, self.language} != {"en"}
        return self.with_calibration(prompt_language=code if is_needed else None)

    def with_calibration(self, **changes: object) -> Self:
        """With these keys of `judge_calibration` changed. They are not checked."""
        changed = self.judge_calibration.model_copy(update=changes)
        return self.model_copy(update={"judge_calibration": changed})

    @property
    def reported_keys(self) -> list[str]:
        """The unshown columns that a report reads."""
        properties, rules = self.item_properties, self.judge_calibration.rules
        numbers = [*filter(None, [properties.length_key]), *properties.score_keys.values()]
        return [*properties.grouping_keys, *numbers, *rules.columns.values()]

    @property
    def file_names(self) -> list[str]:
        calibration = self.judge_calibration
        return [
            *self.data_files,
            *self.image_files,
            *calibration.recorded,
            *calibration.human.labels,
        ]

    def with_models(self, change: Callable[[JudgeSettings], JudgeSettings]) -> Self:
        """The optimizer is changed too, since it has secrets as a judge does."""
        calibration = self.judge_calibration
        optimizer = calibration.optimizer and change(calibration.optimizer)
        models = list(map(change, calibration.models))
        return self.with_calibration(models=models, optimizer=optimizer)

    def with_practice(self, entries: list[PracticeEntry] | None) -> Self:
        human = self.judge_calibration.human.model_copy(update={"practice": entries})
        return self.with_calibration(human=human)

    def with_files_renamed(self, rename: Callable[[str], str]) -> "Settings":
        copy = self.model_copy(deep=True)
        calibration = copy.judge_calibration
        for names in (
            copy.data_files,
            copy.image_files,
            calibration.recorded,
            calibration.human.labels,
        ):
            names[:] = map(rename, names)
        return copy

    @property
    def requests_per_item(self) -> int:
        """One for each question, and two for a pair, which is asked in both orders."""
        return sum(len(scheme.orders) for scheme in self.schemes)

    @property
    def warnings(self) -> list[Message]:
        k = self.judge_calibration.k_samples
        return [each for judge in self.judge_calibration.models for each in judge.warnings(k)]

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

    @model_validator(mode="after")
    def _schemes_exist(self) -> Self:
        names = [scheme.name for scheme in self.annotation_schemes]
        _refuse_repeats(names, conflicts.QUESTION_REPEATED)
        for chosen in self.judge_calibration.schemas:
            if chosen not in names:
                raise ValueError(
                    message(
                        "schemas_unknown",
                        "{setting.schemas} lists “{chosen}”, but no question has that name. "
                        "The questions are: {names:commas}.",
                        chosen=chosen,
                        names=names,
                    )
                )
        return self

    @model_validator(mode="after")
    def _requirements_apply(self) -> Self:
        required, schemes = self.judge_calibration.requirements, self.schemes
        labels = {
            name for each in schemes if each.supports("min_recall") for name in each.label_names
        }
        if unknown := set(required.min_recall or ()) - labels:
            raise ValueError(
                message(
                    "min_recall_unknown",
                    "{setting.min_recall} names “{label}”, but no question has that label.",
                    label=min(unknown),
                )
            )
        for name, refusal in conflicts.UNSUPPORTED.items():
            if getattr(required, name) is not None and not any(s.supports(name) for s in schemes):
                raise ValueError(refusal)
        if required.max_flip_rate is not None and not self.item_properties.response_keys:
            raise ValueError(conflicts.FLIPS_NEED_PAIRS)
        return self

    @model_validator(mode="after")
    def _scores_apply(self) -> Self:
        calibration = self.judge_calibration
        for judge, scoring in calibration.scores.items():
            if problem := scoring.problem_with(self.annotation_schemes, judge):
                raise ValueError(problem)
        cut = [each.sides(asked) for each in calibration.scores.values() for asked in self.schemes]
        if calibration.requirements.min_auroc is not None and not any(cut):
            raise ValueError(conflicts.AUROC_NEEDS_SCORES)
        return self

    @model_validator(mode="after")
    def _juries_apply(self) -> Self:
        check_juries(self.judge_calibration.juries, self.schemes)
        return self

    @model_validator(mode="after")
    def _pairs_have_answers(self) -> Self:
        given = len(self.item_properties.response_keys)
        needed = max(scheme.response_count for scheme in self.annotation_schemes)
        if given != needed:
            raise ValueError(conflicts.RESPONSES_MISSING if needed else conflicts.RESPONSES_UNUSED)
        return self


def _refuse_repeats(names: list[str], refusal: Message) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(refusal(name=name))
