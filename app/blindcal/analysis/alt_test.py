"""Could a judge replace a person? The alternative annotator test, and when it can be believed."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np

from blindcal.analysis.evidence import JudgeFacts
from blindcal.analysis.leaderboard import commonest_gold, constant_judge
from blindcal.analysis.question import Question
from blindcal.stats.figure import Figure
from blindcal.stats.replacement import FEWEST_ITEMS, AltTest, Duel
from blindcal.wording import counted

PASS_MARK = 0.5


@dataclass(frozen=True)
class Replacement:
    question: Question

    def test(self, judge: JudgeFacts) -> dict[str, Any]:
        """The winning rate follows the published test, which takes items to be independent."""
        people = len(self._others)
        if not people:
            missing = Figure(note=self._what_is_missing())
            figures = {"winning_rate": missing, "advantage_probability": missing}
            return figures | {"people": 0, "status": "untested", "reason": missing.note}
        grouped = self._against(judge)
        advantage = grouped.advantage_probability()
        rate = replace(grouped, design=grouped.design.ungrouped()).winning_rate()
        status, reason = self._conclude(judge, rate, grouped)
        note = f"A count of tests on {counted(people, 'person', 'people')}, so it has no interval."
        return {
            "winning_rate": Figure(rate, n=advantage.n, note=note),
            "advantage_probability": advantage,
            "people": people,
            "status": status,
            "reason": reason,
        }

    def _conclude(self, judge: JudgeFacts, rate: float, grouped: AltTest) -> tuple[str, str]:
        if rate < PASS_MARK:
            return "fail", "It is not shown to match half of the people."
        if grouped.winning_rate() < PASS_MARK:
            return "withheld", "It passes only if items of one group are taken as independent."
        if judge.fingerprint and (constant := self._constant_that_passes):
            return "withheld", f"Always answering “{constant}” passes too, so this shows nothing."
        if gap := self.question.design.gap:
            return "withheld", gap
        if self.question.evidence.interim:
            return "withheld", "Labelling is still open, and an interim report never says pass."
        return "pass", "It is shown to match at least half of the people."

    def _against(self, judge: JudgeFacts) -> AltTest:
        labels = self.question.labels_of(judge)
        duels = [
            Duel(places, own, self._scores(self._others[rater], labels.get))
            for rater, (places, own) in self._people.items()
        ]
        return AltTest(duels, self.question.design, self.question.config.alt_test.epsilon)

    def _scores(self, others: dict[str, list[Any]], answer_on: Callable[[str], Any]) -> Any:
        closeness = self.question.scheme.closeness
        return np.array(
            [
                -np.inf
                if (answer := answer_on(key)) is None
                else sum([closeness(answer, other) for other in rest]) / len(rest)
                for key, rest in others.items()
            ]
        )

    @cached_property
    def _constant_that_passes(self) -> str | None:
        """On a scale, the point nearest the mean is a better guess than the commonest one."""
        question = self.question
        if not question.gold:
            return None
        answers = [commonest_gold(question)]
        if scores := question.scheme.scores:
            centre = fmean(scores[gold] for gold in question.gold.values())
            answers.append(min(scores, key=lambda label: abs(scores[label] - centre)))
        judges = (constant_judge(question, answer) for answer in answers)
        return next((j.name for j in judges if self._against(j).winning_rate() >= PASS_MARK), None)

    @cached_property
    def _people(self) -> dict[str, tuple[Any, Any]]:
        """Each eligible person's items, as places among the labelled ones, and their own scores."""
        places = {key: place for place, key in enumerate(self.question.answers)}
        return {
            rater: (
                np.array([places[key] for key in others]),
                self._scores(others, self.question.by_person[rater].get),
            )
            for rater, others in self._others.items()
        }

    @cached_property
    def _others(self) -> dict[str, dict[str, list[Any]]]:
        return {r: items for r, items in self._shared.items() if len(items) >= FEWEST_ITEMS}

    @cached_property
    def _shared(self) -> dict[str, dict[str, list[Any]]]:
        """By person and item, what everyone else said."""
        shared: dict[str, dict[str, list[Any]]] = defaultdict(dict)
        for key, answers in self.question.answers.items():
            for own in answers if len(answers) > 1 else ():
                shared[own.rater][key] = [other.value for other in answers if other is not own]
        return shared

    def _what_is_missing(self) -> str:
        most = max(map(len, self._shared.values()), default=0)
        have = f"nobody has more than {most}" if most else "no item has two labels"
        return (
            f"The test needs people who each share at least {FEWEST_ITEMS} items with someone "
            f"else, and {have}. Its authors advise three people on 50 to 100 items."
        )
