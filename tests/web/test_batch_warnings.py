"""What a batch's pages say of repeats, stale calibrations, changes and labels that cannot count."""

import json
import re

import pytest
from scipy.stats import binomtest

from blindcal.runs.batches.adding import add_batch as add_with_folder
from blindcal.runs.batches.inputs import NewBatch
from blindcal.runs.batches.results import update_batch, write_batch_file
from blindcal.runs.lifecycle import start
from tests.runs.team import Person, findings
from tests.support.batch_requests import add_batch, items_numbered, verdicts_on
from tests.support.runs import RunHandle, label_rows, truth, verdict_rows
from tests.web.test_batch_pages import NEW, WEEK, file_of, points, words

BROKEN = {"numbers": range(300, 400), "labelled": 40, "said": lambda n: "positive"}


@pytest.fixture
def admin(sign_in):
    return sign_in("admin")


def calibrate(make_run, label=truth, **more):
    rows = {"verdicts": verdict_rows(60, label=label), "labels": label_rows(60, label=label)}
    findings(make_run(items=60, **rows, **more), close=True)


def judged(admin, batch_id):
    found = admin.get(f"/api/v1/batches/{batch_id}?unblind=true").json
    return found["schemes"]["sentiment"]["judges"]["recorded"]


def test_a_calibration_that_could_stop_early_gives_its_own_level(make_run, admin):
    rows = {"verdicts": verdict_rows(200), "labels": label_rows(200)}
    run = make_run(items=200, sampling={"sample_size": 200, "early_stopping": True}, **rows)
    findings(run, close=True)
    level = admin.get("/api/v1/runs/1/report").json["schemes"]["sentiment"]["early_stopping"][
        "level"
    ]
    add_batch(admin, "Week", range(300, 360))
    page = admin.get("/studies/1/batches")
    calibration, week = points(page)
    assert level > 0.95 and f"{100 * level:g}% intervals" in calibration
    assert "intervals" not in week and "except where the table gives another level" in page.text


def test_a_repeated_file_is_marked_and_is_no_recovery(make_run, admin, services):
    calibrate(make_run)
    first = add_batch(admin, "W1", WEEK, budget=20)
    Person(admin, RunHandle(services, first["run_id"])).label(truth)
    assert judged(admin, 1)["carry_over"] == "no_change_seen"
    add_batch(admin, "W3", **BROKEN)
    files = {
        "items": file_of(items_numbered(WEEK)),
        "recorded": file_of(verdicts_on(WEEK), "v.jsonl"),
    }
    review = admin.post(NEW, data=files | {"name": "Again", "label_budget": "20"}).location
    shown = words(admin.get(review))
    assert "repeats “W1”" in shown and "join the labelling queue" not in shown
    shown = words(admin.post(review, follow_redirects=True))
    assert "Repeats “W1”" in shown and "No change in the judge" not in shown
    assert [admin.get(f"/api/v1/batches/{n}").json["repeats"] for n in (1, 3)] == [None, "W1"]
    assert judged(admin, 3)["carry_over"] == "untested"
    page = admin.get("/studies/1/batches")
    assert points(page)[-1] == "Again. Repeats “W1”, so it is no new evidence."
    assert words(page).count("No change seen ") == 1


def test_a_change_has_a_direction_and_a_size_and_reaches_earlier_batches(
    make_run, admin, services, tmp_path
):
    calibrate(make_run)
    files = [
        services.files.keep(*file_of(rows)) for rows in (items_numbered(WEEK), verdicts_on(WEEK))
    ]
    early = add_with_folder(
        services, 1, NewBatch("W2", *files, label_budget=0), "a", None, tmp_path
    )
    start(services, early.run_id, "a")
    file = write_batch_file(services, early, update_batch(services, early.id), tmp_path)
    assert "stale" not in words(admin.get("/batches/1")) and judged(admin, 1)["stale"] is None
    add_batch(admin, "W3", **BROKEN)

    sensitivity, false_alarms = judged(admin, 2)["errors"]
    assert [sensitivity[when]["value"] for when in ("then", "now")] == [1, 1]
    then, now = false_alarms["then"], false_alarms["now"]
    assert (then["value"], then["n"], now["value"], now["n"]) == (0, 30, 1, 20)
    assert now["low"] == pytest.approx(
        binomtest(20, 20).proportion_ci(method="wilson").low, abs=1e-4
    )
    direction = "Its false-alarm rate for “positive” rose."
    assert judged(admin, 2)["direction"] == direction
    assert re.search(
        "False-alarm .* 0% .* 30 items 100% .* 20 items", words(admin.get("/batches/2"))
    )

    flagged = admin.post("/batches/1/flagged", follow_redirects=True)
    for page in (admin.get("/batches/1"), flagged):
        assert f"is stale. The judge erred differently in the batch “W3”. {direction}" in words(
            page
        )
    assert "Item i100" in words(flagged) and "onfiden" not in words(flagged)
    assert "Do not rely on it" in points(admin.get("/studies/1/batches"))[1]
    written = json.loads(file.read_text())["schemes"]["sentiment"]["judges"]["recorded"]
    assert written == judged(admin, 1) and "“W3”" in written["stale"]
    assert "Do not rely" in written["rates"]["positive"]["corrected"]["note"]


def test_someone_who_has_seen_the_verdicts_is_told_that_their_labels_will_not_count(
    make_run, admin, services
):
    calibrate(make_run)
    add_batch(admin, "W2", WEEK)
    assert "Your labels will not count" not in admin.get("/batches/1").text
    admin.post("/batches/1/flagged", follow_redirects=True)
    assert "Your labels will not count" in admin.get("/batches/1").text
    page = admin.post("/batches/1/sample", data={"label_budget": "5"}, follow_redirects=True)
    assert "Your labels will not count" in page.text and "Label items" not in page.text
    assert len(Person(admin, RunHandle(services, 3)).label(truth)) == 5
    shown = words(admin.get("/batches/1"))
    assert "0 of 5 5 not counted" in shown and "5 of 5" not in shown


def test_a_finished_batch_names_the_labelling_that_hides_its_result(make_run, admin):
    calibrate(make_run)
    add_batch(admin, "Done", WEEK, labelled=20)
    add_batch(admin, "Open", range(200, 260), budget=5)
    assert "other labelling is open in this study: Batch “Open”." in words(admin.get("/batches/1"))
    assert "hidden while labelling is open" in admin.get("/batches/2").text


def test_the_default_label_does_not_wait_for_a_result_and_each_row_leads_to_its_items(
    make_run, admin
):
    calibrate(make_run, lambda n: "positive" if n % 4 else "negative")
    add_batch(admin, "Open", WEEK, budget=5)
    hidden = admin.get("/studies/1/batches")
    for page in (hidden, admin.post("/studies/1/batches", follow_redirects=True)):
        assert "Rate of “negative”" in words(page)
        assert re.search(r'href="/batches/1/flagged\?[^"]*label=negative', page.text)
