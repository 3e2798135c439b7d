"""Early stopping through the queue, the pages, the API and the command line."""

import json

import pytest
import yaml
from playwright.sync_api import expect
from sqlalchemy import select

from blindcal.analysis.looks import looks_of
from blindcal.config.settings import JudgeCalibration
from blindcal.exposure.models import Exposure
from blindcal.runs import lifecycle
from blindcal.runs.early_stopping import LookWatcher
from blindcal.runs.results.evidence import gather
from blindcal.runs.wanted import waves_by_item
from tests.runs.team import Person, findings
from tests.support.drafts import run_of_draft
from tests.support.runs import label_rows, truth, verdict_rows
from tests.support.studies import make_items

ON = {"sample_size": 200, "early_stopping": True}
ITEMS = [
    item | {"topic": f"t{n % 5 == 0}", "chat": n // 3} for n, item in enumerate(make_items(240))
]
CAN_STOP = "You can stop labelling"


@pytest.fixture
def start(make_run):
    def start(**config):
        usual = {"items": ITEMS, "verdicts": verdict_rows(240), "sampling": ON}
        return make_run(**usual | {"requirements": {"min_kappa": 0.4}} | config)

    return start


@pytest.fixture
def join(sign_in):
    return lambda run, name, role="annotator": Person(sign_in(role, name), run)


def looks(run):
    evidence = run.read(lambda session: gather(session, run.row, interim=True))
    return [look.keys for look in looks_of(evidence)]


def decided_at(run):
    LookWatcher(run.services).check()  # a new one, as after a restart
    return run.row.decided_at


def verdict(run, close=True):
    found = findings(run, close)["judges"]["recorded"]["verdict"]
    return found["status"], found["decided_at"]


@pytest.mark.parametrize(
    "config",
    [
        {},
        {"sampling": ON | {"strategy": "stratified"}},
        {"sampling": ON | {"strategy": "stratified", "stratify_by": "topic"}},
        {"item_properties": {"group_key": "chat"}},
    ],
)
def test_the_queue_serves_the_items_of_each_look_first(start, join, config):
    run = start(**config)
    first, second, *_ = looks(run)
    served = join(run, "ann").label(truth, limit=len(second))
    assert (set(served[: len(first)]), set(served)) == (first, second)


def test_a_quick_rater_goes_on_while_the_look_waits_for_a_slow_one(start, join):
    run = start(human={"num_raters": 2})
    assert len(join(run, "ann").label(truth, limit=60)) == 60
    bob = join(run, "bob")
    bob.label(truth, limit=24)
    assert decided_at(run) is None
    bob.label(truth, limit=1)
    assert decided_at(run) == 25


def test_a_skipped_item_keeps_its_wave_for_the_next_person(start, join):
    run = start()
    ann = join(run, "ann")
    ann.label(truth, limit=30)
    skipped = ann.send()["held"][0]
    ann.send({"item": skipped, "skipped": True, "answered_at": 1})
    served = join(run, "bob").label(truth, limit=17)
    assert skipped in map(run.item_ids.get, served)
    assert set(served) < looks(run)[1]


def test_the_admin_is_told_stays_blind_and_stops(start, join):
    run = start()
    admin = join(run, "admin", "admin")
    admin.label(truth, limit=24)
    assert decided_at(run) is None
    assert CAN_STOP not in admin.client.get("/runs/1").text
    admin.label(truth, limit=1)
    assert decided_at(run) == 25
    assert all(CAN_STOP in admin.client.get(page).text for page in ("/runs/1", "/studies/1"))
    assert admin.client.get("/api/v1/runs/1").json["decided_at"] == 25
    assert run.read(lambda session: session.scalars(select(Exposure)).all()) == []

    admin.label(truth, limit=3)
    admin.client.post("/runs/1/close")
    found = run.report["schemes"]["sentiment"]
    result = found["judges"]["recorded"]["verdict"]
    assert (result["status"], result["decided_at"]) == ("pass", 25)
    assert (found["counts"]["blind_labels"], found["early_stopping"]["level"]) == (28, 0.994)
    assert "recorded was decided at the check on 25 items" in found["methods"]
    assert admin.send()["open"] is False


def test_a_second_rater_stays_blind_and_finishes_after_the_notice(start, join):
    run = start(sampling=ON | {"sample_size": 50}, human={"num_raters": 2})
    ann, bob = join(run, "ann", "admin"), join(run, "bob")
    ann.label(truth)
    bob.label(truth, limit=25)
    assert decided_at(run) == 25 and CAN_STOP in ann.client.get("/runs/1").text
    assert CAN_STOP not in bob.client.get(bob.url).text
    assert len(bob.label(truth)) == 25
    found = findings(run, close=True)
    assert (found["counts"]["blind_labels"], found["early_stopping"]["level"]) == (100, 0.97)
    assert found["judges"]["recorded"]["verdict"]["decided_at"] == 25


@pytest.mark.parametrize("held_out", [0, 0.2])
def test_a_stop_leaves_whole_inputs_and_a_paired_comparison(start, join, sign_in, held_out):
    run = start(
        items=[item | {"system": "ab"[n % 2], "chat": n // 2} for n, item in enumerate(ITEMS)],
        item_properties={"system_keys": ["system"], "group_key": "chat"},
        sampling=ON | {"test_share": held_out},
    )
    *_, quarter, _half, whole = looks(run)  # an eighth has too few inputs to decide
    spare = run.sample - whole
    served = join(run, "ann").label(truth, limit=len(quarter) + len(spare))
    assert set(served) == quarter | spare and len(spare) == 200 * held_out
    assert decided_at(run) == len(quarter)
    assert "systems apart may take more labels" in sign_in("admin").get("/runs/1").text
    found = findings(run, close=True)["judges"]["recorded"]["differences"]
    assert {(each["paired"], each["corrected"]["n"]) for each in found} == {
        (True, len(quarter) / 2)
    }


def test_a_changed_label_moves_the_report_and_not_the_notice_until_labelling_closes(start, join):
    run = start()
    ann = join(run, "ann")
    served = ann.label(truth, limit=25)
    assert decided_at(run) == 25
    for key in served[:6]:
        ann.answer(key, truth(int(key[1:]) + 1))
    assert decided_at(run) == 25
    assert verdict(run) == ("inconclusive", None)
    lifecycle.open_labelling(run.services, run.id, "tester")
    assert (decided_at(run), run.row.looks_tested) == (None, 1)


def test_held_out_items_are_labelled_before_the_notice_and_are_in_no_look(start, join):
    run = start(sampling=ON | {"sample_size": 125, "test_share": 0.2})
    assert [len(keys) for keys in looks(run)] == [25, 50, 100]
    ann = join(run, "ann")
    served = ann.label(truth, limit=49)
    assert decided_at(run) is None
    served += ann.label(truth, limit=1)
    assert decided_at(run) == 25
    assert run.sample - looks(run)[-1] < set(served)
    found = findings(run, close=True)["judges"]["recorded"]["verdict"]
    assert (found["status"], found["withheld"]) == ("inconclusive", "sealed")


def test_turning_it_on_keeps_the_sample_the_labels_and_the_items_in_hand(start, join):
    before = start(sampling={"sample_size": 200})
    ann = join(before, "ann")
    given, held = ann.label(truth, limit=5), ann.send()["held"]
    after = start()
    assert (after.row.sample_id, after.row.queue_id) == (before.row.sample_id, before.row.queue_id)
    assert (ann.send()["done"], ann.send()["held"]) == (5, held)
    given += ann.label(truth, limit=28)
    assert looks(after)[0] < set(given)
    assert (decided_at(after), decided_at(before)) == (25, None)


def test_another_judge_is_tested_on_the_same_looks_without_new_labels(start, join):
    first = start()
    join(first, "ann").label(truth, limit=25)
    assert verdict(first) == ("pass", 25)
    second = start(verdicts=verdict_rows(240, label=lambda n: truth(n + 1)))
    assert (decided_at(second), verdict(second)) == (25, ("fail", 25))


def test_imported_labels_stay_the_sample_and_are_taken_in_its_own_order(start, sign_in):
    rows = label_rows(220)
    plain = start(labels=rows, sampling=None)
    run = start(labels=rows, sampling={"early_stopping": True})
    backwards = start(labels=rows[::-1], items=ITEMS[::-1], sampling={"early_stopping": True})
    assert run.row.sample_id == plain.row.sample_id
    assert looks(run) == looks(backwards)
    assert looks(run)[0] != {row["item_id"] for row in rows[:28]}
    assert verdict(run) == ("pass", 28)

    drawn = start(labels=rows)
    assert len(drawn.sample) == 200
    admin = sign_in("admin")
    for each, is_imported in ((run, True), (drawn, False)):
        config = yaml.safe_load(admin.get(f"/runs/{each.id}/config.yaml").text)
        again = JudgeCalibration.model_validate(config["judge_calibration"])
        assert (again.labels_are_the_sample, again.design.early_stopping) == (is_imported, True)


def test_the_terminal_says_when_to_stop_and_the_gate_agrees(
    start, write_config, blindcal, tmp_path
):
    run = start()
    waves = run.read(lambda session: waves_by_item(session, run.row))
    labels = [row for row in label_rows(240) if waves.get(run.item_ids[row["item_id"]]) == 0]
    config = write_config(
        items=ITEMS,
        verdicts=verdict_rows(240),
        labels=labels,
        sampling=ON,
        requirements={"min_kappa": 0.4},
    )
    result = blindcal("run", config, "--out", tmp_path / "out")
    assert "Every judge is decided, at the planned check on 25 items" in result.output
    assert "99.4% interval" in result.output and "95%" not in result.output
    report = json.loads((tmp_path / "out" / "report.json").read_text())
    assert report["schemes"]["sentiment"]["judges"]["recorded"]["verdict"]["decided_at"] == 25
    assert blindcal("gate", config).returncode == 0


def test_the_worker_brings_the_notice_to_the_page(start, join, worker, live_server, sign_in_page):
    run = start()
    join(run, "ann").label(truth, limit=25)
    page = sign_in_page("admin")
    page.goto(f"{live_server.url}/studies/1")
    expect(page.get_by_role("heading", name=CAN_STOP)).to_be_visible(timeout=20_000)
    page.get_by_role("button", name="Stop and see the report").click()
    expect(page.get_by_text("This is the planned check on 25 items").first).to_be_visible()


def test_the_wizards_checkbox_keeps_imported_labels_as_the_sample(
    start, services, live_server, sign_in_page
):
    plain = start(labels=label_rows(220), sampling=None)
    page = sign_in_page("admin")
    page.goto(f"{live_server.url}/runs/{plain.id}")
    page.get_by_text("More", exact=True).click()
    page.get_by_role("button", name="New run from these settings").click()
    review = f"{live_server.url}/judge_calibration/admin/drafts/1/review"
    page.goto(review)
    page.get_by_label("Tell me when I can stop labelling").check()
    page.get_by_role("button", name="Start the run").click()
    page.wait_for_url("**/studies/1")
    run = run_of_draft(services, review)
    assert (run.row.number, run.row.sample_id) == (2, plain.row.sample_id)
    assert decided_at(run) == 28
