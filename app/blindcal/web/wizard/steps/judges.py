"""The judges, their prompt, and a test of each connection."""

from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from typing import NamedTuple

from flask import session
from pydantic import ValidationError
from werkzeug.datastructures import FileStorage, MultiDict

from blindcal.accounts.access import signed_in_user
from blindcal.config.loading import parse_settings
from blindcal.config.problems import Location
from blindcal.config.settings import JudgeCalibration, Settings
from blindcal.errors import InputError
from blindcal.exposure.record import record_trial
from blindcal.formats.recognising import Files
from blindcal.items.record import ItemRecord
from blindcal.judges.kinds import live_judges
from blindcal.judges.kinds.model import ModelSettings
from blindcal.judges.kinds.recorded import RecordedJudge
from blindcal.judges.probe import Probe, probe
from blindcal.judges.prompts import DEFAULT_PROMPT
from blindcal.judges.providers import PROVIDERS
from blindcal.messages import Message, message
from blindcal.runs.inputs import read_all_items
from blindcal.sampling.holdout import first_open_item
from blindcal.web.setting_labels import FALLBACK_PATTERN
from blindcal.web.wizard.controls import (
    Choice,
    Control,
    Paragraph,
    Redrawing,
    Secret,
    Switch,
    bind,
    column_boxes,
)
from blindcal.web.wizard.document import CALIBRATION, Document, get, name_of, problems_in, put
from blindcal.web.wizard.limits import BUDGET, MODELS, limits_of
from blindcal.web.wizard.preview import first_content
from blindcal.web.wizard.question_names import unknown_name
from blindcal.web.wizard.steps.base import Card, ListStep
from blindcal.web.wizard.uploads import RECORDED, FileList
from blindcal.web.wizard.wording import in_the_form

NEW_JUDGE = {"endpoint_type": "openai"}

# A test's result waits for the next page in the session cookie, which holds 4 kB.
MAX_MESSAGE_LENGTH = 500

THINKING = {
    "": message("think_default", "Default"),
    "false": message("think_off", "Off"),
    "true": message("think_on", "On"),
    "minimal": message("think_minimal", "Minimal"),
    "low": message("think_low", "Low"),
    "medium": message("think_medium", "Medium"),
    "high": message("think_high", "High"),
}
ADDRESS_HINT = message("hint_judge_base_url", "Leave it empty for {address}")
MOVED_HINT = message("hint_judge_moved", "This model has moved. Calls go to {address}")
KEY_SAVED = message(
    "hint_key_saved", "A key is saved, encrypted. If you change the address, paste it again."
)
KEY_FROM_SERVER = message(
    "hint_key_variable", "Stored encrypted. Leave it empty to use the server's {variable}."
)
KEY_OPTIONAL = message("hint_key_optional", "Stored encrypted. A local server rarely needs one.")
KEY_NOT_KEPT = message(
    "key_not_kept", "The key was not kept. Check the address, and paste the key again."
)
NOT_READY = message(
    "probe_not_ready", "Fix the marked fields and finish the earlier steps, then test again."
)
SENT_TO = message("prompt_sent_to", "{judge} ({scheme})")
TUNING = (
    Control(
        "name",
        message("field_judge_name", "Name in reports"),
        message("hint_judge_name", "The default is the model's name."),
    ),
    Control(
        "family",
        message("field_judge_family", "Model family"),
        message(
            "hint_judge_family", "Such as llama. The report tests for a bias towards this family."
        ),
    ),
    Control(
        "temperature",
        message("field_judge_temperature", "Temperature"),
        message("hint_judge_temperature", "Leave it empty for the provider's default."),
    ),
    Control(
        "max_tokens",
        message("field_judge_max_tokens", "Longest reply, in tokens"),
        message("hint_judge_max_tokens", "Leave it empty for the default."),
    ),
    Choice("think", message("field_judge_think", "Thinking"), options=THINKING),
    Switch("explain", message("field_judge_explain", "Ask for a reason before the label")),
    Switch("abstain", message("field_judge_abstain", "Let the judge say that it cannot tell")),
    Switch(
        "structured_output",
        message("field_judge_structured_output", "Have the provider enforce JSON"),
    ),
    Paragraph(
        "prompt",
        message("field_judge_prompt", "Prompt for this judge only"),
        message("hint_judge_prompt", "Leave it empty to use the prompt that all judges share."),
    ),
    Control(
        "pattern",
        message("field_judge_pattern", "Pattern"),
        message(
            "hint_judge_pattern",
            "For a prompt with its own format: a regular expression whose group is the answer.",
        ),
    ),
    Control(
        "fallback_pattern",
        FALLBACK_PATTERN,
        message(
            "hint_judge_fallback_pattern",
            "The same, but only for replies that cannot be read otherwise. It needs no new calls.",
        ),
    ),
)
SHARED = (
    Paragraph(
        "prompt",
        message("field_shared_prompt", "Prompt"),
        message(
            "hint_shared_prompt",
            "{placeholders} and any shown column are filled in. "
            "What you leave out is added at the end.",
            placeholders="{item}, {text}, {description}, {guidelines}, {labels}",
        ),
        rows=8,
        unset=DEFAULT_PROMPT,
    ),
    Control(
        "k_samples",
        message("field_judge_k_samples", "Votes per item"),
        message(
            "hint_judge_k_samples",
            "Each vote is one call. The share that agree is the judge's confidence.",
        ),
    ),
)


class PromptPreview(NamedTuple):
    prompts: dict[str, list[Message]]
    """Each distinct text that the first item gives, and who is sent it."""
    warnings: list[Message]


class Recorded(NamedTuple):
    """What the files of verdicts hold, or else what is wrong with them."""

    judges: Sequence[RecordedJudge] = ()
    problem: Message | None = None
    short_name: str = ""
    """The name of the Question step's control that fixes the problem, if one does."""


class JudgesStep(ListStep):
    slug = "judges"
    title = message("step_judges", "Judge")
    files = (RECORDED,)
    rows_at = MODELS
    new_row = NEW_JUDGE

    def sections(self) -> list[Card]:
        return [self._section(number, row) for number, row in enumerate(self.rows)]

    def shared(self) -> list[Control]:
        return bind(JudgeCalibration, CALIBRATION, *SHARED)

    def limits(self, number: int) -> list[Control]:
        return limits_of(self.rows[number], (*MODELS, number))

    def budget(self) -> list[Control]:
        return BUDGET

    def mapping(self) -> list[Control]:
        return RECORDED.mapping(
            self.document, self.services.files, (*CALIBRATION, "recorded_columns")
        )

    def controls(self) -> list[Control]:
        limits = [control for number in range(len(self.rows)) for control in self.limits(number)]
        return super().controls() + limits + self.shared() + BUDGET

    def read(self, form: MultiDict[str, str], uploads: MultiDict[str, FileStorage]) -> None:
        before = [(row, dict(row)) for row in self.rows]
        super().read(form, uploads)
        for row, was in before:
            if any(row.get(key) != was.get(key) for key in ("endpoint_type", "base_url")):
                row.pop("moved_to", None)  # or calls would not go to the address that was typed
            if row.get("api_key") != was.get("api_key"):
                row["api_key"] = self._encrypted_key(row, was.get("api_key"))

    def uploaded(self, files: FileList) -> None:
        """With recorded verdicts, a card that was never filled in is not wanted."""
        put(self.document, MODELS, [row for row in self.rows if row != NEW_JUDGE])

    def act(self, verb: str, subject: str) -> None:
        if verb == "forget-key":
            self.rows[self.row_number(subject)]["api_key"] = None
        elif verb == "add" and self.rows:  # the next judge is usually on the same server
            same = {key: self.rows[-1].get(key) for key in ("endpoint_type", "base_url")}
            put(self.document, MODELS, [*self.rows, {key: v for key, v in same.items() if v}])
        else:
            super().act(verb, subject)

    def problems(self) -> dict[Location, Message]:
        found = super().problems()
        for number, row in enumerate(self.rows):
            try:
                self.services.keyring.key_for(_endpoint_of(row))
            except ValidationError:
                continue  # the settings model says why
            except InputError as error:
                found[*MODELS, number, "api_key"] = error.message
        return found

    def test(self, subject: str, *, on_real_item: bool) -> None:
        number = self.row_number(subject)
        result = self._probe(number, on_real_item)
        text = str(in_the_form(result.message))[:MAX_MESSAGE_LENGTH]
        session["test"] = {"row": number, "ok": result.ok, "text": text}

    def test_result(self) -> object:
        return session.pop("test", None)

    def preview(self) -> PromptPreview:
        settings, item = self._settings_so_far(), first_content(self.document, self.tops)
        if settings is None or item is None:
            return PromptPreview({}, [])
        prompts: dict[str, list[Message]] = {}
        try:
            for judge in live_judges(settings):
                for scheme in settings.schemes:
                    # A reference's value could unblind an admin who labels.
                    unseen = {key: f"[this item's {key}]" for key in judge.settings.reference_keys}
                    request = judge.request(scheme, item, scheme.orders[0], unseen)
                    sent_to = prompts.setdefault(request.prompt, [])
                    sent_to.append(SENT_TO(judge=judge.name, scheme=scheme.name))
        except InputError as error:
            return PromptPreview({}, [*settings.warnings, error.message])
        return PromptPreview(prompts, settings.warnings)

    def recorded(self) -> Recorded:
        settings, store = self._settings_so_far(), self.services.files
        if settings is None or not settings.judge_calibration.recorded:
            return Recorded()
        try:
            contents = {
                item.key: item.content for item in read_all_items(settings, store.folder, [])
            }
            return Recorded(RecordedJudge.found_in(Files(settings, store.folder, contents)))
        except InputError as error:
            if unknown := unknown_name(self.document, store, error.message):
                at, said = unknown
                return Recorded(problem=said, short_name=name_of(at))
            return Recorded(problem=in_the_form(error.message))

    def _settings_so_far(self) -> Settings | None:
        """The settings, if nothing but a model's name is missing."""
        document = deepcopy(self.document)
        for row in get(document, MODELS, []):
            row.setdefault("model", "the judge")
        return None if problems_in(document) else parse_settings(document)

    def _probe(self, number: int, on_real_item: bool) -> Probe:
        settings = self._settings_so_far()
        if settings is None or "model" not in self.rows[number]:
            return Probe(False, NOT_READY)
        try:
            item = self._expose_first_item(settings) if on_real_item else None
        except InputError as error:
            return Probe(False, error.message)
        judge = live_judges(settings)[number]
        return probe(judge, settings.schemes[0], self.services.keyring, item)

    def _expose_first_item(self, settings: Settings) -> ItemRecord:
        items = read_all_items(settings, self.services.files.folder, [])
        with self.services.database.write() as db:
            item = first_open_item(db, items)
            record_trial(db, signed_in_user().name, item.identity)
        return item

    def _encrypted_key(self, row: Document, earlier: str | None) -> str | None:
        """An open page sends its key with every save, so the key follows the address as typed."""
        keyring = self.services.keyring
        try:
            judge = _endpoint_of(row)
            with suppress(InputError):  # the earlier key is for another address
                saved = judge.model_copy(update={"api_key": earlier})
                if earlier and keyring.key_for(saved) == judge.api_key:
                    return earlier
            return keyring.encrypt(judge).api_key
        except (ValidationError, InputError):
            self.refusals.append(KEY_NOT_KEPT)
            return earlier

    def _section(self, number: int, row: Document) -> Card:
        provider = PROVIDERS.get(row.get("endpoint_type", ""), PROVIDERS["openai"])
        titles: dict[str, str] = {name: each.title for name, each in PROVIDERS.items()}
        if row.get("api_key"):
            key_hint = KEY_SAVED
        elif provider.key_variable and not row.get("base_url"):
            key_hint = KEY_FROM_SERVER(variable=provider.key_variable)
        else:
            key_hint = KEY_OPTIONAL
        main = (
            Redrawing(
                "endpoint_type", message("field_judge_endpoint_type", "Provider"), options=titles
            ),
            Control(
                "model",
                message("field_judge_model", "Model"),
                message("hint_judge_model", "Exactly as the provider names it."),
            ),
            Control(
                "base_url",
                message("field_judge_base_url", "Address"),
                MOVED_HINT(address=row["moved_to"])
                if row.get("moved_to")
                else ADDRESS_HINT(address=provider.default_base_url),
            ),
            Secret("api_key", message("field_judge_api_key", "API key"), key_hint),
        )
        references = column_boxes(
            "reference_keys",
            message("field_judge_reference_keys", "Also give this judge"),
            self.columns,
            message(
                "hint_judge_reference_keys",
                "Reference answers or key points, which people do not see.",
            ),
        )
        at = (*MODELS, number)
        return Card(bind(ModelSettings, at, *main), bind(ModelSettings, at, *TUNING, references))


def _endpoint_of(row: Document) -> ModelSettings:
    """A key is bound to its endpoint alone, so a slip in another field need not lose it."""
    endpoint = {key: row.get(key) for key in ("endpoint_type", "base_url", "moved_to", "api_key")}
    return ModelSettings.model_validate(endpoint | {"model": str(row.get("model") or "any")[:200]})
