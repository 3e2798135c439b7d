"""A simple judge that compares words and numbers. It cannot see a negation or do arithmetic."""

import ast
import json
import re

LEAST_OVERLAP = 0.5
TEXT_KEYS = ("text", "page_content", "content", "passage", "chunk", "snippet", "body")


def judge(item: dict[str, str]) -> dict[str, str]:
    passages = passages_in(item["passages"])
    known = words_in(" ".join([item["question"], *passages]))
    said = words_in(re.sub(r"\[\d+\]|```.*?```", "", item["answer"], flags=re.DOTALL))
    if numbers := sorted(word for word in said - known if word.isdigit()):
        return {"label": "unsupported", "reason": f"No passage has the number {numbers[0]}."}
    overlap = len(said & known) / max(len(said), 1)
    return {
        "label": "supported" if overlap >= LEAST_OVERLAP else "unsupported",
        "reason": f"{overlap:.0%} of the answer's words are in the question or the passages.",
    }


def passages_in(cell: str) -> list[str]:
    """The cell holds a list of texts or of documents, as JSON or as pandas writes it."""
    try:
        passages = json.loads(cell or "[]")
    except ValueError:
        passages = ast.literal_eval(cell)
    return [
        each if isinstance(each, str) else next(each[key] for key in TEXT_KEYS if key in each)
        for each in passages
    ]


def words_in(text: str) -> set[str]:
    return set(re.findall(r"\w{4,}|\d{2,}", text.lower()))
