"""Which columns of the data make an item, and how they are read."""

from typing import Any, Self, get_args

from pydantic import Field, ValidationInfo, field_validator, model_validator

from blindcal.items.content import Content
from blindcal.items.formats import Format, Formats
from blindcal.messages import message
from blindcal.strict import StrictModel, as_offered

FORMATS: tuple[Format, ...] = get_args(Format)

UNKNOWN_FORMAT = message(
    "format_unknown",
    "The column “{column}” has the format “{given}”, which does not exist. Use one of: "
    "{formats:commas}.",
)
FORMAT_NOT_SHOWN = message(
    "format_column_not_shown",
    "{setting.formats} lists “{column}”, but that column is not shown. The shown columns are: "
    "{shown:commas}. Add it to {setting.context_keys}, or remove its format.",
)
ANSWERS_DIFFER = message(
    "formats_of_answers_differ",
    "The two answers have different formats, so their looks would reveal which is which. "
    "Give “{first}” and “{second}” the same format.",
)


class ItemProperties(StrictModel):
    id_key: str = "id"
    text_key: str = "text"
    context_keys: list[str] = Field(default_factory=list)
    response_keys: list[str] = Field(default_factory=list)
    system_keys: list[str] = Field(default_factory=list)
    group_key: str | None = None
    slice_keys: list[str] = Field(default_factory=list)
    length_key: str | None = None
    """Holds each text's length, where the text itself is not at hand."""
    score_keys: dict[str, str] = Field(default_factory=dict)
    """By judge, the column with its continuous score."""
    skip_empty: bool | None = None
    """Whether rows with an empty text are left out. Unset, they stay, and the wizard asks."""
    formats: dict[str, Format] = Field(default_factory=dict)
    """By column, how it is read. A column that is not listed is read by its shape."""

    @property
    def part_formats(self) -> Formats:
        given = self.formats
        return Formats(
            text=given.get(self.text_key),
            context={key: given[key] for key in self.context_keys if key in given},
            responses=next((given[key] for key in self.response_keys if key in given), None),
        )

    def format_of(self, column: str) -> Format | None:
        """The format of one answer of a pair holds for both."""
        is_answer = column in self.response_keys
        return self.part_formats.responses if is_answer else self.formats.get(column)

    def cells_of(self, content: Content) -> dict[str, str]:
        return {
            self.text_key: content.text,
            **{key: content.context[key] for key in self.context_keys if key in content.context},
            **dict(zip(self.response_keys, content.responses, strict=False)),
        }

    @property
    def shown_keys(self) -> list[str]:
        return [self.text_key, *self.context_keys, *self.response_keys]

    @property
    def grouping_keys(self) -> list[str]:
        return [*self.system_keys, *self.slice_keys, *filter(None, [self.group_key])]

    @field_validator("formats", mode="before")
    @classmethod
    def _in_any_letter_case(cls, given: Any, info: ValidationInfo) -> Any:
        if not isinstance(given, dict):
            return {} if given is None else given
        known = info.data
        shown = [known.get("text_key", ""), *known.get("context_keys", [])]
        shown += known.get("response_keys", [])
        found = {}
        for column, word in given.items():
            if (chosen := as_offered(word, FORMATS)) in FORMATS:
                found[as_offered(column, shown)] = chosen
            elif word is not None:
                raise ValueError(
                    UNKNOWN_FORMAT(column=str(column), given=str(word), formats=list(FORMATS))
                )
        return found

    @model_validator(mode="after")
    def _systems_stay_hidden(self) -> Self:
        if both := set(self.system_keys) & set(self.shown_keys):
            raise ValueError(
                message(
                    "system_key_shown",
                    "The column “{key}” says which system wrote the text, so it must stay hidden. "
                    "Remove it from the columns that are shown.",
                    key=min(both),
                )
            )
        return self

    @model_validator(mode="after")
    def _answers_come_in_pairs(self) -> Self:
        answers = set(self.response_keys)
        if self.response_keys and not len(self.response_keys) == len(answers) == 2:
            raise ValueError(
                message(
                    "response_keys_not_two",
                    "{setting.response_keys} must be two different columns.",
                )
            )
        if answers & {self.text_key, *self.context_keys}:
            raise ValueError(
                message(
                    "response_key_shown",
                    "A column that holds one of the two answers cannot also be the text or the "
                    "context. That would reveal which answer is which.",
                )
            )
        if answers and len(self.system_keys) not in (0, 2):
            raise ValueError(
                message(
                    "system_keys_not_two",
                    "For a pairwise question, {setting.system_keys} needs two columns, one for "
                    "each answer.",
                )
            )
        return self

    @model_validator(mode="after")
    def _formats_fit_the_columns(self) -> Self:
        for column in self.formats:
            if column not in self.shown_keys:
                raise ValueError(FORMAT_NOT_SHOWN(column=column, shown=self.shown_keys))
        if len({self.formats[key] for key in self.response_keys if key in self.formats}) > 1:
            first, second = self.response_keys
            raise ValueError(ANSWERS_DIFFER(first=first, second=second))
        return self
