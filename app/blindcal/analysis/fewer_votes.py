"""A judge as it would have been with a smaller k, from the votes that are stored."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from blindcal.analysis.evidence import JudgeFacts
from blindcal.analysis.question import Question
from blindcal.schemes.votes import Verdict, Vote

SIZES = (50, 30, 20, 15, 10, 7, 5, 4, 3, 2, 1)
MOST_SUBSETS = 5


def sizes_below(k: int) -> list[int]:
    """The largest first."""
    return [size for size in SIZES if size < k]


def subsets(k: int, size: int) -> list[list[int]]:
    """Runs of consecutive votes from evenly spaced starts, wrapping round. They are fixed before
    any vote is seen, and the first is the one that a run with the smaller k would reuse."""
    count = min(k, MOST_SUBSETS)
    starts = (place * k // count for place in range(count))
    return [sorted((start + step) % k for step in range(size)) for start in starts]


def with_fewer_votes(question: Question, judge: JudgeFacts, size: int) -> Iterator[JudgeFacts]:
    """One for each subset that gives different verdicts. Every vote must have a reply."""
    name, k, reduce = question.scheme.name, judge.provenance.k or 1, judge.reduce
    assert reduce
    stored, open_to_change = judge.verdicts[name], question.once(_open_to_change, judge)
    seen = []
    for places in subsets(k, size):
        anew = {key: reduce(name, key, _kept(stored[key].votes, places)) for key in open_to_change}
        outcome = [(each.label, each.score, each.detail.get("by_order")) for each in anew.values()]
        if outcome not in seen:
            seen.append(outcome)
            # Another fingerprint, since a sample's strata are not these verdicts.
            yield replace(judge, fingerprint="", verdicts={name: stored | anew})


def _open_to_change(question: Question, judge: JudgeFacts) -> list[str]:
    """Outside the sample, only coverage and position bias are tested, so most items are spared."""
    config = question.config
    tests_orders = len(question.scheme.orders) > 1 and (
        config.requirements.max_flip_rate is not None or config.pairwise.inconsistent == "exclude"
    )

    def matters(key: str, verdict: Verdict) -> bool:
        if key in question.items or any(v.unreadable or v.abstained for v in verdict.votes):
            return True
        return tests_orders and len({(v.order, v.label) for v in verdict.votes}) > 2

    return [key for key, each in judge.verdicts[question.scheme.name].items() if matters(key, each)]


def _kept(votes: Sequence[Vote], places: Sequence[int]) -> list[Vote]:
    by_order = defaultdict(list)
    for vote in votes:
        by_order[vote.order].append(vote)
    return [own[place] for own in by_order.values() for place in places]
