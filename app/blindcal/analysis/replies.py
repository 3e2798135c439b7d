"""What became of a judge's replies, over all the items that it judged."""

from collections import Counter
from typing import Any

from blindcal.analysis.evidence import JudgeFacts
from blindcal.analysis.question import Question
from blindcal.stats.figure import Figure


def count_replies(question: Question, judge: JudgeFacts) -> dict[str, Any]:
    votes = [vote for verdict in question.all_verdicts(judge).values() for vote in verdict.votes]
    at_once = sum(not (vote.unreadable or vote.asked_again) for vote in votes)
    first_try = Figure(note="There are no replies.")
    if votes:
        note = "A count of all votes, so it has no interval."
        first_try = Figure(at_once / len(votes), n=len(votes), note=note)
    return {
        "votes": len(votes),
        "first_try_rate": first_try,
        "asked_again": sum(vote.asked_again for vote in votes),
        "abstained": sum(vote.abstained for vote in votes),
        "unreadable": dict(Counter(filter(None, (v.unreadable for v in votes))).most_common()),
        "lost_quotes": sum(vote.lost_quotes for vote in votes),
        "ambiguous_quotes": sum(vote.ambiguous_quotes for vote in votes),
    }
