"""Makes a draft's trial calls in the background, and stores their replies for its run to reuse."""

import threading
import time
from collections.abc import Mapping
from contextlib import closing
from datetime import timedelta
from functools import partial

from sqlalchemy import ColumnElement, Select, delete, exists, select, update
from sqlalchemy.orm import Session

from blindcal.db.base import changed, insert_new, now
from blindcal.db.database import Database, patiently
from blindcal.generation.caller import Call, Caller, CallOutcome
from blindcal.generation.models import Job, Reply, StoredRequest, TrialCall
from blindcal.generation.replies import reply_row
from blindcal.items.images import ReadImage
from blindcal.judges.base import LiveJudge
from blindcal.judges.calls import JudgeRequest
from blindcal.judges.faults import CallError
from blindcal.judges.keyring import Keyring
from blindcal.messages import Message, message

BEAT_SECONDS = 0.5
DEAD_AFTER = timedelta(seconds=15)
RUN_WAITS = timedelta(seconds=60)
"""For a trial's calls, so as not to repeat them. After that they are taken to hang."""

NO_REPLY = message(
    "trial_no_reply", "The judge did not answer in time. Check it, or raise {setting.timeout}."
)


def in_flight() -> ColumnElement[bool]:
    return TrialCall.alive_at.is_not(None) & (TrialCall.alive_at > now() - DEAD_AFTER)


def is_being_tried(session: Session, reply_key: str) -> bool:
    recent = TrialCall.began_at > now() - RUN_WAITS
    calls = exists().where(TrialCall.reply_key == reply_key, in_flight(), recent)
    return bool(session.scalar(select(calls)))


def stored_attempts(session: Session, judge: LiveJudge, request: JudgeRequest) -> list[Reply]:
    """The replies to the first vote, earliest first."""
    key = {"reply_key": judge.reply_key, "request_hash": request.request_hash, "sample": 0}
    return list(session.scalars(select(Reply).filter_by(**key).order_by(Reply.attempt)))


def begin(
    database: Database,
    keyring: Keyring,
    draft_id: int,
    judge: LiveJudge,
    requests: Mapping[str, list[JudgeRequest]],
    read_image: ReadImage,
) -> None:
    """Start the calls that have no reply yet. `requests` are by the identity of their item."""
    with database.write() as session:
        calls = [
            call
            for identity, of_item in requests.items()
            for request in of_item
            if (call := _claim(session, draft_id, judge, identity, request))
        ]
    if calls:
        caller = Caller(judge, keyring, read_image, must_be_readable=False)
        work = partial(_make, database, draft_id, caller, calls)
        threading.Thread(target=work, name="trial", daemon=True).start()


def forget_all_but(session: Session, draft_ids: Select[int]) -> None:
    """Remove the other drafts' calls, and their replies unless a run or a draft uses them."""
    for gone in session.scalars(
        select(TrialCall).where(TrialCall.draft_id.not_in(draft_ids))
    ).all():
        key = {"reply_key": gone.reply_key, "request_hash": gone.request_hash}
        session.execute(delete(TrialCall).filter_by(draft_id=gone.draft_id, **key))
        users = select(TrialCall.draft_id).filter_by(**key).union_all(_jobs_asking(**key))
        if session.scalar(users.limit(1)) is None:
            session.execute(delete(Reply).filter_by(**key))


def _jobs_asking(reply_key: str, request_hash: str) -> Select[int]:
    jobs = select(Job.id).filter_by(reply_key=reply_key)
    return jobs.join(StoredRequest).filter_by(request_hash=request_hash)


def _claim(
    session: Session, draft_id: int, judge: LiveJudge, identity: str, request: JudgeRequest
) -> Call | None:
    """None if the call has been made, or is being made by a trial or a run."""
    key = {"reply_key": judge.reply_key, "request_hash": request.request_hash}
    insert_new(session, TrialCall, [key | {"draft_id": draft_id, "item_identity": identity}])
    tried = select(TrialCall.draft_id).filter_by(**key).where(in_flight())
    makers = tried.union_all(_jobs_asking(**key).where(Job.busy_with.is_not(None)))
    if session.scalar(makers.limit(1)) is not None:
        return None
    attempts = stored_attempts(session, judge, request)
    if any(reply.is_last for reply in attempts):
        return None
    free = update(TrialCall).filter_by(draft_id=draft_id, **key).where(~in_flight())
    if not changed(session, free.values(began_at=now(), alive_at=now(), failure=None)):
        return None
    return Call(request, sample=0, attempt=len(attempts))


def _make(database: Database, draft_id: int, caller: Caller, calls: list[Call]) -> None:
    settings, heard_at = caller.judge.settings, time.monotonic()
    pending = {call.request.request_hash for call in calls}
    with closing(caller):
        caller.allow(settings.max_concurrency)
        submission = caller.submit(calls)
        while pending:
            is_over = submission.over.wait(BEAT_SECONDS) or caller.is_cut_off
            if arrived := submission.take():
                heard_at = time.monotonic()
            elif time.monotonic() - heard_at > settings.timeout:
                caller.pause()  # a provider may bill every try that times out
            save = partial(_save, database, draft_id, caller, pending, arrived, is_over)
            pending = patiently(save)
    if submission.bugs:
        raise submission.bugs[0]


def _save(
    database: Database,
    draft_id: int,
    caller: Caller,
    pending: set[str],
    arrived: list[CallOutcome],
    is_over: bool,
) -> set[str]:
    """The requests that are still pending. There are none once the draft is discarded."""
    reply_key = caller.judge.reply_key
    own = update(TrialCall).filter_by(draft_id=draft_id, reply_key=reply_key)
    with database.write() as session:
        beat = own.where(TrialCall.request_hash.in_(pending)).values(alive_at=now())
        if not changed(session, beat):
            return set()
        cause = caller.problem or caller.last_fault or NO_REPLY
        failures: dict[str, Message | None] = dict.fromkeys(pending if is_over else (), cause)
        for outcome in arrived:
            request_hash = outcome.call.request.request_hash
            if isinstance(outcome.result, CallError):
                failures[request_hash] = outcome.result.message
                continue
            insert_new(session, Reply, [reply_row(reply_key, caller, outcome)])
            if outcome.is_last:
                failures[request_hash] = None
        for request_hash, failure in failures.items():
            ended_call = own.filter_by(request_hash=request_hash)
            session.execute(ended_call.values(alive_at=None, failure=failure))
    return pending - failures.keys()
