"""What people and judges are asked."""

from typing import NamedTuple, get_args

from werkzeug.datastructures import FileStorage, MultiDict

from blindcal.config.settings import ItemProperties, JudgeCalibration, PairwiseRules
from blindcal.schemes import Kinds
from blindcal.schemes.base import Scheme
from blindcal.web.wizard.controls import (
    Choice,
    Control,
    LabelList,
    Paragraph,
    Redrawing,
    Several,
    bind,
)
from blindcal.web.wizard.document import CALIBRATION, Document, forget, get
from blindcal.web.wizard.steps.base import Card, ListStep
from blindcal.web.wizard.steps.data import PROPERTIES, DataStep


class QuestionType(NamedTuple):
    title: str
    model: type[Scheme]

    @property
    def controls(self) -> list[Control]:
        fields = self.model.model_fields
        needs_labels = "labels" in fields and fields["labels"].is_required()
        return [LABELS] * needs_labels + [each for each in SCALE if each.key in fields]

    @property
    def folded(self) -> list[Control]:
        own = [each for each in (FAILING, MIN_IOU) if each.key in self.model.model_fields]
        return [NAMED_POINTS] * self.model.is_a_scale + own


LABELS = LabelList(
    "labels",
    "Labels",
    "One on each line. To explain one, add a colon and its meaning.",
    "good: answers the question correctly\nbad: wrong or beside the point",
    rows=4,
)

SCALE = (
    Control("size", "Points on the scale", "Empty: 5."),
    Control("min_label", "The lowest point means"),
    Control("max_label", "The highest point means"),
)
NAMED_POINTS = LabelList("labels", "Or name every point", "One on each line, lowest first.")
MIN_IOU = Control(
    "min_iou",
    "Least overlap",
    "The share of their joint length that two spans must have in common to match.",
)

FAILING = Control(
    "failing_label",
    "The failing label",
    "If one label blocks an item, the report says how many were let through or wrongly blocked.",
)
QUESTION_TYPES = {
    name: QuestionType(title, model)
    for model in get_args(Kinds)
    for name, title in model.titles.items()
}

NEW_QUESTION = {"annotation_type": "radio"}
FIRST_QUESTION = NEW_QUESTION | {"name": "label"}

QUESTION = Paragraph(
    "description", "Question", placeholder="Does the reply solve the customer's problem?", rows=2
)
NAME = Control("name", "Short name", "Names the question in reports and files.")
TYPE = Redrawing(
    "annotation_type", "Type", options={name: kind.title for name, kind in QUESTION_TYPES.items()}
)
GUIDELINES = Paragraph(
    "guidelines",
    "Guidelines",
    "How to decide hard cases, in Markdown. Give examples as a table, or on lines that start "
    "with >. People and judges both get them.",
    rows=5,
)


class QuestionsStep(ListStep):
    slug = "questions"
    title = "Questions"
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
        asked = Several("schemas", "Ask only", "With none ticked, all are asked.", options=names)
        return bind(JudgeCalibration, CALIBRATION, asked)

    def pairs(self) -> list[Control]:
        """What a pairwise question needs of the data."""
        if not any(len(_type_of(row).model.orders) > 1 for row in self.rows):
            return []
        columns = DataStep(self.document, self.services).columns
        answers = Several(
            "response_keys",
            "The two answers",
            "Tick two columns. The first is answer A in reports; people see them on random sides.",
            options=columns,
        )
        rule = Choice(
            "inconsistent",
            "If a judge changes its mind when they are swapped",
            options={"tie": "Count it as a tie", "exclude": "Count it as no verdict"},
        )
        return [
            *bind(ItemProperties, PROPERTIES, answers),
            *bind(PairwiseRules, (*CALIBRATION, "pairwise"), rule),
        ]

    def read(self, form: MultiDict[str, str], uploads: MultiDict[str, FileStorage]) -> None:
        before = [_type_of(row) for row in self.rows]
        super().read(form, uploads)
        for row, was in zip(self.rows, before, strict=True):
            _forget_what_no_longer_applies(row, was)
        self._forget_unused_answers()

    def act(self, verb: str, subject: str) -> None:
        super().act(verb, subject)
        self._forget_unused_answers()

    def _forget_unused_answers(self) -> None:
        if not self.pairs():
            forget(self.document, (*PROPERTIES, "response_keys"))

    def _section(self, number: int, row: Document) -> Card:
        kind, at = _type_of(row), (*self.rows_at, number)
        return Card(
            bind(kind.model, at, TYPE, NAME, QUESTION, *kind.controls),
            bind(kind.model, at, GUIDELINES, *kind.folded),
        )


def _type_of(row: Document) -> QuestionType:
    return QUESTION_TYPES.get(row.get("annotation_type", ""), QUESTION_TYPES["radio"])


def _forget_what_no_longer_applies(row: Document, was: QuestionType) -> None:
    now = _type_of(row)
    for control in (*was.controls, *was.folded):
        if control not in (*now.controls, *now.folded):
            row.pop(control.key, None)
