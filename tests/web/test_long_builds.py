"""What a browser shows during long work, such as building a report, or while a form is sent."""

import re
import threading
from dataclasses import replace
from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect

from blindcal.db.bulk import bulk_turn
from blindcal.errors import InputError
from blindcal.files.writing import as_jsonl
from blindcal.runs.models import Phase, Run
from blindcal.runs.results.reports import make_report
from blindcal.web import long_work
from blindcal.web.reports import exports
from blindcal.web.studies import audits
from tests.support.batches import batch_items
from tests.support.processes import wait_until
from tests.support.runs import label_rows, verdict_rows
from tests.web.test_wizard import ITEMS, LABELS, WIZARD, upload

AS_A_BROWSER = {"Accept": "text/html,*/*;q=0.8"}


class HeldProcess:
    """Stands for the child of `serve`, and builds a report only once it is let go."""

    is_alive = True

    def __init__(self, services):
        self.services, self.calls, self.let_go = services, 0, threading.Event()

    def call(self, work, *args, **options):
        if work is make_report:
            self.calls += 1
            self.let_go.wait(60)
        return work(self.services, *args, **options)


@pytest.fixture
def held(app, services, monkeypatch):
    process = HeldProcess(services)
    app.extensions["blindcal"] = replace(services, worker_process=process)
    monkeypatch.setattr(long_work, "PATIENCE_SECONDS", 0.1)
    yield process
    process.let_go.set()


def test_a_double_click_builds_once_and_a_late_refusal_is_shown(held, make_run, sign_in):
    make_run(verdicts=verdict_rows())
    admin = sign_in("admin")
    first, second = (admin.post("/runs/1/close", headers=AS_A_BROWSER) for _ in range(2))
    assert (first.location, second.location) == ("/runs/1/building/close",) * 2
    assert "The report is being built" in admin.get("/runs/1").text

    held.let_go.set()
    wait_until(lambda: admin.get(first.location, headers={"X-Refresh": "1"}).json["over"])
    page = admin.get(first.location, follow_redirects=True).text
    assert ("Nobody has labelled an item yet" in page, "being built" in page) == (True, False)
    assert held.calls == 1


def test_a_script_waits_for_the_report(held, make_run, sign_in):
    run, admin = make_run(verdicts=verdict_rows(), labels=label_rows()), sign_in("admin")
    threading.Timer(0.5, held.let_go.set).start()
    assert admin.post("/runs/1/close").location == "/runs/1/report"
    assert run.has_report


def test_progress_survives_a_reload_and_leads_to_the_report(held, make_run, sign_in_page):
    make_run(verdicts=verdict_rows(), labels=label_rows())
    page = sign_in_page("admin")
    page.goto(urljoin(page.url, "/runs/1"))
    page.get_by_role("button", name="Close labelling and see the report").click()
    expect(page.get_by_role("timer")).to_have_text(re.compile(r"Time so far: ([2-9]|\d\d) s"))
    page.reload()
    assert int(page.get_by_role("timer").get_attribute("data-seconds")) >= 1
    held.let_go.set()
    page.wait_for_url("**/reports/1")
    assert held.calls == 1


def test_a_button_counts_the_seconds_of_a_slow_form(held, make_run, sign_in_page, monkeypatch):
    monkeypatch.setattr(long_work, "PATIENCE_SECONDS", 60)
    make_run(verdicts=verdict_rows(), labels=label_rows())
    page, shown = sign_in_page("admin"), []
    page.goto(urljoin(page.url, "/runs/1"))
    # A page that is being left cannot be asked, so it tells.
    page.on("console", lambda said: (shown.append(said.text), held.let_go.set()))
    button = page.get_by_role("button", name="Close labelling and see the report")
    button.evaluate(
        "it => new MutationObserver(() => console.log(it.textContent))"
        ".observe(it, {childList: true})"
    )
    button.click()
    page.wait_for_url("**/reports/1")
    assert re.fullmatch(r"Close labelling and see the report \d+ s", shown[0])


TABLE = "text,human,llm\n" + "".join(f"Answer {n},{n % 2},{n % 2}\n" for n in range(30))


def followed(client, address):
    wait_until(lambda: client.get(address, headers={"X-Refresh": "1"}).json["over"])
    return client.get(address, follow_redirects=True)


def test_an_audit_names_each_step_and_leads_to_its_report(held, sign_in_page, database, tmp_path):
    (tmp_path / "a.csv").write_text(TABLE)
    page = sign_in_page("admin")
    page.goto(urljoin(page.url, WIZARD))
    page.set_input_files("[name=table]", tmp_path / "a.csv")
    with bulk_turn(database):
        page.get_by_role("button", name="Build the report").click()
        expect(page.locator("h1")).to_have_text("Storing 30 rows")
        page.reload()
    expect(page.locator("h1")).to_have_text("Building the report")
    held.let_go.set()
    page.wait_for_url("**/reports/1")


def test_an_audit_is_listed_while_it_is_stored_and_going_back_makes_no_second_study(
    held, sign_in_page, sign_in, database, tmp_path
):
    (tmp_path / "a.csv").write_text(TABLE)
    page = sign_in_page("admin")
    page.goto(urljoin(page.url, WIZARD))
    page.set_input_files("[name=table]", tmp_path / "a.csv")
    with bulk_turn(database):
        page.get_by_role("button", name="Build the report").click()
        page.wait_for_url("**/progress/*")
        progress = page.url
        page.wait_for_timeout(1100)  # a form's token changes each second
        page.go_back()
        page.reload()
        page.get_by_role("button", name="Build the report").click()
        page.get_by_role("link", name="Go to your studies").click()
        listed = page.get_by_label("Your work in progress").get_by_role("listitem")
        expect(listed).to_contain_text(["a.csv · Storing 30 rows"])
        expect(listed).to_have_count(1)
        assert "a.csv" not in sign_in("researcher").get("/").text
        page.get_by_role("link", name="Show progress").click()
        page.wait_for_url(progress)
    held.let_go.set()
    page.wait_for_url("**/reports/1")
    assert held.calls == 1


def begin_audit(admin, **choices):
    form = admin.post("/audit", data={"table": upload(TABLE, "a.csv")}).location
    return admin.post(form, data={"judges": "llm", **choices}, headers=AS_A_BROWSER).location


def test_only_an_audit_with_other_choices_is_other_work(held, sign_in):
    admin = sign_in("admin")
    first = begin_audit(admin, humans="human")
    assert begin_audit(admin, humans="human", listed="llm", **{"map:1": ""}) == first
    other = begin_audit(admin, humans="human", **{"require:min_kappa": "0.9"})
    held.let_go.set()
    assert len({followed(admin, each).request.path for each in (first, other)}) == 2


def test_an_audit_is_shown_as_building_its_report_and_not_as_labelling(held, sign_in):
    admin = sign_in("admin")
    progress = begin_audit(admin, humans="human")
    wait_until(lambda: held.calls)
    home, overview = admin.get("/").text, admin.get("/studies/1").text
    assert "Building the report" in home.partition("<tbody>")[2] and "30 of 30 labels" not in home
    assert "The report is being built" in overview and "Close labelling" not in overview
    joined = admin.post("/runs/1/close", headers=AS_A_BROWSER).location
    held.let_go.set()
    assert {followed(admin, each).request.path for each in (joined, progress)} == {"/reports/1"}
    assert (held.calls, "Building the report" in admin.get("/").text) == (1, False)


def test_recorded_verdicts_are_not_called_a_judge_at_work(make_run, sign_in, database):
    run, admin = make_run(verdicts=verdict_rows()), sign_in("admin")
    with database.write() as session:
        session.get_one(Run, run.id).phase = Phase.GENERATING
    for page in (admin.get("/").text, admin.get("/studies/1").text):
        assert "Reading the verdicts" in page and "at work" not in page


def test_a_late_refusal_of_an_audit_keeps_the_choices(held, sign_in, monkeypatch):
    calls = []

    def refuse(*_):
        calls.append(held.let_go.wait(60))
        raise InputError(audits.UPLOAD_GONE)

    monkeypatch.setattr(audits, "start_audit", refuse)
    admin, choices = sign_in("admin"), {"humans": "human", "judges": "llm"}
    form = admin.post("/audit", data={"table": upload(TABLE, "a.csv")}).location
    first, second = (admin.post(form, data=choices, headers=AS_A_BROWSER) for _ in range(2))
    assert first.location == second.location
    held.let_go.set()
    wait_until(lambda: "See what went wrong" in admin.get("/").text)
    page = followed(admin, first.location)
    assert "no longer kept" in page.text and page.request.args.to_dict() == choices
    assert len(calls) == 1


def test_a_slow_deletion_says_so_and_then_that_it_is_done(held, make_run, sign_in, database):
    name = make_run(verdicts=verdict_rows()).row.study.name
    admin = sign_in("admin")
    with bulk_turn(database):
        address = admin.post(
            "/studies/1/delete", data={"name": name}, headers=AS_A_BROWSER
        ).location
        assert f"Deleting “{name}”" in admin.get(address).text
    assert f"“{name}” is deleted." in followed(admin, address).text
    assert admin.get("/studies/1").status_code == 404


def test_a_slow_start_leads_to_the_study(held, sign_in, database, llm):
    admin, draft = sign_in("admin"), f"{WIZARD}/drafts/1"
    admin.post(f"{WIZARD}/drafts", data={"data_files": upload(ITEMS, "orders.csv")})
    admin.post(f"{draft}/questions", data=LABELS)
    admin.post(f"{draft}/judges", data={"models-0-model": "m", "models-0-base_url": llm.base_url()})
    with bulk_turn(database):
        address = admin.post(f"{draft}/review", data={"do": "start"}, headers=AS_A_BROWSER).location
        assert "Storing the items" in admin.get(address).text
    assert followed(admin, address).request.path == "/studies/1"


@pytest.fixture
def held_export(held, make_run, monkeypatch):
    make_run(verdicts=verdict_rows(), labels=label_rows())
    real = exports.Exporter
    monkeypatch.setattr(exports, "Exporter", lambda *given: held.let_go.wait(60) and real(*given))
    return held


def test_a_slow_export_is_downloaded_from_its_progress_page(held_export, sign_in_page):
    page = sign_in_page("researcher")
    page.goto(urljoin(page.url, "/runs/1/export"))
    page.get_by_role("link", name="Verdicts as CSV").click()
    expect(page.locator("h1")).to_have_text("Preparing the file")
    with page.expect_download() as download:
        held_export.let_go.set()
    assert len(download.value.path().read_text().splitlines()) == 13
    expect(page.locator("h1")).to_have_text("The file is ready")


def test_consent_is_asked_before_a_slow_export_is_prepared(held_export, make_run, sign_in):
    make_run(verdicts=verdict_rows(judge="another"))
    page = sign_in("admin").get("/runs/2/export/verdicts.csv", headers=AS_A_BROWSER)
    assert (page.status_code, "Download it" in page.text) == (200, True)


def test_a_slow_batch_leads_to_its_page(held, make_run, sign_in, database):
    held.let_go.set()
    make_run(verdicts=verdict_rows(), labels=label_rows())
    admin = sign_in("admin")
    admin.post("/runs/1/close")
    files = {"items": batch_items(8), "recorded": verdict_rows(8)}
    sent = {name: upload("".join(as_jsonl([], rows)), "a.jsonl") for name, rows in files.items()}
    review = admin.post("/studies/1/batches/new", data=sent | {"label_budget": "0"}).location
    with bulk_turn(database):
        address = admin.post(review, headers=AS_A_BROWSER).location
        assert "Adding the batch" in admin.get(address).text
    assert followed(admin, address).request.path == "/batches/1"


def test_only_its_sender_gets_the_answer_to_a_slow_request(held_export, sign_in):
    owner, other = sign_in("researcher"), sign_in("admin")
    address = owner.get("/runs/1/export/verdicts.csv", headers=AS_A_BROWSER).location
    held_export.let_go.set()
    wait_until(lambda: owner.get(address, headers={"X-Refresh": "1"}).json["over"])
    assert "no longer under way" in other.get(address, follow_redirects=True).text
    assert sign_in("annotator").get(address).status_code == 403
    assert owner.get(address).mimetype == "text/csv"


def test_a_file_that_is_sent_when_chosen_says_that_it_is_being_read(sign_in_page, tmp_path):
    (tmp_path / "orders.csv").write_text(ITEMS)
    page, shown = sign_in_page("admin"), []
    page.goto(urljoin(page.url, WIZARD))
    page.on("console", lambda said: shown.append(said.text))
    page.locator(".first-file [data-chosen]").evaluate(
        "it => new MutationObserver(() => console.log(it.textContent))"
        ".observe(it, {childList: true})"
    )
    page.get_by_label("File of items").set_input_files(tmp_path / "orders.csv")
    page.wait_for_url("**/data")
    assert "Reading…" in shown
