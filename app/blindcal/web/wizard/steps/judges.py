"""The judges, their prompt, and a test of each connection."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import NamedTuple

from flask import flash, session
from werkzeug.datastructures import FileStorage, MultiDict

from blindcal.config.loading import parse_settings
from blindcal.config.problems import Location
from blindcal.config.scores import NOT_LISTED
from blindcal.config.settings import JudgeCalibration, Settings
from blindcal.errors import InputError
from blindcal.formats.recognising import Files
from blindcal.judges.kinds import live_judges
from blindcal.judges.kinds.recorded import RecordedJudge, judges_named_in
from blindcal.judges.probe import Probe
from blindcal.judges.providers import PROVIDERS
from blindcal.judges.template_checks import with_named_columns
from blindcal.messages import Message, message
from blindcal.runs.creation.inputs import read_all_items
from blindcal.schemes.language_files import PromptPhrases
from blindcal.web.wizard.controls import Control, Json, Paragraph, bind
from blindcal.web.wizard.document import CALIBRATION, Document, get, name_of, problems_in, put
from blindcal.web.wizard.judges import providers, secrets
from blindcal.web.wizard.judges.cards import SHARED, JudgeCard, card_for
from blindcal.web.wizard.judges.juries import (
    JURIES,
    add_jury,
    remove_juries_of,
    remove_jury,
    rename_members,
)
from blindcal.web.wizard.judges.probes import on_first_item, on_made_up_item
from blindcal.web.wizard.judges.scoring import SCORES, names_of, read_scores, score_controls
from blindcal.web.wizard.limits import BUDGET, MODELS, limits_of
from blindcal.web.wizard.preview import first_item, schemes_so_far, with_images_described
from blindcal.web.wizard.question_names import unknown_name
from blindcal.web.wizard.steps.base import ListStep
from blindcal.web.wizard.uploads import RECORDED, FileList
from blindcal.web.wizard.wording import in_the_form

NEW_JUDGE = {"endpoint_type": "openai"}

# A test's result waits for the next page in the session cookie, which holds 4 kB.
MAX_MESSAGE_LENGTH = 500
MAX_JUDGES_LISTED = 50

NOT_READY = message(
    "probe_not_ready", "Fix the marked fields and finish the earlier steps, then test again."
)
JURY_REMOVED = message(
    "draft_jury_removed", "The jury “{jury}” is removed too, because {member} was a member."
)
SENT_TO = message("prompt_sent_to", "{judge} ({scheme})")


class Shown(NamedTuple):
    """What a judge is sent: a prompt that Blindcal put together, if it did, and the whole call."""

    prompt: str | None
    request: str


class RequestPreview(NamedTuple):
    requests: dict[Shown, list[Message]]
    """Each distinct request that the first item gives, and who is sent it."""
    warnings: list[Message]


class Recorded(NamedTuple):
    """What the files of verdicts hold, or else what is wrong with them."""

    judges: Sequence[RecordedJudge] = ()
    problem: Message | None = None
    short_name: str = ""
    """The name of the Question step's control that fixes the problem, if one does."""
    names: Sequence[str] = ()
    """Known even where there is a problem, since the fix may be to take numbers as scores."""


class JudgesStep(ListStep):
    slug = "judges"
    title = message("step_judges", "Judge")
    files = (RECORDED,)
    rows_at = MODELS
    new_row = NEW_JUDGE

    def cards(self) -> list[JudgeCard]:
        cards, schemes = [], schemes_so_far(self.document)
        for number, (row, name) in enumerate(zip(self.rows, names_of(self.rows), strict=True)):
            card, at = card_for(row, (*MODELS, number), self.columns), (*MODELS, number)
            reading = score_controls(self.document, schemes, name, number) + card.reading
            cards.append(card._replace(reading=reading, more=limits_of(row, at) + card.more))
        return cards

    def recorded_scores(self, found: Sequence[str] = ()) -> dict[str, list[Control]]:
        """By the name of each judge in the files, and of any other that has no card."""
        called, schemes = names_of(self.rows), schemes_so_far(self.document)
        others = [name for name in get(self.document, SCORES, {}) if name not in called]
        names = [*found, *others]
        return {
            name: own for name in names if (own := score_controls(self.document, schemes, name))
        }

    def has_scores(self, judges: Iterable[str]) -> bool:
        return any(name in get(self.document, SCORES, {}) for name in judges)

    @property
    def juries(self) -> list[Document]:
        return list(get(self.document, JURIES, []))

    @property
    def uses_a_prompt(self) -> bool:
        return any(r.get("endpoint_type") in PROVIDERS and not r.get("messages") for r in self.rows)

    def shared(self) -> list[Control]:
        is_unused = self.rows and not self.uses_a_prompt
        chosen = get(self.document, (*CALIBRATION, "prompt_language"))
        say = PromptPhrases(chosen or self.document.get("language") or "en")
        shown = [
            replace(each, unset=say(each.unset)) if isinstance(each, Paragraph) else each
            for each in SHARED
            if not (is_unused and each.key.startswith("prompt"))
        ]
        return bind(JudgeCalibration, CALIBRATION, *shown)

    def budget(self) -> list[Control]:
        return BUDGET

    def mapping(self) -> list[Control]:
        return RECORDED.mapping(
            self.document, self.services.files, (*CALIBRATION, "recorded_columns")
        )

    def controls(self) -> list[Control]:
        groups = [
            *(part for card in self.cards() for part in card),
            *self.recorded_scores().values(),
        ]
        return (
            [each for group in groups for each in group] + self.mapping() + self.shared() + BUDGET
        )

    def read(self, form: MultiDict[str, str], uploads: MultiDict[str, FileStorage]) -> None:
        before, names = deepcopy(self.rows), names_of(self.rows)
        cards = list(zip(self.rows, before, strict=True))
        super().read(form, uploads)
        for number, (row, was) in enumerate(cards):
            self._switch_provider(number, row, was, form)
            if any(row.get(key) != was.get(key) for key in ("endpoint_type", "base_url")):
                row.pop("moved_to", None)  # or calls would not go to the address that was typed
            if any(row.get(key) and row[key] != was.get(key) for key in ("messages", "body")):
                row.pop("reference_keys", None)  # the new request names its own columns
            self.refusals += secrets.encrypt_new(row, was, self.services.keyring)
        if len(self.rows) == len(names):  # an upload takes an empty card away
            read_scores(self.document, form, names, names_of(self.rows))
            rename_members(self.document, dict(zip(names, names_of(self.rows), strict=True)))

    def uploaded(self, files: FileList) -> None:
        """With recorded verdicts, a card that was never filled in is not wanted."""
        put(self.document, MODELS, [row for row in self.rows if row != NEW_JUDGE])

    def act(self, verb: str, subject: str) -> None:
        if verb == "forget-key":
            self.rows[self.row_number(subject)].pop("api_key", None)
        elif verb == "forget-headers":
            self.rows[self.row_number(subject)].pop("extra_headers", None)
        elif verb == "add" and self.rows and self.rows[-1].get("endpoint_type") in PROVIDERS:
            # The next judge is usually on the same server.
            same = {key: self.rows[-1].get(key) for key in ("endpoint_type", "base_url")}
            put(self.document, MODELS, [*self.rows, {key: v for key, v in same.items() if v}])
        elif verb == "add-jury":
            add_jury(self.document)
        elif verb == "remove-jury":
            remove_jury(self.document, subject)
        elif verb == "remove":
            self._remove(self.row_number(subject))
        else:
            super().act(verb, subject)

    def problems(self) -> dict[Location, Message]:
        found = super().problems() | self.problems_at_once()
        for number, row in enumerate(self.rows):
            for key, problem in secrets.unusable(row, self.services.keyring).items():
                found[*MODELS, number, key] = problem
        return found

    def problems_at_once(self) -> dict[Location, Message]:
        typed = [control for control in self.controls() if isinstance(control, Json)]
        return {each.at: problem for each in typed if (problem := each.problem(self.document))}

    def test(self, subject: str, *, on_real_item: bool) -> None:
        number = self.row_number(subject)
        result = self._probe(number, on_real_item)
        text = str(in_the_form(result.message))[:MAX_MESSAGE_LENGTH]
        session["test"] = {"row": number, "ok": result.ok, "text": text}

    def test_result(self) -> object:
        return session.pop("test", None)

    def preview(self) -> RequestPreview:
        settings, item = (
            self._settings_so_far(),
            first_item(self.document, self.tops, self.services),
        )
        if settings is None or item is None:
            return RequestPreview({}, [])
        requests: dict[Shown, list[Message]] = {}
        warnings = settings.warnings
        try:
            for judge in live_judges(with_named_columns(settings, self.columns)):
                warnings += judge.warnings(settings, [])
                for scheme in settings.schemes:
                    # A reference's value could unblind an admin who labels.
                    unseen = {key: f"[this item's {key}]" for key in judge.settings.reference_keys}
                    request = judge.request(scheme, item.content, scheme.orders[0], unseen)
                    prompt = (
                        None
                        if request.written
                        else with_images_described(request.prompt, item.content)
                    )
                    sent_to = requests.setdefault(Shown(prompt, str(judge.show(request))), [])
                    sent_to.append(SENT_TO(judge=judge.name, scheme=scheme.name))
        except InputError as error:
            return RequestPreview({}, [*settings.warnings, error.message])
        return RequestPreview(requests, warnings)

    def recorded(self) -> Recorded:
        settings, store = self._settings_so_far(), self.services.files
        if settings is None or not settings.judge_calibration.recorded:
            return Recorded()
        names: list[str] = []
        try:
            items = read_all_items(settings, store.folder, [])
            files = Files.about(items, settings, store.folder, [])
            names = judges_named_in(files)[:MAX_JUDGES_LISTED]
            judges, listed = RecordedJudge.found_in(files), settings.judge_calibration.scores
            if unlisted := [e.name for e in judges if e.has_scores and e.name not in listed]:
                raise InputError(NOT_LISTED(judge=unlisted[0]))
            return Recorded(judges, names=names)
        except InputError as error:
            if unknown := unknown_name(self.document, store, error.message):
                at, said = unknown
                return Recorded(problem=said, short_name=name_of(at), names=names)
            return Recorded(problem=in_the_form(error.message), names=names)

    def _settings_so_far(self) -> Settings | None:
        """The settings, if nothing but a model's name is missing."""
        document = deepcopy(self.document)
        for row in get(document, MODELS, []):
            if row.get("endpoint_type") in PROVIDERS:
                row.setdefault("model", "the judge")
        return None if problems_in(document) else parse_settings(document)

    def _probe(self, number: int, on_real_item: bool) -> Probe:
        settings = self._settings_so_far()
        row = self.rows[number]
        if settings is None or (row["endpoint_type"] in PROVIDERS and "model" not in row):
            return Probe(False, NOT_READY)
        try:
            settings = with_named_columns(settings, self.columns)
            judge = live_judges(settings.with_models(lambda own: own.as_of_today()))[number]
            test = on_first_item if on_real_item else on_made_up_item
            return test(self.services, settings, judge)
        except InputError as error:
            return Probe(False, error.message)

    def _switch_provider(
        self, number: int, row: Document, was: Document, form: MultiDict[str, str]
    ) -> None:
        """A page sends the choice that it was drawn with, and then the present one."""
        sent = form.getlist(name_of((*MODELS, number, "endpoint_type")))
        *_, earlier, chosen = [providers.choice_in(was)] * (2 - bool(sent)) + sent
        if chosen not in (earlier, providers.choice_in(was)):
            aside = self.set_aside.setdefault("judges", {}).setdefault(str(number), {})
            try:
                providers.switch(row, was, chosen, aside)
            except InputError as error:
                self.refusals.append(error.message)

    def _remove(self, number: int) -> None:
        names, scores = names_of(self.rows), get(self.document, SCORES, {})
        scores.pop(removed := names.pop(number), None)
        for jury in remove_juries_of(self.document, removed):
            flash(JURY_REMOVED(jury=jury, member=removed), "warning")
        del get(self.document, MODELS)[number]
        self.set_aside.pop("judges", None)
        read_scores(self.document, MultiDict(), names, names_of(self.rows))
        rename_members(self.document, dict(zip(names, names_of(self.rows), strict=True)))
