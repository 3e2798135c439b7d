"""Marked stretches of text: matched one to one, and character by character."""

from functools import partial
from typing import Any, ClassVar, cast

import numpy as np

from blindcal.analysis.agreement.judges import (
    Agreement,
    LabelScores,
    SpanCounts,
    SpanScores,
    accuracy_of_all,
)
from blindcal.analysis.agreement.overlaps import f1_among_people, f1_by_pair
from blindcal.analysis.agreement.raters import AmongRaters, HumanAgreement
from blindcal.analysis.calibration.confidence import Calibration, calibrate
from blindcal.analysis.question import Comparison, Question
from blindcal.analysis.sections.base import Section
from blindcal.messages import message
from blindcal.schemes.span import Mark, Span, marks
from blindcal.stats.figure import Figure
from blindcal.stats.means import overlap, pooled_share

SPAN_F1 = message("title_span_f1", "Span F1")
CHARACTER_F1 = message("title_character_f1", "Character F1")
ITEM_F1 = message("title_item_f1", "Mean item score")
NO_MATCH = message("no_span_matched", "No span was matched.")
NOT_FOR_SPANS = message(
    "not_for_spans", "This needs one label an item; for spans, see F1 between people."
)

Pair = tuple[list[Mark], list[Mark]]


class SpanSection(Section):
    headlines: ClassVar = {"span_f1": SPAN_F1, "char_f1": CHARACTER_F1}
    requirements: ClassVar = {"min_f1": "span_f1"}
    accuracy_title = ITEM_F1

    def measure_judge(self, question: Question, comparison: Comparison) -> Agreement:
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
        spans = SpanScores(
            **overlap(counts, design),
            mean_iou=pooled_share(overlaps, counts[:, 0], design, NO_MATCH),
            char_f1=overlap([_count_characters(*pair) for pair in pairs], design)["f1"],
            char_f1_any_label=overlap(
                [_count_characters(*_unlabelled(pair)) for pair in pairs], design
            )["f1"],
        )
        matched, given, gold = map(int, counts.sum(axis=0))
        return Agreement(
            accuracy_all=accuracy_of_all(comparison),
            spans=spans,
            span_counts=SpanCounts(matched=matched, given=given, gold=gold),
            span_f1=spans.f1,
            char_f1=spans.char_f1,
            per_label={
                label: LabelScores.model_validate(
                    overlap([_count(*_only(label, pair), scheme) for pair in pairs], design)
                )
                for label in scheme.label_names
            },
        )

    def measure_raters(self, question: Question) -> AmongRaters:
        scheme = cast(Span, question.scheme)
        count, undefined = partial(_count_answers, scheme=scheme), Figure(note=NOT_FOR_SPANS)
        humans = HumanAgreement(
            pair_agreement=undefined,
            fleiss_kappa=undefined,
            krippendorff_alpha=undefined,
            f1=f1_among_people(question, count),
        )
        return AmongRaters(humans=humans, pairs=f1_by_pair(question, count), min_iou=scheme.min_iou)

    def measure_calibration(self, question: Question, comparison: Comparison) -> Calibration:
        """Every cluster that any vote proposed: does its share foretell a match in the gold?"""
        scheme = cast(Span, question.scheme)
        items, shares, found = [], [], []
        for item, verdict in enumerate(comparison.verdicts):
            clusters, gold = verdict.detail["clusters"], comparison.gold[item]
            matched = {given for given, _ in scheme.match(marks(clusters), marks(gold))}
            items += [item] * len(clusters)
            shares += [cluster["confidence"] for cluster in clusters]
            found += [place in matched for place in range(len(clusters))]
        design = comparison.design[np.array(items, np.intp)]
        return calibrate(question, np.array(shares), np.array(found, bool), design)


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


SECTION = SpanSection()
