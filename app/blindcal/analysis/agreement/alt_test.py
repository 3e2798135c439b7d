"""Could a judge replace a person? The alternative annotator test, and when it can be believed."""

from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Literal, NamedTuple

import numpy as np

from blindcal.analysis.agreement.constant_judge import commonest_label, constant_judge
from blindcal.analysis.agreement.others import against_the_others
from blindcal.analysis.base import Finding
from blindcal.analysis.evidence import HumanAnswer, JudgeFacts
from blindcal.analysis.question import Question
from blindcal.answer_names import answer_name
from blindcal.messages import Message, message, plural
from blindcal.stats.design import encode
from blindcal.stats.figure import Codes, Figure, Floats
from blindcal.stats.replacement import FEWEST_ITEMS, AltTest, Duel

PASS_MARK = 0.5
Conclusion = Literal["pass", "fail", "withheld", "untested"]

COUNT_OF_TESTS = plural(
    "alt_test_count",
    "A count of tests on {count:,} person, so it has no interval.",
    "A count of tests on {count:,} people, so it has no interval.",
)
PASSES = message("alt_test_passes", "It clearly matches at least half of the raters.")
FAILS = message("alt_test_fails", "It does not clearly match half of the raters.")
ONLY_UNGROUPED = message(
    "alt_test_only_ungrouped", "It passes only if items of one group are taken as independent."
)
CONSTANT_PASSES = message(
    "alt_test_constant_passes", "Always answering “{label}” passes too, so this shows nothing."
)
INTERIM = message(
    "interim_never_passes", "Labelling is still open, and an interim report never says pass."
)
TOO_FEW_SHARED = message(
    "alt_test_too_few_shared",
    "The test needs people who each share at least {fewest} items with someone else, and nobody "
    "has more than {most}. Its authors advise three people on 50 to 100 items.",
)
NONE_SHARED = message(
    "alt_test_none_shared",
    "The test needs people who each share at least {fewest} items with someone else, and no item "
    "has two labels. Its authors advise three people on 50 to 100 items.",
)


class AltTestResult(Finding):
    winning_rate: Figure
    """As in the published test, which takes items to be independent."""
    advantage_probability: Figure
    people: int
    status: Conclusion
    reason: Message


class SharedAnswers(NamedTuple):
    """An entry for each answer on an item that has several."""

    items: Codes
    """Places among the labelled items."""
    others: Codes
    scores: Floats
    """Its mean closeness to those others."""


def run_alt_test(question: Question, judge: JudgeFacts) -> AltTestResult:
    return question.once(Panel).test(judge)


@dataclass(frozen=True)
class Panel:
    """The people whom a judge is tested against."""

    question: Question

    def test(self, judge: JudgeFacts) -> AltTestResult:
        why_none = self.question.why_no_verdicts(judge)
        people = 0 if why_none else len(self._people)
        if people:
            grouped = self._against(judge)
            advantage = grouped.advantage_probability()
            rate = replace(grouped, design=grouped.design.ungrouped()).winning_rate()
            winning = Figure(rate, n=advantage.n, note=COUNT_OF_TESTS(count=people))
            status, reason = self._conclude(judge, rate, grouped)
        else:
            status, reason = "untested", why_none or self._what_is_missing()
            winning = advantage = Figure(note=reason)
        return AltTestResult(
            winning_rate=winning,
            advantage_probability=advantage,
            people=people,
            status=status,
            reason=reason,
        )

    def _conclude(
        self, judge: JudgeFacts, rate: float, grouped: AltTest
    ) -> tuple[Conclusion, Message]:
        if rate < PASS_MARK:
            return "fail", FAILS
        if grouped.winning_rate() < PASS_MARK:
            return "withheld", ONLY_UNGROUPED
        if judge.fingerprint and (constant := self._constant_that_passes):
            return "withheld", CONSTANT_PASSES(label=answer_name(constant))
        if gap := self.question.design.gap:
            return "withheld", gap
        if self.question.evidence.interim:
            return "withheld", INTERIM
        return "pass", PASSES

    def _against(self, judge: JudgeFacts) -> AltTest:
        labels, closeness = self.question.labels_of(judge), self.question.scheme.closeness
        given = self._answers
        close = np.array(
            [
                closeness(labels[key], answer.value) if key in labels else 0
                for key, answers in self._shared.items()
                for answer in answers
            ]
        )
        answered = np.array([key in labels for key in self.question.answers])[given.items]
        to_the_others = np.bincount(given.items, close)[given.items] - close
        scores = np.where(answered, to_the_others / given.others, -np.inf)
        duels = [Duel(given.items[own], given.scores[own], scores[own]) for own in self._people]
        return AltTest(duels, self.question.design, self.question.config.alt_test.epsilon)

    @cached_property
    def _constant_that_passes(self) -> str | None:
        """On a scale, the point nearest the mean is a better guess than the commonest one."""
        question = self.question
        if not question.gold:
            return None
        answers = [commonest_label(question)]
        if scores := question.scheme.scores:
            centre = fmean(scores[gold] for gold in question.gold.values())
            answers.append(min(scores, key=lambda label: abs(scores[label] - centre)))
        judges = (constant_judge(question, answer) for answer in answers)
        return next((j.name for j in judges if self._against(j).winning_rate() >= PASS_MARK), None)

    @cached_property
    def _shared(self) -> dict[str, list[HumanAnswer]]:
        return {key: answers for key, answers in self.question.answers.items() if len(answers) > 1}

    @cached_property
    def _answers(self) -> SharedAnswers:
        places = {key: place for place, key in enumerate(self.question.answers)}
        sizes = np.array([len(answers) for answers in self._shared.values()])
        closeness, others = self.question.scheme.closeness, np.repeat(sizes - 1, sizes)
        sums = [against_the_others(answers, closeness) for answers in self._shared.values()]
        items = np.repeat([places[key] for key in self._shared], sizes)
        return SharedAnswers(items, others, np.concatenate(sums) / others)

    @cached_property
    def _by_person(self) -> list[Codes]:
        """Each person's places in `_answers`."""
        raters = encode([answer.rater for answers in self._shared.values() for answer in answers])
        return [np.flatnonzero(raters == rater) for rater in np.unique(raters)]

    @cached_property
    def _people(self) -> list[Codes]:
        """Those who can be tested."""
        return [own for own in self._by_person if len(own) >= FEWEST_ITEMS]

    def _what_is_missing(self) -> Message:
        most = max(map(len, self._by_person), default=0)
        if most:
            return TOO_FEW_SHARED(fewest=FEWEST_ITEMS, most=most)
        return NONE_SHARED(fewest=FEWEST_ITEMS)
