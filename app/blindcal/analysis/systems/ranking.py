"""Ranks the systems that wrote the answers of pairs, by the people and by each judge."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from blindcal.analysis.base import Finding
from blindcal.analysis.bias.traits import LEAST_APART
from blindcal.analysis.evidence import ItemFacts, JudgeFacts
from blindcal.analysis.question import Question
from blindcal.analysis.rates import Rate
from blindcal.messages import Message, message
from blindcal.schemes.pairwise import FOR_A
from blindcal.stats.bradley_terry import Games, Ratings, fit_logistic
from blindcal.stats.design import Design, encode
from blindcal.stats.figure import Figure, Floats
from blindcal.stats.means import mean
from blindcal.stats.regression import unexplained
from blindcal.stats.special import logistic

MOST_SYSTEMS = 50
DISCONNECTED = message(
    "systems_disconnected",
    "Some systems never meet the others, even indirectly, so no one scale holds them.",
)
UNPLAYED = message("system_unplayed", "None of its pairs has a label.")
ENTANGLED = message(
    "system_style_constant",
    "Style and system cannot be told apart: one system's answers are nearly always the longer, "
    "or the more formatted.",
)
ALWAYS_WON = message(
    "system_always_won", "It won every pair, so the size of its rating means little."
)
ALWAYS_LOST = message(
    "system_always_lost", "It lost every pair, so the size of its rating means little."
)
ONE_LENGTH = message(
    "system_always_longer",
    "Length and system cannot be told apart: its answer is nearly always the longer, or the "
    "shorter.",
)


class WinRates(Finding):
    raw: Figure
    length_controlled: Figure


class Departure(Finding):
    """Two systems that a judge puts the other way round, or clearly nearer or further."""

    above: str
    below: str
    people: Figure
    judge: Figure
    is_reversed: bool
    is_clear: bool


class HeadToHead(Rate):
    """How often `system` beats `against`."""

    system: str
    against: str


class SystemRatings(Finding):
    win_rates: dict[str, WinRates] = {}
    ranking: dict[str, Figure] = {}
    controlled_ranking: dict[str, Figure] = {}
    rank_ranges: dict[str, list[int] | None] = {}
    departures: list[Departure] = []
    head_to_head: HeadToHead | None = None


def sides_of(question: Question, item: ItemFacts) -> list[str]:
    """Unless the data names systems, each answer's column stands for one."""
    return question.systems_of(item) or question.settings.item_properties.response_keys


def is_a_game(question: Question, item: ItemFacts) -> bool:
    first, second = sides_of(question, item)
    return bool(first and second and first != second)


def systems_in(question: Question) -> list[str]:
    games = [item for item in question.evidence.items if is_a_game(question, item)]
    return list(dict.fromkeys(name for item in games for name in sides_of(question, item)))


@dataclass(frozen=True)
class Tournament:
    """The pairs that one rater decided."""

    question: Question
    systems: list[str]
    """Those that are in one of these pairs."""
    items: list[ItemFacts]
    games: Games

    @classmethod
    def of_people(cls, question: Question) -> "Tournament":
        items = [question.items[key] for key in question.gold]
        return cls._of(question, items, question.gold, question.gold_design)

    @classmethod
    def of_judge(cls, question: Question, judge: JudgeFacts) -> "Tournament":
        labels, design = question.labels_of(judge), question.judged_design(judge)
        return cls._of(question, question.asked_of(judge), labels, design)

    @classmethod
    def _of(
        cls, question: Question, items: list[ItemFacts], labels: Mapping[str, str], design: Design
    ) -> "Tournament":
        played = np.array(
            [item.key in labels and is_a_game(question, item) for item in items], bool
        )
        items = [item for item, kept in zip(items, played, strict=True) if kept]
        design = design[played]
        if not question.settings.item_properties.group_key:
            design = replace(
                design, groups=encode([item.content.text or item.key for item in items])
            )
        systems = sorted({name for item in items for name in sides_of(question, item)})
        places = {name: place for place, name in enumerate(systems)}
        sides = [[places[name] for name in sides_of(question, item)] for item in items]
        first, second = np.array(sides, np.intp).reshape(-1, 2).T
        outcomes = np.array([FOR_A[labels[item.key]] for item in items])
        return cls(question, systems, items, Games(first, second, outcomes, len(systems), design))

    @cached_property
    def ratings(self) -> Ratings | None:
        return self.games.rate() if self.items and self.games.is_connected else None

    def measure(self, people: "Tournament | None" = None) -> SystemRatings:
        everyone = systems_in(self.question)
        if not 2 <= len(everyone) <= MOST_SYSTEMS:
            return SystemRatings()
        places = dict(enumerate(self.systems))
        win_rates = {name: self._win_rates(at) for at, name in places.items()}
        if not self.question.settings.item_properties.system_keys:
            return SystemRatings(win_rates=win_rates)
        unrated = dict.fromkeys(everyone, Figure(note=UNPLAYED))
        ranges = {name: self.ratings.rank_range(at) for at, name in places.items() if self.ratings}
        found = SystemRatings(
            win_rates=win_rates,
            ranking=unrated | self._figures(self.ratings, DISCONNECTED),
            controlled_ranking=unrated | self._controlled_figures(),
            rank_ranges={name: ranges.get(name) for name in everyone},
        )
        if people is None:
            return found
        return SystemRatings(**found.set_fields, departures=self._departures(people))

    def _controlled_figures(self) -> dict[str, Figure]:
        if self.ratings is None:
            return self._figures(None, DISCONNECTED)
        gaps = self._style_gaps
        is_explained = (unexplained(side, [*gaps.T]) < LEAST_APART for side in self.games.sides.T)
        # The size of a gap may vary while its direction does not. Equal style is then never seen.
        directions = np.sign(self._styles[:, 0] - self._styles[:, 1]).T
        if any(is_explained) or min(map(self.games.left_by_matchups, directions)) < LEAST_APART:
            return self._figures(None, ENTANGLED)
        return self._figures(self.games.rate(gaps), DISCONNECTED)

    @cached_property
    def _styles(self) -> Floats:
        """By pair, side and trait."""
        return np.array([self.question.styles_of(item) for item in self.items], float)

    @property
    def _style_gaps(self) -> Floats:
        """Scaled but not centred, so that 0 is a pair of like style; and answer A's own edge."""
        first, second = self._styles[:, 0], self._styles[:, 1]
        gaps = (first - second) / (first + second + 1)
        gaps /= np.maximum(np.sqrt((gaps**2).mean(axis=0)), 1e-9)
        sides_vary = bool(np.intersect1d(self.games.first, self.games.second).size)
        return np.column_stack([gaps, np.full(len(gaps), float(sides_vary))])

    def _figures(self, ratings: Ratings | None, if_none: Message) -> dict[str, Figure]:
        figures = {}
        for at, name in enumerate(self.systems):
            own = self.games.own_outcomes(at)
            figure = ratings.rating(at) if ratings else Figure(note=if_none)
            if ratings and own.mean() in (0, 1):
                figure = replace(figure, note=ALWAYS_WON if own.mean() else ALWAYS_LOST)
            figures[name] = replace(figure, n=len(own))
        return figures

    def _win_rates(self, system: int) -> WinRates:
        """Against whatever it met, with a tie as half; and as if the answers were equally long."""
        games = self.games
        side = (games.first == system).astype(float) - (games.second == system)
        own, design = side != 0, games.design[side != 0]
        won = np.where(side > 0, games.outcomes, 1 - games.outcomes)[own]
        raw = mean(won, design)
        longer = (side * (self._styles[:, 0, 0] - self._styles[:, 1, 0]))[own]
        if not longer.any():
            return WinRates(raw=raw, length_controlled=raw)
        if unexplained(np.sign(longer), [np.ones(len(longer))]) < LEAST_APART:
            return WinRates(raw=raw, length_controlled=Figure(n=raw.n, note=ONE_LENGTH))
        fit = fit_logistic(
            np.c_[np.ones(len(won)), np.tanh(longer / longer.std())], won, design, np.eye(1, 2)
        )
        controlled = fit.figure(logistic(fit.values)[0], logistic(fit.draws[:, 0]))
        return WinRates(raw=raw, length_controlled=controlled)

    def _departures(self, people: "Tournament") -> list[Departure]:
        if not (self.ratings and people.ratings):
            return []
        found = []
        best_first = [people.systems[at] for at in np.argsort(-people.ratings.values)]
        for pair in combinations([name for name in best_first if name in self.systems], 2):
            theirs = people.ratings.gap(*map(people.systems.index, pair))
            ours = self.ratings.gap(*map(self.systems.index, pair))
            is_reversed = (ours.value or 0) < -1e-6 and (theirs.value or 0) > 1e-6
            if (is_clear := bool(ours.minus(theirs).sign)) or is_reversed:
                found.append(
                    Departure(
                        above=pair[0],
                        below=pair[1],
                        people=theirs,
                        judge=ours,
                        is_reversed=is_reversed,
                        is_clear=is_clear,
                    )
                )
        return found
