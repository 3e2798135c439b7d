"""The judges, their prompt, and a test of each connection."""

from collections.abc import Sequence
from copy import deepcopy
from typing import NamedTuple

from flask import session
from pydantic import ValidationError
from werkzeug.datastructures import FileStorage, MultiDict

from blindcal.accounts.access import signed_in_user
from blindcal.config.judges import JudgeSettings
from blindcal.config.loading import parse_settings
from blindcal.config.settings import JudgeCalibration, Settings
from blindcal.errors import InputError
from blindcal.exposure.record import record_trial
from blindcal.items.record import ItemRecord
from blindcal.judges.model import live_judges
from blindcal.judges.probe import probe
from blindcal.judges.prompts import DEFAULT_PROMPT
from blindcal.judges.providers import PROVIDERS
from blindcal.runs.inputs import read_all_items
from blindcal.sampling.holdout import first_open_item
from blindcal.web.wizard.controls import (
    Choice,
    Control,
    Paragraph,
    Redrawing,
    Secret,
    Several,
    Switch,
    bind,
)
from blindcal.web.wizard.document import CALIBRATION, Document, get, problems_in, put
from blindcal.web.wizard.limits import BUDGET, MODELS, limits_of
from blindcal.web.wizard.steps.base import Card, ListStep
from blindcal.web.wizard.steps.data import DataStep
from blindcal.web.wizard.uploads import RECORDED, FileList

NEW_JUDGE = {"endpoint_type": "openai"}

# A test's result waits for the next page in the session cookie, which holds 4 kB.
MAX_MESSAGE_LENGTH = 500

EFFORTS = {level: level.capitalize() for level in ("minimal", "low", "medium", "high")}
TUNING = (
    Control("name", "Name in reports", "Empty: the model's name."),
    Control("family", "Model family", "Such as llama. Tests whether it favours systems named so."),
    Control("temperature", "Temperature", "Empty: the endpoint's own."),
    Control("max_tokens", "Longest reply, in tokens", "Empty: the default."),
    Choice("think", "Thinking", options={"": "Default", "false": "Off", "true": "On"} | EFFORTS),
    Switch("explain", "Ask for a reason before the label"),
    Switch("abstain", "Let it say that it cannot tell"),
    Switch("structured_output", "Have the endpoint enforce JSON"),
    Paragraph("prompt", "Its own prompt", "Empty: the prompt that all judges share."),
    Control(
        "pattern",
        "Pattern",
        "A regular expression whose group is the answer. Empty: the usual reader.",
    ),
)
SHARED = (
    Paragraph(
        "prompt",
        "Prompt",
        "{item}, {text}, {description}, {guidelines}, {labels} and any shown column are filled "
        "in. What you leave out is added at the end.",
        rows=8,
        unset=DEFAULT_PROMPT,
    ),
    Control(
        "k_samples",
        "Votes per item (k)",
        "Each vote is one call. The share that agree is the judge's confidence.",
    ),
)


class PromptPreview(NamedTuple):
    prompts: dict[str, list[str]]
    """Each distinct text that the first item gives, and who is sent it."""
    warnings: Sequence[str]


class JudgesStep(ListStep):
    slug = "judges"
    title = "Judges"
    files = (RECORDED,)
    rows_at = MODELS
    rules = (MODELS,)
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
        earlier_keys = [(row, row.get("api_key")) for row in self.rows]
        super().read(form, uploads)
        for row, earlier in earlier_keys:
            if row.get("api_key") != earlier:
                row["api_key"] = self._sealed_key(row) or earlier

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

    def test(self, subject: str, *, on_real_item: bool) -> None:
        number = self.row_number(subject)
        ok, message = self._probe(number, on_real_item)
        session["test"] = {"row": number, "ok": ok, "text": message[:MAX_MESSAGE_LENGTH]}

    def test_result(self) -> object:
        return session.pop("test", None)

    def preview(self) -> PromptPreview:
        settings = self._settings_so_far()
        if settings is None:
            return PromptPreview({}, [])
        prompts: dict[str, list[str]] = {}
        try:
            item = DataStep(self.document, self.services).first_item(settings.item_properties)
            for judge in live_judges(settings):
                for scheme in settings.schemes:
                    # A reference's value could unblind an admin who labels.
                    unseen = {key: f"[this item's {key}]" for key in judge.settings.reference_keys}
                    question = judge.question(scheme, item, scheme.orders[0], unseen)
                    sent_to = prompts.setdefault(question.prompt, [])
                    sent_to.append(f"{judge.settings.name} ({scheme.name})")
        except InputError as error:
            return PromptPreview({}, [*settings.warnings, str(error)])
        return PromptPreview(prompts, settings.warnings)

    def _settings_so_far(self) -> Settings | None:
        """The settings, if nothing but a model's name is missing."""
        document = deepcopy(self.document)
        for row in get(document, MODELS, []):
            row.setdefault("model", "the judge")
        return None if problems_in(document) else parse_settings(document)

    def _probe(self, number: int, on_real_item: bool) -> tuple[bool, str]:
        settings = self._settings_so_far()
        if settings is None or "model" not in self.rows[number]:
            return False, "Mend the marked fields and finish the earlier steps, then test again."
        judge, keyring = live_judges(settings)[number].settings, self.services.keyring
        try:
            item = self._expose_first_item(settings) if on_real_item else None
            result = probe(judge, settings.schemes[0], keyring, item)
        except InputError as error:
            return False, str(error)
        return result.ok, result.message

    def _expose_first_item(self, settings: Settings) -> ItemRecord:
        items = read_all_items(settings, self.services.files.folder, [])
        with self.services.database.write() as db:
            item = first_open_item(db, items)
            record_trial(db, signed_in_user().name, item.identity)
        return item

    def _sealed_key(self, row: Document) -> str | None:
        # A key is bound to its endpoint alone, so a slip in another field need not lose it.
        endpoint = {key: row.get(key) for key in ("endpoint_type", "base_url", "api_key")}
        try:
            judge = JudgeSettings.model_validate(endpoint | {"model": "any"})
            return self.services.keyring.seal(judge).api_key
        except (ValidationError, InputError):
            self.refusals.append(
                "The key was not kept. Check the address, and paste the key again."
            )
            return None

    def _section(self, number: int, row: Document) -> Card:
        provider = PROVIDERS.get(row.get("endpoint_type", ""), PROVIDERS["openai"])
        titles: dict[str, str] = {name: each.title for name, each in PROVIDERS.items()}
        if row.get("api_key"):
            key_hint = "A key is saved, encrypted. If you change the address, paste it again."
        elif provider.key_variable and not row.get("base_url"):
            key_hint = f"Stored encrypted. Empty: the server's {provider.key_variable}."
        else:
            key_hint = "Stored encrypted. A local server rarely needs one."
        main = (
            Redrawing("endpoint_type", "Endpoint", options=titles),
            Control("model", "Model", "As the endpoint names it."),
            Control("base_url", "Address", f"Empty: {provider.default_base_url}"),
            Secret("api_key", "API key", key_hint),
        )
        columns = DataStep(self.document, self.services).columns
        references = Several(
            "reference_keys",
            "Also give this judge",
            "Reference answers or key points, which people do not see.",
            options=columns,
        )
        at = (*MODELS, number)
        return Card(bind(JudgeSettings, at, *main), bind(JudgeSettings, at, *TUNING, references))
