"""Labelling belongs to the sample, whatever its runs do."""

import html
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect
from sqlalchemy import select

from blindcal.labelling.labels import current_labels
from blindcal.labelling.models import Assignment, Queue
from blindcal.runs import lifecycle
from tests.runs.team import Person, findings
from tests.support.runs import truth, verdict_rows
from tests.support.studies import SCHEME


@pytest.fixture
def join(sign_in):
    return lambda run, name, role="annotator": Person(sign_in(role, name), run)


def assignments(run):
    rows = select(Assignment.__table__).order_by(Assignment.id)
    return run.read(lambda session: session.execute(rows).all())


def progress(run):
    found = run.read(lambda session: lifecycle.labelling_progress(session, run.row))
    queue = run.read(lambda session: session.get_one(Queue, run.row.queue_id))
    assert queue.unfilled == found.wanted - found.done
    return found.done, found.wanted


def test_a_second_run_shares_the_queue_and_the_last_to_close_closes_it(make_run, join):
    first = make_run(verdicts=verdict_rows())
    ann = join(first, "ann")
    ann.label(truth, limit=5)
    before, held = assignments(first), ann.send()["held"]

    second = make_run(verdicts=verdict_rows(judge="other"))
    assert (second.row.queue_id, assignments(second)) == (first.row.queue_id, before)
    assert progress(first) == progress(second) == (5, 12)

    findings(second, close=True)
    state = ann.send()
    assert (state["open"], state["held"], state["done"]) == (True, held, 5)
    findings(first, close=True)
    assert ann.send()["open"] is False
    lifecycle.open_labelling(second.services, second.id, "tester")
    assert ann.send()["held"] == held


def test_cancelling_a_run_leaves_the_queue_alone(make_run, join, llm):
    first = make_run()
    ann = join(first, "ann")
    ann.label(truth, limit=2)
    before = assignments(first)
    second = make_run(models=[llm.judge()])
    lifecycle.cancel(second.services, second.id, "tester")
    assert (second.row.phase, assignments(first)) == ("SETUP", before)
    assert len(ann.label(truth)) == 10


def test_the_queue_wants_as_many_labels_as_its_most_demanding_run(make_run, join):
    first = make_run()
    ann = join(first, "ann")
    done = ann.label(truth, limit=4)
    held = ann.send()["held"]

    second = make_run(human={"num_raters": 2})
    state = ann.send()
    assert (state["held"], state["done"], state["unfilled"]) == (held, 4, 20)
    (card,) = ann.client.get(f"{ann.url}/earlier").json["cards"]
    assert card["item"] == first.item_ids[done[-1]]

    findings(second, close=True)
    state = ann.send()
    assert (state["held"], state["unfilled"]) == (held, 8)


@pytest.mark.parametrize("labelled_before", [3, 6])
def test_a_run_on_an_earlier_sample_does_not_take_the_annotators(make_run, join, labelled_before):
    earlier = {"items": 30, "sampling": {"sample_size": 6}}
    first = make_run(**earlier)
    join(first, "ann").label(truth, limit=labelled_before)
    findings(first, close=True)
    fresh = make_run(items=30, sampling={"sample_size": 10, "seed": 1, "fresh": True})
    ann = join(fresh, "ann")
    served = ann.label(truth, limit=2)

    make_run(**earlier, verdicts=verdict_rows(30))
    served += ann.label(truth)
    assert sorted(served) == sorted(fresh.sample)
    assert len(ann.label(truth)) == 6 - labelled_before


def test_a_label_counts_in_every_sample_that_holds_its_item(make_run, join):
    small = make_run(items=30, sampling={"sample_size": 5})
    ann = join(small, "ann")
    ann.label(truth, limit=1)
    large = make_run(items=30, sampling={"sample_size": 12})
    assert len(join(large, "bo").label(truth)) == 11
    assert (progress(small), progress(large)) == ((5, 5), (12, 12))
    state = ann.client.post(f"{ann.url}/answers?queue={small.row.queue_id}", json={}).json
    assert (state["held"], state["done"], state["more"]) == ([], 1, False)

    join(large, "ann").answer(next(iter(large.sample - small.sample)), "positive")
    assert (progress(small), progress(large)) == ((5, 5), (12, 12))


def test_people_in_overlapping_queues_at_once_keep_both_counts_true(make_run, join):
    runs = [make_run(items=30, sampling={"sample_size": size}) for size in (10, 20)]
    people = [
        Person(join(run, f"person {n}").client, run, f"?queue={run.row.queue_id}")
        for n, run in enumerate(runs * 2)
    ]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda person: person.label(truth), people))
    assert [progress(run) for run in runs] == [(10, 10), (20, 20)]


def test_an_answer_left_over_from_another_queue_is_kept(make_run, join):
    first = make_run()
    make_run(annotation_schemes=[SCHEME | {"description": "What is the mood?"}])
    state = join(first, "ann").answer("i0", "positive")
    assert (state["refused"], state["done"], progress(first)) == ([], 0, (1, 12))


def test_an_admin_stops_a_run_that_nobody_has_labelled_and_starts_it_again(make_run, join):
    run = make_run()
    admin = join(run, "boss", "admin")
    page = admin.client.post(f"/runs/{run.id}/stop", follow_redirects=True).text
    assert "Labelling is stopped for this run" in page
    assert admin.send()["open"] is False
    admin.client.post(f"/runs/{run.id}/reopen")
    assert len(admin.label(truth)) == 12


def test_a_run_leads_to_the_disputes_of_its_own_sample(make_run, join):
    first = make_run(items=30, sampling={"sample_size": 4}, human={"num_raters": 2})
    join(first, "ann").label(lambda _: "positive")
    join(first, "bo").label(lambda _: "negative")
    make_run(items=30, sampling={"sample_size": 4, "seed": 1, "fresh": True})
    admin = join(first, "boss", "admin").client

    def follow(text, page):
        return admin.get(html.unescape(re.search(f'href="([^"]+)">{text}<', page.text)[1]))

    listed = follow("Adjudicate", admin.get(f"/runs/{first.id}"))
    assert "4 disagreements to decide" in listed.text
    assert "0 of 4 decided" in follow("Start", listed).text


def test_a_queue_of_another_study_cannot_be_named(make_run, join):
    ann = join(make_run(), "ann")
    other = make_run(annotation_task_name="Private").row.queue_id
    assert ann.client.get(f"{ann.url}?queue={other}").status_code == 404


def test_the_page_leads_on_to_the_next_queue(make_run, live_server, sign_in_page):
    older = make_run(sampling={"sample_size": 2})
    make_run(sampling={"sample_size": 1, "seed": 1, "fresh": True})
    page = sign_in_page("annotator")
    page.goto(f"{live_server.url}/annotate")
    page.wait_for_selector("#desk[data-ready]")
    page.keyboard.press("1")
    page.get_by_role("link", name="Continue labelling").click()
    expect(page.locator("#count")).to_have_text("0 of 2 labelled")
    assert len(older.read(lambda session: current_labels(session, older.row.scope))) == 1
