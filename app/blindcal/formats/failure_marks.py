"""What scripts write in place of a verdict when a judge fails: error texts and codes such as -1."""

import re
from collections.abc import Collection

from blindcal.text import word_count

ERROR_MESSAGE = re.compile(
    r"^\W*[a-z.]*(error|exception)\s*[:(]|^traceback\b|^__invalid__$"
    r"|^\W*((not|un)[ _-]?parse?able|pars(e|ing)[ _-](error|failed|failure))\W*$"
)
FAILURE_WORD = re.compile(
    r"error|exception|timed?.?out|invalid|refus|pars(e|ing|able)|unread|malformed|rate.?limit"
    r"|missing|undefined|unavailable|truncated|blocked|filter|abstain|cancel|exceeded"
    r"|\bno.(answer|response|verdict|result|output|label|score)|\w[ _-]fail|fail\w*[ _-]to"
    r"|错误|异常|超时|失败|无法|无效"
)
PROGRAM_TOKEN = re.compile(r"^(__.*__|<.*>|\[.*\]|\{.*\}|\(.*\)|#.*|err|nil|-?inf)$")
LONGEST_LABEL = 3
"""In words. Anything over twice as long as people's labels is more likely a reply."""
NINES = re.compile(r"-?9+")
GAP = 3


def is_error_message(text: str, labels: Collection[str]) -> bool:
    """Beyond doubt. `labels` are those that people use, which may well be kinds of error."""
    return bool(ERROR_MESSAGE.search(text)) and not any(map(FAILURE_WORD.search, labels))


def may_be_failure(text: str, labels: Collection[str]) -> bool:
    """For words that only a judge wrote."""
    longest = max(map(word_count, labels), default=LONGEST_LABEL)
    is_a_reply = word_count(text) > max(LONGEST_LABEL, 2 * longest)
    return is_a_reply or bool(FAILURE_WORD.search(text) or PROGRAM_TOKEN.search(text))


def may_be_code(number: float, others: Collection[float], *, needs_gap: bool = False) -> bool:
    """Whether it is a code such as -1, 0 or 99, beside the other ratings."""
    if not others or min(others) <= number <= max(others):
        return False
    gap = min(abs(number - each) for each in others)
    if NINES.fullmatch(f"{number:g}") and gap >= GAP:
        return True
    is_below = number <= 0 <= min(others) and float(number).is_integer()
    return is_below and (gap > 1 or not needs_gap)


def codes_among_scores(scores: Collection[float]) -> set[float]:
    """A lone negative whole number, or nines that are far from every other score."""
    values = sorted(set(scores))
    if len(values) < GAP:
        return set()
    (low, second), (top, high) = values[:2], values[-2:]
    codes = {low} if low < 0 <= second and float(low).is_integer() else set()
    for end, rest in ((low, [second, high]), (high, [low, top])):
        if NINES.fullmatch(f"{end:g}") and abs(end) > 5 * max(1, *map(abs, rest)):
            codes.add(end)
    return codes
