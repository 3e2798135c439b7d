"""What is counted of each item, a label or a rating, as the judge and as people give it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from blindcal.analysis.evidence import ItemFacts, JudgeFacts
from blindcal.analysis.mean_ratings import mean_of_people, mean_vote
from blindcal.analysis.question import Answer, Question
from blindcal.schemes.votes import Verdict
from blindcal.stats.design import Design, encode
from blindcal.stats.figure import Codes, Flags, Floats
from blindcal.stats.rates import Census, Corrected, corrected_share


@dataclass(frozen=True, eq=False)
class OutcomeVariable:
    """`truths` is in step with the labelled items, and the other arrays with all the items."""

    label: str | None
    """None for a rating. A label counts as 1 where it is given, and otherwise as 0."""
    bounds: tuple[float, float]
    census: Census
    raw: Floats
    """As the judge gives it. NaN without a verdict."""
    predicted: Floats
    """Like `raw`, but for the correction: no item's own label has had a part in it."""
    truths: Floats
    """NaN where people tied."""
    strata: Codes
    cells: Codes
    """Items of one cell have the same verdict."""

    def within(self, chosen: Flags) -> Self:
        census = self.census
        kept = chosen[census.labelled]
        places = (np.cumsum(chosen) - 1)[census.labelled[kept]]
        return replace(
            self,
            census=Census(census.design[chosen], places, census.sample[kept]),
            raw=self.raw[chosen],
            predicted=self.predicted[chosen],
            truths=self.truths[kept],
            strata=self.strata[chosen],
            cells=self.cells[chosen],
        )

    def at_tail(self, tail: float) -> Self:
        census = self.census
        design, sample = (replace(each, tail=tail) for each in (census.design, census.sample))
        return replace(self, census=Census(design, census.labelled, sample))

    @property
    def answered(self) -> Flags:
        return np.asarray(~np.isnan(self.predicted))

    @property
    def label_count(self) -> int:
        return int(np.count_nonzero(~np.isnan(self.truths)))

    @property
    def filled(self) -> Floats:
        """The correction holds for any stand-in that does not depend on the labels."""
        known = self.answered
        usual = self.census.design[known].mean(self.predicted[known]) if known.any() else 0
        return np.where(known, self.predicted, usual)

    def corrected_share(self) -> Corrected:
        says_so = self.predicted == 1
        return corrected_share(self.census, self.strata, self.cells, says_so, self.truths)


def label_outcomes(
    question: Question, judge: JudgeFacts, *, whole: bool = False
) -> list[OutcomeVariable]:
    """With `whole`, they also cover the items that a file of verdicts leaves out."""
    adds_items = whole and len(question.asked_of(judge)) < len(question.evidence.items)
    return question.once(_label_outcomes, judge, adds_items)


def _label_outcomes(question: Question, judge: JudgeFacts, whole: bool) -> list[OutcomeVariable]:
    if question.why_no_verdicts(judge):
        return []
    items, census = _census(question, judge, question.decisions, question.decided_design, whole)
    labels_in = question.scheme.labels_in

    def lined_up(verdicts: dict[str, Answer]) -> list[frozenset[str] | None]:
        found = (verdicts.get(item.key) for item in items)
        return [None if each is None else frozenset(labels_in(each)) for each in found]

    shipped = given = lined_up(question.labels_of(question.as_shipped(judge)))
    if question.as_shipped(judge) is not judge:
        given = lined_up({key: each.label for key, each in question.dealt_verdicts(judge).items()})
    golds = [None if gold is None else labels_in(gold) for gold in question.decisions.values()]
    strata = _strata(question, items)
    # One set of cells for every label, where there can be one, makes the shares add up to 1.
    exclusive = encode(given) if all(len(each) == 1 for each in given if each is not None) else None
    outcomes = []
    for label in question.scheme.label_names:
        predicted = _holds(label, given)
        raw = predicted if shipped is given else _holds(label, shipped)
        cells = np.nan_to_num(predicted, nan=2).astype(np.intp) if exclusive is None else exclusive
        truths = _holds(label, golds)
        outcomes.append(
            OutcomeVariable(label, (0, 1), census, raw, predicted, truths, strata, cells)
        )
    return outcomes


def rating_outcome(
    question: Question, judge: JudgeFacts, *, whole: bool = False
) -> OutcomeVariable | None:
    """A judge of scores has no rating of its own, but its scores still sharpen the correction."""
    if (ratings := question.scheme.ratings) is None:
        return None
    items, census = _census(question, judge, question.answers, question.design, whole)
    bounds = min(ratings.values()), max(ratings.values())

    def lined_up(verdicts: dict[str, Verdict]) -> Floats:
        means = {
            key: mean_vote(question, verdict)
            for key, verdict in verdicts.items()
            if verdict.label is not None
        }
        return np.array([means.get(item.key, np.nan) for item in items])

    predicted = raw = lined_up(question.all_verdicts(shipped := question.as_shipped(judge)))
    if shipped is not judge:
        predicted = lined_up(question.dealt_verdicts(judge))
    if question.why_no_verdicts(judge) and (scores := question.unit_scores_of(judge)):
        given = np.array([scores.get(item.key, np.nan) for item in items])
        spread = [min(scores.values()), max(scores.values())]
        predicted = np.where(np.isnan(given), np.nan, np.interp(given, spread, bounds))
    truths = [*mean_of_people(question).values()]
    strata = _strata(question, items)
    return OutcomeVariable(
        None, bounds, census, raw, predicted, np.array(truths), strata, strata * 0
    )


def _holds(label: str, answers: Iterable[Answer]) -> Floats:
    return np.array([np.nan if each is None else label in each for each in answers], float)


def _strata(question: Question, items: list[ItemFacts]) -> Codes:
    return encode([question.evidence.sample.frame.get(item.key) for item in items])


def _census(
    question: Question, judge: JudgeFacts, labelled: Iterable[str], sample: Design, whole: bool
) -> tuple[list[ItemFacts], Census]:
    """The judged items, and where the labelled ones are among them."""
    asked = asked_of_all(judge) if whole else judge
    items = question.asked_of(asked)
    places = {item.key: place for place, item in enumerate(items)}
    found = np.array([places[key] for key in labelled], np.intp)
    return items, Census(question.judged_design(asked), found, sample)


def asked_of_all(judge: JudgeFacts) -> JudgeFacts:
    """Only a file of verdicts may cover part of the data."""
    return replace(judge, recorded=False, members=())
