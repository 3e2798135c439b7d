"""The members' verdicts on one question, as the numbers that a jury weighs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from blindcal.analysis.evidence import JudgeFacts
from blindcal.schemes.base import Scheme
from blindcal.schemes.votes import Verdict, Vote
from blindcal.stats.figure import Codes, Flags, Floats


@dataclass(frozen=True, eq=False)
class Ballots:
    """A member that gives scores votes with its score, never with a verdict fitted on labels."""

    members: list[str]
    labels: list[str]
    keys: list[str]
    """The items on which some member has a vote."""
    votes: Floats
    """By item, member and label, as `stats/jury.py` takes them."""
    by_order: dict[str, Floats]
    """For pairs: the same, from the votes in one order."""
    are_scores: Flags

    @classmethod
    def of(
        cls, scheme: Scheme, judges: Sequence[JudgeFacts], members: list[str], labels: list[str]
    ) -> Self:
        """A member that is not among `judges` has no votes."""
        by_name = {judge.name: judge for judge in judges}
        found = [by_name.get(name) for name in members]
        given = [_usable(each.verdicts.get(scheme.name, {})) if each else {} for each in found]
        sides = [each.scoring.sides(scheme) if each and each.scoring else None for each in found]
        keys = sorted(set().union(*given))
        width = 1 if scheme.ratings else len(labels)

        def table(order: str | None) -> Floats:
            votes = np.full((len(keys), len(members), width), np.nan)
            for at, (verdicts, cut) in enumerate(zip(given, sides, strict=True)):
                reader = _VoteReader(scheme, labels, cut[1] if cut else None, order)
                rows = [row for row, key in enumerate(keys) if key in verdicts]
                read = [reader.numbers(verdicts[keys[row]]) for row in rows]
                votes[rows, at] = np.reshape(read, (-1, width))
            return votes

        by_order = {order: table(order) for order in scheme.orders if order}
        return cls(members, labels, keys, table(None), by_order, np.array(list(map(bool, sides))))

    @cached_property
    def places(self) -> dict[str, int]:
        return {key: place for place, key in enumerate(self.keys)}

    def rows_of(self, keys: Iterable[str]) -> Codes:
        return np.array([self.places[key] for key in keys], np.intp)


def _usable(verdicts: dict[str, Verdict]) -> dict[str, Verdict]:
    """Two orders that disagree are still votes, even where the judge's verdict leaves them out."""
    return {
        key: each
        for key, each in verdicts.items()
        if each.label is not None or each.score is not None or each.is_inconsistent
    }


@dataclass(frozen=True)
class _VoteReader:
    scheme: Scheme
    labels: list[str]
    positive: str | None
    order: str | None

    def numbers(self, verdict: Verdict) -> list[float]:
        ratings = self.scheme.ratings
        if (score := verdict.score) is not None:
            signed = [score if label == self.positive else -score for label in self.labels]
            return [score] if ratings else signed
        shares = self._shares(verdict)
        if not (total := sum(shares.values())):
            return [np.nan] * (1 if ratings else len(self.labels))
        if ratings:
            return [sum(ratings[label] * share for label, share in shares.items()) / total]
        return [shares.get(label, 0) / total for label in self.labels]

    def _shares(self, verdict: Verdict) -> dict[str, float]:
        """Each order of a pair counts equally, however many of its votes could be read."""
        by_order: dict[str, list[Vote]] = {}
        for vote in verdict.votes:
            if vote.label is not None and self.order in (None, vote.order):
                by_order.setdefault(vote.order, []).append(vote)
        shares: dict[str, float] = {}
        for votes in by_order.values():
            for vote in votes:
                found = vote.probabilities or {vote.label: 1.0}
                for label, share in found.items():
                    shares[label] = shares.get(label, 0) + share / sum(found.values()) / len(votes)
        return shares
