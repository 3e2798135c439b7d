"""Guesses what a file's columns are. A column that may hold a label or a verdict is never shown."""

import re
from statistics import fmean

from blindcal.files.table import as_text
from blindcal.schemes.language_files import listed_pattern, listed_words
from blindcal.schemes.reply import fold
from blindcal.text import UNSPACED_LETTER, half_width
from blindcal.web.wizard.document import Document
from blindcal.web.wizard.uploads import Peek

IDS = [
    "id",
    "item_id",
    "instance_id",
    "uid",
    "uuid",
    "example_id",
    "row_id",
    *listed_words("id_columns"),
]
ANSWERS = ["response", "answer", "reply", "output", "completion", "summary", "translation"]
ANSWERS += listed_words("answer_columns")
TEXTS = ["text", *ANSWERS, "content", "message", "body", "conversation", "messages", "caption"]
TEXTS += listed_words("text_columns")
PROMPTS = ["prompt", "question", "instruction", "query", "input", *listed_words("prompt_columns")]
CONTEXTS = [*PROMPTS, "context", "contexts", "source", "document", "passage", "passages", "article"]
CONTEXTS += listed_words("context_columns")
CONTEXT_ENDINGS = (*CONTEXTS, "message", "request", "history", "documents", "chunks", "image")
PAIR_ENDINGS = (("a", "b"), ("1", "2"))
LABELS = [
    "label",
    "gold",
    "truth",
    "verdict",
    "rating",
    "score",
    "sentiment",
    "class",
    "grade",
    "annotation",
    *listed_words("label_columns"),
]
"""In the order in which they are taken for the question's labels."""
GIVES_AWAY = re.compile(
    "|".join(LABELS) + "|judg|reason|rational|expla|critiq|eval|assess|predict|prefer|winner|chosen"
    "|reject|correct|expect|referen|target|human|rater|llm|gpt|claude|feedback|note|comment"
    "|justif|analy|thought|decision|result|pass(?!age)|fail|error"
    + listed_pattern("revealing_columns")
)
SCALE_SIZES = (5, 7, 10)
PROSE_LENGTH = 20


def guess_columns(file: Peek) -> Document:
    """As `item_properties`. It lacks the text if no column is safe to show."""
    guessed: Document = {}
    if ids := _named(file, IDS):
        guessed["id_key"] = ids[0]
    prompts, pair = _showable(file, PROMPTS), guess_pair(file)
    if pair and (asked := prompts or _showable(file, ["text", *CONTEXTS])):
        texts, guessed["response_keys"] = asked, pair
    else:
        texts = named_texts(file) or prompts or _only_prose(file)
    if texts:
        contexts = _contexts(file)
        contexts -= {texts[0], *ids, *guessed.get("response_keys", [])}
        guessed["text_key"] = texts[0]
        guessed["context_keys"] = [column for column in file.top.columns if column in contexts]
    return guessed


def named_texts(file: Peek) -> list[str]:
    """The columns whose names say that they hold the judged text, the likeliest first."""
    return _named(file, ["text"]) or _showable(file, TEXTS)


def guess_pair(file: Peek) -> list[str]:
    for stem in (*ANSWERS, "text"):
        for endings in PAIR_ENDINGS:
            if len(pair := _showable(file, [stem + ending for ending in endings])) == 2:
                return pair
    return []


def label_column(file: Peek) -> str | None:
    """A column of existing labels. One with a single value would tell every item's label."""
    for word in LABELS:
        for column, values in file.categories.items():
            is_measure = any(re.fullmatch(r"-?\d*[.,]\d+", fold(value)) for value in values)
            is_distinct = len(set(map(fold, values))) > 1
            if word in _plain(column) and is_distinct and not is_measure:
                return column
    return None


def guess_question(file: Peek) -> Document:
    """Only which labels exist is used, never which item has which."""
    if not (column := label_column(file)):
        return {}
    values = list({fold(value): value for value in file.categories[column]}.values())
    if len(values) > 2 and set(map(fold, values)) <= set(map(str, range(1, SCALE_SIZES[-1] + 1))):
        size = next(size for size in SCALE_SIZES if size >= max(int(fold(each)) for each in values))
        return {"annotation_type": "likert", "size": size}
    return {"labels": [{"name": value} for value in values]}


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", fold(name))


def _named(file: Peek, names: list[str]) -> list[str]:
    by_name = {_plain(column): column for column in file.top.columns}
    return [by_name[name] for name in map(_plain, names) if name in by_name]


def _showable(file: Peek, names: list[str]) -> list[str]:
    """An `answer` that is always yes or no, or an `output` that is a verdict, is a label."""
    return [column for column in _named(file, names) if not _holds_labels(file, column)]


def _holds_labels(file: Peek, column: str) -> bool:
    verdict = rf"""\W*(?:{"|".join(LABELS)}|reason\w*)["'*]*\s*[:=]|-?[\d.,]+$"""
    verdict += rf"|\W*(?:(?!){listed_pattern('revealing_columns')})\W*:"
    cells = map(half_width, _cells(file, column))
    return column in file.categories or all(re.match(verdict, cell, re.I) for cell in cells)


def _contexts(file: Peek) -> set[str]:
    """Only by a name that we know. Under any other, sentences could be a judge's reasons."""
    return {
        column
        for column in file.top.columns
        if re.split(r"[\W_]", column.casefold())[-1] in CONTEXT_ENDINGS
        and not (GIVES_AWAY.search(_plain(column)) or _holds_labels(file, column))
    }


def _only_prose(file: Peek) -> list[str]:
    """With two columns of prose, the wrong one could be an earlier judge's reasoning."""
    columns = file.top.columns
    prose = [
        column
        for column in columns
        if column not in _named(file, IDS)
        and fmean(map(_length, _cells(file, column) or [""])) >= PROSE_LENGTH
    ]
    only = columns if len(columns) == 1 else prose
    if len(only) != 1 or GIVES_AWAY.search(_plain(only[0])) or _holds_labels(file, only[0]):
        return []
    return only


def _length(text: str) -> int:
    """A Chinese character says as much as about three letters."""
    return len(text) + 2 * len(UNSPACED_LETTER.findall(text))


def _cells(file: Peek, column: str) -> list[str]:
    return [text for row in file.top.rows if (text := as_text(row.cells.get(column)).strip())]
