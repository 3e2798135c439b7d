"""With two systems: how often the first wins, by the judge alone and corrected by people."""

from statistics import fmean

import numpy as np

from blindcal.analysis.evidence import JudgeFacts
from blindcal.analysis.question import Question
from blindcal.analysis.rates import beside
from blindcal.analysis.systems.ranking import HeadToHead, is_a_game, sides_of, systems_in
from blindcal.schemes.pairwise import FOR_A
from blindcal.schemes.votes import Verdict
from blindcal.stats.figure import Floats
from blindcal.stats.means import mean
from blindcal.stats.rates import Census, corrected_mean


def measure_head_to_head(question: Question, judge: JudgeFacts) -> HeadToHead | None:
    systems = systems_in(question) if question.settings.item_properties.system_keys else []
    asked = question.asked_of(judge)
    games = {item.key: item for item in asked if is_a_game(question, item)}
    if len(systems) != 2 or not games:
        return None

    def for_first(key: str, label: str) -> float:
        return FOR_A[label] if sides_of(question, games[key])[0] == systems[0] else 1 - FOR_A[label]

    def lined_up(verdicts: dict[str, Verdict]) -> Floats:
        labels = {key: each.label for key, each in verdicts.items() if each.label is not None}
        return np.array([for_first(key, labels[key]) if key in labels else np.nan for key in games])

    places = {key: place for place, key in enumerate(games)}
    given = lined_up(question.all_verdicts(question.as_shipped(judge)))
    answered = ~np.isnan(given)
    design = question.judged_design(judge)[np.array([item.key in games for item in asked], bool)]
    raw = mean(given[answered], design[answered])
    truths = {
        places[key]: fmean(for_first(key, each.value) for each in answers)
        for key, answers in question.answers.items()
        if key in games
    }
    sample = question.design[np.array([key in games for key in question.answers], bool)]
    census = Census(design, np.array([*truths], np.intp), sample)
    filled = np.where(answered, lined_up(question.dealt_verdicts(judge)), raw.value or 0)
    corrected = corrected_mean(census, filled, np.array([*truths.values()]), (0, 1))
    return HeadToHead(
        **beside(question, raw, corrected).set_fields, system=systems[0], against=systems[1]
    )
