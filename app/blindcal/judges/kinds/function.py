"""A Python function. It runs in the worker, so only a config on disk or the library names one."""

from collections.abc import Callable
from pathlib import Path
from typing import ClassVar, Self

from pydantic import Field, JsonValue, field_validator
from pydantic.json_schema import SkipJsonSchema

from blindcal.config.judges import JudgeSettings
from blindcal.digest import digest
from blindcal.errors import InputError
from blindcal.items.images import ReadImage
from blindcal.judges.answers import ProgramJudge
from blindcal.judges.calls import JudgeRequest, ShownRequest
from blindcal.judges.faults import CallError, Remedy
from blindcal.judges.functions import callables
from blindcal.judges.functions.calling import FunctionConnection
from blindcal.judges.functions.sources import ChangedSourceError, Source
from blindcal.judges.images.files import abbreviated, for_a_program, no_images
from blindcal.judges.images.placing import in_json
from blindcal.judges.keyring import Keyring
from blindcal.messages import Message, message

ENDPOINT_TYPE = "python"
PASSED = "passed_to_the_library"
"""Stands in `function` for the place of a callable."""

BAD_FUNCTION = message(
    "function_malformed",
    "Give the file and the function's name, as in graders.py:grade, or a module and the name, as "
    "in package.module:grade.",
)
REFUSED = message(
    "function_refused",
    "A Python function would run code on the server, so only a config file on the server's disk "
    "or the Python library may name one. Run this config there with `blindcal run`, or serve the "
    "function over HTTP and add it as a service.",
)
CHANGED = message("function_changed", "The code of {function} has changed since it was called.")
CHANGED_IN_RUN = message(
    "function_changed_in_run",
    "The code of {function} has changed since this run was set up, so it is another judge now. "
    "Start a new run, or restore the code and resume.",
)
NOT_HELD = message(
    "function_not_held",
    "This worker cannot import {function}, because it was passed to blindcal.run in another "
    "process. To continue, call blindcal.run there again.",
)


class FunctionSettings(JudgeSettings):
    adjustable: ClassVar[set[str]] = JudgeSettings.adjustable | {"source"}

    function: str = Field(max_length=1000)
    source: SkipJsonSchema[Source | None] = None

    @property
    def place(self) -> str:
        return self.function.rpartition(":")[0]

    @property
    def default_name(self) -> str:
        return self.function.rpartition(":")[2][:200]

    def reply_key(self) -> str:
        return digest(super().reply_key(), self.source and self.source.hash)

    def found_from(self, folder: Path) -> Self:
        is_held = self.place == PASSED and self.source and self.source.hash in callables.HELD
        if is_held:
            return self
        return self.model_copy(update={"source": Source.of(self.place, folder)})

    def as_of_today(self) -> Self:
        if self.source is None:
            raise InputError(REFUSED)
        return self.model_copy(update={"source": self.source.today()})

    def portable(self) -> Self:
        return self.model_copy(update={"source": None})

    @field_validator("function")
    @classmethod
    def _names_a_place_and_a_function(cls, function: str) -> str:
        place, _, name = (part.strip() for part in function.rpartition(":"))
        dotted = [name] if place.endswith(".py") else [place, name]
        if "\x00" in place or not all(p.isidentifier() for each in dotted for p in each.split(".")):
            raise ValueError(BAD_FUNCTION)
        return f"{place}:{name}"


class FunctionJudge(ProgramJudge):
    endpoint_types = (ENDPOINT_TYPE,)
    settings_model = FunctionSettings
    settings: FunctionSettings

    def connect(self, keyring: Keyring, read_image: ReadImage = no_images) -> FunctionConnection:
        return FunctionConnection(
            self._title, self._load, self.settings.timeout, for_a_program(read_image)
        )

    def show(self, request: JudgeRequest) -> ShownRequest:
        item = in_json(request.written, request.images, abbreviated)
        return ShownRequest(f"{self._title} is called with", {}, item)

    @property
    def process(self) -> tuple[str, int] | None:
        source = self.settings.source
        return source.process if source and source.hash not in callables.HELD else None

    @property
    def change(self) -> Message | None:
        source = self.settings.source
        return CHANGED(function=self._title) if source and source.today() != source else None

    @property
    def origin(self) -> Message:
        return message("function_origin", "the Python function {function}", function=self._title)

    def reported_settings(self) -> dict[str, JsonValue]:
        return super().reported_settings() | {"function": self._title}

    @property
    def _title(self) -> str:
        """Without folders, which a report must not give away."""
        own = self.settings
        return own.default_name if own.place == PASSED else Path(own.function).name

    def _load(self) -> Callable[..., object]:
        own, source = self.settings, self.settings.source
        if source is None:
            raise CallError(Remedy.PAUSE_JUDGE, REFUSED)
        if self.process:
            raise CallError(Remedy.PAUSE_JUDGE, NOT_HELD(function=self._title))
        try:
            return callables.HELD.get(source.hash) or source.imported(own.place, own.default_name)
        except ChangedSourceError:
            raise CallError(Remedy.PAUSE_JUDGE, CHANGED_IN_RUN(function=self._title)) from None


def entry_for(function: Callable[..., object]) -> dict[str, object]:
    """The keys of a `models` entry that stand for a callable."""
    name = callables.name_of(function)
    return {
        "endpoint_type": ENDPOINT_TYPE,
        "function": f"{PASSED}:{name if name.isidentifier() else 'function'}",
        "source": callables.hold(function).model_dump(),
    }


def refuse_functions(models: list[JudgeSettings]) -> None:
    """For every way in but a config on the server's disk and the library."""
    if any(isinstance(own, FunctionSettings) for own in models):
        raise InputError(REFUSED)


KIND = FunctionJudge
