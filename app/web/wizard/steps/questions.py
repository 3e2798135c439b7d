"""What people and judges are asked."""

from typing import NamedTuple

from app.config.settings import JudgeCalibration
from app.schemes.base import Scheme
from app.schemes.single_choice import SingleChoice
from app.web.wizard.controls import Choice, Control, LabelList, Paragraph, Several, bind
from app.web.wizard.document import CALIBRATION, Document, get
from app.web.wizard.steps.base import ListStep, Section


class QuestionType(NamedTuple):
    title: str
    model: type[Scheme]
    controls: tuple[Control, ...]


LABELS = LabelList(
    "labels",
    "Labels",
    "One on each line, at least two. To explain one, add a colon and its meaning.",
    "good: answers the question correctly\nbad: wrong or beside the point",
    rows=4,
)

QUESTION_TYPES = {
    "radio": QuestionType("One of a few labels", SingleChoice, (LABELS,)),
    "select": QuestionType("One of a long list", SingleChoice, (LABELS,)),
}

NEW_QUESTION = {"annotation_type": "radio"}
FIRST_QUESTION = NEW_QUESTION | {"name": "label"}

QUESTION = Paragraph(
    "description", "Question", placeholder="Does the reply solve the customer's problem?", rows=2
)
NAME = Control("name", "Short name", "Names the question in reports and files.")
TYPE = Choice(
    "annotation_type", "Type", options={name: kind.title for name, kind in QUESTION_TYPES.items()}
)
GUIDELINES = Paragraph(
    "guidelines", "Guidelines", "How to decide hard cases. People and judges both get them.", rows=5
)


class QuestionsStep(ListStep):
    slug = "questions"
    title = "Questions"
    rows_at = ("annotation_schemes",)
    rules = ((), rows_at)
    new_row = NEW_QUESTION

    def sections(self) -> list[Section]:
        return [self._section(number, row) for number, row in enumerate(self.rows)]

    def controls(self) -> list[Control]:
        return super().controls() + self.subset()

    def subset(self) -> list[Control]:
        """A config may ask only some of its questions; that choice then needs a control."""
        if not get(self.document, (*CALIBRATION, "schemas")):
            return []
        names = {row["name"]: row["name"] for row in self.rows if row.get("name")}
        asked = Several("schemas", "Ask only", "With none ticked, all are asked.", options=names)
        return bind(JudgeCalibration, CALIBRATION, asked)

    def _section(self, number: int, row: Document) -> Section:
        kind = QUESTION_TYPES.get(row.get("annotation_type", ""), QUESTION_TYPES["radio"])
        at = (*self.rows_at, number)
        return Section(
            bind(kind.model, at, QUESTION, *kind.controls, NAME),
            bind(kind.model, at, GUIDELINES, TYPE),
        )
