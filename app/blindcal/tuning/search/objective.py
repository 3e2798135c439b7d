"""What makes a prompt better: a score for each item to steer gepa, and the figures that choose."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from blindcal.analysis.base import Finding
from blindcal.analysis.by_section import measure_agreement
from blindcal.analysis.evidence import JudgeFacts
from blindcal.analysis.findings import Performance
from blindcal.analysis.question import Question
from blindcal.analysis.sections import section_for
from blindcal.decisions.requirements import Bar, bars_of
from blindcal.messages import Message, message
from blindcal.schemes.votes import Verdict
from blindcal.stats.figure import Figure

USUAL_COVERAGE = 0.95
GOOD_HEADLINE = 0.6
NAMED_LABEL_WEIGHT = 2
"""For a label whose recall the requirements name."""
RANK_TOLERANCE = 0.25
SPEARMAN = message("search_title_spearman", "Spearman correlation")

Verdicts = Mapping[str, Mapping[str, Verdict]]
"""By question, then item key."""


class SearchFigure(Finding):
    """On the items for choosing. `after` overestimates, because they chose the prompt."""

    question: str
    title: Message
    is_share: bool
    before: Figure
    after: Figure


class ItemScorer:
    """gepa adds up items' scores. Each label's items weigh the same in all, as in balanced
    accuracy, so that always giving one label scores no better than guessing."""

    def __init__(self, question: Question, facts: JudgeFacts) -> None:
        self.question, self._facts = question, facts
        self._threshold = question.threshold_of(question.as_shipped(facts))
        self._is_ranked = question.why_no_verdicts(facts) is not None
        self._scores = np.array([*question.scores_of(facts).values()])
        self.weights = _weights(question)

    def labelled(self, key: str, verdict: Verdict) -> Verdict:
        """A score is cut at the threshold that the judge has now."""
        facts = replace(self._facts, verdicts={self.question.scheme.name: {key: verdict}})
        return self.question.cut(facts, self._threshold)[key]

    def credit(self, key: str, verdict: Verdict) -> float:
        """From 0 to 1. No verdict earns nothing."""
        scheme, gold = self.question.scheme, self.question.gold[key]
        if self._is_ranked:
            return self._credit_for_rank(gold, verdict.score)
        if (label := self.labelled(key, verdict).label) is None:
            return 0
        near = scheme.closeness(label, gold)
        if ratings := scheme.ratings:
            near = 1 + near / (max(ratings.values()) - min(ratings.values())) ** 2
        credit = (scheme.credit(label, gold) + near) / 2
        minds_flips = self.question.config.requirements.max_flip_rate is not None
        return credit / 2 if minds_flips and verdict.is_inconsistent else credit

    def _credit_for_rank(self, gold: str, score: float | None) -> float:
        if score is None or not self._scores.size or not (ratings := self.question.scheme.ratings):
            return 0
        golds = np.array([ratings[each] for each in self.question.gold.values()])
        ranks = [
            float(np.mean(among < own) + np.mean(among <= own)) / 2
            for among, own in ((golds, ratings[gold]), (self._scores, score))
        ]
        return 1 - max(abs(ranks[0] - ranks[1]) - RANK_TOLERANCE, 0)


def _weights(question: Question) -> dict[str, float]:
    """By item: its sampling weight, as a share of its label's. The largest is 1."""
    required, scheme = question.config.requirements, question.scheme
    named = set(required.min_recall or ())
    if required.max_let_through is not None and scheme.supports("max_let_through"):
        named |= {label for label, passes in (scheme.direction or {}).items() if not passes}
    sampling = dict(zip(question.gold, question.gold_design.weights.tolist(), strict=True))
    labels = {key: sorted(scheme.labels_in(gold)) or [""] for key, gold in question.gold.items()}
    totals = Counter[str]()
    for key, own in labels.items():
        totals.update(dict.fromkeys(own, sampling[key]))
    weights = {
        key: sampling[key] * fmean(NAMED_LABEL_WEIGHT ** (e in named) / totals[e] for e in own)
        for key, own in labels.items()
    }
    largest = max(weights.values(), default=1)
    return {key: weight / largest for key, weight in weights.items()}


@dataclass(frozen=True)
class QuestionMerit:
    """A prompt's figures on one question, computed as the report computes them."""

    question: str
    headline: Bar
    bars: list[Bar]
    """One for each requirement that applies."""
    coverage: float
    min_coverage: float

    @property
    def level(self) -> float:
        """Giving no verdict on the hard items must not raise it."""
        value = self.headline.figure.value or 0
        return min(value, value * self.coverage)

    @property
    def shortfall(self) -> float:
        return sum(map(_shortfall, self.bars)) + max(self.min_coverage - self.coverage, 0)

    def keeps_up_with(self, first: "QuestionMerit") -> bool:
        """Always failing every item meets any recall, so the headline may not pay for that."""
        return self.level >= min(first.level, self.headline.limit) and (
            self.coverage >= min(first.coverage, self.min_coverage)
        )


@dataclass(frozen=True)
class Merit:
    questions: list[QuestionMerit]

    @property
    def order(self) -> tuple[float, float]:
        """Nearest to the requirements first. Once they are met, the highest headline figure."""
        shortfall = sum(each.shortfall for each in self.questions)
        return -round(shortfall, 9), round(fmean(each.level for each in self.questions), 9)

    @property
    def is_perfect(self) -> bool:
        return self.order >= (0, 1)

    def beats(self, best: "Merit", first: "Merit") -> bool:
        """`first` is the merit of the prompt that the search began with."""
        pairs = zip(self.questions, first.questions, strict=True)
        is_sound = all(own.keeps_up_with(then) for own, then in pairs)
        return is_sound and self.order[1] > 0 and self.order > best.order

    def beside(self, first: "Merit") -> Iterator[SearchFigure]:
        for now, then in zip(self.questions, first.questions, strict=True):
            after = {bar.title: bar.figure for bar in (now.headline, *now.bars)}
            for title, bar in {bar.title: bar for bar in (then.headline, *then.bars)}.items():
                yield SearchFigure(
                    question=now.question,
                    title=title,
                    is_share=bar.is_share,
                    before=bar.figure,
                    after=after.get(title, Figure(note=now.headline.figure.note)),
                )


def merit_of(questions: list[Question], facts: JudgeFacts, verdicts: Verdicts) -> Merit:
    tried = replace(facts, verdicts={name: dict(own) for name, own in verdicts.items()}, replies={})
    # A copy of each question, so that what it computes for one prompt is not kept for good.
    return Merit([_merit_on(replace(question), tried) for question in questions])


def _merit_on(question: Question, judge: JudgeFacts) -> QuestionMerit:
    required, section = question.config.requirements, section_for(question.scheme.kind)
    found = Performance(
        **measure_agreement(question, judge).set_fields, **Performance.measured(question, judge)
    )
    bars = list(bars_of(required, section, found))
    if found.is_only_ranked:
        title, figure, bars = SPEARMAN, found.spearman, []
    else:
        title, figure = section.headlines[section.headline], found.figure(section.headline)
    limit = next((bar.limit for bar in bars if bar.title == title), GOOD_HEADLINE)
    given = judge.verdicts.get(question.scheme.name, {})
    answers = (given.get(key, Verdict([])) for key in question.gold)
    return QuestionMerit(
        question.scheme.name,
        Bar(title, figure, limit, is_share=False),
        bars,
        fmean(each.label is not None or each.score is not None for each in answers),
        required.min_coverage or USUAL_COVERAGE,
    )


def _shortfall(bar: Bar) -> float:
    """An undefined figure counts as the worst, or a prompt could gain by making it undefined."""
    value = (bar.cautious or bar).figure.value
    if bar.is_ceiling:
        return max((1 if value is None else value) - bar.limit, 0)
    return max(bar.limit - (value or 0), 0)
