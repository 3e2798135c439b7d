"""The controls on a judge's card, for each kind of judge."""

from typing import NamedTuple

from babel import Locale

from blindcal.config.judges import JudgeSettings, settings_models
from blindcal.config.problems import Location
from blindcal.judges.kinds import function, service
from blindcal.judges.kinds.model import ModelSettings
from blindcal.judges.presets import PRESETS
from blindcal.judges.prompts import DEFAULT_PROMPT
from blindcal.judges.providers import PROVIDERS
from blindcal.messages import Message, message
from blindcal.schemes.language_files import prompt_languages
from blindcal.web.setting_labels import FALLBACK_PATTERN, LABEL_MAP
from blindcal.web.wizard.controls import (
    Choice,
    Control,
    Json,
    Pairs,
    Paragraph,
    Redrawing,
    Secret,
    Switch,
    bind,
    column_boxes,
)
from blindcal.web.wizard.document import Document
from blindcal.web.wizard.judges.providers import OPTIONS, ProviderChoice, preset_name
from blindcal.web.wizard.judges.secrets import Headers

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
KEY_NEEDED = message("hint_key_needed", "Stored encrypted.")
HEADERS_HINT = message(
    "hint_judge_extra_headers", "One on each line, as in X-Team: search. Stored encrypted."
)
HEADERS_SAVED = message(
    "hint_headers_saved", "Saved, encrypted: {names:commas}. What you type here replaces them all."
)
SERVICE_ADDRESS = message("hint_service_address", "The whole address, with its path.")
SERVICE_KEY = message("hint_service_key", "Optional. Sent as a Bearer token, and stored encrypted.")

PROVIDER = ProviderChoice(
    "endpoint_type", message("field_judge_endpoint_type", "Provider"), options=OPTIONS
)
MODEL = Control(
    "model",
    message("field_judge_model", "Model"),
    message("hint_judge_model", "Exactly as the provider names it."),
)
ADDRESS = Control("base_url", message("field_judge_base_url", "Address"))
KEY = Secret("api_key", message("field_judge_api_key", "API key"))
HEADERS = Headers("extra_headers", message("field_judge_extra_headers", "Extra headers"), rows=2)
NAME = Control(
    "name",
    message("field_judge_name", "Name in reports"),
    message("hint_judge_name", "The default is the model's name."),
)
REVISION = Control(
    "revision",
    message("field_judge_revision", "Revision"),
    message(
        "hint_judge_revision",
        "Raise it if the judge has changed but its settings have not. No old reply is then reused.",
    ),
)
MESSAGES = Json(
    "messages",
    message("field_judge_messages", "Messages, as JSON"),
    message(
        "hint_judge_messages",
        "Paste the list that you send in production. It replaces the prompt, and nothing is added "
        "to it. Write a column's name in braces where its text belongs.",
    ),
    placeholder='[\n  {"role": "system", "content": "You are a strict grader."},\n'
    '  {"role": "user", "content": "Answer: {text}"}\n]',
    rows=7,
)
EXTRA_BODY = Json(
    "extra_body",
    message("field_judge_extra_body", "Extra request fields, as JSON"),
    message("hint_judge_extra_body", "Added to each request as they are."),
    placeholder='{"top_p": 0.9}',
    rows=2,
)
SERVICE = (
    Json(
        "body",
        message("field_judge_body", "Request body, as JSON"),
        message(
            "hint_judge_body",
            "Write a column's name in braces, inside a string, where its text belongs. Leave it "
            "empty to send the shown columns by name.",
        ),
        placeholder='{"answer": "{text}"}',
        rows=4,
    ),
    Control(
        "answer_path",
        message("field_judge_answer_path", "Path to the answer"),
        message(
            "hint_judge_answer_path",
            "Such as results.0.grade. Leave it empty if the reply has a key named label or score.",
        ),
    ),
    Control(
        "reason_path",
        message("field_judge_reason_path", "Path to the reason"),
        message("hint_judge_reason_path", "Optional, such as results.0.why."),
    ),
)
SAMPLING = (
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
)
OWN_WORDS = Pairs(
    "label_map",
    LABEL_MAP,
    message("hint_judge_label_map", "One on each line, such as Y = pass."),
    rows=2,
)
PATTERNS = (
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
CONFIDENCE = Choice(
    "confidence",
    message("field_judge_confidence", "Confidence from"),
    message("hint_judge_confidence", "Log-probabilities need only one vote per item."),
    options={
        "votes": message("option_confidence_votes", "The share of votes that agree"),
        "logprobs": message("option_confidence_logprobs", "Log-probabilities"),
    },
)
TUNING = (
    NAME,
    Control(
        "family",
        message("field_judge_family", "Model family"),
        message(
            "hint_judge_family", "Such as llama. The report tests for a bias towards this family."
        ),
    ),
    Choice("think", message("field_judge_think", "Thinking"), options=THINKING),
    CONFIDENCE,
    REVISION,
)
WITH_OUR_PROMPT = (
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
    Redrawing(
        "prompt_language",
        message("field_prompt_language", "Language of the prompt"),
        message(
            "hint_prompt_language",
            "For the default prompt, and for the instructions that are added to every prompt. "
            "Changing it makes a new judge.",
        ),
        options={"": message("prompt_language_of_study", "The study's language")}
        | {code: Locale.parse(code).get_display_name() or code for code in prompt_languages()},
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


class JudgeCard(NamedTuple):
    main: list[Control]
    request: list[Control]
    """For a request that the user already has."""
    reading: list[Control]
    more: list[Control]

    @property
    def has_messages(self) -> bool:
        return any(control.key == MESSAGES.key for control in self.request)


def card_for(row: Document, at: Location, columns: dict[str, str]) -> JudgeCard:
    references = column_boxes(
        "reference_keys",
        message("field_judge_reference_keys", "Also give this judge"),
        columns,
        message(
            "hint_judge_reference_keys", "Reference answers or key points, which people do not see."
        ),
    )
    saved = row.get("extra_headers")
    headers = HEADERS.hinting(HEADERS_SAVED(names=list(saved)) if saved else HEADERS_HINT)
    # A request that the user wrote names its own columns.
    unshown = [] if row.get("messages") or row.get("body") else [references]
    reading, kind = [OWN_WORDS, *PATTERNS], row.get("endpoint_type")
    if kind == function.ENDPOINT_TYPE:
        parts: tuple[list[Control], ...] = [], [], reading, [NAME.hinting(None), REVISION, *unshown]
    elif kind == service.ENDPOINT_TYPE:
        address = ADDRESS.hinting(_moved(row) or SERVICE_ADDRESS)
        key = KEY.hinting(KEY_SAVED if row.get("api_key") else SERVICE_KEY)
        main = [PROVIDER, NAME.hinting(None), address, key, *SERVICE]
        parts = main, [headers], reading, [REVISION, *unshown]
    else:
        request = [MESSAGES, *SAMPLING, EXTRA_BODY, headers]
        has_both = row.get("prompt") or not row.get("messages")
        more = [*TUNING, *(WITH_OUR_PROMPT if has_both else ()), *unshown]
        parts = _of_a_model(row), request, reading, more
    model: type[JudgeSettings] = settings_models().get(str(kind), ModelSettings)
    return JudgeCard(*(bind(model, at, *controls) for controls in parts))


def _of_a_model(row: Document) -> list[Control]:
    provider = PROVIDERS.get(row.get("endpoint_type", ""), PROVIDERS["openai"])
    preset = PRESETS.get(preset_name(row) or "")
    if row.get("api_key"):
        key_hint = KEY_SAVED
    elif provider.key_variable and not row.get("base_url"):
        key_hint = KEY_FROM_SERVER(variable=provider.key_variable)
    else:
        key_hint = KEY_NEEDED if preset else KEY_OPTIONAL
    address_hint = (
        preset.address_hint if preset else ADDRESS_HINT(address=provider.default_base_url)
    )
    return [
        PROVIDER,
        MODEL.hinting(preset.model_hint) if preset else MODEL,
        ADDRESS.hinting(_moved(row) or address_hint),
        KEY.hinting(key_hint),
    ]


def _moved(row: Document) -> Message | None:
    return MOVED_HINT(address=row["moved_to"]) if row.get("moved_to") else None
