"""The table that Ragas's `to_pandas()` gives, saved as CSV, JSON, JSON Lines or Parquet."""

import math
import re
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path
from typing import Any

from blindcal.errors import InputError, reason_of
from blindcal.files.reading import read_table
from blindcal.files.table import Table, as_number, as_text
from blindcal.formats.results.base import Grade, GradedOutput, LeftOut, Tool
from blindcal.formats.results.peeking import first_columns, start_of
from blindcal.formats.results.showing import shown
from blindcal.formats.results.values import APP_FAILED, decoded, digest_of, distinct, users_own
from blindcal.messages import message, plural

FIELDS = (
    *("user_input", "retrieved_contexts", "reference_contexts", "response", "reference", "rubrics"),
    *("retrieved_context_ids", "reference_context_ids", "multi_responses", "reference_tool_calls"),
    *("reference_topics", "persona_name", "query_style", "query_length"),
)
BEFORE_0_2 = {
    "question": "user_input",
    "contexts": "retrieved_contexts",
    "answer": "response",
    "ground_truth": "reference",
}
JUDGES = re.compile(
    r"faithfulness|answer_(relevancy|correctness)|(llm_)?context_(precision|recall|utilization).*"
    r"|context_entity_recall|(factual_correctness|noise_sensitivity|topic_adherence|nv_).*"
    r"|agent_goal_accuracy|summary_score|\w+_rubrics|llm_sql_equivalence.*"
)
CODE = re.compile(
    r"exact_match|string_present|non_llm_.*|id_based_.*|(bleu|rouge|chrf|data_compare)_score.*"
    r"|(semantic|answer)_similarity|tool_call_(accuracy|f1)|faithfulness_with_hhem"
)
INDEX = re.compile(r"|index|Unnamed: \d+|__index_level_\d+__|column[ _]\d+", re.I)
BY_PEOPLE = re.compile(r"human|annotat|rater|gold|label", re.I)
DIALOGUE = re.compile(r"""type['"]+: ?['"]+human""")
ROLES = {"human": "user", "ai": "assistant"}
NOT_A_SCORE = message("ragas_not_a_score", "{where}, {column}: {problem}.")
TEXT_COLUMN = plural(
    "ragas_text_column",
    "{count:,} column holds text and no scores, so it is not a metric.",
    "{count:,} columns hold text and no scores, so they are not metrics.",
)


class Ragas(Tool):
    name = "Ragas"
    suffixes = (".csv", ".json", ".jsonl", ".parquet")

    def recognises(self, path: Path) -> bool:
        """Not a table to which people's labels were added: that is one for `blindcal audit`."""
        start = start_of(path)
        if path.suffix.lower() != ".parquet" and not re.search("user_input|question", start):
            return False
        columns = first_columns(path)
        others = [name for name in columns - {*FIELDS, *BEFORE_0_2} if not INDEX.fullmatch(name)]
        if not others or any(map(BY_PEOPLE.search, others)):
            return False
        if any(JUDGES.fullmatch(name) or CODE.fullmatch(name) for name in others):
            return "user_input" in columns or {"question", "contexts", "answer"} <= columns
        # Its metrics have the user's own names, so the rest must be just as Ragas writes it.
        has_more = columns & {"", "retrieved_contexts", "reference_contexts", "reference"}
        is_single_turn = "response" in columns and has_more
        if "user_input" not in columns or not (is_single_turn or DIALOGUE.search(start)):
            return False
        try:
            table = read_table(path)
            return "id" not in columns and all(_scores(table, name) for name in _others(table))
        except InputError:
            return False

    def read(self, paths: Sequence[Path], left_out: LeftOut) -> Iterator[GradedOutput]:
        found = (each for path in paths for each in _outputs(path, len(paths) > 1, left_out))
        return distinct(found, left_out)


def _outputs(
    path: Path, is_named: bool, left_out: LeftOut
) -> Iterator[tuple[Hashable, GradedOutput]]:
    table = read_table(path)
    if "user_input" not in table.columns:
        table = table.renamed({new: old for old, new in BEFORE_0_2.items() if old in table.columns})
    others = _others(table)
    scores = {name: found for name in others if (found := _scores(table, name))}
    left_out.update(TEXT_COLUMN for name in others if name not in scores)
    for number, row in enumerate(table.rows):
        cells, where = row.cells, table.where(row)
        dialogue = _dialogue(decoded(cells.get("user_input"), where))
        if not dialogue and "response" in table.columns and cells.get("response") in (None, ""):
            left_out[APP_FAILED] += 1
            continue
        rubric = _rubric(decoded(cells.get("rubrics"), where))
        grades = [
            Grade(
                name,
                "code" if CODE.fullmatch(name) else "judge",
                score=None if math.isnan(column[number]) else round(column[number], 8),
                question=rubric if "rubric" in name else "",
            )
            for name, column in scores.items()
        ]
        own_id = as_text(cells.get("id")) or str(number)
        context = decoded(cells.get("retrieved_contexts") or cells.get("reference_contexts"), where)
        output = GradedOutput(
            id=f"{path.stem}/{own_id}" if is_named else own_id,
            shown=shown(
                left_out,
                input=None if dialogue else cells.get("user_input"),
                context=context,
                reference=cells.get("reference"),
                # Without a response, only the retrieved passages were graded.
                output=dialogue or cells.get("response", context),
            ),
            grades=grades,
            system=path.stem if is_named else "",
            group=digest_of(dialogue[0] if dialogue else cells.get("user_input")),
            metadata=users_own({key: cells.get(key) for key in others if key not in scores}),
        )
        yield (path, number), output


def _others(table: Table) -> list[str]:
    return [
        name for name in table.columns if name not in (*FIELDS, "id") and not INDEX.fullmatch(name)
    ]


def _scores(table: Table, column: str) -> list[float]:
    """NaN for a failed call. Empty for a column of text."""
    scores, problems = [], []
    for row in table.rows:
        text = as_text(row.cells.get(column)).strip()
        try:
            scores.append(as_number("" if text.lower() == "nan" else text))
        except ValueError as error:
            where, problem = table.where(row), reason_of(error)
            problems.append(NOT_A_SCORE(where=where, column=column, problem=problem))
    if problems and sum(not math.isnan(each) for each in scores) >= len(problems):
        raise InputError(problems[0])
    return [] if problems else scores


def _dialogue(given: Any) -> list[dict[str, Any]]:
    if not isinstance(given, list):
        return []
    if not all(isinstance(each, dict) and {"type", "content"} <= each.keys() for each in given):
        return []
    return [each | {"role": ROLES.get(as_text(each["type"]), "tool")} for each in given]


def _rubric(given: Any) -> str:
    levels = given.items() if isinstance(given, dict) else ()
    return "\n".join(f"{name}: {as_text(text)}" for name, text in levels if text)


TOOL = Ragas()
