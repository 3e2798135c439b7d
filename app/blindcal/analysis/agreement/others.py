"""Each answer on an item, scored against the other answers on it."""

from collections.abc import Callable, Sequence

from blindcal.analysis.evidence import HumanAnswer
from blindcal.analysis.question import Answer


def against_the_others(
    answers: Sequence[HumanAnswer], score: Callable[[Answer, Answer], float]
) -> list[float]:
    """The sum of each answer's scores. Equal answers are scored once, for large panels' sake."""
    values = [answer.value for answer in answers]
    firsts = list(map(values.index, values))
    rows = {first: [score(values[first], other) for other in values] for first in set(firsts)}
    return [sum(rows[first][:own] + rows[first][own + 1 :]) for own, first in enumerate(firsts)]
