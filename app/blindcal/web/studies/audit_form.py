"""Reads the form of the audit page. Its fields also travel in the page's address."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from werkzeug.datastructures import MultiDict

from blindcal import languages
from blindcal.errors import InputError
from blindcal.files.reading import WORKBOOKS, read_table
from blindcal.files.table import Table
from blindcal.formats.sheet import Layout
from blindcal.formats.sheet.preview import Values
from blindcal.messages import message
from blindcal.runs.audit import BlindSample
from blindcal.schemes.language_files import listed_pattern
from blindcal.web.wizard.guesses import named_texts
from blindcal.web.wizard.uploads import peek_into

Form = MultiDict[str, str]

LIKELY = {
    "humans": re.compile(
        r"human|annotator|rater|expert|gold" + listed_pattern("human_columns"), re.IGNORECASE
    ),
    "judges": re.compile(r"judge|llm|verdict" + listed_pattern("judge_columns"), re.IGNORECASE),
}
NOT_LABELS = re.compile(
    r"reason|rationale|expla|comment|note|prompt|model|name|output|response|answer|(\b|_)id$"
    r"|confidence|token|cost|latency|time|error" + listed_pattern("other_columns"),
    re.IGNORECASE,
)
BAD_SIZE = message("audit_sample_size", "The number of items to label must be 1 or more.")


def table_in(path: Path, part: str | None) -> Table:
    """`part` is a sheet of a workbook, or a list in a JSON file."""
    if path.suffix.lower() in WORKBOOKS:
        return read_table(path, sheet=part)
    table = read_table(path, rows=part)
    is_one_record = not part and table.parts and len(table.lines) == 1
    return read_table(path, rows=table.parts[0]) if is_one_record else table


def guessed(table: Table, values: Mapping[str, Values]) -> Form:
    """Ticks the columns whose names say whose labels they hold, and chooses the judged text."""
    form = Form()
    for column, found in values.items():
        side = next((side for side, words in LIKELY.items() if words.search(column)), None)
        if side and not found.example and not NOT_LABELS.search(column):
            form.add(side, column)
    if not table.column("text") and (texts := named_texts(peek_into(table))):
        form["text"] = texts[0]
    return form


def layout_in(form: Form) -> Layout:
    judges = form.getlist("judges")
    names = ("id", "text", "length", "kind", "positive", "threshold", "group", "system")
    one: dict[str, Any] = {name: form.get(name) or None for name in names}
    return Layout(
        form.getlist("humans"),
        judges,
        scores=tuple(form.get(f"score:{judge}", "") for judge in judges),
        reasons=tuple(form.get(f"reason:{judge}", "") for judge in judges),
        slices=tuple(form.getlist("slices")),
        # A choice starts with =, so that “no label” can be told from no choice.
        mapping=tuple((word, choice[1:]) for word, choice in _under("map:", form)),
        requirements=tuple(_under("require:", form)),
        needs_labels=False,
        language=form.get("report_language") or languages.current(),
        **one,
    )


def sample_in(form: Form) -> BlindSample:
    usual = BlindSample()
    size = form.get("size", 0, int) if form.get("size") else usual.size
    if size < 1:
        raise InputError(BAD_SIZE)
    return BlindSample(form.get("question", "").strip() or usual.question, size)


def _under(prefix: str, form: Form) -> list[tuple[str, str]]:
    filled = ((name, value) for name, value in form.items() if value.strip())
    return [(name.removeprefix(prefix), value) for name, value in filled if name.startswith(prefix)]
