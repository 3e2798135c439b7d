"""What people and judges are asked."""

from typing import get_args

from werkzeug.datastructures import FileStorage, MultiDict

from blindcal.config.settings import ItemProperties, JudgeCalibration, PairwiseRules
from blindcal.messages import message
from blindcal.schemes import Kinds
from blindcal.schemes.base import Scheme
from blindcal.schemes.likert import DEFAULT_SIZE
from blindcal.web.wizard.controls import (
    Choice,
    Control,
    LabelList,
    Paragraph,
    Redrawing,
    Several,
    bind,
)
from blindcal.web.wizard.document import CALIBRATION, Document, forget, get, put
from blindcal.web.wizard.steps.base import Card, ListStep
from blindcal.web.wizard.steps.data import PROPERTIES, DataStep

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
        message("hint_size", "Empty: {size}.", size=DEFAULT_SIZE),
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
    message("field_min_iou", "Least overlap"),
    message(
        "hint_min_iou",
        "The share of their joint length that two spans must have in common to match.",
    ),
)

FAILING = Control(
    "failing_label",
    message("field_failing_label", "The failing label"),
    message(
        "hint_failing_label",
        "If one label blocks an item, the report says how many were false passes or false fails.",
    ),
)
MAIN = {control.key: control for control in (LABELS, *SCALE)}
MORE = {control.key: control for control in (NAMED_POINTS, FAILING, MIN_IOU)}

QUESTION_TYPES: dict[str, type[Scheme]] = {
    name: kind for kind in get_args(Kinds) for name in kind.titles
}

RESPONSE_KEYS = (*PROPERTIES, "response_keys")

NEW_QUESTION = {"annotation_type": "radio"}
FIRST_QUESTION = NEW_QUESTION | {"name": "label"}

QUESTION = Paragraph(
    "description",
    message("field_question_description", "Question"),
    placeholder=message(
        "example_question_description", "Does the reply solve the customer's problem?"
    ),
    rows=2,
)
NAME = Control(
    "name",
    message("field_question_name", "Short name"),
    message("hint_question_name", "Names the question in reports and files."),
)
TYPE = Redrawing(
    "annotation_type",
    message("field_annotation_type", "Type"),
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
    title = message("step_questions", "Questions")
    rows_at = ("annotation_schemes",)
    rules = ((), rows_at, PROPERTIES)
    new_row = NEW_QUESTION

    def sections(self) -> list[Card]:
        return [self._section(number, row) for number, row in enumerate(self.rows)]

    def controls(self) -> list[Control]:
        return super().controls() + self.pairs() + self.subset()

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

    def pairs(self) -> list[Control]:
        """What a pairwise question needs of the data."""
        if not any(_type_of(row).response_count for row in self.rows):
            return []
        columns = DataStep(self.document, self.services).columns
        answers = Several(
            "response_keys",
            message("field_response_keys", "The two answers"),
            message(
                "hint_response_keys",
                "Tick two columns. The first is answer A in reports; "
                "people see them on random sides.",
            ),
            options=columns,
        )
        rule = Choice(
            "inconsistent",
            message("field_inconsistent", "If a judge changes its mind when they are swapped"),
            options={
                "tie": message("option_tie", "Count it as a tie"),
                "exclude": message("option_exclude", "Count it as no verdict"),
            },
        )
        return [
            *bind(ItemProperties, PROPERTIES, answers),
            *bind(PairwiseRules, (*CALIBRATION, "pairwise"), rule),
        ]

    def read(self, form: MultiDict[str, str], uploads: MultiDict[str, FileStorage]) -> None:
        before = [_type_of(row) for row in self.rows]
        super().read(form, uploads)
        for row, was, aside in zip(self.rows, before, self._aside_by_row(), strict=True):
            _change_type(row, was, aside)
        self._fit_answers()

    def act(self, verb: str, subject: str) -> None:
        if verb == "remove":
            del self._aside_by_row()[self.row_number(subject)]
        super().act(verb, subject)
        self._fit_answers()

    def _aside_by_row(self) -> list[Document]:
        aside: list[Document] = self.set_aside.setdefault("questions", [])
        aside += [{} for _ in self.rows[len(aside) :]]
        return aside

    def _fit_answers(self) -> None:
        """The answers' columns are set aside for as long as no question is pairwise."""
        if self.pairs():
            if answers := self.set_aside.pop("answers", None):
                put(self.document, RESPONSE_KEYS, answers)
        elif answers := get(self.document, RESPONSE_KEYS):
            self.set_aside["answers"] = answers
            forget(self.document, RESPONSE_KEYS)

    def _section(self, number: int, row: Document) -> Card:
        kind, at = _type_of(row), (*self.rows_at, number)
        main, more = _own_controls(kind)
        return Card(bind(kind, at, TYPE, NAME, QUESTION, *main), bind(kind, at, GUIDELINES, *more))


def _type_of(row: Document) -> type[Scheme]:
    return QUESTION_TYPES.get(row.get("annotation_type", ""), QUESTION_TYPES["radio"])


def _own_controls(kind: type[Scheme]) -> Card:
    return Card(
        [MAIN[key] for key in kind.main_settings], [MORE[key] for key in kind.more_settings]
    )


def _change_type(row: Document, was: type[Scheme], aside: Document) -> None:
    """Set aside what only the old type has, and bring back what was typed for the new one."""
    before, after = _slots(was), _slots(_type_of(row))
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
