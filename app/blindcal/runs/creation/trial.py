"""Tries a draft's judges on three items. Nothing here holds a verdict or the text of a reply."""

import heapq
from dataclasses import dataclass, field
from datetime import datetime
from statistics import fmean, median_low
from typing import TYPE_CHECKING

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from blindcal.config.settings import Settings
from blindcal.db.base import now
from blindcal.digest import digest
from blindcal.generation import trial_calls
from blindcal.generation.models import Reply, TrialCall
from blindcal.items.record import ItemRecord
from blindcal.judges.base import LiveJudge
from blindcal.judges.calls import JudgeRequest, rough_tokens
from blindcal.judges.estimate import Estimate
from blindcal.judges.kinds import live_judges
from blindcal.messages import Message
from blindcal.runs.creation.inputs import Inputs
from blindcal.runs.results.staleness import as_it_is_now
from blindcal.runs.services import Services
from blindcal.sampling import holdout

if TYPE_CHECKING:
    from blindcal.runs.creation.summary import InputSummary

TRIAL_ITEMS = 3


@dataclass
class ItemTrial:
    """One item has a request for each question, and for each order of a pair."""

    requests: int
    read: int = 0
    unreadable: list[str] = field(default_factory=list)
    """Why, for each reply that could not be read."""
    failures: list[Message] = field(default_factory=list)
    waiting_since: datetime | None = None
    seconds: list[float] = field(default_factory=list)
    output_tokens: list[float] = field(default_factory=list)

    @property
    def state(self) -> str:
        if self.waiting_since:
            return "waiting"
        if self.failures:
            return "failed"
        if self.unreadable:
            return "unreadable"
        return "read" if self.read == self.requests else "untried"

    @property
    def seconds_waited(self) -> int:
        return int((now() - self.waiting_since).total_seconds()) if self.waiting_since else 0


@dataclass(frozen=True)
class JudgeTrial:
    judge: LiveJudge
    items: list[ItemTrial]
    planned: Estimate
    model_has_changed: bool

    @property
    def states(self) -> set[str]:
        return {item.state for item in self.items}

    @property
    def estimate(self) -> Estimate:
        """For the whole run. Three items tell the length of a reply, but not of a prompt."""
        lengths = [tokens for item in self.items for tokens in item.output_tokens]
        planned, price = self.planned, self.judge.price
        wrote = round(planned.calls * fmean(lengths)) if lengths else planned.output_tokens
        cost = price.of(planned.input_tokens, wrote) if price else None
        return Estimate(planned.calls, planned.input_tokens, wrote, cost)

    @property
    def call_seconds(self) -> list[float]:
        return [seconds for item in self.items for seconds in item.seconds]

    @property
    def run_seconds(self) -> float | None:
        """If the server stays this fast with all of its calls at once."""
        if not (times := self.call_seconds):
            return None
        own, calls = self.judge.settings, self.planned.calls
        paced = 60 * calls / own.requests_per_minute if own.requests_per_minute else 0
        usual = median_low(times)  # the first call may have had to load the model
        return max(usual * max(calls / own.max_concurrency, 1), paced)


def begin_trial(services: Services, draft_id: int, inputs: Inputs) -> None:
    """Returns at once. Only the calls that have no stored reply are made."""
    from blindcal.judges.transport import prepare_for_calls  # httpx is slow to load

    with services.database.read() as session:
        items = trial_items(session, inputs)
        judges = [each for each in live_judges(inputs.settings) if not _has_changed(session, each)]
    if judges:
        prepare_for_calls()  # or it would count as the judge's time, for every call of the run
    for judge in judges:
        requests = {item.identity: _requests(judge, item, inputs.settings) for item in items}
        trial_calls.begin(
            services.database, services.keyring, draft_id, judge, requests, inputs.read_image
        )


def trials_of(session: Session, draft_id: int, inputs: "InputSummary") -> list[JudgeTrial]:
    trials = []
    for judge in live_judges(inputs.settings):
        requests = (_requests(judge, item, inputs.settings) for item in inputs.trial_items)
        tried = [_item_trial(session, draft_id, judge, each) for each in requests]
        is_barred = any(each.state == "untried" for each in tried) and _has_changed(session, judge)
        trials.append(JudgeTrial(judge, tried, inputs.estimates[judge.name], is_barred))
    return trials


def calls_in_flight(session: Session) -> int:
    return len(session.scalars(select(TrialCall.draft_id).where(trial_calls.in_flight())).all())


def trial_items(session: Session, inputs: Inputs) -> list[ItemRecord]:
    """The first that the sample would draw, so that a run of the sample alone reuses them too."""
    calibration = inputs.settings.judge_calibration
    items = inputs.items if calibration.models else []
    if calibration.labels_are_the_sample:
        items = [item for item in items if item.key in inputs.labelled_keys]
    seed = ("sample", calibration.design.seed)
    candidates = holdout.open_records(session, items)
    return heapq.nsmallest(TRIAL_ITEMS, candidates, key=lambda item: digest(seed, item.key))


def _requests(judge: LiveJudge, item: ItemRecord, settings: Settings) -> list[JudgeRequest]:
    return [
        judge.request(scheme, item.content, order, judge.references(item.fields))
        for scheme in settings.schemes
        for order in scheme.orders
    ]


def _has_changed(session: Session, judge: LiveJudge) -> bool:
    """A trial's replies would then be mixed with the old model's, before a run could object."""
    latest = as_it_is_now(session, judge)
    of_another = exists().where(
        Reply.reply_key == judge.reply_key, Reply.served_model != latest.served_model
    )
    return latest.has_drifted or bool(latest.served_model and session.scalar(select(of_another)))


def _item_trial(
    session: Session, draft_id: int, judge: LiveJudge, requests: list[JudgeRequest]
) -> ItemTrial:
    found = ItemTrial(len(requests))
    for request in requests:
        # The call is read first: it ends in the same transaction that stores its reply.
        key = {"reply_key": judge.reply_key, "request_hash": request.request_hash}
        began = select(TrialCall.began_at).filter_by(**key).where(trial_calls.in_flight())
        if waiting_since := session.scalar(began.limit(1)):
            found.waiting_since = waiting_since
        elif attempts := trial_calls.stored_attempts(session, judge, request):
            reply = attempts[-1]
            why = judge.vote(request.scheme, request.content, reply.text, reply.finish).unreadable
            found.read += not why
            found.unreadable += [why] if why else []
            found.seconds += [] if reply.seconds is None else [reply.seconds]
            found.output_tokens.append(reply.output_tokens or rough_tokens(reply.text))
        elif failure := session.scalar(
            select(TrialCall.failure).filter_by(draft_id=draft_id, **key)
        ):
            found.failures.append(failure)
    return found
