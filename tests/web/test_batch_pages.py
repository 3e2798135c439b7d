"""Batches in the browser and the API."""

import html
import io
import json
import re

import pytest
from sqlalchemy import Engine, event

from blindcal.overview.trend import Point, Trend
from blindcal.stats.figure import Figure
from tests.runs.team import Person, findings
from tests.support.batch_requests import add_batch, items_numbered, verdicts_on
from tests.support.pictures import hash_of, picture, zipped
from tests.support.processes import wait_until
from tests.support.runs import RunHandle, label_rows, right_answer, truth, verdict_rows
from tests.test_accessibility import faults_at

NEW = "/studies/1/batches/new"
WEEK = range(100, 160)


@pytest.fixture
def admin(sign_in):
    return sign_in("admin")


@pytest.fixture
def calibrated(make_run):
    run = make_run(items=60, verdicts=verdict_rows(60), labels=label_rows(60))
    findings(run, close=True)
    return run


def jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def file_of(rows, name="week.jsonl"):
    return io.BytesIO(jsonl(rows)), name


def words(response):
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", response.text)).split())


def points(response):
    """What a screen reader hears of each point of the chart."""
    return list(map(html.unescape, re.findall(r'aria-label="([^"]+)" title=', response.text)))


def draft_in(response):
    return re.search(r'name="draft" value="([^"]+)', response.text)[1]


def always_negative(_):
    return "negative"


def test_a_study_that_is_not_calibrated_says_what_to_do_first(make_run, admin):
    make_run(verdicts=verdict_rows())
    for response in (admin.get("/studies/1/batches"), admin.get(NEW), admin.post(NEW)):
        assert "Calibrate a judge first" in response.text
    assert "Add a batch" not in admin.get("/studies/1").text
    refused = admin.post("/api/v1/studies/1/batches", json={"name": "W", "items": [{"id": 1}]})
    assert "needs a calibrated judge" in refused.json["error"]


def test_the_cost_comes_before_any_call_and_starting_twice_makes_one_batch(
    worker, make_run, llm, admin, services, sign_in
):
    llm.answer = right_answer
    judge = llm.judge(price={"input": 1000, "output": 1000})
    findings(make_run(items=40, labels=label_rows(40), models=[judge], k_samples=1).wait(), True)
    assert f'action="{NEW}"' in admin.post("/studies/1/improve", follow_redirects=True).text
    review = admin.post(NEW, data={"items": file_of(items_numbered(WEEK))}).location
    assert re.search(r"Name \d{4}-W\d\d .* 60 calls, .* costing \d", words(admin.get(review)))
    wrote = re.search(r"and ([\d,]+) output tokens", words(admin.get(review)))[1].replace(",", "")
    used = RunHandle(services, 1).jobs[0].tally.output_tokens
    assert int(wrote) == pytest.approx(used * 60 / 40, rel=0.05)
    assert (len(llm.requests), admin.get("/api/v1/studies/1/batches").json["results"]) == (40, [])

    assert [admin.post(review).location for _ in range(2)] == ["/batches/1"] * 2
    assert "already added" in admin.get(review, follow_redirects=True).text
    run = RunHandle(services, 2).wait()
    assert len(Person(sign_in("annotator"), run).label(truth)) == 50
    wait_until(lambda: "This batch is finished" in admin.get("/batches/1").text)
    assert "A small sample can miss a change" in words(admin.get("/batches/1"))
    assert len(llm.requests) == 100
    assert re.search(r'value="\d{4}-W\d\d-2"', admin.get(NEW).text)


def test_an_error_names_its_cause_and_keeps_what_was_given(calibrated, admin):
    add_batch(admin, "Taken", range(200, 210))
    typed = {"name": "<b>Week</b>", "label_budget": "-3"}
    page = admin.post(NEW, data=typed | {"items": file_of(items_numbered(WEEK))})
    assert page.status_code == 400 and "Give a whole number from 0" in page.text
    assert 'value="&lt;b&gt;Week&lt;/b&gt;"' in page.text and "week.jsonl is uploaded" in words(
        page
    )

    def send(**more):
        return admin.post(NEW, data={"draft": draft_in(page), **more}, follow_redirects=True)

    page = send(label_budget="0")
    assert "Blindcal cannot call recorded" in words(page)
    page = send(recorded=(io.BytesIO(b""), "empty.csv"))
    assert page.status_code == 400 and "empty.csv" in page.text
    page = send(name=" ", recorded=file_of(verdicts_on(WEEK), "said.jsonl"))
    assert "A batch needs a name" in page.text
    page = send(name="Taken")
    assert "already has a batch named" in page.text
    assert "60 items from week.jsonl" in words(send(name="Free"))
    assert "Choose a file of items" in admin.post(NEW).text
    assert admin.get(f"{NEW}?draft=x{draft_in(page)}").status_code == 404


def test_a_zip_brings_a_batchs_items_and_images(calibrated, admin):
    items = jsonl([{"id": f"i{n}", "text": f"{n}.png"} for n in range(2)])
    archive = zipped({"items.jsonl": items, "0.png": picture(0), "1.png": picture(1)})
    files = {"items": (io.BytesIO(archive), "w.zip"), "recorded": file_of(verdicts_on(range(2)))}
    admin.post(admin.post(NEW, data=files | {"label_budget": "0"}).location)
    assert hash_of(picture(1)) in admin.get("/batches/1/flagged?label=negative").text
    page = admin.post("/batches/1/sample", data={"label_budget": "2"}, follow_redirects=True)
    assert "0 of 2 labels" in page.text


def test_the_chart_tells_measured_from_assumed_and_marks_a_change(calibrated, admin):
    add_batch(admin, 'A "<b>" & co', WEEK)
    add_batch(admin, "Measured", range(200, 300), labelled=40)
    add_batch(admin, "Broken", range(300, 400), labelled=40, said=always_negative)
    page = admin.get("/studies/1?label=negative")
    calibration, carried, measured, broken = points(page)
    assert calibration.startswith("Calibration. Judge alone: 50% 38–62% · 60 items")
    assert carried.startswith('A "<b>" & co.') and "assumed, if the judge errs" in carried
    assert "<b>" not in page.text
    assert "40 labelled items" in measured and "assumed" not in measured
    assert re.search("alone: 100% .* 100 items. Corrected: 50% .* errors changed", broken)
    assert page.text.count('<li class="changed">\n') == 1
    assert "alone: 0%" in points(admin.get("/studies/1/batches?label=positive"))[-1]
    assert len(points(admin.get("/studies/1/batches?label=x&judge=y&question=z"))) == 4
    assert "Calibrate on new items" in admin.get("/batches/3").text


def test_the_other_pages_still_speak_of_the_calibration(calibrated, admin):
    add_batch(admin, "Broken", range(300, 400), labelled=40, said=always_negative)
    admin.get("/studies/1")
    add_batch(admin, "Open", WEEK, budget=5)
    for page in ("/", "/studies/1", "/studies/1/runs", "/studies/1/batches"):
        assert "erred differently in the batch “Broken”" in words(admin.get(page)), page
    for page in ("/studies/1/improve", "/reports/1"):
        shown = words(admin.post(page, follow_redirects=True))
        assert "erred differently in the batch “Broken”" in shown, page
    assert "60 items · recorded · 2 batches" in words(admin.get("/"))
    assert admin.get("/studies/1/report").location == "/reports/1"
    assert admin.get("/runs/3").location == "/batches/2"
    assert "/runs/1/export/" in admin.get("/studies/1/export").text
    for page in ("/studies/1/team", "/studies/1/export", "/runs/3/team", "/runs/3/export"):
        assert "Batch “Open”" in words(admin.get(page)), page
    assert admin.post("/runs/3/close").location == "/batches/2"
    assert "0 of 5 labels" not in admin.get("/batches/2").text


def test_a_new_result_is_hidden_while_labelling_is_open_and_earlier_ones_stay(calibrated, admin):
    add_batch(admin, "Seen", WEEK)
    admin.get("/studies/1")
    add_batch(admin, "Open", range(200, 260), budget=5)
    assert ["Hidden" in each for each in points(admin.get("/studies/1"))] == [False, False, True]
    assert "Hidden" not in "".join(points(admin.post("/studies/1/batches", follow_redirects=True)))


def test_an_annotator_finds_the_samples_of_two_batches_under_label(calibrated, admin, sign_in):
    runs = [
        RunHandle(calibrated.services, add_batch(admin, str(n), range(n, n + 30), 3)["run_id"])
        for n in (100, 200)
    ]
    annotator = sign_in("annotator")
    served = set()
    for _ in runs:
        page = annotator.get("/annotate/1").text
        run = runs[int(re.search(r"Order (\d)\d\d was", page)[1]) - 1]
        served |= {*Person(annotator, run, f"?queue={run.row.queue_id}").label(truth)}
    assert served == runs[0].sample | runs[1].sample


def test_a_rating_is_charted_by_its_mean(make_run, admin):
    def stars(n):
        return str(n % 5 + 1)

    scheme = {"annotation_type": "likert", "name": "sentiment", "size": 5}
    rows = {"verdicts": verdict_rows(40, label=stars), "labels": label_rows(40, label=stars)}
    findings(make_run(items=40, annotation_schemes=[scheme], **rows), close=True)
    add_batch(admin, "Week", WEEK, said=stars)
    page = admin.get("/studies/1")
    assert "Mean rating in each batch" in page.text and "alone: 3.00" in points(page)[1]
    assert "Mean rating" in admin.get("/batches/1").text
    assert "gave “ 1 ” to 12 of 60 items" in words(admin.get("/batches/1/flagged"))


def test_a_spot_check_is_a_point_too(calibrated, make_run, admin):
    later = {"items": items_numbered(WEEK), "verdicts": verdicts_on(WEEK)}
    check = make_run(sampling={"strategy": "spot_check"}, **later)
    Person(admin, check).label(truth)
    findings(check, close=True)
    assert points(admin.get("/studies/1/batches"))[1].startswith("Spot check, run 2. Judge alone")


def test_the_study_page_reads_no_item_or_verdict_of_a_finished_batch(calibrated, admin):
    def queries():
        admin.get("/studies/1")
        seen = []

        def note(_connection, _cursor, statement, *_):
            seen.append(statement)

        event.listen(Engine, "before_cursor_execute", note)
        admin.get("/studies/1")
        event.remove(Engine, "before_cursor_execute", note)
        return seen

    add_batch(admin, "First", WEEK)
    with_one = queries()
    for n in range(2, 5):
        add_batch(admin, str(n), range(100 * n, 100 * n + 80), labelled=20)
    assert len(queries()) == len(with_one)


def test_flagged_items_are_paged_alike_in_the_browser_and_the_api(calibrated, admin):
    added = add_batch(admin, "Week", WEEK)
    assert add_batch(admin, "Week", WEEK) == added
    pages = [admin.get(f"/batches/1/flagged?label=negative&page={n}").text for n in (1, 99)]
    shown = [re.findall(r"Item <bdi>(i\d+)", page) for page in pages]
    assert list(map(len, shown)) == [20, 10]
    first = admin.get("/api/v1/batches/1/flagged?label=negative&limit=20").json
    second = admin.get(first["next"]).json
    assert [[each["item_id"] for each in page["results"]] for page in (first, second)] == shown
    assert {*shown[0], *shown[1]} == {f"i{n}" for n in WEEK if n % 2} and not second["next"]
    assert admin.get("/api/v1/batches/1/flagged?judge=nobody").status_code == 400


def test_a_researcher_reads_only_their_own_studies_batches(make_run, admin, sign_in):
    outsider = sign_in("researcher", "outsider")
    findings(make_run(items=60, verdicts=verdict_rows(60), labels=label_rows(60)), close=True)
    add_batch(admin, "Week", WEEK, budget=5)
    member = sign_in("researcher")
    for page in ("studies/1/batches", "batches/1", "batches/1/flagged"):
        for address in (f"/{page}", f"/api/v1/{page}"):
            assert [each.get(address).status_code for each in (member, outsider)] == [200, 404]
    assert "Add a batch" not in member.get("/studies/1").text


@pytest.mark.parametrize(
    ("low", "high", "is_share", "ticks"),
    [
        (0, 0, True, [0, 0.01]),
        (0.2, 0.3, True, [0, 0.1, 0.2, 0.3]),
        (0.4, 1, True, [0, 0.2, 0.4, 0.6, 0.8, 1]),
        (2.9, 4.2, False, [2.5, 3, 3.5, 4, 4.5]),
        (-1.5, 1, False, [-1.5, -1, -0.5, 0, 0.5, 1]),
    ],
)
def test_the_axis_has_round_ticks_that_hold_every_interval(low, high, is_share, ticks):
    trend = Trend([Point(None, None, corrected=Figure(low, low, high))], is_share)
    assert trend.ticks == ticks
    assert (trend.y(ticks[0]), trend.y(ticks[-1])) == (100, 0)


@pytest.mark.parametrize(("width", "colours"), [(375, "dark"), (1280, "light")])
def test_a_batch_is_added_and_followed_by_keyboard_on_faultless_pages(
    calibrated, admin, live_server, sign_in_page, new_page, width, colours
):
    add_batch(admin, "Carried", range(200, 260))
    add_batch(admin, "Broken", range(300, 400), labelled=40, said=always_negative)
    options = {"viewport": {"width": width, "height": 800}, "color_scheme": colours}
    page = sign_in_page("admin", "other", page=new_page(bypass_csp=True, **options))
    faults = faults_at(page, f"{live_server.url}/studies/1")
    page.get_by_role("link", name="Add a batch").click()
    for field, rows in (("items", items_numbered(WEEK)), ("recorded", verdicts_on(WEEK))):
        file = {"name": f"{field}.jsonl", "mimeType": "text/plain", "buffer": jsonl(rows)}
        page.set_input_files(f"#{field}", file)
    page.fill("#name", "This week")
    page.press("#name", "Enter")
    page.wait_for_url("**/review?*")
    faults += faults_at(page, page.url)
    page.get_by_role("button", name="Start the batch").dblclick()
    page.wait_for_url("**/batches/3")
    faults += faults_at(page, page.url)

    faults += faults_at(page, f"{live_server.url}/studies/1/batches")
    assert page.locator(".trend a").count() == 4
    page.locator(".trend a").nth(1).focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.wait_for_url("**/batches/2?*")
    faults += faults_at(page, page.url)
    page.get_by_role("link", name="Items judged “negative”").click()
    page.get_by_role("button", name="Show a batch’s items by verdict").click()
    page.get_by_text("Page 1 of 5").wait_for()
    assert faults + faults_at(page, page.url) == []
