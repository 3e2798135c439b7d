"""What the page and the terminal pick out of `report.json`."""

from collections.abc import Mapping
from functools import reduce
from math import ceil
from operator import getitem
from statistics import median
from typing import Any

from blindcal.analysis.agreement import section_for
from blindcal.decisions.requirements import WORST_FIRST
from blindcal.wording import listed, number, with_interval

Ranked = list[tuple[str, dict[str, Any]]]
SHADES = 4
MANY_FLIPS = 0.2
BIASES = {
    "position": "Position",
    "length": "Length",
    "headings": "Headings",
    "lists": "Lists",
    "bold": "Bold text",
    "self_preference": "Its own family",
}


def ranked_judges(scheme: Mapping[str, Any]) -> Ranked:
    """Most often right first, whatever order the stored JSON kept."""
    return sorted(scheme["judges"].items(), key=lambda entry: (entry[1]["rank"] or 0, entry[0]))


def by_merit(scheme: Mapping[str, Any]) -> Ranked:
    """The judge to use comes first. The share right alone would favour the commonest label."""
    key = headlines(scheme)[0][0]

    def merit(judge: Mapping[str, Any]) -> tuple[int, float]:
        score = (judge[key]["value"] or 0) * (judge["coverage"]["value"] or 0)
        return WORST_FIRST.index(judge["verdict"]["status"]), round(score, 12)

    return sorted(ranked_judges(scheme), key=lambda each: merit(each[1]), reverse=True)


def headlines(scheme: Mapping[str, Any]) -> list[tuple[str, str]]:
    """The key and title of each of a judge's main figures."""
    return list(section_for(scheme["kind"]).HEADLINES.items())


def required_of(scheme: Mapping[str, Any], run: Mapping[str, Any]) -> float | None:
    """What the requirements ask of the charted figure."""
    section = section_for(scheme["kind"])
    charted = next(iter(section.HEADLINES))
    setting = next(name for name, key in section.REQUIREMENTS.items() if key == charted)
    required: float | None = run["requirements"][setting]
    return required


def headline_rows(report: dict[str, Any]) -> list[dict[str, str]]:
    """A row per question and judge, best first. Every row has the same columns."""
    rows = []
    for name, scheme in report["schemes"].items():
        key, title = headlines(scheme)[0]
        rows += [
            {
                "Question": name,
                "Judge": judge,
                "Verdict": figures["verdict"]["status"],
                "Right": number(figures["accuracy_all"]["value"]),
                "Agreement (95% interval)": f"{title.lower()} {with_interval(figures[key])}",
                "Items": f"{figures[key]['n']:,} of {scheme['counts']['gold']:,}",
            }
            for judge, figures in ranked_judges(scheme)
        ]
    return rows


def answer(scheme: Mapping[str, Any]) -> str:
    """The finding, in a sentence or two."""
    statuses = {name: judge["verdict"]["status"] for name, judge in by_merit(scheme)}
    if not statuses:
        return "This run has no judges, so the report covers the people only."
    if not scheme["counts"]["gold"]:
        return "There is no gold to compare the judges with yet."
    passed = [name for name, status in statuses.items() if status == "pass"]
    failed = [name for name, status in statuses.items() if status == "fail"]
    if len(passed) == 1:
        others = " No other judge is shown to." if len(statuses) > 1 else ""
        return f"{passed[0]} meets the requirements.{others}"
    if passed:
        return (
            f"{len(passed)} of {len(statuses)} judges meet the requirements, "
            f"and {passed[0]} is the best choice on this evidence."
        )
    if len(failed) == len(statuses):
        subject = f"{failed[0]} does not meet" if len(failed) == 1 else "No judge meets"
        return f"{subject} the requirements."
    undecided = [name for name in statuses if name not in failed]
    subject = f"{undecided[0]} meets" if len(undecided) == 1 else "any judge meets"
    ruled_out = f" It does rule out {listed(failed)}." if failed else ""
    return f"The evidence does not yet settle whether {subject} the requirements.{ruled_out}"


def chart_rows(scheme: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The judges' first headline figure, then the two levels to hold it against."""
    key = headlines(scheme)[0][0]
    rows = [(name, True, judge[key]) for name, judge in ranked_judges(scheme)]
    rows += [
        (f"{name}, sealed items", True, judge["sealed"][key])
        for name, judge in ranked_judges(scheme)
        if judge["sealed"]
    ]
    rows.append(("Person with person", False, scheme["humans"]["level"]))
    # Its kappa is 0 by definition, so an interval would only show the pseudo-items.
    baseline = scheme["baseline"][key] | ({"low": None, "high": None} if "kappa" in key else {})
    rows.append((f"Always “{scheme['baseline']['label']}”", False, baseline))
    return [
        {"name": name, "is_judge": is_judge, **figure}
        for name, is_judge, figure in rows
        if figure["value"] is not None
    ]


def shaded_rows(confusion: Mapping[str, Any]) -> list[tuple[str, list[tuple[int, int]]]]:
    """Each gold label's counts, each with a shade from 0 to `SHADES` for its share of the row."""
    rows = []
    for label, counts in zip(confusion["labels"], confusion["counts"], strict=True):
        total = sum(counts) or 1
        rows.append((label, [(count, ceil(SHADES * count / total)) for count in counts]))
    return rows


def summarise_pairs(pairs: list[dict[str, Any]], key: str) -> dict[str, Any]:
    """The pairs that share items, most shared first, and their median figure."""
    shown = sorted((pair for pair in pairs if pair[key]["n"]), key=lambda pair: -pair[key]["n"])
    values = [value for pair in shown if (value := pair[key]["value"]) is not None]
    typical = median(values) if values else None
    return {"shown": shown, "apart": len(pairs) - len(shown), "median": typical}


def grouped(judges: Ranked, *path: str) -> dict[str, list[str]]:
    """Each sentence found at this path once, with the judges that it concerns."""
    notes: dict[str, list[str]] = {}
    for name, judge in judges:
        if note := reduce(getitem, path, judge):
            notes.setdefault(str(note), []).append(name)
    return notes


def confidence_varies(judges: Ranked) -> bool:
    return any(len(judge["calibration"]["levels"]) > 1 for _, judge in judges)


def too_many_flips(judge: Mapping[str, Any]) -> float | None:
    """The share of pairs that flip on a swap, if that calls for a better prompt."""
    kept: float | None = judge["swap"]["consistency"]["value"] if "swap" in judge else None
    return 1 - kept if kept is not None and round(1 - kept, 9) > MANY_FLIPS else None


def best_first(ranking: Mapping[str, Any], otherwise: Mapping[str, Any]) -> list[str]:
    return sorted(
        ranking, key=lambda name: -(ranking[name]["value"] or otherwise[name]["value"] or 0)
    )


def biases_of(judge: Mapping[str, Any]) -> list[str]:
    audits = judge["biases"]["audits"] if judge["biases"] else {}
    return [BIASES[key] for key, audit in audits.items() if audit["finding"] == "bias"]
