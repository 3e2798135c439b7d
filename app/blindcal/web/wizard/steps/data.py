"""The file of items, and which of its columns are shown."""

from pathlib import Path

from pydantic import ValidationError
from werkzeug.datastructures import FileStorage, MultiDict

from blindcal import languages
from blindcal.config.item_properties import ItemProperties
from blindcal.config.problems import Location
from blindcal.config.settings import Settings
from blindcal.messages import Message, message
from blindcal.web.wizard import guesses
from blindcal.web.wizard.controls import (
    Choice,
    Control,
    Paragraph,
    Redrawing,
    bind,
    column_boxes,
    column_choice,
)
from blindcal.web.wizard.document import get, put
from blindcal.web.wizard.formats import FormatChoice, chosen_columns, fit_formats, format_choices
from blindcal.web.wizard.image_uploads import IMAGES, is_zip, show_image_columns
from blindcal.web.wizard.item_faults import DraftFiles, ItemFaults, item_faults
from blindcal.web.wizard.pairing import describe_pairing
from blindcal.web.wizard.steps.base import NO_COLUMN, Card, Step
from blindcal.web.wizard.steps.questions import FIRST_QUESTION, QuestionsStep
from blindcal.web.wizard.uploads import ITEMS, FileList
from blindcal.web.wizard.wording import PROPERTIES, SAMPLING

TEXT_KEY = (*PROPERTIES, "text_key")
ID_KEY = (*PROPERTIES, "id_key")
SKIP_EMPTY = (*PROPERTIES, "skip_empty")
MADE_IDS = "(none)"
"""Ids are made from the content wherever `id_key` names no column."""

ENCODING = Redrawing(
    "encoding",
    message("field_encoding", "Encoding"),
    message("hint_encoding", "Change it if the preview shows wrong characters."),
    options={
        "": message("encoding_automatic", "Automatic"),
        "utf_8": "UTF-8",
        "utf_16": "UTF-16",
        "cp1252": message("encoding_western", "Western European (Windows-1252)"),
        "cp1250": message("encoding_central", "Central European (Windows-1250)"),
        "cp1251": message("encoding_cyrillic", "Cyrillic (Windows-1251)"),
        "cp1253": message("encoding_greek", "Greek (Windows-1253)"),
        "cp1254": message("encoding_turkish", "Turkish (Windows-1254)"),
        "cp1255": message("encoding_hebrew", "Hebrew (Windows-1255)"),
        "cp1256": message("encoding_arabic", "Arabic (Windows-1256)"),
        "gb18030": message("encoding_simplified", "Simplified Chinese (GB 18030)"),
        "big5": message("encoding_traditional", "Traditional Chinese (Big5)"),
        "cp932": message("encoding_japanese", "Japanese (Shift JIS)"),
        "cp949": message("encoding_korean", "Korean (EUC-KR)"),
    },
)
EMPTY_TEXTS = Choice(
    "skip_empty",
    message("field_skip_empty", "Rows with no text"),
    options={
        "": message("option_ask_about_empty", "Ask me"),
        "true": message("option_skip_empty", "Leave them out"),
        "false": message("option_keep_empty", "Keep them"),
    },
)
NAME = Control("annotation_task_name", message("field_annotation_task_name", "Study name"))
DESCRIPTION = Paragraph("task_description", message("field_task_description", "Study description"))
LANGUAGE = message("field_language", "Language of the report files")
LANGUAGE_HINT = message(
    "hint_language",
    "A new study’s default prompt uses it too. In the browser, each person reads in their own "
    "language.",
)
NO_FILE = message("items_file_missing", "Choose a file of items.")
NO_TEXT = message("text_column_missing", "Choose the column that holds the text.")


class DataStep(Step):
    slug = "data"
    title = message("step_data", "File")
    files = (ITEMS, IMAGES)
    owns = ("data_files", "image_files", "item_properties")

    @property
    def text_key(self) -> str:
        return str(get(self.document, TEXT_KEY, ItemProperties().text_key))

    @property
    def has_text(self) -> bool:
        return bool(self.tops and self.tops[0].column(self.text_key))

    @property
    def wants_new_items(self) -> bool:
        """A fresh sample leaves out every item that has been sampled."""
        return bool(get(self.document, (*SAMPLING, "fresh")))

    @property
    def hidden_columns(self) -> list[str]:
        """They go by name only, as they may hold verdicts."""
        table, chosen = self.tops[0], get(self.document, PROPERTIES, {})
        keys = [self.text_key, *chosen.get("context_keys", []), *chosen.get("response_keys", [])]
        shown = set(map(table.column, keys))
        return [column for column in table.columns if column not in shown]

    @property
    def is_encoding_in_doubt(self) -> bool:
        is_guessed = any(table.read_as.code.startswith("guessed") for table in self.tops)
        return is_guessed or bool(self.document.get("encoding"))

    def sections(self) -> list[Card]:
        columns = self.columns
        taken = [self.text_key, *get(self.document, (*PROPERTIES, "response_keys"), [])]
        choose = message("option_choose_column", "Choose a column…")
        no_text = {} if self.has_text else {self.text_key: choose}
        has_id = any(table.column("id") for table in self.tops)
        no_id = MADE_IDS if has_id or get(self.document, ID_KEY) == MADE_IDS else "id"
        made_ids = {no_id: message("option_no_id", "None (make new ids)")}
        id_key = get(self.document, ID_KEY, "id")
        text, context, slices, *other, group, systems = bind(
            ItemProperties,
            PROPERTIES,
            Redrawing(
                "text_key",
                message("field_text_key", "Text to judge"),
                options=no_text | columns,
                names_columns=True,
            ),
            column_boxes(
                "context_keys",
                message("field_context_keys", "Also show"),
                {column: column for column in columns if column not in taken},
                message(
                    "hint_context_keys",
                    "People and judges read these columns. Leave out any that gives the answer "
                    "away.",
                ),
            ),
            column_boxes(
                "slice_keys",
                message("field_slice_keys", "Break the results down by"),
                {column: column for column in columns if column not in (*taken, id_key)},
                message(
                    "hint_slice_keys",
                    "The report gives figures for each value, such as each topic or language.",
                ),
            ),
            Choice("id_key", message("field_id_key", "Id column"), options=made_ids | columns),
            EMPTY_TEXTS,
            column_choice(
                "group_key",
                message("field_group_key", "Group column"),
                NO_COLUMN | columns,
                message(
                    "hint_group_key",
                    "For related items, such as the answers to one input or turns of a chat.",
                ),
            ),
            column_boxes(
                "system_keys",
                message("field_system_keys", "Who wrote the text"),
                columns,
                message(
                    "hint_system_keys",
                    "Tick the column that names the system, to find out which system is better. "
                    "For pairs, tick two columns. Annotators never see them.",
                ),
            ),
        )
        choice = Choice("language", LANGUAGE, LANGUAGE_HINT, options=languages.names())
        name, encoding, description, language = bind(
            Settings, (), NAME, ENCODING, DESCRIPTION, choice
        )
        answers = QuestionsStep(self.document, self.services).answers()
        main, folded = [name, text, *answers, context], [*other, description]
        (main if slices.options else folded).append(slices)
        (main if self.is_encoding_in_doubt else folded).insert(1, encoding)
        return [Card([*main, language], folded), Card([], [systems, group])]

    def formats(self) -> list[FormatChoice]:
        return format_choices(self.document, self.tops)

    def controls(self) -> list[Control]:
        # The formats are read first, while their columns are those that the page showed.
        return [*self.formats(), *super().controls()]

    def read(self, form: MultiDict[str, str], uploads: MultiDict[str, FileStorage]) -> None:
        encoding, text_key = self.document.get("encoding"), self.text_key
        before = chosen_columns(self.document)
        super().read(form, uploads)
        context = get(self.document, (*PROPERTIES, "context_keys"), [])
        if self.text_key != text_key and self.text_key in context:
            context.remove(self.text_key)
        if self.tops and self.document.get("encoding") != encoding:
            self._guess()  # the columns' names may read differently now
        fit_formats(self.document, self.tops, before)

    def act(self, verb: str, subject: str) -> None:
        if verb == "make-ids":
            put(self.document, ID_KEY, MADE_IDS)
        elif verb == "skip-empty":
            put(self.document, SKIP_EMPTY, subject == "yes")
        else:
            super().act(verb, subject)

    def list_for(self, upload: FileStorage, dropped_on: FileList) -> FileList:
        return IMAGES if is_zip(upload) else dropped_on

    def uploaded(self, files: FileList) -> None:
        if not self.tops:
            return  # the images came first
        if not self.document.get(NAME.key):
            self.document[NAME.key] = Path(self.tops[0].name).stem
        is_first_guess = not self._is_text_chosen
        self._guess()
        if is_first_guess or IMAGES.paths(self.document):
            show_image_columns(self.document, self.tops[0])

    def problems(self) -> dict[Location, Message]:
        if not self.tops:
            return {ITEMS.at: NO_FILE}
        if not self.has_text:
            return {TEXT_KEY: NO_TEXT}
        return super().problems() or self._problems_in_the_rows()

    def problems_at_once(self) -> dict[Location, Message]:
        return self.problems() if self.has_text else {}

    @property
    def _is_text_chosen(self) -> bool:
        return bool(get(self.document, TEXT_KEY)) and self.has_text

    def _guess(self) -> None:
        """Whatever has been chosen, and still fits the file, stays."""
        if self._is_text_chosen:
            return
        file, questions = self.peeks[0], self.document["annotation_schemes"]
        columns = guesses.guess_columns(file)
        pair = columns.pop("response_keys", None)
        if questions == [FIRST_QUESTION] and pair:
            questions[0]["annotation_type"], columns["response_keys"] = "pairwise", pair
        elif questions == [FIRST_QUESTION]:
            questions[0] |= guesses.guess_question(file)
        for key, value in columns.items():
            put(self.document, (*PROPERTIES, key), value)

    def _problems_in_the_rows(self) -> dict[Location, Message]:
        faults = self.faults
        found = {
            SKIP_EMPTY: faults.texts,
            ID_KEY: faults.ids,
            ITEMS.at: faults.other,
            IMAGES.at: faults.images,
        }
        return {at: fault for at, fault in found.items() if fault}

    @property
    def faults(self) -> ItemFaults:
        chosen = self._files_and_columns
        return item_faults(*chosen) if chosen else ItemFaults()

    @property
    def pairing(self) -> Message | None:
        chosen = self._files_and_columns
        return describe_pairing(*chosen) if chosen else None

    @property
    def _files_and_columns(self) -> tuple[DraftFiles, str] | None:
        try:
            properties = ItemProperties.model_validate(get(self.document, PROPERTIES, {}))
        except ValidationError:
            return None  # the settings model says why
        return DraftFiles.of(self.document, self.services.files), properties.model_dump_json()
