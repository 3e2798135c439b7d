"""The wizard tries a judge on three items: blind, in the background, and paid for once."""

import json
import re
import threading
import time
from functools import cache

import pytest
from sqlalchemy import delete, select, update

from blindcal.db.base import now
from blindcal.generation.models import Reply as StoredReply
from blindcal.generation.models import TrialCall
from blindcal.generation.trial_calls import DEAD_AFTER
from blindcal.judges import transport
from blindcal.sampling import holdout
from tests.runs.team import Person, findings
from tests.support.llm import Reply
from tests.support.runs import RunHandle
from tests.web.test_wizard import ITEMS, LABELS, WIZARD, upload

DRAFT = f"{WIZARD}/drafts/1"


@pytest.fixture
def admin(sign_in):
    return sign_in("admin")


@pytest.fixture
def send(admin):
    def post(step, fields=None, **more):
        return admin.post(f"{DRAFT}/{step}", data=(fields or {}) | more, follow_redirects=True)

    return post


@pytest.fixture
def draft(admin, send, llm):
    admin.post(f"{WIZARD}/drafts", data={"data_files": upload(ITEMS, "orders.csv")})
    send("questions", LABELS | {"annotation_schemes-0-name": "sentiment"})
    send("judges", {"models-0-model": "scripted", "models-0-base_url": llm.base_url()})


@pytest.fixture
def tried(admin, send):
    """Leaves the judge's step, and gives the last page once the trial is over."""

    def leave(fields=None):
        send("judges", fields, do="next review")
        end_of_trials()
        return admin.get(f"{DRAFT}/review").text

    return leave


@pytest.fixture
def start(send, services):
    def press(run_id=1):
        send("review", do="start")
        return RunHandle(services, run_id)

    return press


def end_of_trials():
    for thread in threading.enumerate():
        if thread.name == "trial":
            thread.join(30)


def items_sent(requests):
    return {"i" + re.search(r"Order (\d+)", each.prompt)[1] for each in requests}


@pytest.mark.parametrize(("sample_only", "calls"), [("false", 60), ("true", 20)])
def test_the_run_reuses_the_trial(draft, tried, send, start, llm, worker, sample_only, calls):
    assert tried().count("Reply read") == len(llm.requests) == 3
    send("review", {"sampling-sample_size": "4", "sample_only": sample_only})
    assert tried().count("Reply read") == len(llm.requests) == 3
    start().wait()
    assert len(llm.requests) == calls


def test_the_admin_stays_blind(draft, tried, start, admin, llm, worker):
    llm.answer = lambda request: json.dumps({"reason": "SECRET", "label": "negative"})
    page = tried()
    trial = page[page.index("Trial on your items") : page.index("What the run takes")]
    assert "SECRET" not in page and not re.search("negative|Order", trial)
    run = start().wait()
    Person(admin, run).label(lambda number: "positive")
    counts = findings(run)["counts"]
    assert (counts["blind_labels"], counts["unblinded_labels"]) == (12, 0)


def test_time_and_cost_come_from_the_trial(draft, tried, llm):
    llm.answer = lambda request: Reply('{"label": "positive"}', delay=0.1)
    limits = {"price-input": "0", "price-output": "1000000", "requests_per_minute": "600"}
    page = tried({f"models-0-{key}": value for key, value in limits.items()})
    cost = re.search(r'Cost</dt>\s*<dd class="value">([\d,.]+)', page)[1]
    assert cost == "420.00"  # 60 calls of 7 tokens each
    assert "< 1 min" in page.replace("&lt;", "<")


def test_one_slow_call_does_not_set_the_estimated_time(draft, tried, admin, database):
    tried({"models-0-max_concurrency": "1"})

    def time_shown(*seconds):
        with database.write() as session:
            for reply, took in zip(session.scalars(select(StoredReply)), seconds, strict=True):
                reply.seconds = took
        page = admin.get(f"{DRAFT}/review").text
        return re.search(r'Time</dt>\s*<dd class="value">([^<]+)', page)[1]

    assert time_shown(60, 2, 2) == time_shown(2, 2, 2) != time_shown(60, 60, 2)


def test_the_held_out_share_is_in_view_and_starts_at_zero(draft, tried):
    unfolded = re.sub("<details.*?</details>", "", tried(), flags=re.S)
    assert re.search(r'name="sampling-test_share"[^>]* value="0"', unfolded)


def test_getting_ready_to_call_is_not_timed_as_part_of_a_call(draft, tried, database, monkeypatch):
    context = transport._tls()
    monkeypatch.setattr(transport, "_tls", cache(lambda: time.sleep(1) or context))
    assert "estimated from 3 calls" in tried()
    with database.read() as session:
        assert max(session.scalars(select(StoredReply.seconds))) < 1


@pytest.mark.parametrize(
    ("reply", "advice", "control"),
    [
        (Reply("I like turtles"), "If the judge uses other words", "label_map"),
        (Reply("I like turtles", truncated=True), "was cut off", "max_tokens"),
        (Reply(status=401), "Check the API key", "api_key"),
        (Reply(status=404), "The model was not found", "model"),
        (
            Reply(status=429, headers={"x-should-retry": "false"}),
            "“Calls at once”",
            "max_concurrency",
        ),
    ],
)
def test_a_bad_reply_is_explained_and_leads_to_its_fix(draft, tried, llm, reply, advice, control):
    llm.answer = lambda request: reply
    page = tried()
    assert "The trial found a problem" in page and "Ready to start" not in page
    assert advice in page and f"judges?check=1#models-0-{control}" in page
    assert "turtles" not in page


def test_a_fallback_pattern_reads_the_stored_replies_for_free(draft, tried, llm):
    llm.answer = lambda request: "Not negative at all => positive <="
    assert "Unreadable" in tried()
    paid = len(llm.requests)
    assert tried({"models-0-fallback_pattern": r"=> (\w+)"}).count("Reply read") == 3
    assert len(llm.requests) == paid


def test_a_failed_trial_is_made_again_with_the_right_key(draft, tried, llm):
    good = llm.answer
    llm.answer = lambda r: good(r) if r.headers["Authorization"] else Reply(status=401)
    assert "No reply" in tried()
    assert "Ready to start" in tried({"models-0-api_key": "sk-hush"})


def test_a_slow_judge_holds_up_no_page_and_is_not_paid_twice(draft, send, start, llm, worker):
    released, good = threading.Event(), llm.answer
    llm.answer = lambda request: released.wait(30) and good(request)
    for _ in range(2):
        assert "Trying the judge" in send("judges", do="next review").text
    run = start()
    time.sleep(2)
    assert len(llm.requests) == 3
    released.set()
    run.wait()
    assert len(llm.requests) == 60


def test_a_hanging_judge_is_given_up_on(draft, tried, llm):
    llm.answer = lambda request: Reply(delay=60)
    page = tried({"models-0-timeout": "0.2"})
    assert "did not answer in time" in page and "#models-0-timeout" in page


def open_keys(run):
    ids = run.read(lambda s: holdout.open_ids(s, run.row.study_id, run.item_ids.values()))
    return {key for key, item_id in run.item_ids.items() if item_id in ids}


def test_a_tried_item_is_never_held_out_later(draft, tried, send, start, llm, worker):
    tried()
    in_trial = items_sent(llm.requests)
    send("review", {"sampling-test_share": "0.75"})
    assert open_keys(start().wait()) == in_trial


def test_a_held_out_item_is_never_tried(admin, make_run, tried, llm, worker):
    run = make_run(models=[llm.judge()], k_samples=1, sampling={"test_share": 0.75}).wait()
    admin.post(f"{WIZARD}/from-run/{run.id}")
    tried({"models-0-model": "newer"})
    assert items_sent(llm.requests[12:]) == open_keys(run)


def test_a_model_that_has_changed_is_not_tried(admin, make_run, tried, send, llm, worker, database):
    run = make_run(models=[llm.judge()], k_samples=1).wait()
    with database.write() as session:
        one = StoredReply.request_hash == session.scalar(select(StoredReply.request_hash))
        session.execute(update(StoredReply).where(one).values(served_model="another"))
    admin.post(f"{WIZARD}/from-run/{run.id}")
    send("questions", {"annotation_schemes-0-description": "Is it kind?"})
    assert "has changed since its stored replies" in tried()
    assert len(llm.requests) == 12


def test_a_discarded_draft_leaves_no_reply(draft, tried, admin, database):
    tried()
    admin.post(f"{DRAFT}/discard")
    with database.read() as session:
        assert not session.scalars(select(StoredReply)).all()


def test_a_deleted_study_leaves_no_reply_to_an_earlier_prompt(
    draft, tried, start, admin, database, worker
):
    tried()
    tried({"prompt": "Be strict. {item}"})
    start().wait()
    admin.post("/studies/1/delete", data={"name": "orders"})
    with database.read() as session:
        assert not session.scalars(select(StoredReply)).all()


def test_a_typed_address_replaces_one_that_the_model_had_moved_to(admin, make_run, tried, llm):
    run = make_run(models=[llm.judge(base_url=f"{llm.url}/old", moved_to=f"{llm.url}/gone")])
    admin.post(f"{WIZARD}/from-run/{run.id}")
    assert "No reply" in tried()
    assert "Ready to start" in tried({"models-0-base_url": llm.base_url()})


def test_the_trial_of_a_killed_server_can_be_made_again(draft, tried, admin, database):
    tried()
    with database.write() as session:
        session.execute(delete(StoredReply))
        session.execute(update(TrialCall).values(alive_at=now() - DEAD_AFTER))
    assert "Try it now" in admin.get(f"{DRAFT}/review").text
    assert tried().count("Reply read") == 3


def test_a_number_leads_to_the_choice_of_a_score(draft, tried, llm):
    llm.answer = lambda request: "0.87"
    page = tried()
    assert "answers with a number" in page and "judges?check=1#scores-0-positive" in page
