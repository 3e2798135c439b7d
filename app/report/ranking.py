"""Ranks the systems that wrote the answers of pairs, by the people and by each judge."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
from scipy.special import expit

from app.report.evidence import ItemFacts, JudgeFacts
from app.report.leanings import FOR_A
from app.report.question import Question
from app.stats.bradley_terry import Games, Ratings, fit_logistic
from app.stats.design import Design, encode
from app.stats.figure import Figure, Floats
from app.stats.means import mean

MOST_SYSTEMS = 50
DISCONNECTED = "Some systems never meet the others, even indirectly, so no one scale holds them."
ONE_SIDED = "It {} every pair, so only the penalty keeps its rating finite."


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
        systems = systems_in(question)
        played = np.array(
            [item.key in labels and is_a_game(question, item) for item in items], bool
        )
        items, design = (
            [item for item, kept in zip(items, played, strict=True) if kept],
            design[played],
        )
        if not question.settings.item_properties.group_key:
            design = replace(
                design, groups=encode([item.content.text or item.key for item in items])
            )
        places = {name: place for place, name in enumerate(systems)}
        sides = [[places[name] for name in sides_of(question, item)] for item in items]
        first, second = np.array(sides, np.intp).reshape(-1, 2).T
        outcomes = np.array([FOR_A[labels[item.key]] for item in items])
        return cls(question, systems, items, Games(first, second, outcomes, len(systems), design))

    @cached_property
    def ratings(self) -> Ratings | None:
        return self.games.rate() if self._obstacle is None else None

    def measure(self, people: "Tournament | None" = None) -> dict[str, Any]:
        if not 2 <= len(self.systems) <= MOST_SYSTEMS:
            return {}
        places = dict(enumerate(self.systems))
        found: dict[str, Any] = {
            "win_rates": {name: self._win_rates(at) for at, name in places.items()}
        }
        if not self.question.settings.item_properties.system_keys:
            return found
        controlled = self.games.rate(self._style_gaps) if self.ratings else None
        return found | {
            "ranking": self._figures(self.ratings),
            "controlled_ranking": self._figures(controlled),
            "rank_ranges": {
                name: self.ratings.rank_range(at) if self.ratings else None
                for at, name in places.items()
            },
            **({"departures": self._departures(people)} if people else {}),
        }

    @property
    def _obstacle(self) -> str | None:
        if not self.items:
            return "No pair of two systems has a label."
        return None if self.games.is_connected else DISCONNECTED

    @cached_property
    def _styles(self) -> Floats:
        """By pair, side and trait."""
        return np.array([self.question.styles[item.key] for item in self.items], float)

    @property
    def _style_gaps(self) -> Floats:
        """Scaled but not centred, so that 0 is a pair of like style; and answer A's own edge."""
        first, second = self._styles[:, 0], self._styles[:, 1]
        gaps = (first - second) / (first + second + 1)
        gaps /= np.maximum(np.sqrt((gaps**2).mean(axis=0)), 1e-9)
        sides_vary = bool(np.intersect1d(self.games.first, self.games.second).size)
        return np.column_stack([gaps, np.full(len(gaps), float(sides_vary))])

    def _figures(self, ratings: Ratings | None) -> dict[str, Figure]:
        figures = {}
        for at, name in enumerate(self.systems):
            own = self.games.own_outcomes(at)
            figure = ratings.rating(at) if ratings else Figure(note=self._obstacle)
            if ratings and own.mean() in (0, 1):
                figure = replace(figure, note=ONE_SIDED.format("won" if own.mean() else "lost"))
            figures[name] = replace(figure, n=len(own))
        return figures

    def _win_rates(self, system: int) -> dict[str, Figure]:
        """Against whatever it met, with a tie as half; and as if the answers were equally long."""
        games = self.games
        side = (games.first == system).astype(float) - (games.second == system)
        own, design = side != 0, games.design[side != 0]
        won = np.where(side > 0, games.outcomes, 1 - games.outcomes)[own]
        raw = mean(won, design)
        if not own.any():
            return {"raw": raw, "length_controlled": raw}
        longer = (side * (self._styles[:, 0, 0] - self._styles[:, 1, 0]))[own]
        if not longer.any():
            return {"raw": raw, "length_controlled": raw}
        if longer.min() > 0 or longer.max() < 0:
            note = "Its answer is always the longer, or always the shorter."
            return {"raw": raw, "length_controlled": Figure(n=raw.n, note=note)}
        fit = fit_logistic(np.c_[np.ones(len(won)), np.tanh(longer / longer.std())], won, design)
        return {
            "raw": raw,
            "length_controlled": fit.figure(expit(fit.values[0]), expit(fit.draws[:, 0])),
        }

    def _departures(self, people: "Tournament") -> list[dict[str, Any]]:
        """Two systems that the people put one way round, and this judge the other."""
        if not (self.ratings and people.ratings):
            return []
        found = []
        for above, below in combinations(np.argsort(-people.ratings.values), 2):
            theirs, ours = people.ratings.gap(above, below), self.ratings.gap(above, below)
            if (ours.value or 0) < -1e-6 and (theirs.value or 0) > 1e-6:
                names = {"above": self.systems[above], "below": self.systems[below]}
                is_clear = (theirs.sign, ours.sign) == (1, -1)
                found.append(names | {"people": theirs, "judge": ours, "is_clear": is_clear})
        return found
