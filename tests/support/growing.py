"""A study of any size, taken through each phase that changes its pages, and those pages."""

import html
import json
import re

from sqlalchemy import select

from blindcal.accounts.models import Membership, Role, User
from blindcal.config.loading import parse_settings
from blindcal.db.base import insert_new, now
from blindcal.generation.jobs import count_answered, jobs_of
from blindcal.generation.models import Reply, Status, StoredRequest
from blindcal.judges.calls import Finish
from blindcal.judges.token_counts import TokenCounts
from blindcal.runs import lifecycle, practice
from blindcal.runs.creation.inputs import read_inputs
from blindcal.runs.creation.setup import create_run
from blindcal.runs.models import Run
from blindcal.runs.results.reports import make_report
from blindcal.studies.models import DatasetItem
from blindcal.tuning import successors
from blindcal.web.factory import create_app
from tests.runs.team import Person, clock
from tests.support.batches import batch_items, label_directly, send_batch
from tests.support.crawl import addresses
from tests.support.runs import RunHandle, truth
from tests.support.studies import SCHEME, write_jsonl
from tests.support.web import CHEAP_HASH, PASSWORD, Client

PEOPLE = {"admin": Role.ADMIN, "ann": Role.ANNOTATOR, "bob": Role.ANNOTATOR}
DOWNLOADS = re.compile(r"\.(csv|jsonl|xlsx|parquet|zip|md)\b")
"""They hold every item, so they are not pages."""
LINKS = {
    "/annotate/1/adjudicate": r'/annotate/1/adjudicate/[^"]+',
    "/reports/1": r'/reports/1/disagreements\?[^"]+',
    "/studies/1/practice/from-data": r'/studies/1/practice/from-data\?[^"]+',
}
"""Addresses that hold an item's key or a filter, by the page that leads to them."""


def signed_in(services, compiled_templates=None):
    """A client for each of `PEOPLE`."""
    app = create_app(services)
    app.testing, app.test_client_class = True, Client
    app.jinja_env.bytecode_cache = compiled_templates
    clients = {name: app.test_client() for name in PEOPLE}
    for name, client in clients.items():
        client.post("/login", data={"name": name, "password": PASSWORD})
    return clients


def phases(services, folder, size, sample_size, judge):
    """Yields the name of each phase once the study is in it. The judge is never called."""
    run = _create(services, folder, size, sample_size, judge)
    clients = signed_in(services)
    yield "set-up"

    lifecycle.start(services, run.id, "admin")
    _reply(run, errs_on=7, share=0.5)
    yield "judging"

    _reply(run, errs_on=7)
    _label(clients["ann"], run, truth)
    _label(clients["bob"], run, _erring(10), limit=sample_size // 2)
    yield "labelling"

    _label(clients["bob"], run, _erring(10))
    make_report(services, run.id, "admin", close=True)
    clients["admin"].post("/judge_calibration/admin/from-run/1")
    with (folder / "items.jsonl").open("rb") as file:
        clients["admin"].post("/judge_calibration/admin/drafts", data={"data_files": file})
    yield "report"

    batch = send_batch(services, "Week 1", _with_topics(batch_items(size)))
    _reply(batch.run, errs_on=7)
    label_directly(batch, truth)
    batch.update()
    edit = {"prompt": "Read it twice. {item}"}
    version = RunHandle(services, successors.improve(services, run.row, "judge", edit, {}, "admin"))
    _reply(version, errs_on=14, share=0.5)
    yield "improving"

    _reply(version, errs_on=14)
    make_report(services, version.id, "admin", close=True)
    add_practice(services, run)
    yield "improved"


def add_practice(services, run, key=None):
    with services.database.write() as session:
        row = session.get_one(Run, run.id)
        key = key or practice.pick_unsampled(session, row)
        content, answers = practice.content_in_data(session, row, key), {"sentiment": "positive"}
        worked = practice.worked(row.settings, key, content, answers, "It says so.")
        practice.store_item(session, row.study_id, row.schemes, worked)


def pages(sides):
    """Who asks, and each side's address: every GET route, for each run, report and draft."""
    wanted = {
        re.sub(r"(runs|reports|drafts)/1\b", rf"\1/{number}", address)
        for address in addresses(sides[0]["admin"].application, "GET")
        if not (address.startswith("/api/") or DOWNLOADS.search(address))
        for number in (1, 2, 3)
    }
    wanted = {f"{each}?judge=judge" if "/search" in each else each for each in wanted}
    for address in sorted(wanted):
        for who in ("admin", "bob") if address.startswith("/annotate") else ("admin",):
            yield who, [address] * len(sides)
    for page, link in LINKS.items():
        found = [re.search(link, open_page(side["admin"], page).text) for side in sides]
        if all(found):
            yield "admin", [html.unescape(each[0]) for each in found]


def open_page(client, address):
    """A page that asks before it shows a verdict is answered, so that the page itself is seen."""
    response = client.get(address)
    if b"<h1>Before you look</h1>" in response.data:
        client.post(address)
        response = client.get(address)
    return response


def _create(services, folder, size, sample_size, judge):
    study = {
        "annotation_task_name": "Orders",
        "data_files": [write_jsonl(folder / "items.jsonl", _with_topics(batch_items(size, 0)))],
        "item_properties": {"slice_keys": ["topic"]},
        "annotation_schemes": [SCHEME],
        "judge_calibration": {
            "models": [judge | {"name": "judge", "prompt": "Read it. {item}"}],
            "k_samples": 1,
            "sampling": {"sample_size": sample_size, "test_share": 0.3},
            "human": {"num_raters": 2},
        },
    }
    run_id = create_run(services, read_inputs(parse_settings(study), folder), "admin")
    with services.database.write() as session:
        users = [User(name=n, role=role, password_hash=CHEAP_HASH) for n, role in PEOPLE.items()]
        session.add_all(users)
        session.flush()
        session.add_all(Membership(user_id=user.id, study_id=1) for user in users)
    return RunHandle(services, run_id)


def _with_topics(items):
    return [item | {"topic": f"topic {at % 5}"} for at, item in enumerate(items)]


def _erring(every):
    return lambda number: truth(number + (number % every == 0))


def _label(client, run, opinion, limit=None):
    """As `Person.label`, which would read every item's id again for each answer."""
    person, scheme_id = Person(client, run), run.row.scheme_ids[0]
    numbers = {item_id: int(key[1:]) for key, item_id in run.item_ids.items()}
    state, given = person.send(), 0
    while state["held"] and given != limit:
        item, given = state["held"][0], given + 1
        values = {scheme_id: opinion(numbers[item])}
        state = person.send({"item": item, "values": values, "answered_at": next(clock)})


def _reply(run, errs_on, share=1):
    """Leaves what a worker would, once that share of the calls had been answered."""
    opinion, dataset_id = _erring(errs_on), run.row.dataset_id
    with run.services.database.write() as session:
        [job] = jobs_of(session, run.id)
        asked = select(StoredRequest.request_hash, DatasetItem.key).where(
            StoredRequest.job_id == job.id,
            StoredRequest.position < share * job.calls,
            DatasetItem.dataset_id == dataset_id,
            DatasetItem.item_id == StoredRequest.item_id,
        )
        same = {"reply_key": job.reply_key, "sample": 0, "finish": Finish.COMPLETE}
        same |= {"served_model": "model", "input_tokens": 200, "output_tokens": 20, "seconds": 0.5}
        replies = [
            same | {"request_hash": request_hash, "text": json.dumps(answer)}
            for request_hash, key in sorted(session.execute(asked))
            for answer in [{"reason": "It reads that way.", "label": opinion(int(key[1:]))}]
        ]
        insert_new(session, Reply, replies)
        job.answered = made = count_answered(session, job)
        job.tally = TokenCounts(made, 200 * made, 20 * made, votes=made, served_models=["model"])
        job.status = Status.RUNNING if job.pending else Status.DONE
        job.round_began_at = job.silent_since = now()
    lifecycle.advance(run.services, run.id)
