"""Turns a tool's results into a study: items, questions, recorded verdicts and human labels."""

from collections import Counter
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import JsonValue

from blindcal.config.sampling import Sampling
from blindcal.errors import InputError
from blindcal.files.table import as_text
from blindcal.files.writing import Rows, as_jsonl, write_whole
from blindcal.formats.results.base import Grade, GradedOutput
from blindcal.formats.results.metrics import ASK_LABEL, PASS_FAIL, Metric, explained
from blindcal.formats.results.reading import Results
from blindcal.items.formats import Format
from blindcal.items.parts import parse
from blindcal.messages import Message, message, plural

TEXT, CRITERIA = "output", "criteria"
CONTEXT = ("input", "context", "reference", CRITERIA)
UNNAMED_RATER = "unnamed"
MOST_VOTES = 100

NO_SUCH_METRIC = message(
    "results_metric_unknown", "There is no metric named “{name}”. The metrics are: {names:commas}."
)
UNUSABLE = message("results_metric_unusable", "“{name}” cannot be a question, because {problem}.")
UNGRADED = plural(
    "left_out_ungraded",
    "{count:,} output has no grade on the metrics that are kept.",
    "{count:,} outputs have no grade on the metrics that are kept.",
)
NOT_A_LABEL = plural(
    "left_out_human_scores",
    "{count:,} grade by a person is not one of its question's labels.",
    "{count:,} grades by people are not among their question's labels.",
)
PARTLY_GRADED = message(
    "results_partly_graded",
    "“{metric}” was graded on only {graded:,} of the {total:,} items. The others count as missing "
    "verdicts. To measure it on its own items, keep only this metric.",
)
COMPARISON = message("results_comparison_name", "{count:,} systems from {tool}")
ONE_JUDGE = message(
    "results_one_judge", "The metrics have different graders. The report calls them all “{judge}”."
)
NOT_BLIND = plural(
    "results_labels_not_blind",
    "{count:,} human label is kept. It was made beside the judge's verdict, "
    "so it is marked as not blind and counts in no figure.",
    "{count:,} human labels are kept. They were made beside the judge's "
    "verdicts, so they are marked as not blind and count in no figure.",
)
REWORD = message(
    "results_reword",
    "The file does not say what the judge was asked, so a question is named after its metric. "
    "Reword it before people label.",
)
NO_JUDGE = message(
    "results_without_judge",
    "There is no verdict to measure, so the study has one question with the labels pass and fail. "
    "Change it to your own question, and add your judge.",
)


def usual_metrics(results: Results) -> list[str]:
    """Those of judges or, where there are none, those of code."""
    usable = [each for each in results.metrics.values() if not each.problem]
    return [each.name for each in usable if each.is_judged] or [each.name for each in usable]


class ImportedStudy:
    def __init__(self, results: Results, metrics: Collection[str]) -> None:
        for name in metrics:
            if name not in results.metrics:
                raise InputError(NO_SUCH_METRIC(name=name, names=list(results.metrics)))
            if problem := results.metrics[name].problem:
                raise InputError(UNUSABLE(name=name, problem=problem))
        self.results = results
        self.metrics = {name: each for name, each in results.metrics.items() if name in metrics}
        self.items = self.human_labels = 0
        self.left_out = Counter(results.left_out)
        self._columns: dict[str, set[Format]] = {}
        """Those that hold anything, and the formats of their cells."""
        self._groups: set[str] = set()

    def write(self, folder: Path) -> dict[str, Any]:
        """Writes the tables, and returns the config. Counts and `notes` are whole only after it."""

        def keep(name: str, rows: Rows) -> str:
            # A tool may have cut a text in the middle of a character.
            lines = (line.encode(errors="replace").decode() for line in as_jsonl([], rows))
            write_whole(folder / name, lines)
            return name

        items = keep("items.jsonl", self._items())
        calibration: dict[str, Any] = {}
        if self.metrics:
            calibration["recorded"] = [keep("verdicts.jsonl", self._verdicts())]
        if scores := self._scores():
            calibration["scores"] = scores
        if labels := list(self._labels()):
            calibration["human"] = {"labels": [keep("labels.jsonl", labels)]}
        calibration["sampling"] = {"sample_size": min(Sampling().sample_size, self.items)}
        starter = {"annotation_type": "radio", "name": "label", "description": str(ASK_LABEL)}
        return {
            "annotation_task_name": self._name(),
            "data_files": [items],
            "item_properties": self._properties(),
            "annotation_schemes": [each.question for each in self.metrics.values()]
            or [starter | {"labels": explained(PASS_FAIL)}],
            "judge_calibration": calibration,
        }

    @property
    def notes(self) -> Iterator[Message]:
        if not self.metrics:
            yield NO_JUDGE
        elif not all(each.has_known_question for each in self.metrics.values()):
            yield REWORD
        if self._shared_name:
            yield ONE_JUDGE(judge=self._shared_name)
        for each in self.metrics.values():
            if each.outputs < self.items:
                yield PARTLY_GRADED(metric=each.name, graded=each.outputs, total=self.items)
        if self.human_labels:
            yield NOT_BLIND(count=self.human_labels)

    @cached_property
    def _shared_name(self) -> str | None:
        """A judge answers every question, so graders that each have their own metrics are one."""
        graders = {tuple(each.graders) for each in self.metrics.values()}
        is_shared = len(graders) > 1 and all(len(each) == 1 for each in graders)
        return f"{self.results.tool.name} judges" if is_shared else None

    def _judge(self, metric: Metric, by: str) -> str:
        known = by if by in metric.graders else next(iter(metric.graders))
        return self._shared_name or known or f"{self.results.tool.name} judge"

    def _graded(self) -> Iterator[tuple[GradedOutput, list[Grade]]]:
        for output in self.results.outputs():
            grades = [each for each in output.grades if each.metric in self.metrics]
            if not self.metrics or any(each.grader != "person" for each in grades):
                yield output, grades

    def _items(self) -> Rows:
        for output, grades in self._graded():
            shown = {key: _shown(key, value) for key, value in output.shown.items()}
            varying = (each for each in grades if len(self.metrics[each.metric].rubrics) > 1)
            rubrics = {f"{each.metric}: {each.question}": None for each in varying if each.question}
            shown[CRITERIA] = "\n\n".join(rubrics)
            for key in filter(shown.get, shown):
                self._columns.setdefault(key, set()).add(parse(as_text(shown[key])).format)
            self._groups.add(group := output.group or output.id)
            self.items += 1
            hidden = {"system": output.system, "group": group, "metadata": dict(output.metadata)}
            yield {"id": output.id, TEXT: ""} | {k: v for k, v in (shown | hidden).items() if v}
        self.left_out[UNGRADED] = self.results.count - self.items

    def _verdicts(self) -> Rows:
        for output, grades in self._graded():
            votes: Counter[tuple[str, str]] = Counter()
            for grade in (each for each in grades if each.grader != "person"):
                metric = self.metrics[grade.metric]
                judge = self._judge(metric, grade.by)
                row = {"item_id": output.id, "judge": judge, "scheme": metric.name}
                # An empty label, like an empty score, is a missing verdict.
                label = {} if metric.scoring else {"label": metric.label_of(grade) or ""}
                if (sample := votes[judge, metric.name]) < MOST_VOTES:
                    yield (
                        row
                        | label
                        | {"sample": sample, "score": grade.score, "reason": grade.reason}
                    )
                votes[judge, metric.name] += 1

    def _labels(self) -> Rows:
        for output, grades in self._graded():
            by_people = (each for each in grades if each.grader == "person" and not each.has_failed)
            latest = {(each.by or UNNAMED_RATER, each.metric): each for each in by_people}
            for (rater, name), grade in latest.items():
                if label := self.metrics[name].label_of(grade):
                    self.human_labels += 1
                    given = {"item_id": output.id, "rater": rater, "scheme": name, "label": label}
                    yield given | {"status": "unblinded"}
                else:
                    self.left_out[NOT_A_LABEL] += 1

    def _scores(self) -> dict[str, Any]:
        by_judge: dict[str, dict[str, Any]] = {}
        for metric in (each for each in self.metrics.values() if each.scoring):
            for by in metric.graders:
                by_judge.setdefault(self._judge(metric, by), {})[metric.name] = dict(
                    metric.scoring or {}
                )
        if len(self.metrics) == 1:
            return {judge: next(iter(own.values())) for judge, own in by_judge.items()}
        return {judge: {"questions": own} for judge, own in by_judge.items()}

    def _name(self) -> str:
        results = self.results
        if len(results.paths) > 1 and len(results.systems) > 1:
            # Each file is named after one system, and annotators see the study's name.
            return str(COMPARISON(count=len(results.systems), tool=results.tool.name))
        return results.paths[0].stem[:200]

    def _properties(self) -> dict[str, Any]:
        properties: dict[str, Any] = {
            "text_key": TEXT,
            "context_keys": [key for key in CONTEXT if key in self._columns],
        }
        # A column that mixes chats and texts is left to be read by each cell's shape.
        alike = {key: min(found) for key, found in self._columns.items() if len(found) == 1}
        if formats := {key: each for key, each in alike.items() if each in ("chat", "passages")}:
            properties["formats"] = formats
        if len(self.results.systems) > 1:
            properties["system_keys"] = ["system"]
        if len(self._groups) < self.items:
            properties["group_key"] = "group"
        return properties


def _shown(column: str, value: JsonValue) -> JsonValue:
    if not isinstance(value, list):
        return as_text(value)
    if column == "context":
        return value
    # A message that only calls a tool may have no content, and is a turn all the same.
    return [
        each | {"content": each.get("content")}
        if isinstance(each, dict) and "role" in each
        else each
        for each in value
    ]
