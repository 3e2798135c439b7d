"""A running Blindcal with people in it, and our own record of what each was told and shown."""

import json
import re
import threading
from collections import Counter
from dataclasses import dataclass, field
from itertools import count

from sqlalchemy import select

from blindcal.accounts.models import User
from blindcal.generation.models import AT_WORK, Job
from blindcal.runs.batches.results import update_due_batches
from blindcal.runs.early_stopping import LookWatcher
from blindcal.runs.models import Phase, Run
from blindcal.runs.searches import ACTIVE, Search
from blindcal.runs.services import Services
from blindcal.runs.worker import Worker
from blindcal.tuning.search.runner import SearchRunner
from blindcal.web.factory import create_app
from tests.support.event_loop import running_loop
from tests.support.llm import Reply
from tests.support.processes import wait_until
from tests.support.runs import RunHandle, truth
from tests.support.searches import adding
from tests.support.standing import served_by
from tests.support.web import CHEAP_HASH, PASSWORD, Client

ROLES = {
    "boss": "admin",
    "ann": "annotator",
    "bo": "annotator",
    "cy": "annotator",
    "rae": "researcher",
    "auditor": "researcher",  # is in every study, and reads the pages for the invariants
}
ITEM = re.compile(r"Order (\d+) of shop (\d+)")
RULE = "Mind the small orders."
"""The writer adds it. It corrects the judge on the first file of items, and on no later one."""


@dataclass(frozen=True)
class Answer:
    """One that the server acknowledged. `at` orders it, and its note is made from that."""

    at: int
    rater: str
    item_id: int
    value: str | None

    @property
    def note(self):
        return f"note-{self.at}-"


@dataclass
class SentBatch:
    name: str
    items: list
    budget: int
    errs_on_every: int
    """Of the model that was served when it was sent."""
    id: int | None = None


@dataclass
class SentSearch:
    cap: int = 0
    calls: int = 0
    """Of the judge, as its server counted them."""


@dataclass
class Study:
    id: int
    shop: int
    """It is in the text of each of this study's items, and of no other's."""
    members: set = field(default_factory=lambda: {"boss", "auditor"})
    answers: list = field(default_factory=list)
    saw_verdict_at: dict = field(default_factory=dict)
    """By person and item id."""
    has_looked: set = field(default_factory=set)
    """Those who have seen any result, or anyone else's label."""
    adjudicated_at: dict = field(default_factory=dict)
    practice_keys: set = field(default_factory=set)
    """The ids in the data of the items that were made practice items."""
    is_opened: bool = False
    is_deleted: bool = False
    model: str = "march"
    errs_on_every: int = 9
    files_sent: int = 0
    batches: list = field(default_factory=list)
    searches: dict = field(default_factory=dict)
    """By the address of its page."""
    sent_to_writer: set = field(default_factory=set)
    """The ids in the data of those items."""
    told_to_stop_at: dict = field(default_factory=dict)
    """By run id."""

    def new_items(self, count):
        self.files_sent += 1
        return items_of(self.shop, range(100 * self.files_sent, 100 * self.files_sent + count))


class World:
    def __init__(self, services, llm, template_cache):
        self.services, self.llm, self._template_cache = services, llm, template_cache
        self.clock, self.shops, self.people = count(1), {}, {}
        self.paid, self.is_checking_drift, self.is_overloaded = Counter(), False, False
        self.may_answer = threading.Event()
        self.may_answer.set()
        llm.answer = self._judge
        self._boot()
        for name, role in ROLES.items():
            self.people[name] = self._sign_in(name, role)
        self.boss, self.auditor = self.people["boss"], self.people["auditor"]

    def restart(self):
        """The browsers keep their cookies."""
        self.stop()
        self.services = Services.open(self.services.environment)
        self._boot()
        for client in self.people.values():
            client.application = self.app

    def stop(self):
        self.may_answer.set()
        self._searches.__exit__()
        with running_loop(None):
            self._worker.__exit__(None, None, None)
        self.services.database.close()

    def read(self, query):
        with self.services.database.read() as session:
            return query(session)

    def runs(self, study, *phases):
        ids = select(Run.id).filter_by(study_id=study.id, is_batch=False).order_by(Run.id)
        ids = ids.where(Run.phase.in_(phases)) if phases else ids
        return [
            RunHandle(self.services, each) for each in self.read(lambda s: s.scalars(ids).all())
        ]

    @property
    def is_searching(self):
        busy = select(Search.id).where(Search.status.in_(ACTIVE) | Search.owner.is_not(None))
        return bool(self.read(lambda session: session.scalar(busy.limit(1))))

    def settle(self):
        """Until no judge or search is at work, and every run that can has moved on."""
        wait_until(lambda: not self.is_searching)
        busy = select(Job.id).where(Job.status.in_(AT_WORK) | Job.busy_with.is_not(None))
        wait_until(lambda: not self.read(lambda session: session.scalar(busy.limit(1))))
        judging = select(Run.id).filter_by(phase=Phase.GENERATING)
        for run_id in self.read(lambda session: session.scalars(judging).all()):
            RunHandle(self.services, run_id).wait()
        versions = select(Run.id).where(Run.parent_id.is_not(None))
        for run_id in self.read(lambda session: session.scalars(versions).all()):
            RunHandle(self.services, run_id).wait()  # for its report

    def catch_up(self):
        """What the worker does now and then, without waiting for its turn."""
        LookWatcher(self.services).check()
        update_due_batches(self.services)

    def _boot(self):
        self.app = create_app(self.services)
        self.app.testing, self.app.test_client_class = True, Client
        self.app.jinja_env.bytecode_cache = self._template_cache
        with running_loop(None):
            self._worker = Worker(self.services).__enter__()
        self._searches = SearchRunner(self.services).__enter__()

    def _sign_in(self, name, role):
        client = self.app.test_client()
        with self.services.database.write() as session:
            session.add(user := User(name=name, role=role, password_hash=CHEAP_HASH))
        client.user = user
        assert client.post("/login", data={"name": name, "password": PASSWORD}).status_code == 302
        return client

    def _judge(self, request):
        if self.is_overloaded:
            return Reply(status=503)
        self.may_answer.wait()
        number, shop = map(int, ITEM.findall(request.prompt)[-1])
        study = self.shops[shop]
        if not self.is_checking_drift:
            self.paid[json.dumps(request.body, sort_keys=True)] += 1
        if request.model == "writer":
            for each, its_shop in ITEM.findall(request.prompt):
                assert int(its_shop) == shop
                study.sent_to_writer.add(f"i{each}")
            return adding(RULE)(request)
        is_corrected = RULE in request.prompt and number < 100
        label = truth(number) if is_corrected else verdict_on(number, study.errs_on_every)
        return served_by(study.model, json.dumps({"label": label}))


def verdict_on(number, errs_on_every):
    return truth(number + (number % errs_on_every == 0))


def items_of(shop, numbers):
    return [{"id": f"i{n}", "text": f"Order {n} of shop {shop}."} for n in numbers]
