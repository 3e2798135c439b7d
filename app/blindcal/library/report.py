"""A finished report, for programs."""

import json
from collections.abc import Collection
from os import PathLike
from pathlib import Path
from typing import Any, TypedDict

from blindcal.decisions.results import JudgeResult
from blindcal.decisions.standing import Standing, worst
from blindcal.errors import BlindcalError, InputError
from blindcal.files.writing import write_whole
from blindcal.library.notebook import framed
from blindcal.messages import Message, message, sentences
from blindcal.report.files import WrittenReport
from blindcal.report.summary import about_systems, headline_rows, scores, verdict_warnings

NO_LABELS = message(
    "library_no_labels",
    "The judges' replies are stored, but there are no human labels to compare them with yet. "
    "Label the sample with `blindcal serve`, or give files or frames of labels under "
    "judge_calibration.human.labels, with the columns item_id, rater, scheme and label. "
    "Then call blindcal.run again.",
)
WHICH_QUESTION = message("library_which_question", "Pass scheme= with one of: {names:commas}.")
WHICH_JUDGE = message(
    "library_which_judge", "This report has no judge named {name}. It has {names:commas}."
)
NOT_A_FOLDER = message(
    "library_save_needs_folder",
    "save() writes three files into a folder, and {path} names a file. Give a folder.",
)


class SummaryRow(TypedDict):
    scheme: str
    judge: str
    status: Standing
    metric: str
    value: float | None
    low: float | None
    high: float | None
    n: int
    accuracy_all: float | None
    accuracy_all_n: int
    cost_per_thousand_items: float | None
    median_seconds: float | None
    is_cheapest: bool
    smallest_k: int | None
    reason: str


class Report:
    """What `audit` and `run` return."""

    def __init__(self, written: WrittenReport | None) -> None:
        if written is None:
            raise BlindcalError(NO_LABELS)
        self._document, folder, names = written
        self._names = names
        # Read now: a later run may write to the same folder.
        self._files = {
            name: (folder / name).read_bytes().decode()
            for name in (names.report_html, names.report_json, names.labels)
        }

    @property
    def status(self) -> Standing:
        """The worst standing of any judge on any question, as in `blindcal gate`."""
        return worst(each.standing for each in self._document.verdicts.values())

    @property
    def warnings(self) -> list[str]:
        """What must be read together with `status`, such as that the raters disagree."""
        return [str(each) for each in verdict_warnings(self._document)]

    @property
    def comparison(self) -> list[str]:
        """Which system is better, in sentences. The figures are in `judge(name).differences`."""
        questions = self._document.schemes.values()
        return [str(line) for each in questions for line in about_systems(each)]

    def judge(self, name: str, scheme: str | None = None) -> JudgeResult:
        """One judge's figures. `scheme` picks the question, where there are several."""
        questions = self._document.schemes
        only = next(iter(questions)) if len(questions) == 1 else None
        judges = questions[_one_of(questions, scheme or only, WHICH_QUESTION)].judges
        return judges[_one_of(judges, name, WHICH_JUDGE)]

    def summary(self) -> list[SummaryRow]:
        """A flat row for each question and judge. Every row has the same keys."""
        rows = []
        for scheme, question in self._document.schemes.items():
            for name, judge in question.ranked:
                metric = question.headline_of(judge)
                verdict, figure = judge.verdict, judge.deciding.figure(metric)
                cost, advice = judge.cost, question.cost_advice
                smallest = advice.smallest_k.get(name) if advice else None
                row: SummaryRow = {
                    "scheme": scheme,
                    "judge": name,
                    "status": verdict.standing,
                    "metric": metric,
                    "value": figure.value,
                    "low": figure.low,
                    "high": figure.high,
                    "n": figure.n,
                    "accuracy_all": judge.deciding.accuracy_all.value,
                    "accuracy_all_n": judge.deciding.accuracy_all.n,
                    "cost_per_thousand_items": cost.per_thousand_items if cost else None,
                    "median_seconds": cost.median_seconds if cost else None,
                    "is_cheapest": advice is not None and advice.cheapest == name,
                    "smallest_k": smallest.k if smallest else None,
                    "reason": str(sentences(verdict.reason, *verdict.warnings)),
                }
                rows.append(row)
        return rows

    def to_dict(self) -> dict[str, Any]:
        """`report.json`."""
        document: dict[str, Any] = json.loads(self._files[self._names.report_json])
        return document

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write `report.html`, `report.json` and `llm_labels.jsonl`. Returns the page's path."""
        folder = Path(folder)
        if folder.is_file() or folder.suffix in {Path(name).suffix for name in self._files}:
            raise InputError(NOT_A_FOLDER(path=str(folder)))
        for name, text in self._files.items():
            write_whole(folder / name, [text])
        return folder / self._names.report_html

    def __repr__(self) -> str:
        table = _aligned(headline_rows(self._document))
        scored = map(str, scores(self._document))
        return "\n".join([self._title, *table, *scored, *self.comparison, *self.warnings])

    def _repr_html_(self) -> str:
        """What Jupyter shows."""
        return framed(self._files[self._names.report_html], self._title, repr(self))

    @property
    def _title(self) -> str:
        caution = ", with warnings" if self.warnings else ""
        return f"Report of {self._document.run.study!r}: {self.status}{caution}"


def _aligned(rows: list[dict[str, str]]) -> list[str]:
    columns = [[name, *(row[name] for row in rows)] for name in (rows[0] if rows else ())]
    padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
    return ["  ".join(line).rstrip() for line in zip(*padded, strict=True)]


def _one_of(known: Collection[str], name: str | None, otherwise: Message) -> str:
    """Case matters only where it tells two names apart, as for the columns of a table."""
    alike = [each for each in known if name and each.casefold() == name.casefold()]
    if name not in alike and len(alike) != 1:
        raise InputError(otherwise(name=name, names=list(known)))
    return name if name in alike else alike[0]
