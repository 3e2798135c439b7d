"""Marked stretches of text: matched one to one, and character by character."""

from functools import partial
from typing import Any, cast

import numpy as np

from app.report.confidence import calibrate
from app.report.overlaps import f1_among_people, f1_by_pair
from app.report.question import Comparison, Question
from app.schemes.span import Mark, Span, marks
from app.stats.figure import Figure
from app.stats.matching import best_matching
from app.stats.means import item_f1, mean, overlap, pooled_share

HEADLINES = {"span_f1": "Span F1", "char_f1": "Character F1"}
REQUIREMENTS = {"min_f1": "span_f1"}

NOT_FOR_SPANS = Figure(note="This needs one label an item; for spans, see F1 between people.")

Pair = tuple[list[Mark], list[Mark]]


def measure_judge(question: Question, comparison: Comparison) -> dict[str, Any]:
    least, design = cast(Span, question.scheme).min_iou, comparison.design
    pairs = [
        (marks(verdict.label), marks(gold))
        for verdict, gold in zip(comparison.verdicts, comparison.gold, strict=True)
    ]
    counts = np.array([_count(*pair, least) for pair in pairs], float).reshape(-1, 3)
    overlaps = [
        sum(given[g].iou(wanted[w]) for g, w in _match(given, wanted, least))
        for given, wanted in pairs
    ]
    spans = {
        **overlap(counts, design),
        "mean_iou": pooled_share(overlaps, counts[:, 0], design, "No span was matched."),
        "char_f1": overlap([_count_characters(*pair) for pair in pairs], design)["f1"],
        "char_f1_any_label": overlap(
            [_count_characters(*_unlabelled(pair)) for pair in pairs], design
        )["f1"],
    }
    return {
        "spans": spans,
        "span_counts": dict(
            zip(("matched", "given", "gold"), map(int, counts.sum(axis=0)), strict=True)
        ),
        "span_f1": spans["f1"],
        "char_f1": spans["char_f1"],
        # Two people rarely mark the very same characters, so "right" is each item's own F1.
        "accuracy_all": mean(comparison.over_all_gold(item_f1(counts)), comparison.gold_design),
        "per_label": {
            label: overlap([_count(*_only(label, pair), least) for pair in pairs], design)
            for label in question.scheme.label_names
        },
        "calibration": _calibrate_spans(question, comparison, least),
    }


def measure_raters(question: Question) -> dict[str, Any]:
    least = cast(Span, question.scheme).min_iou
    count = partial(_count_answers, least=least)
    undefined = ("pair_agreement", "fleiss_kappa", "krippendorff_alpha")
    return {
        "min_iou": least,
        "humans": dict.fromkeys(undefined, NOT_FOR_SPANS)
        | {"f1": f1_among_people(question, count)},
        "pairs": f1_by_pair(question, count),
    }


def _match(given: list[Mark], wanted: list[Mark], least: float) -> list[tuple[int, int]]:
    if not (given and wanted):
        return []
    return best_matching(np.array([[g.iou(w) for w in wanted] for g in given]), least)


def _count(given: list[Mark], wanted: list[Mark], least: float) -> tuple[int, int, int]:
    return len(_match(given, wanted, least)), len(given), len(wanted)


def _count_answers(first: Any, second: Any, least: float) -> tuple[int, int, int]:
    return _count(marks(first), marks(second), least)


def _count_characters(*sides: list[Mark]) -> tuple[int, int, int]:
    given, wanted = (
        {(at, label) for start, end, label in side for at in range(start, end)} for side in sides
    )
    return len(given & wanted), len(given), len(wanted)


def _unlabelled(pair: Pair) -> list[list[Mark]]:
    return [[mark._replace(label="") for mark in side] for side in pair]


def _only(label: str, pair: Pair) -> Pair:
    given, wanted = ([mark for mark in side if mark.label == label] for side in pair)
    return given, wanted


def _calibrate_spans(question: Question, comparison: Comparison, least: float) -> dict[str, Any]:
    """Every cluster that any vote proposed: does its share foretell a match in the gold?"""
    items, shares, found = [], [], []
    for item, (verdict, gold) in enumerate(zip(comparison.verdicts, comparison.gold, strict=True)):
        clusters = verdict.detail["clusters"]
        matched = {given for given, _ in _match(marks(clusters), marks(gold), least)}
        items += [item] * len(clusters)
        shares += [cluster["confidence"] for cluster in clusters]
        found += [place in matched for place in range(len(clusters))]
    design = comparison.design[np.array(items, np.intp)]
    note = "These count proposed spans, not items; the intervals allow for that."
    if set(shares) == {1}:
        note += " Every span has confidence 1, so they only repeat the precision."
    return calibrate(question, np.array(shares), np.array(found, bool), design) | {"note": note}
