"""A judge's unreadable replies, grouped by why they cannot be read, each with its fix."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sqlalchemy.orm import Session

from blindcal.db.database import Database
from blindcal.exposure import sights
from blindcal.exposure.record import record_exposure
from blindcal.generation.models import Job
from blindcal.generation.reading import ReadReply, unreadable_counts, unreadable_replies
from blindcal.judges.base import LiveJudge
from blindcal.messages import Message, message
from blindcal.runs.models import Run
from blindcal.sampling import holdout
from blindcal.schemes.labels import word_of
from blindcal.schemes.reading.thinking import without_thinking
from blindcal.schemes.unreadable import NO_ANSWER, NOT_ON_OFFER, describe_unreadable, fix_for

MAX_WORDS = 10
"""For one judge. Replies with rarer words are grouped by their cause alone."""
EXAMPLE_LENGTH = 240
_WORD = r"(\w[\w+/-]{0,29}(?: [\w+/-]{1,20})?)"
AFTER_A_CUE = re.compile(rf"""[:=\[\]>][ "*]{{0,4}}{_WORD}""")
OPENING_A_LINE = re.compile(rf"""^[ "*]{{0,4}}{_WORD}(?! \w)""", re.MULTILINE)
MAP_THE_WORD = message(
    "fix_map_the_word", "If “{word}” stands for a label, add it to {setting.label_map}."
)


class UnreadableGroup(NamedTuple):
    judge: str
    question: str
    reason: str
    replies: int
    word: str | None = None
    """What these replies give in place of a label."""
    example: str | None = None
    item_id: int | None = None
    """The item that the example is about."""

    @property
    def cause(self) -> Message:
        return describe_unreadable(self.reason)

    @property
    def fix(self) -> Message | None:
        return MAP_THE_WORD(word=self.word) if self.word else fix_for(self.reason)


def unreadable_groups(session: Session, job: Job) -> list[UnreadableGroup]:
    """Counts and causes, with none of the judge's words. Largest first."""
    counts = unreadable_counts(session, job).items()
    return _largest_first(UnreadableGroup(job.name, *cause, count) for cause, count in counts)


def show_unreadable(
    database: Database, run: Run, jobs: Iterable[Job], person: str | None
) -> list[UnreadableGroup]:
    """With words and examples, and it is recorded who saw them. None is the operator."""
    with database.read() as session:
        groups = [group for job in jobs for group in _grouped(session, run, job)]
    if quoted := {group.item_id for group in groups if group.item_id}:
        with database.write() as session:
            record_exposure(
                session,
                study_id=run.study_id,
                run_id=run.id,
                person=person,
                what=sights.UNREADABLE_REPLIES,
                item_ids=quoted if person else (),
            )
    return groups


def _grouped(session: Session, run: Run, job: Job) -> list[UnreadableGroup]:
    judge, replies = job.judge, unreadable_replies(session, job)
    shown = holdout.open_ids(session, run.study_id, (each.item_id for each in replies))
    by_word: dict[str | None, list[ReadReply]] = defaultdict(list)
    spelled: dict[str, str] = {}
    for reply in replies:
        word = _unknown_word(judge.live(), reply) if reply.item_id in shown else None
        by_word[word and spelled.setdefault(word_of(word), word)].append(reply)
    commonest = sorted(spelled.values(), key=lambda word: -len(by_word[word]))[:MAX_WORDS]
    grouped: dict[tuple[str, str, str | None], list[ReadReply]] = defaultdict(list)
    for word, some in by_word.items():
        for reply in some:
            cause = reply.scheme.name, str(reply.vote.unreadable)
            grouped[*cause, word if word in commonest else None].append(reply)
    groups = []
    for (question, reason, word), some in grouped.items():
        group = UnreadableGroup(job.name, question, reason, len(some), word)
        if first := next((each for each in some if each.item_id in shown and each.text), None):
            group = group._replace(example=_excerpt(first.text), item_id=first.item_id)
        groups.append(group)
    return _largest_first(groups)


def _largest_first(groups: Iterable[UnreadableGroup]) -> list[UnreadableGroup]:
    return sorted(groups, key=lambda group: (-group.replies, group.question, group.word or ""))


def _unknown_word(judge: LiveJudge, reply: ReadReply) -> str | None:
    """A word that would make the reply readable, if the label map had it."""
    if reply.vote not in (NO_ANSWER, NOT_ON_OFFER):
        return None
    for word in dict.fromkeys(_candidates(_excerpt(reply.text))):
        tried = {**judge.settings.label_map, word: reply.scheme.label_names[0]}
        vote = judge.with_settings(label_map=tried).vote(
            reply.scheme, reply.content, reply.text, reply.finish
        )
        if not vote.unreadable:
            return word
    return None


def _candidates(text: str) -> Iterator[str]:
    yield from reversed(AFTER_A_CUE.findall(text))
    yield from OPENING_A_LINE.findall(text)


def _excerpt(text: str) -> str:
    """The two ends of a long reply, since the answer is at one of them."""
    text, half = without_thinking(text).strip() or text.strip(), EXAMPLE_LENGTH // 2
    return text if len(text) <= EXAMPLE_LENGTH else f"{text[:half]} … {text[-half:]}"
