"""What people and judges are asked."""

from dataclasses import replace
from typing import get_args

from werkzeug.datastructures import FileStorage, MultiDict

from blindcal.config.item_properties import ItemProperties
from blindcal.config.problems import Location
from blindcal.config.settings import JudgeCalibration, PairwiseRules
from blindcal.messages import Message, message
from blindcal.schemes import Kinds
from blindcal.schemes.base import Scheme
from blindcal.schemes.likert import DEFAULT_SIZE
from blindcal.web.wizard import guesses
from blindcal.web.wizard.controls import (
    Choice,
    Control,
    LabelList,
    Paragraph,
    Redrawing,
    Several,
    bind,
    column_boxes,
)
from blindcal.web.wizard.document import CALIBRATION, Document, forget, get, put
from blindcal.web.wizard.formats import chosen_columns, fit_formats
from blindcal.web.wizard.question_names import DEFAULT_NAME
from blindcal.web.wizard.steps.base import Card, ListStep
from blindcal.web.wizard.wording import ANSWERS_NEEDED, PROPERTIES

LABELS = LabelList(
    "labels",
    message("field_labels", "Labels"),
    message("hint_labels", "One on each line. To explain one, add a colon and its meaning."),
    message(
        "example_labels", "good: answers the question correctly\nbad: wrong or beside the point"
    ),
    rows=4,
)

SCALE = (
    Control(
        "size",
        message("field_size", "Points on the scale"),
        message("hint_size", "The default is {size}.", size=DEFAULT_SIZE),
    ),
    Control("min_label", message("field_min_label", "The lowest point means")),
    Control("max_label", message("field_max_label", "The highest point means")),
)
NAMED_POINTS = LabelList(
    "labels",
    message("field_named_points", "Or name every point"),
    message("hint_named_points", "One on each line, lowest first."),
)
MIN_IOU = Control(
    "min_iou",
    message("field_min_iou", "Minimum overlap"),
    message(
        "hint_min_iou",
        "The share of their joint length that two spans must have in common to match.",
    ),
)

FAILING = Control(
    "failing_label",
    message("field_failing_label", "Label that means failure"),
    message(
        "hint_failing_label",
        "With this label, the report also counts false passes and false fails.",
    ),
)
MAIN = {control.key: control for control in (LABELS, *SCALE)}
MORE = {control.key: control for control in (NAMED_POINTS, FAILING, MIN_IOU)}

QUESTION_TYPES: dict[str, type[Scheme]] = {
    name: kind for kind in get_args(Kinds) for name in kind.titles
}

RESPONSE_KEYS = (*PROPERTIES, "response_keys")

NEW_QUESTION = {"annotation_type": "radio"}
FIRST_QUESTION = NEW_QUESTION | {"name": DEFAULT_NAME}

QUESTION = Paragraph(
    "description",
    message("field_question_description", "Question"),
    placeholder=message(
        "example_question_description", "Does the reply solve the customer's problem?"
    ),
    rows=2,
)
SUGGESTED = message(
    "hint_labels_suggested",
    "Suggested from the column “{column}”. To explain a label, add a colon and its meaning.",
)
NO_TWO_COLUMNS = message(
    "form_no_two_columns",
    "To compare two answers, the file needs a column for each of them besides the text. "
    "Choose another type of answer, or another file.",
)
NAME = Control(
    "name",
    message("field_question_name", "Short name"),
    message("hint_question_name", "Names the question in reports and files."),
)
TYPE = Redrawing(
    "annotation_type",
    message("field_annotation_type", "Type of answer"),
    options={name: kind.titles[name] for name, kind in QUESTION_TYPES.items()},
)
GUIDELINES = Paragraph(
    "guidelines",
    message("field_guidelines", "Guidelines"),
    message(
        "hint_guidelines",
        "How to decide hard cases, in Markdown. Give examples as a table, or on lines that start "
        "with >. People and judges both get them.",
    ),
    rows=5,
)


class QuestionsStep(ListStep):
    slug = "questions"
    title = message("step_questions", "Question")
    rows_at = ("annotation_schemes",)
    owns = rows_at
    new_row = NEW_QUESTION

    def sections(self) -> list[Card]:
        return [self._section(number, row) for number, row in enumerate(self.rows)]

    def controls(self) -> list[Control]:
        return super().controls() + self.subset()

    def subset(self) -> list[Control]:
        """A config may ask only some of its questions; that choice then needs a control."""
        if not get(self.document, (*CALIBRATION, "schemas")):
            return []
        names = {row["name"]: row["name"] for row in self.rows if row.get("name")}
        asked = Several(
            "schemas",
            message("field_schemas", "Ask only"),
            message("hint_schemas", "With none ticked, all are asked."),
            options=names,
        )
        return bind(JudgeCalibration, CALIBRATION, asked)

    @property
    def is_pairwise(self) -> bool:
        return any(type_of(row).response_count for row in self.rows)

    def answers(self) -> list[Control]:
        """The file's step has this control too."""
        text_key = get(self.document, (*PROPERTIES, "text_key"))
        answers = column_boxes(
            "response_keys",
            message("field_response_keys", "The two answers"),
            {column: column for column in self.columns if column != text_key},
            message(
                "hint_response_keys",
                "The first is answer A in reports. People see the two on random sides.",
            ),
        )
        return bind(ItemProperties, PROPERTIES, answers) if self.is_pairwise else []

    def problems(self) -> dict[Location, Message]:
        return super().problems() | self.problems_at_once()

    def problems_at_once(self) -> dict[Location, Message]:
        if not self.is_pairwise or len(set(get(self.document, RESPONSE_KEYS, []))) == 2:
            return {}
        return {RESPONSE_KEYS: NO_TWO_COLUMNS if 0 < len(self.columns) < 3 else ANSWERS_NEEDED}

    def _swap_rule(self) -> list[Control]:
        rule = Choice(
            "inconsistent",
            message(
                "field_inconsistent", "If a judge picks the other answer when the two are swapped"
            ),
            options={
                "tie": message("option_tie", "Count it as a tie"),
                "exclude": message("option_exclude", "Count it as no verdict"),
            },
        )
        return bind(PairwiseRules, (*CALIBRATION, "pairwise"), rule)

    def read(self, form: MultiDict[str, str], uploads: MultiDict[str, FileStorage]) -> None:
        before, shown = [type_of(row) for row in self.rows], chosen_columns(self.document)
        super().read(form, uploads)
        for row, was, aside in zip(self.rows, before, self._aside_by_row(), strict=True):
            _change_type(row, was, aside)
        self._fit_answers()
        fit_formats(self.document, self.tops, shown)

    def act(self, verb: str, subject: str) -> None:
        if verb == "remove":
            del self._aside_by_row()[self.row_number(subject)]
        shown = chosen_columns(self.document)
        super().act(verb, subject)
        self._fit_answers()
        fit_formats(self.document, self.tops, shown)

    def _aside_by_row(self) -> list[Document]:
        aside: list[Document] = self.set_aside.setdefault("questions", [])
        aside += [{} for _ in self.rows[len(aside) :]]
        return aside

    def _fit_answers(self) -> None:
        """The answers' columns are set aside for as long as no question is pairwise."""
        if self.is_pairwise:
            if answers := self.set_aside.pop("answers", None):
                put(self.document, RESPONSE_KEYS, answers)
        elif answers := get(self.document, RESPONSE_KEYS):
            self.set_aside["answers"] = answers
            forget(self.document, RESPONSE_KEYS)

    def _section(self, number: int, row: Document) -> Card:
        kind, at = type_of(row), (*self.rows_at, number)
        main, more = _own_controls(kind)
        main = [self._with_source(control, row) for control in main]
        # One question needs no name of its own.
        named, unnamed = ([NAME], []) if len(self.rows) > 1 else ([], [NAME])
        card = Card(
            bind(kind, at, QUESTION, TYPE, *named, *main),
            bind(kind, at, GUIDELINES, *unnamed, *more),
        )
        if kind.response_count and not any(type_of(r).response_count for r in self.rows[:number]):
            return Card(card.main + self.answers(), card.folded + self._swap_rule())
        return card

    def _with_source(self, control: Control, row: Document) -> Control:
        if control is LABELS and self.peeks and row.get("labels"):
            file = self.peeks[0]
            if row["labels"] == guesses.guess_question(file).get("labels"):
                return replace(control, hint=SUGGESTED(column=guesses.label_column(file)))
        return control


def type_of(row: Document) -> type[Scheme]:
    return QUESTION_TYPES.get(row.get("annotation_type", ""), QUESTION_TYPES["radio"])


def _own_controls(kind: type[Scheme]) -> Card:
    return Card(
        [MAIN[key] for key in kind.main_settings], [MORE[key] for key in kind.more_settings]
    )


def _change_type(row: Document, was: type[Scheme], aside: Document) -> None:
    """Set aside what only the old type has, and bring back what was typed for the new one."""
    before, after = _slots(was), _slots(type_of(row))
    for slot, key in before.items():
        if slot not in after and key in row:
            aside[slot] = row.pop(key)
    for slot, key in after.items():
        if slot in aside:
            row[key] = aside.pop(slot)


def _slots(kind: type[Scheme]) -> dict[str, str]:
    """Each own setting's key, by its control: a scale's `labels` are not a choice's."""
    main = {f"main {key}": key for key in kind.main_settings}
    return main | {f"more {key}": key for key in kind.more_settings}
