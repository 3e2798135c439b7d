"""Logs of Inspect: `.eval` archives and `.json` files."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from blindcal.errors import InputError
from blindcal.formats.results.archives import DAMAGED, archive_at
from blindcal.formats.results.base import Grade, GradedOutput, LeftOut, Tool
from blindcal.formats.results.peeking import first_keys
from blindcal.formats.results.showing import shown
from blindcal.formats.results.streaming import Cursor, json_file
from blindcal.formats.results.values import (
    APP_FAILED,
    UNKNOWN_VERSION,
    Names,
    Record,
    checked,
    digest_of,
    distinct,
    graded,
    users_own,
)
from blindcal.items.literals import as_list, with_strings
from blindcal.messages import message, plural

VERSION = 2
LETTERS = {"C": "correct", "I": "incorrect", "P": "partial", "N": "no answer"}
JUDGES = {
    "model_graded_qa": message(
        "inspect_question_qa", "Is the output correct: does it meet the criterion in the reference?"
    ),
    "model_graded_fact": message(
        "inspect_question_fact",
        "Is the output correct: does it contain the facts in the reference?",
    ),
}
"""What their default templates ask. A sample's target is shown as the reference."""
CODE = (
    *("answer", "choice", "exact", "f1", "includes", "match", "math", "pattern"),
    *("perplexity", "target_perplexity"),
)
FAILURES = ("grader_failed", "scoring_failed")
SET_ASIDE = ("excluded", "zeroed")
ATTACHMENT = re.compile(r"attachment://(\w+)")
INVALIDATED = plural(
    "inspect_invalidated",
    "{count:,} sample was marked invalid in Inspect.",
    "{count:,} samples were marked invalid in Inspect.",
)
NO_SAMPLES = message(
    "inspect_no_samples",
    "{name} has no samples. Run the evaluation again without --no-log-samples.",
)


class ScorerSpec(Record):
    name: str
    options: dict[str, Any] = {}

    @property
    def kind(self) -> str:
        return self.name.removeprefix("inspect_ai/")

    @property
    def rubric(self) -> str:
        parts = (self.options.get("template"), self.options.get("instructions"))
        return "\n\n".join(part.strip() for part in parts if isinstance(part, str))


class EvalSpec(Record):
    task: str
    model: str
    model_roles: dict[str, Any] = {}
    scorers: list[ScorerSpec] = []
    config: dict[str, Any] = {}

    def scorers_by_key(self) -> dict[str, ScorerSpec]:
        """A scorer that is used twice has the keys `name` and `name1`."""
        found, uses = {}, Counter[str]()
        for scorer in self.scorers:
            name = scorer.name.rpartition("/")[2]
            found[f"{name}{uses[name] or ''}"] = scorer
            uses[name] += 1
        return found

    def judge_of(self, scorer: ScorerSpec) -> str:
        role = self.model_roles.get(str(scorer.options.get("model_role", "grader")))
        given = scorer.options.get("model") or role or self.model
        return " + ".join(str(m.get("model") if isinstance(m, dict) else m) for m in as_list(given))


class SampleScore(Record):
    value: Any = None
    explanation: str = ""
    reason: str = ""
    metadata: Any = None
    provenance: dict[str, Any] | None = None
    history: list["SampleScore"] = []

    @property
    def model(self) -> str:
        match self.metadata:
            case {"grading": [*_, {"model": str(model)}]}:
                return model
        return ""

    @property
    def has_failed(self) -> bool:
        # Before 0.3.245, a grade that could not be read was stored as incorrect.
        return self.reason in FAILURES or self.explanation.startswith("Grade not found")


class ModelOutput(Record):
    completion: str = ""
    choices: list[dict[str, Any]] = []
    error: str = ""


class EvalSample(Record):
    id: str
    epoch: int = 1
    uuid: str = ""
    input: str | list[dict[str, Any]]
    choices: list[str] = []
    target: str | list[str] = ""
    messages: list[dict[str, Any]] = []
    output: ModelOutput = ModelOutput()
    scores: dict[str, SampleScore] = {}
    metadata: dict[str, Any] = {}
    error: dict[str, Any] | None = None
    invalidation: Any = None

    @property
    def answer(self) -> Any:
        if self.output.completion or not self.output.choices:
            return self.output.completion
        return [self.output.choices[0].get("message")]

    @property
    def has_scorer_raised(self) -> bool:
        return "await scorer(" in str((self.error or {}).get("traceback"))


class Inspect(Tool):
    name = "Inspect"
    suffixes = (".eval", ".json")
    label_sets = (tuple(LETTERS.values()),)
    questions = JUDGES

    def recognises(self, path: Path) -> bool:
        if path.suffix.lower() != ".json":
            return path.suffix.lower() == ".eval"
        return {"version", "eval.task"} <= first_keys(path)

    def read(self, paths: Sequence[Path], left_out: LeftOut) -> Iterator[GradedOutput]:
        return distinct(_outputs(paths, left_out), left_out)


def _outputs(paths: Sequence[Path], left_out: LeftOut) -> Iterator[tuple[Hashable, GradedOutput]]:
    metrics = Names()
    for path in paths:
        sample = None
        for run, sample in (_in_archive if path.suffix.lower() == ".eval" else _in_json)(path):
            if sample.invalidation:
                left_out[INVALIDATED] += 1
            elif _has_app_failed(sample):
                left_out[APP_FAILED] += 1
            else:
                output = _output(
                    run, sample, list(_grades(run, sample, metrics, left_out)), left_out
                )
                prefix = f"{run.task}/{run.model}/" if len(paths) > 1 else ""
                key = sample.uuid or (path, sample.id, sample.epoch)
                yield key, replace(output, id=prefix + output.id)
        if sample is None:
            raise InputError(NO_SAMPLES(name=path.name))


def _in_archive(path: Path) -> Iterator[tuple[EvalSpec, EvalSample]]:
    with archive_at(path) as archive:
        # A run that did not finish has no header.
        headers = [name for name in ("header.json", "_journal/start.json") if name in archive.names]
        if not headers:
            raise InputError(DAMAGED(name=path.name, cause="header.json is missing"))
        with archive.json(headers[0]) as cursor:
            next(cursor.documents(), None)
            run = _run(cursor.picked(("version", "eval")), path)
        for name in archive.names:
            if not (name.startswith("samples/") and name.endswith(".json")):
                continue
            if isinstance(whole := archive.whole(name), dict):
                fields = {key: whole[key] for key in EvalSample.model_fields if key in whole}
                yield run, _checked(fields, whole.get("attachments"), f"{path.name}: {name}")
            else:
                with archive.json(name) as cursor:
                    yield from ((run, _sample(cursor)) for _ in cursor.documents())


def _in_json(path: Path) -> Iterator[tuple[EvalSpec, EvalSample]]:
    header = {}
    with json_file(path) as cursor:
        for _ in cursor.documents():
            for key in cursor.members():
                if key in ("version", "eval"):
                    header[key] = cursor.value()
                if len(header) == 2:
                    break
            break
    run = _run(header, path)
    with json_file(path) as cursor:
        for _ in cursor.documents():
            for key in cursor.members():
                if key == "samples":
                    yield from ((run, _sample(cursor)) for _ in cursor.elements())


def _run(header: dict[str, Any], path: Path) -> EvalSpec:
    if (version := header.get("version")) != VERSION:
        raise InputError(
            UNKNOWN_VERSION(name=path.name, tool=Inspect.name, version=str(version), known=VERSION)
        )
    return checked(EvalSpec, header.get("eval"), path.name, Inspect.name)


def _sample(cursor: Cursor) -> EvalSample:
    """Events are skipped, and so are the attachments that only events use."""
    fields: dict[str, Any] = {}
    wanted, attachments = EvalSample.model_fields, None
    for key in cursor.members():
        if key in wanted:
            fields[key] = cursor.value()
        elif key == "attachments" and (used := _links_in(fields)):
            attachments = cursor.picked(used)
    return _checked(fields, attachments, cursor.name)


def _checked(fields: dict[str, Any], attachments: Any, where: str) -> EvalSample:
    if isinstance(attachments, dict) and _links_in(fields):
        fields = _resolved(fields, attachments)
    return checked(EvalSample, fields, where, Inspect.name)


def _links_in(fields: dict[str, Any]) -> set[str]:
    return set(ATTACHMENT.findall(to_json(fields).decode()))


def _resolved(value: Any, attachments: dict[str, Any]) -> Any:
    def attached(text: str) -> Any:
        link = ATTACHMENT.fullmatch(text)
        return attachments.get(link[1], text) if link else text

    return with_strings(value, attached)


def _has_app_failed(sample: EvalSample) -> bool:
    if sample.error is not None and not sample.has_scorer_raised:
        return True
    return not sample.answer and not any(m.get("role") == "assistant" for m in sample.messages)


def _output(
    run: EvalSpec, sample: EvalSample, grades: list[Grade], left_out: LeftOut
) -> GradedOutput:
    replies = [n for n, each in enumerate(sample.messages) if each.get("role") == "assistant"]
    # The built-in judges see only the input unless told otherwise. Other scorers can see it all.
    sees_history = any(
        scorer.options.get("include_history") or scorer.kind not in (*JUDGES, *CODE)
        for scorer in run.scorers
    )
    last = replies[-1] if replies else 0
    is_repeated = sample.epoch > 1 or run.config.get("epochs") not in (None, 1)
    return GradedOutput(
        id=f"{sample.id}/epoch-{sample.epoch}" if is_repeated else sample.id,
        shown=shown(
            left_out,
            input=sample.messages[:last] if sees_history and len(replies) > 1 else sample.input,
            context=[f"{chr(ord('A') + n)}) {each}" for n, each in enumerate(sample.choices)],
            reference=sample.target,
            output=sample.answer or sample.messages[last : last + 1],
        ),
        grades=grades,
        system=run.model,
        group=digest_of(run.task, sample.id, shown(LeftOut(), output=sample.input)),
        metadata=users_own(sample.metadata, grades),
    )


def _grades(
    run: EvalSpec, sample: EvalSample, metrics: Names, left_out: LeftOut
) -> Iterator[Grade]:
    scorers, scores = run.scorers_by_key(), dict(sample.scores)
    if sample.has_scorer_raised:  # scorers run in order, and those after it were never called
        scores |= {key: SampleScore() for key in [key for key in scorers if key not in scores][:1]}
    for key, score in scores.items():
        scorer = scorers.get(key) or ScorerSpec(name=key.rstrip("0123456789"))
        metric = metrics.of(key, scorer.rubric)
        first, *edits = score.history or [score]
        if len(score.history) == 1 or first.provenance:  # an edit added this score
            edits = score.history
        else:
            by = run.judge_of(scorer) if scorer.kind in JUDGES and key in scorers else first.model
            grade = Grade(metric, "code" if scorer.kind in CODE else "judge", by)
            grade = replace(grade, reason=first.explanation, question=scorer.rubric)
            yield from graded(grade, None if first.has_failed else _value(first.value), left_out)
        yield from _edited(metric, edits, left_out)


def _edited(metric: str, edits: list[SampleScore], left_out: LeftOut) -> Iterator[Grade]:
    """Each editor's last value. An edit without an author may be a script's."""
    latest = {
        str((edit.provenance or {}).get("author", "")): edit
        for edit in edits
        if edit.value != "UNCHANGED"
    }
    for author, edit in latest.items():
        if edit.reason not in SET_ASIDE:
            reason = "" if edit.explanation == "UNCHANGED" else edit.explanation
            grade = Grade(metric, "person" if author else "unknown", author, reason=reason)
            given = graded(grade, _value(edit.value), left_out)
            yield from (each for each in given if not each.has_failed)


def _value(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _value(each) for key, each in value.items()}
    return LETTERS.get(value, value) if isinstance(value, str) else value


TOOL = Inspect()
