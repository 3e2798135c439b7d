"""The choice of provider, which also offers the presets and the user's own service."""

from typing import ClassVar
from urllib.parse import urlsplit

from blindcal.config.judges import settings_models
from blindcal.errors import InputError
from blindcal.judges.kinds import function, service
from blindcal.judges.presets import PRESETS, Preset
from blindcal.judges.providers import PROVIDERS
from blindcal.messages import message
from blindcal.strict import as_offered
from blindcal.web.wizard.controls import Redrawing
from blindcal.web.wizard.document import Document, get

OPTIONS: dict[str, str] = (
    {name: each.title for name, each in PROVIDERS.items()}
    | {name: each.title for name, each in PRESETS.items()}
    | {service.ENDPOINT_TYPE: message("option_service", "Your own service")}
)


class ProviderChoice(Redrawing):
    """Its step calls `switch` last, as a choice may rewrite what the other controls hold."""

    widget: ClassVar[str] = "select-with-earlier"

    def shown(self, document: Document) -> str:
        return choice_in(get(document, self.parent))

    def read(self, document: Document, sent: list[str]) -> None:
        return


def choice_in(row: Document) -> str:
    return preset_name(row) or str(row.get("endpoint_type", ""))


def preset_name(row: Document) -> str | None:
    """A preset is no setting. It is known by its address."""
    address = str(row.get("base_url") or "")
    return next(
        (
            name
            for name, preset in PRESETS.items()
            if row.get("endpoint_type") == preset.endpoint_type and _is_at(preset, address)
        ),
        None,
    )


def switch(row: Document, before: Document, chosen: str, aside: Document) -> None:
    """`before` is the row as it was stored. What the new kind lacks waits in `aside`."""
    chosen = str(as_offered(chosen, settings_models()))
    if function.ENDPOINT_TYPE in (chosen, row.get("endpoint_type")):
        raise InputError(function.REFUSED)
    untouched = {key for key in [*row, "base_url"] if row.get(key) == before.get(key)}
    if earlier := preset_name(before):
        for key, value in _settings_of(PRESETS[earlier]).items():
            if row.get(key) == value or (key == "base_url" and key in untouched):
                row.pop(key, None)
    given = _settings_of(PRESETS[chosen]) if chosen in PRESETS else {"endpoint_type": chosen}
    if model := settings_models().get(given["endpoint_type"]):
        every = aside | row
        aside.clear()
        row.clear()
        for key, value in every.items():
            (row if key in model.model_fields else aside)[key] = value
    if row.get("base_url") and "base_url" not in untouched:
        given.pop("base_url", None)
    if isinstance(row.get("extra_body"), dict) and "extra_body" in given:
        given["extra_body"] |= row["extra_body"]
    row.update(given)


def _settings_of(preset: Preset) -> Document:
    return preset.settings | {"base_url": preset.base_url or preset.address_form}


def _is_at(preset: Preset, address: str) -> bool:
    if preset.base_url:
        return address.strip().rstrip("/") == preset.base_url
    domain = urlsplit(str(preset.address_form)).netloc.partition(".")[2]
    return f".{domain}" in address
