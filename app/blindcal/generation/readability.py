"""How many of a judge's replies could be read."""

from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.generation.models import Job, StoredVerdict
from blindcal.schemes.votes import Verdict

VERDICTS_CHECKED = 200
ENOUGH = 0.95


class Readability(NamedTuple):
    readable: int
    checked: int

    @property
    def share(self) -> float:
        return self.readable / self.checked

    @property
    def is_low(self) -> bool:
        return self.share < ENOUGH


def readability_of(session: Session, job: Job) -> Readability | None:
    """A job counts only its own calls. Reused and recorded replies are checked on some items."""
    tally = job.tally
    found = Readability(tally.votes - tally.unreadable_votes, tally.votes)
    if tally.votes < job.answered:
        # Item ids follow a hash, so the first are as good as a random choice.
        stored = select(StoredVerdict.verdict).filter_by(job_id=job.id)
        first = stored.order_by(StoredVerdict.item_id).limit(VERDICTS_CHECKED)
        if votes := [v for each in session.scalars(first) for v in Verdict.from_json(each).votes]:
            found = Readability(sum(not vote.unreadable for vote in votes), len(votes))
    return found if found.checked else None
