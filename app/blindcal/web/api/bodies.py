"""What the API takes and gives."""

from typing import Annotated, Any, Generic, TypeVar

from pydantic import BaseModel, BeforeValidator, Field, RootModel, model_validator

from blindcal.config.settings import Settings
from blindcal.generation.models import Status
from blindcal.messages import Message, message
from blindcal.runs.models import Phase
from blindcal.strict import StrictModel

Entry = TypeVar("Entry")

LARGEST_PAGE = 100
NAMES_A_FILE = message(
    "request_names_a_file", "A request cannot name a file. Send its rows instead."
)


def _clamped(low: int, high: int, *, otherwise: int) -> BeforeValidator:
    def clamp(given: str) -> int:
        try:
            return min(max(int(given), low), high)
        except ValueError:
            return otherwise

    return BeforeValidator(clamp)


Flag = Annotated[bool, BeforeValidator(lambda given: given == "true")]


class Paging(BaseModel):
    after: Annotated[int, _clamped(0, 2**31 - 1, otherwise=0)] = Field(
        0, description="List the entries whose id is greater than this."
    )
    limit: Annotated[int, _clamped(1, LARGEST_PAGE, otherwise=LARGEST_PAGE)] = Field(
        LARGEST_PAGE, description=f"The size of a page, from 1 to {LARGEST_PAGE}."
    )


class NewStudyQuery(BaseModel):
    same_name: Flag = Field(False, description="Create the study even if another has its name.")


class ImagesQuery(BaseModel):
    replace: Flag = Field(False, description="Use this zip in place of the earlier ones.")


class ReportQuery(BaseModel):
    unblind: Flag = Field(
        False,
        description="Fetch the report even if you could still label or adjudicate.",
    )


class NewStudy(Settings):
    """A config without its files. Send their rows afterwards."""

    data_files: list[str] = Field(default_factory=list, max_length=0)

    @model_validator(mode="after")
    def _names_no_file(self) -> "NewStudy":
        if self.file_names:
            raise ValueError(NAMES_A_FILE)
        return self


class Rows(StrictModel):
    """Each row has the same columns as a file of this kind."""

    rows: list[dict[str, Any]] = Field(min_length=1)


class NewRun(StrictModel):
    judge_calibration: dict[str, Any] = Field(
        default_factory=dict, description="Keys of this config block to override for this run."
    )
    formats: dict[str, Any] | None = Field(
        None,
        description="By column, in place of the study's `item_properties.formats` for this run.",
    )
    language: str | None = Field(None, description="Of the report files. Default: the study's.")


class Overrides(RootModel[dict[str, Any]]):
    """Keys of the config's `judge_calibration` block, for this run."""


class NewReport(StrictModel):
    close: bool = Field(
        True, description="If false, build an interim report and keep labelling open."
    )


class NewJury(StrictModel):
    name: str | None = Field(None, description="Default: `jury`.")
    members: list[str] = Field(default_factory=list, description="Default: every judge.")


class AskAgain(StrictModel):
    judge: str | None = Field(None, description="The judge to ask. Default: every judge.")


class UnreadableView(BaseModel):
    unreadable: dict[str, int] = Field(description="By judge, the replies that cannot be read.")
    calls: int = Field(description="The calls that asking again makes, with any that are pending.")


class GroupsQuery(BaseModel):
    unblind: Flag = Field(
        False,
        description="Add the judge's words and examples. Your later labels on the items of those "
        "examples are left out.",
    )


class GroupView(BaseModel):
    judge: str
    question: str
    reason: str
    replies: int
    fix: str | None
    word: str | None = Field(description="What these replies give in place of a label.")
    example: str | None


class GroupsView(BaseModel):
    groups: list[GroupView]


class Reread(StrictModel):
    judge: str
    label_map: dict[str, str] | None = Field(None, description="Default: unchanged.")
    fallback_pattern: str | None = Field(None, description="Default: unchanged.")


class StudyView(BaseModel):
    id: int
    name: str


class JudgeView(BaseModel):
    name: str
    status: Status
    calls: int
    answered: int
    problem: Message | None
    stall: Message | None = Field(None, description="Why a running judge is giving no replies.")


class RunView(BaseModel):
    id: int
    study_id: int
    number: int
    phase: Phase
    judges: list[JudgeView]
    labels_given: int
    labels_wanted: int
    has_report: bool
    labels_since_report: int = Field(
        0, description="Labels that arrived after labelling closed, which the report lacks."
    )
    decided_at: int | None = Field(
        None,
        description="With early stopping, while labelling is open: the number of labelled items at "
        "the check that left no judge undecided. You can then stop, by building the report.",
    )


class Page(BaseModel, Generic[Entry]):
    results: list[Entry]
    next: str | None = Field(description="The address of the next page.")


class Error(BaseModel):
    error: Message
