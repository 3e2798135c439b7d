"""The named labels that a question offers."""

import re
from functools import cached_property
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from blindcal.messages import message
from blindcal.schemes.base import Name, Scheme
from blindcal.schemes.language_files import IN_ENGLISH, PromptPhrases
from blindcal.schemes.reply import fold
from blindcal.strict import StrictModel

MAX_LABELS = 100

LABEL_REPEATED = message(
    "label_repeated", "The label “{value}” is listed twice. Remove or rename one of the two."
)
KEY_REPEATED = message(
    "label_key_repeated", "The key “{value}” is listed twice. Give each label its own key."
)


def without_decimal_zeros(text: str) -> str:
    """4.0 and 4,0 are how spreadsheets write 4. Three zeros could be a thousand."""
    return text if text.isalnum() else re.sub(r"^([-+]?\d+)[.,]00?$", r"\1", text)


def word_of(said: Any) -> str:
    """The form in which a judge's word or JSON value is looked up in a label map."""
    return without_decimal_zeros(fold(str(said)))


class LabelOption(StrictModel):
    name: Name
    tooltip: str = ""
    key_value: str | None = Field(None, min_length=1, max_length=1)


def _from_bare_name(given: Any) -> Any:
    return given if isinstance(given, dict | LabelOption) else {"name": given}


def _distinct(labels: list[LabelOption]) -> list[LabelOption]:
    names = [fold(label.name) for label in labels]
    keys = [label.key_value.lower() for label in labels if label.key_value]
    for refusal, values in ((LABEL_REPEATED, names), (KEY_REPEATED, keys)):
        for value in values:
            if values.count(value) > 1:
                raise ValueError(refusal(value=value))
    return labels


Labels = Annotated[
    list[
        Annotated[LabelOption, BeforeValidator(_from_bare_name, LabelOption | str | float | bool)]
    ],
    Field(max_length=MAX_LABELS),
    AfterValidator(_distinct),
]


class LabelledScheme(Scheme):
    """A question whose answers are made of named labels."""

    labels: Labels

    @property
    def options(self) -> list[LabelOption]:
        """The labels on offer, which some types work out for themselves."""
        return self.labels

    @cached_property
    def label_names(self) -> list[str]:
        return [label.name for label in self.options]

    @cached_property
    def spellings(self) -> dict[str, str]:
        return {fold(name): name for name in self.label_names}

    def label_guide(self, say: PromptPhrases = IN_ENGLISH) -> str:
        comma, meanings = say(", "), self._meanings(say)
        if not any(text or comma.strip() in name for name, text in meanings.items()):
            return comma.join(meanings)
        return "".join(
            "\n- " + (say("{name}: {text}", name=name, text=text) if text else name)
            for name, text in meanings.items()
        )

    def _meanings(self, say: PromptPhrases) -> dict[str, str]:
        return {label.name: label.tooltip for label in self.options}

    def label_named(self, given: Any) -> str:
        """Raises ValueError for anything but a label, give or take case and spacing."""
        written = fold(str(given))
        name = self.spellings.get(written) or self.spellings.get(without_decimal_zeros(written))
        if given is None or name is None:
            raise ValueError(
                message(
                    "label_not_offered",
                    "“{given}” is not one of {labels:commas}",
                    given=str(given),
                    labels=self.label_names,
                )
            )
        return name
