"""The form for the model that writes prompts. Its controls are those of a judge's card."""

from copy import deepcopy
from dataclasses import replace

from werkzeug.datastructures import MultiDict

from blindcal.config.loading import parse_settings
from blindcal.judges.keyring import Keyring
from blindcal.judges.kinds import service
from blindcal.judges.kinds.model import ModelSettings
from blindcal.messages import Message
from blindcal.runs.models import Run
from blindcal.web.wizard.controls import Control, Json
from blindcal.web.wizard.document import CALIBRATION, Document, name_of, problems_in, put
from blindcal.web.wizard.judges import providers, secrets
from blindcal.web.wizard.judges.cards import MESSAGES, PROVIDER, card_for
from blindcal.web.wizard.limits import limits_of

OPTIMIZER = (*CALIBRATION, "optimizer")
MODELS_ONLY = {key: each for key, each in providers.OPTIONS.items() if key != service.ENDPOINT_TYPE}


class WriterForm:
    def __init__(self, run: Run, usual: ModelSettings, keyring: Keyring) -> None:
        """`usual` is the judge's own model. A new writer starts on its server."""
        self._usual, self._keyring = usual.model_dump(mode="json"), keyring
        self.document: Document = deepcopy(run.stored_settings)
        if stored := run.settings.judge_calibration.optimizer:
            self.row = stored.model_dump(mode="json", exclude_defaults=True)
        else:
            self.row = usual.model_dump(
                mode="json",
                include={*secrets.ADDRESS_KEYS, *secrets.NOT_KEPT},
                exclude_defaults=True,
            )
        put(self.document, OPTIMIZER, self.row)

    @property
    def main(self) -> list[Control]:
        provider, *others = card_for(self.row, OPTIMIZER, {}).main
        return [replace(provider, options=MODELS_ONLY), *others]

    @property
    def more(self) -> list[Control]:
        request = card_for(self.row, OPTIMIZER, {}).request
        return limits_of(self.row, OPTIMIZER) + [e for e in request if e.key != MESSAGES.key]

    @property
    def writer(self) -> ModelSettings:
        optimizer = parse_settings(self.document).judge_calibration.optimizer
        assert isinstance(optimizer, ModelSettings)
        return optimizer

    def read(self, form: MultiDict[str, str]) -> dict[str, Message]:
        """Take in a form, and return its problems by control."""
        row, saved = self.row, deepcopy(self.row)
        # A page sends the provider that it was drawn with, and then the present one.
        offered = form.getlist(name_of((*OPTIMIZER, PROVIDER.key)))
        *_, drawn_with, chosen = [providers.choice_in(row)] * 2 + [
            each for each in offered if each in MODELS_ONLY
        ]
        self._switch(drawn_with, deepcopy(row))
        drawn = deepcopy(row)
        for control in self.main + self.more:
            if sent := form.getlist(control.name):
                control.read(self.document, sent)
        if chosen != drawn_with:
            self._switch(chosen, drawn)
        if _place_of(row) != _place_of(saved):
            self._move(saved)
        found = problems_in(self.document) or {
            (*OPTIMIZER, key): said for key, said in secrets.unusable(row, self._keyring).items()
        }
        for control in self.more:
            if isinstance(control, Json) and (problem := control.problem(self.document)):
                found[control.at] = problem
        return {name_of(at): problem for at, problem in found.items()}

    def _switch(self, provider: str, before: Document) -> None:
        if provider != providers.choice_in(self.row):
            providers.switch(self.row, before, provider, {})

    def _move(self, saved: Document) -> None:
        """A saved secret never follows the writer to another address."""
        self.row.pop("moved_to", None)
        is_with_judge = _place_of(self.row) == _place_of(self._usual)
        for key in (*secrets.NOT_KEPT, "moved_to"):
            if self.row.get(key) == saved.get(key):
                self.row.pop(key, None)
            if is_with_judge and self._usual[key]:
                self.row.setdefault(key, self._usual[key])


def _place_of(row: Document) -> tuple[str, str]:
    return row["endpoint_type"], str(row.get("base_url") or "").strip().rstrip("/")
