"""What the API takes and gives."""

from typing import Any, Generic, TypeVar

from pydantic import BaseModel, Field, model_validator

from blindcal.config.settings import Settings
from blindcal.strict import StrictModel

Entry = TypeVar("Entry")


class NewStudy(Settings):
    """A config without its files. Send their rows afterwards."""

    data_files: list[str] = Field(default_factory=list, max_length=0)

    @model_validator(mode="after")
    def _names_no_file(self) -> "NewStudy":
        if self.file_names:
            raise ValueError("A request cannot name a file. Send its rows instead.")
        return self


class Rows(StrictModel):
    """With the columns that the same file would have."""

    rows: list[dict[str, Any]] = Field(min_length=1)


class NewRun(StrictModel):
    judge_calibration: dict[str, Any] = Field(
        default_factory=dict, description="Overrides for this run."
    )


class NewReport(StrictModel):
    close: bool = Field(True, description="False builds an interim report, and labelling goes on.")


class StudyView(BaseModel):
    id: int
    name: str


class JudgeView(BaseModel):
    name: str
    status: str
    calls: int
    answered: int
    problem: str | None


class RunView(BaseModel):
    id: int
    study_id: int
    number: int
    phase: str
    judges: list[JudgeView]
    labels_given: int
    labels_wanted: int
    has_report: bool


class Page(BaseModel, Generic[Entry]):
    results: list[Entry]
    next: str | None


class Error(BaseModel):
    error: str
