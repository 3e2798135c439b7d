"""Marked stretches of text: matched one to one, and character by character."""

from functools import partial
from typing import Any, cast

import numpy as np

from blindcal.analysis.agreement.overlaps import f1_among_people, f1_by_pair
from blindcal.analysis.confidence import calibrate
from blindcal.analysis.question import Comparison, Question
from blindcal.schemes.span import Mark, Span, marks
from blindcal.stats.figure import Figure
from blindcal.stats.means import overlap, pooled_share

HEADLINES = {"span_f1": "Span F1", "char_f1": "Character F1"}
REQUIREMENTS = {"min_f1": "span_f1"}

NOT_FOR_SPANS = Figure(note="This needs one label an item; for spans, see F1 between people.")

Pair = tuple[list[Mark], list[Mark]]


def measure_judge(question: Question, comparison: Comparison) -> dict[str, Any]:
    scheme, design = cast(Span, question.scheme), comparison.design
    pairs = [
        (marks(verdict.label), marks(gold))
        for verdict, gold in zip(comparison.verdicts, comparison.gold, strict=True)
    ]
    counts = np.array([_count(*pair, scheme) for pair in pairs], float).reshape(-1, 3)
    overlaps = [
        sum(given[g].iou(wanted[w]) for g, w in scheme.match(given, wanted))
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
        "per_label": {
            label: overlap([_count(*_only(label, pair), scheme) for pair in pairs], design)
            for label in question.scheme.label_names
        },
        "calibration": _calibrate_spans(question, comparison, scheme),
    }


def measure_raters(question: Question) -> dict[str, Any]:
    scheme = cast(Span, question.scheme)
    count = partial(_count_answers, scheme=scheme)
    undefined = ("pair_agreement", "fleiss_kappa", "krippendorff_alpha")
    return {
        "min_iou": scheme.min_iou,
        "humans": dict.fromkeys(undefined, NOT_FOR_SPANS)
        | {"f1": f1_among_people(question, count)},
        "pairs": f1_by_pair(question, count),
    }


def _count(given: list[Mark], wanted: list[Mark], scheme: Span) -> tuple[int, int, int]:
    return len(scheme.match(given, wanted)), len(given), len(wanted)


def _count_answers(first: Any, second: Any, scheme: Span) -> tuple[int, int, int]:
    return _count(marks(first), marks(second), scheme)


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


def _calibrate_spans(question: Question, comparison: Comparison, scheme: Span) -> dict[str, Any]:
    """Every cluster that any vote proposed: does its share foretell a match in the gold?"""
    items, shares, found = [], [], []
    for item, (verdict, gold) in enumerate(zip(comparison.verdicts, comparison.gold, strict=True)):
        clusters = verdict.detail["clusters"]
        matched = {given for given, _ in scheme.match(marks(clusters), marks(gold))}
        items += [item] * len(clusters)
        shares += [cluster["confidence"] for cluster in clusters]
        found += [place in matched for place in range(len(clusters))]
    design = comparison.design[np.array(items, np.intp)]
    return calibrate(question, np.array(shares), np.array(found, bool), design)
