"""What a batch's pages offer once the judge has failed or changed."""

import html
import re

import pytest
from sqlalchemy import select

from blindcal.exposure.models import Sighting
from tests.runs.team import Person, findings
from tests.support.batch_requests import add_batch, items_numbered, verdicts_on
from tests.support.processes import wait_until
from tests.support.runs import RunHandle, label_rows, truth, verdict_rows
from tests.support.standing import consenting
from tests.support.versions import reported_run
from tests.test_accessibility import faults_at
from tests.tuning.test_tab import suggested
from tests.web.test_batch_pages import NEW, WEEK, always_negative, file_of, jsonl, words

MISTAKES = "/batches/1/mistakes"


@pytest.fixture
def admin(sign_in):
    return sign_in("admin")


@pytest.fixture
def calibrated(make_run):
    run = make_run(items=60, verdicts=verdict_rows(60), labels=label_rows(60))
    findings(run, close=True)
    return run


def listed(response):
    return {int(n) for n in re.findall(r"Item <bdi>i(\d+)", response.text)}


def behind_each_figure(admin):
    links = re.findall(rf'href="({MISTAKES}\?measure[^"]+)', admin.get("/batches/1").text)
    return [listed(admin.get(html.unescape(each))) for each in links]


def test_each_error_rate_leads_to_its_own_mistakes(calibrated, admin):
    wrong = {101, 103, 104, 159}  # nobody labels the last
    add_batch(admin, "Week", WEEK, labelled=40, said=lambda n: truth(n + (n in wrong)))
    assert sorted(behind_each_figure(admin), key=len) == [{104}, {101, 103}]
    page = admin.get(MISTAKES)
    assert listed(page) == {101, 103, 104} and "on 3 of the 40 items" in words(page)
    by_verdict = words(admin.get("/batches/1/flagged?label=positive"))
    assert "positive People negative Mistake Item i101" in by_verdict
    assert "positive People positive Item i100" in by_verdict


def test_ratings_that_are_too_high_and_too_low_are_listed_apart(make_run, admin, sign_in):
    def stars(n):
        return str(n % 3 + 2)

    scheme = {"annotation_type": "likert", "name": "sentiment", "size": 5}
    rows = {"verdicts": verdict_rows(40, label=stars), "labels": label_rows(40, label=stars)}
    run = make_run(items=40, annotation_schemes=[scheme], **rows)
    findings(run, close=True)
    said = {100: "5", 101: "1"}
    added = add_batch(admin, "Week", WEEK[:9], 9, said=lambda n: said.get(n, stars(n)))
    Person(sign_in("annotator"), RunHandle(run.services, added["run_id"])).label(stars)
    admin.post("/runs/2/close")
    assert behind_each_figure(admin) == [{100}, {101}]


def test_mistakes_are_paged(calibrated, admin):
    add_batch(admin, "Week", WEEK, labelled=50, said=always_negative)
    first = admin.get(MISTAKES)
    second = admin.get(html.unescape(re.search(r'href="([^"]+page=2[^"]*)', first.text)[1]))
    assert len(listed(first)) == 20 and listed(first) | listed(second) == {*range(100, 150, 2)}


def test_mistakes_leave_out_pending_items_and_record_every_other(calibrated, admin, sign_in):
    added = add_batch(admin, "Week", WEEK, budget=12, said=always_negative)
    batch = RunHandle(calibrated.services, added["run_id"])
    done = Person(sign_in("annotator"), batch).label(truth, 8)

    def sighted():
        return {*batch.read(lambda s: s.scalars(select(Sighting.item_id)).all())}

    assert "Before you look" in admin.get(MISTAKES).text and not sighted()
    page = consenting(admin, MISTAKES)
    assert listed(page) == {n for key in done if (n := int(key[1:])) % 2 == 0} != set()
    assert sighted() == {batch.item_ids[key] for key in done}
    assert sign_in("annotator", "second").get(MISTAKES).status_code == 403


def test_the_overviews_main_button_follows_the_batches(calibrated, admin):
    add_batch(admin, "Carried", range(200, 260))
    assert suggested(admin, "/studies/1") == ["Read the report"]
    add_batch(admin, "Open", WEEK, budget=5)
    assert suggested(admin, "/studies/1") == ["Go to the batch"]
    assert 'primary" href="/batches/2"' in admin.get("/studies/1").text
    add_batch(admin, "Broken", range(300, 400), labelled=40, said=always_negative)
    assert suggested(admin, "/studies/1") == ["Calibrate on new items"]


def test_adding_a_batch_warns_of_a_judge_that_failed(make_run, admin):
    verdicts = verdict_rows(60, label=always_negative)
    findings(make_run(items=60, verdicts=verdicts, labels=label_rows(60)), close=True)
    files = {"items": file_of(items_numbered(WEEK)), "recorded": file_of(verdicts_on(WEEK))}
    for page in (admin.get(NEW), admin.post(NEW, data=files, follow_redirects=True)):
        assert page.status_code == 200 and "recorded did not pass its calibration" in words(page)


def test_calibration_figures_say_if_the_judge_was_tuned(worker, make_run, llm, sign_in, admin):
    def page_of_batch(number):
        rows = [{"item_id": f"i{n}", "rater": "sheet", "label": truth(n)} for n in WEEK]
        body = {"name": str(number), "items": items_numbered(WEEK), "labels": rows}
        assert admin.post("/api/v1/studies/1/batches", json=body).status_code == 200
        wait_until(lambda: "In this batch" in admin.get(f"/batches/{number}").text)
        return admin.get(f"/batches/{number}").text

    reported_run(make_run, llm, sign_in)
    assert "was tuned on" not in page_of_batch(1)
    editor = "/runs/1/improve?judge=scripted"
    consenting(admin, editor)
    admin.post(editor, data={"do": "try", "prompt": "Second {item}"})
    wait_until(lambda: "as calibrated in run 3" in admin.get(NEW).text)
    assert "items that this judge was tuned on" in page_of_batch(2)


def test_going_back_keeps_the_file_in_view_and_makes_no_second_draft(
    calibrated, admin, live_server, sign_in_page, new_page
):
    add_batch(admin, "Broken", WEEK, labelled=40, said=always_negative)
    page = sign_in_page("admin", "other", page=new_page(bypass_csp=True))
    page.goto(live_server.url + NEW)
    for field, rows in (("items", items_numbered(WEEK)), ("recorded", verdicts_on(WEEK))):
        path = calibrated.services.files.folder / f"{field}.jsonl"
        path.write_bytes(jsonl(rows))
        page.set_input_files(f"#{field}", path)
    page.get_by_role("button", name="Review the batch").click()
    page.wait_for_url("**/review?*")
    page.go_back()
    page.get_by_text("items.jsonl").wait_for(timeout=5000)

    page.goto(f"{live_server.url}/batches/1")
    for _ in range(2):
        page.get_by_role("button", name="Calibrate on new items").click()
        page.get_by_text("Upload a file of recent items").wait_for()
        assert page.url.endswith("/drafts/1/data")
        page.go_back()
    page.get_by_role("link", name="See the mistakes").click()
    page.get_by_text("on 20 of the 40 items").wait_for()
    assert faults_at(page, page.url) == []
