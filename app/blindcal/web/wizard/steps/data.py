"""The items, and which of their columns are shown."""

from pathlib import Path
from typing import NamedTuple

from blindcal.config.settings import ItemProperties, Settings
from blindcal.errors import InputError
from blindcal.files.table import Table, as_text
from blindcal.formats.items import read_items
from blindcal.formats.recognising import read_items_file
from blindcal.items.content import Content
from blindcal.messages import Message, message
from blindcal.web.wizard.controls import Choice, Control, Paragraph, Several, bind
from blindcal.web.wizard.document import get, name_of, put
from blindcal.web.wizard.steps.base import Card, Step
from blindcal.web.wizard.uploads import ITEMS, FileList

PROPERTIES = ("item_properties",)
TEXT_KEY = (*PROPERTIES, "text_key")
CONTEXT_KEYS = (*PROPERTIES, "context_keys")
NO_COLUMN: dict[str, str] = {"": message("option_no_column", "None")}

# Guessed by name alone: the longest column could be an earlier judge's reasoning.
LIKELY_NAMES = {
    "text_key": (
        "text",
        "response",
        "answer",
        "reply",
        "output",
        "content",
        "message",
        "body",
        "prompt",
        "question",
    ),
    "id_key": ("id", "item_id", "instance_id", "uid"),
}


class DataPreview(NamedTuple):
    """Cells of the columns that people will see. The others go by name: they may hold verdicts."""

    shown: list[str]
    rows: list[list[str]]
    hidden: list[str]


class DataStep(Step):
    slug = "data"
    title = message("step_data", "Data")
    files = (ITEMS,)
    rules = (PROPERTIES,)

    @property
    def tops(self) -> list[Table]:
        return [peek.top for peek in ITEMS.peeks(self.document, self.services.files).values()]

    @property
    def text_key(self) -> str:
        return str(get(self.document, TEXT_KEY, ItemProperties().text_key))

    @property
    def columns(self) -> dict[str, str]:
        """As the options of a control."""
        return {column: column for table in self.tops for column in table.paths}

    def sections(self) -> list[Card]:
        columns = self.columns
        no_text = (
            {}
            if self.text_key in columns
            else {self.text_key: message("option_choose_column", "Choose a column…")}
        )
        no_id = (
            {}
            if "id" in columns
            else {"id": message("option_no_id", "None: make ids from the content")}
        )
        shown = bind(
            ItemProperties,
            PROPERTIES,
            Choice(
                "text_key", message("field_text_key", "Text to judge"), options=no_text | columns
            ),
            Several(
                "context_keys",
                message("field_context_keys", "Also show"),
                message(
                    "hint_context_keys",
                    "People and judges see the same columns. "
                    "Leave out any that give the answer away.",
                ),
                options=columns,
            ),
        )
        other = bind(
            ItemProperties,
            PROPERTIES,
            Choice(
                "id_key",
                message("field_id_key", "Id column"),
                message("hint_id_key", "Never shown."),
                options=no_id | columns,
            ),
            Choice(
                "group_key",
                message("field_group_key", "Group column"),
                message(
                    "hint_group_key",
                    "Items that share it, such as turns of one conversation, are not independent.",
                ),
                options=NO_COLUMN | columns,
            ),
            Several(
                "system_keys",
                message("field_system_keys", "Who wrote the text"),
                message(
                    "hint_system_keys",
                    "Never shown. For pairs, tick A's and B's to rank the systems.",
                ),
                options=columns,
            ),
        )
        name, description = bind(
            Settings,
            (),
            Control(
                "annotation_task_name",
                message("field_annotation_task_name", "Study name"),
                message(
                    "hint_annotation_task_name",
                    "Only a label. Another study can have the same name.",
                ),
            ),
            Paragraph("task_description", message("field_task_description", "Study description")),
        )
        return [Card([name, *shown], [*other, description])]

    def uploaded(self, files: FileList) -> None:
        table = self.tops[0]
        if not self.document.get("annotation_task_name"):
            self.document["annotation_task_name"] = Path(table.name).stem
        for key, names in LIKELY_NAMES.items():
            chosen = get(self.document, (*PROPERTIES, key))
            if key == "text_key" and len(table.columns) == 1:
                chosen = table.columns[0]
            if found := next(filter(None, map(table.column, [chosen] if chosen else names)), None):
                put(self.document, (*PROPERTIES, key), found)

    def preview(self) -> DataPreview:
        table = self.tops[0]
        wanted = [self.text_key, *get(self.document, CONTEXT_KEYS, [])]
        wanted += get(self.document, (*PROPERTIES, "response_keys"), [])
        shown = list(dict.fromkeys(filter(None, map(table.column, wanted))))
        rows = [[as_text(row.cells.get(column)) for column in shown] for row in table.rows]
        return DataPreview(shown, rows, [column for column in table.columns if column not in shown])

    def first_item(self, properties: ItemProperties) -> Content:
        return read_items(self.tops[:1], properties)[0].content

    def problems(self) -> dict[str, Message]:
        if not self.tops:
            return {ITEMS.name: message("items_file_missing", "Choose a file of items.")}
        if not self.tops[0].column(self.text_key):
            return {
                name_of(TEXT_KEY): message(
                    "text_column_missing", "Choose the column that holds the text."
                )
            }
        return super().problems() or self._problems_in_the_files()

    def _problems_in_the_files(self) -> dict[str, Message]:
        folder = self.services.files.folder
        properties = ItemProperties.model_validate(get(self.document, PROPERTIES, {}))
        expected = [properties.id_key, *properties.shown_keys]
        try:
            read_items(
                [
                    read_items_file(folder / path, expected, self.document.get("encoding"))
                    for path in ITEMS.paths(self.document)
                ],
                properties,
            )
        except InputError as error:
            return {ITEMS.name: error.message}
        return {}
