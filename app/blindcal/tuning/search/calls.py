"""A search's calls. Stored replies are used first, and the rest must fit the cap and the budget."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from sqlalchemy import select

from blindcal.db.base import insert_new
from blindcal.db.database import patiently
from blindcal.digest import digest
from blindcal.errors import BlindcalError
from blindcal.generation.caller import Call, Caller, CallOutcome
from blindcal.generation.images import stored_images
from blindcal.generation.models import Reply, SearchRequest
from blindcal.generation.replies import reply_row
from blindcal.generation.verdicts import last_vote
from blindcal.items.content import Content
from blindcal.judges.calls import Completion, Finish, JudgeRequest
from blindcal.judges.faults import CallError, Remedy
from blindcal.judges.keyring import Keyring
from blindcal.judges.token_counts import TokenCounts
from blindcal.judges.votes import in_order
from blindcal.messages import Message, message
from blindcal.runs.searches import Search
from blindcal.schemes.votes import Rules, Verdict
from blindcal.tuning.prompt_text import with_texts
from blindcal.tuning.search.lease import Lease
from blindcal.tuning.search.material import Material
from blindcal.tuning.search.plan import MINIBATCH, budget_left, estimate_of
from blindcal.tuning.search.writer import Writer

COMMIT_EVERY_SECONDS = 0.05
HASHES_PER_READ = 500

AT_CAP = message("search_at_cap", "The cap leaves too few calls to try another prompt.")
AT_BUDGET = message("search_at_budget", "The run's budget leaves too little to try another prompt.")
CALLS_FAIL = message("search_calls_fail", "The calls to {name} are failing. {cause}")
OTHER_MODEL = message(
    "search_other_model",
    "{now} now answers for {judge}, which was calibrated with {then:commas}. A change in its "
    "figures may not come from the prompt, so recalibrate the judge before you search.",
)

Attempts = dict[tuple[str, int], list[Reply]]
"""By request hash and sample, the earliest first."""


class SearchLimitError(BlindcalError):
    """The cap or the budget allows no more."""


class SearchStoppedError(Exception):
    """It was cancelled, or its process is ending."""


class SearchCalls:
    def __init__(
        self, lease: Lease, keyring: Keyring, material: Material, writer: Writer, reserved: int
    ) -> None:
        """`reserved` is how many calls of the cap must be left unused."""
        self._reserved = reserved
        self.refused: set[tuple[str, str, int]] = set()
        """The calls that a model refused for their item's sake. They are not made again."""
        self._lease, self._database, self._material = lease, lease.database, material
        self._limit: Message | None = None
        images = stored_images(self._database, material.run.study_id)
        # A prompt changes neither the connection nor how a reply is read, so one caller serves all.
        self._judge = Caller(
            material.judge, keyring, images, must_be_readable=False, may_try=self._charge_judge
        )
        self._writer = Caller(writer, keyring, must_be_readable=False, may_try=self._charge_writer)
        for caller in (self._judge, self._writer):
            caller.allow(caller.judge.settings.max_concurrency)

    def close(self) -> None:
        self._judge.close()
        self._writer.close()

    def judge(
        self, texts: Mapping[str, str], keys: Sequence[str]
    ) -> dict[tuple[str, str], tuple[Verdict, list[str]]]:
        """By question and key: the verdict with these texts, and the reply behind each vote."""
        material, run = self._material, self._material.run
        judge, samples = with_texts(material.judge, texts), range(material.job.k)
        requests = {
            (scheme.name, key, order): judge.request(
                scheme, item.content, order, judge.references(item.fields)
            )
            for key in keys
            for item in [material.sample[key]]
            for scheme in run.settings.schemes
            for order in scheme.orders
        }
        wanted = [(request, sample) for request in requests.values() for sample in samples]
        if missing := self._missing(judge.reply_key, wanted):
            self._afford(len(missing))
            self._make(self._judge, judge.reply_key, missing)
        stored, found = self._stored(judge.reply_key, requests.values()), {}
        for scheme in run.settings.schemes:
            for key in keys:
                item = material.sample[key]
                answered = [
                    (order, attempts)
                    for order in scheme.orders
                    for sample in samples
                    if (attempts := stored[requests[scheme.name, key, order].request_hash, sample])
                ]
                self._check_model(attempts[-1].served_model for _, attempts in answered)
                votes = [
                    in_order(last_vote(judge, scheme, item.content, attempts), scheme, order)
                    for order, attempts in answered
                ]
                seed = digest(judge.tie_seed, item.identity, scheme.name)
                inconsistent = run.settings.judge_calibration.pairwise.inconsistent
                rules = Rules(seed, material.job.orders, inconsistent)
                verdict = judge.reduce(scheme, votes, rules) if votes else Verdict([])
                found[scheme.name, key] = verdict, [attempts[-1].text for _, attempts in answered]
        return found

    def write(self, prompt: str, sample: int) -> str | None:
        """The writer's reply. None if it was cut off or refused."""
        material, reply_key = self._material, self._writer.judge.reply_key
        request = JudgeRequest(material.run.settings.schemes[0], Content(""), prompt)
        if missing := self._missing(reply_key, [(request, sample)]):
            # A prompt that could not then be judged is not worth paying for.
            self._afford((MINIBATCH + len(material.for_choosing)) * material.calls_per_item)
            self._make(self._writer, reply_key, missing)
        replies = self._stored(reply_key, [request])[request.request_hash, sample]
        return replies[-1].text if replies and replies[-1].finish == Finish.COMPLETE else None

    def set_aside(self, calls: int) -> None:
        """Count calls that a worker will make."""
        has_room = Search.calls_used + calls <= Search.max_calls
        if not self._lease.record_if_running(has_room, calls_used=Search.calls_used + calls):
            raise SearchLimitError(AT_CAP)

    def _stored(self, reply_key: str, requests: Iterable[JudgeRequest]) -> Attempts:
        hashes, found = sorted({each.request_hash for each in requests}), defaultdict(list)
        own = select(Reply).filter_by(reply_key=reply_key).order_by(Reply.attempt)
        with self._database.read() as session:
            for start in range(0, len(hashes), HASHES_PER_READ):
                some = hashes[start : start + HASHES_PER_READ]
                for reply in session.scalars(own.where(Reply.request_hash.in_(some))):
                    found[reply.request_hash, reply.sample].append(reply)
        return found

    def _missing(self, reply_key: str, wanted: list[tuple[JudgeRequest, int]]) -> list[Call]:
        stored = self._stored(reply_key, (request for request, _ in wanted))
        distinct = {(request.request_hash, sample): request for request, sample in wanted}
        return [
            Call(request, at[1], attempt=len(stored[at]))
            for at, request in distinct.items()
            if not any(each.is_last for each in stored[at]) and (reply_key, *at) not in self.refused
        ]

    def _afford(self, calls: int) -> None:
        if self._lease.must_stop:
            raise SearchStoppedError
        with self._database.read() as session:
            search = session.get_one(Search, self._lease.search_id)
            left = budget_left(session, self._material.run)
            cost = estimate_of(session, self._material.job, calls + self._reserved).cost
        if search.calls_used + calls + self._reserved > search.max_calls:
            raise SearchLimitError(AT_CAP)
        if left is not None and (cost or 0) > left:
            raise SearchLimitError(AT_BUDGET)

    def _charge_judge(self) -> bool:
        """Before the call is sent, so that the cap holds across a kill."""
        has_room = Search.calls_used + self._reserved < Search.max_calls
        if not self._is_within_budget():
            return False
        if not self._lease.record_if_running(has_room, calls_used=Search.calls_used + 1):
            self._limit = AT_CAP
            return False
        return True

    def _charge_writer(self) -> bool:
        counted = Search.writer_calls + 1
        return self._is_within_budget() and self._lease.record_if_running(writer_calls=counted)

    def _is_within_budget(self) -> bool:
        if self._material.run.settings.judge_calibration.budget is not None:
            with self._database.read() as session:
                if (budget_left(session, self._material.run) or 0) <= 0:
                    self._limit = AT_BUDGET
                    return False
        return not self._lease.must_stop

    def _make(self, caller: Caller, reply_key: str, calls: list[Call]) -> None:
        submission, is_over = caller.submit(calls), False
        settled, fault = 0, None
        while not is_over:
            if self._lease.must_stop:
                caller.stop()
            is_over = submission.over.wait(COMMIT_EVERY_SECONDS) or caller.is_cut_off
            if arrived := submission.take():
                patiently(partial(self._save, caller, reply_key, arrived))
            for each in arrived:
                if not isinstance(each.result, CallError):
                    settled += each.is_last
                elif each.result.remedy is Remedy.FAIL_ITEM and caller is self._judge:
                    self.refused.add((reply_key, each.call.request.request_hash, each.call.sample))
                    settled += 1
                else:
                    fault = each.result.message
        if submission.bugs:
            raise submission.bugs[0]
        if settled == len(calls):
            return
        self._lease.renew()
        if self._lease.must_stop:
            raise SearchStoppedError
        # Scoring a prompt without these replies would blame it for the server's fault.
        if cause := caller.problem or fault or caller.last_fault:
            raise BlindcalError(CALLS_FAIL(name=caller.judge.name, cause=cause))
        raise SearchLimitError(self._limit or AT_CAP)

    def _save(self, caller: Caller, reply_key: str, outcomes: list[CallOutcome]) -> None:
        tally, rows = TokenCounts(), []
        for each in outcomes:
            if isinstance(each.result, Completion):
                tally.count(each.call.request, each.result, each.unreadable)
                rows.append(reply_row(reply_key, caller, each))
        price = caller.judge.price
        cost = price.of(tally.input_tokens, tally.output_tokens) if price else 0
        own = {"study_id": self._material.run.study_id, "reply_key": reply_key}
        with self._database.write() as session:
            # Not if the study was deleted meanwhile: nothing would ever remove the replies.
            if search := session.get(Search, self._lease.search_id, with_for_update=True):
                search.spent += cost
                requests = [own | {"request_hash": row["request_hash"]} for row in rows]
                insert_new(session, SearchRequest, requests)
                insert_new(session, Reply, rows)

    def _check_model(self, served: Iterable[str | None]) -> None:
        then = self._material.facts.provenance.served_models
        for now in filter(None, served):
            if then and now not in then:
                raise BlindcalError(
                    OTHER_MODEL(judge=self._material.job.name, now=now, then=[*then])
                )
