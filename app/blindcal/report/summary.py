"""What the page, the terminal and the library pick out of a report."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import ceil
from operator import attrgetter
from statistics import median

from blindcal.analysis.agreement.judges import ConfusionMatrix
from blindcal.analysis.agreement.raters import RaterPair
from blindcal.decisions.results import JudgeResult, QuestionResult, RunResult
from blindcal.messages import Message, message, sentences
from blindcal.number_formats import number, with_interval
from blindcal.stats.figure import Figure

Ranked = list[tuple[str, JudgeResult]]
SHADES = 4

NO_JUDGES = message(
    "answer_no_judges", "This run has no judges, so the report covers the people only."
)
NO_GOLD = message("answer_no_gold", "There is no gold to compare the judges with yet.")
ONE_PASSES = message("answer_one_passes", "{judge} meets the requirements.")
NO_OTHER = message("answer_no_other", "It is the only judge that passes.")
SOME_PASS = message(
    "answer_some_pass",
    "{passed} of {judges} judges meet the requirements, and {best} is the best choice on this "
    "evidence.",
)
ONE_FAILS = message("answer_one_fails", "{judge} does not meet the requirements.")
ALL_FAIL = message("answer_all_fail", "No judge meets the requirements.")
ONE_UNSETTLED = message(
    "answer_one_unsettled",
    "The evidence does not yet settle whether {judge} meets the requirements.",
)
UNSETTLED = message(
    "answer_unsettled", "The evidence does not yet settle whether any judge meets the requirements."
)
OUT_OF_DATE = message("answer_stale", "This report no longer holds for {judges:and}.")
WARNING = message("verdict_warning", "Warning ({question}; {judges:commas}): {warning}")
RULED_OUT = message("answer_ruled_out", "It does rule out {judges:and}.")


@dataclass(frozen=True)
class PairsSummary:
    shown: list[RaterPair]
    """The pairs that share items, most shared first."""
    apart: int
    median: float | None


def headline_rows(report: RunResult) -> list[dict[str, str]]:
    """A row per question and judge, best first. Every row has the same columns."""
    rows = []
    for name, question in report.schemes.items():
        key = question.section.headline
        title = question.section.headlines[key].lower()
        rows += [
            {
                "Question": name,
                "Judge": judge,
                "Verdict": found.verdict.standing,
                "Right": number(found.accuracy_all.value),
                "Agreement (95% interval)": f"{title} {with_interval(found.figure(key))}",
                "Items": f"{found.figure(key).n:,} of {question.counts.gold:,}",
            }
            for judge, found in question.ranked
        ]
    return rows


def verdict_warnings(report: RunResult) -> list[Message]:
    """Each sentence that qualifies a verdict, once, with the judges that it concerns."""
    concerned: dict[tuple[str, Message], list[str]] = {}
    for (scheme, name), verdict in report.verdicts.items():
        for warning in filter(None, [verdict.stale, *verdict.warnings]):
            concerned.setdefault((scheme, warning), []).append(name)
    return [
        WARNING(judges=names, question=scheme, warning=warning)
        for (scheme, warning), names in concerned.items()
    ]


def answer(question: QuestionResult) -> Message:
    """The finding, in a sentence or two."""
    statuses = {name: judge.verdict.standing for name, judge in question.by_merit}
    if not statuses:
        return NO_JUDGES
    if not question.counts.gold:
        return NO_GOLD
    stale = [name for name in statuses if statuses[name] == "stale"]
    current = {name: status for name, status in statuses.items() if name not in stale}
    return sentences(
        OUT_OF_DATE(judges=stale) if stale else None, _answer(current) if current else None
    )


def _answer(statuses: Mapping[str, str]) -> Message:
    passed, failed, undecided = (
        [name for name in statuses if statuses[name] == status]
        for status in ("pass", "fail", "inconclusive")
    )
    if len(passed) == 1:
        return sentences(ONE_PASSES(judge=passed[0]), NO_OTHER if len(statuses) > 1 else None)
    if passed:
        return SOME_PASS(passed=len(passed), judges=len(statuses), best=passed[0])
    if not undecided:
        return ONE_FAILS(judge=failed[0]) if len(failed) == 1 else ALL_FAIL
    unsettled = ONE_UNSETTLED(judge=undecided[0]) if len(undecided) == 1 else UNSETTLED
    return sentences(unsettled, RULED_OUT(judges=failed) if failed else None)


def shaded_rows(confusion: ConfusionMatrix) -> list[tuple[str, list[tuple[int, int]]]]:
    """Each gold label's counts, each with a shade from 0 to `SHADES` for its share of the row."""
    rows = []
    for label, counts in zip(confusion.labels, confusion.counts, strict=True):
        total = sum(counts) or 1
        rows.append((label, [(count, ceil(SHADES * count / total)) for count in counts]))
    return rows


def summarise_pairs(pairs: list[RaterPair], key: str) -> PairsSummary:
    figure = attrgetter(key)
    shown = sorted((pair for pair in pairs if figure(pair).n), key=lambda pair: -figure(pair).n)
    values = [value for pair in shown if (value := figure(pair).value) is not None]
    return PairsSummary(shown, len(pairs) - len(shown), median(values) if values else None)


def grouped(judges: Ranked, path: str) -> dict[Message, list[str]]:
    """Each message found at this path once, with the judges that it concerns."""
    notes: dict[Message, list[str]] = {}
    for name, judge in judges:
        if note := attrgetter(path)(judge):
            notes.setdefault(note, []).append(name)
    return notes


def confidence_varies(judges: Ranked) -> bool:
    return any(len(judge.calibration.levels) > 1 for _, judge in judges)


def best_first(ranking: Mapping[str, Figure], otherwise: Mapping[str, Figure]) -> list[str]:
    return sorted(ranking, key=lambda name: -(ranking[name].value or otherwise[name].value or 0))
