"""What every entry of `models` has. Each kind of judge adds its own keys, in `judges/kinds/`."""

import re
from abc import abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, ClassVar, Self

from pydantic import BeforeValidator, Field, JsonValue, SerializeAsAny, field_validator
from pydantic_core import PydanticKnownError

from blindcal.digest import digest
from blindcal.messages import Message, message
from blindcal.strict import StrictModel, as_offered

USUAL_ENDPOINT_TYPE = "openai"


class Price(StrictModel):
    """For a million tokens, in the currency of the budget."""

    input: float = Field(ge=0, allow_inf_nan=False)
    output: float = Field(ge=0, allow_inf_nan=False)

    def of(self, input_tokens: float, output_tokens: float) -> float:
        return (input_tokens * self.input + output_tokens * self.output) / 1_000_000


class JudgeSettings(StrictModel):
    adjustable: ClassVar[set[str]] = {"max_concurrency", "requests_per_minute", "timeout", "price"}
    """Settings that cannot change an answer, and so may change in the middle of a run."""
    outside_reply_key: ClassVar[set[str]] = {
        "name",
        "family",
        "label_map",
        "pattern",
        "fallback_pattern",
    }
    """Settings that change no reply either, but that do make another run."""

    endpoint_type: str
    name: str = Field("", max_length=200)
    family: str | None = Field(None, max_length=200)
    revision: int = Field(0, ge=0)
    """Raised when the judge behind the name has changed, so that no old reply is reused."""
    reference_keys: list[str] = Field(default_factory=list)
    label_map: dict[str, str] = Field(default_factory=dict)
    """The label that each of the judge's own words stands for."""
    pattern: str | None = None
    fallback_pattern: str | None = None
    """For replies that cannot be read otherwise. Unlike `pattern`, it changes no request."""
    timeout: float = Field(300, gt=0, le=3600)
    max_concurrency: int = Field(16, ge=1, le=1024)
    requests_per_minute: int | None = Field(None, ge=1)
    price: Price | None = None

    @property
    @abstractmethod
    def default_name(self) -> str: ...

    @property
    def has_prompt(self) -> bool:
        return False

    @property
    def template(self) -> JsonValue:
        """JSON that the user wrote, which is sent with columns filled in and nothing added."""
        return None

    @property
    def sent_as_typed(self) -> JsonValue:
        """All of the user's own JSON in a request."""
        return self.template

    def reply_key(self) -> str:
        """A hash of all that can change a reply. Stored replies are filed under it."""
        ignored = self.adjustable | self.outside_reply_key
        return digest(self.model_dump(exclude=ignored, exclude_defaults=True))

    def warnings(self, k: int) -> list[Message]:
        return []

    def found_from(self, folder: Path) -> Self:
        """With the code that it names, for a config on the server's disk or in the library."""
        return self

    def as_of_today(self) -> Self:
        """Stored settings may describe code that has been edited since."""
        return self

    def self_contained(self, folder: Path) -> Self:
        """For a worker, which may lack this command's environment and the config's folder."""
        return self

    def portable(self) -> Self:
        """For a config that is handed out, and so must hold no secret."""
        return self

    def with_secrets(self, change: Callable[[str, str], str]) -> Self:
        """With `change(secret, address that it is sent to)` in place of each secret."""
        return self

    @field_validator("endpoint_type")
    @classmethod
    def _is_known(cls, endpoint_type: str) -> str:
        if endpoint_type not in settings_models():
            *others, last = map(repr, settings_models())
            expected = f"{', '.join(others)} or {last}"
            raise PydanticKnownError("literal_error", {"expected": expected})
        return endpoint_type

    @field_validator("pattern", "fallback_pattern")
    @classmethod
    def _is_a_regular_expression(cls, pattern: str | None) -> str | None:
        return checked_pattern(pattern)


def with_names(models: list[JudgeSettings]) -> list[JudgeSettings]:
    """Each judge without a name gets its default one, numbered if that is taken."""
    taken = [judge.name for judge in models if judge.name]
    named = []
    for judge in models:
        if not judge.name:
            name, number = judge.default_name, 1
            while name in taken:
                number += 1
                name = f"{judge.default_name}-{number}"
            taken.append(name)
            judge = judge.model_copy(update={"name": name})
        named.append(judge)
    return named


def checked_pattern(pattern: str | None) -> str | None:
    try:
        re.compile(pattern or "")
    except re.error as error:
        raise ValueError(
            message(
                "pattern_invalid", "This is not a valid regular expression: {why}.", why=str(error)
            )
        ) from None
    return pattern or None


def settings_models() -> dict[str, type[JudgeSettings]]:
    """By `endpoint_type`."""
    # The one import that points up: it lets a new kind bring its settings in its own module.
    from blindcal.judges.kinds import LIVE_KINDS

    return {endpoint_type: kind.settings_model for endpoint_type, kind in LIVE_KINDS.items()}


def _as_its_kind(given: object) -> object:
    if not isinstance(given, dict):
        return given
    # An entry of no known kind is checked as the usual one, so that all its faults are listed.
    models = settings_models()
    if "endpoint_type" in given:
        given = given | {"endpoint_type": as_offered(given["endpoint_type"], models)}
    model = models.get(str(given.get("endpoint_type")), models[USUAL_ENDPOINT_TYPE])
    return model.model_validate(given)


AnyJudgeSettings = Annotated[SerializeAsAny[JudgeSettings], BeforeValidator(_as_its_kind)]
