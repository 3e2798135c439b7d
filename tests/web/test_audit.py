"""From one table in the browser to a report, and on to blind labelling."""

import io
import json
import re
import time

import openpyxl
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from sqlalchemy import func, select

from blindcal.exposure.models import Sighting
from blindcal.files.writing import as_jsonl
from blindcal.runs.models import Run
from tests.support.crawl import crawl
from tests.support.runs import RunHandle

SIZE = 30
CHOSEN = {"humans": "MARKER-person", "judges": "MARKER-judge", "text": "answer"}


def truth(n):
    return "fail" if n % 3 == 0 else "pass"


def table(labelled=SIZE):
    """The table's own labels are all wrong, so a figure that uses any of them shows it."""
    return [
        {
            "id": f"MARKER-id-{n}",
            "answer": f"Answer {n}.",
            "topic": f"MARKER-topic-{n % 2}",
            "MARKER-person": {"pass": "fail", "fail": "pass"}[truth(n)] if n < labelled else "",
            "MARKER-judge": {"pass": "MARKER-yes", "fail": "MARKER-no"}[truth(n)],
            "why": f"MARKER-reason: answer {n} should {truth(n)}, all things considered",
            "score": 0.987654 - n / 1000,
        }
        for n in range(SIZE)
    ]


EVERYTHING = CHOSEN | {
    "map:MARKER-yes": "=pass",
    "map:MARKER-no": "=fail",
    "reason:MARKER-judge": "why",
    "score:MARKER-judge": "score",
    "slices": "topic",
}


@pytest.fixture
def admin(sign_in):
    return sign_in("admin")


def upload(admin, rows):
    content = io.BytesIO("".join(as_jsonl([], rows)).encode())
    return admin.post("/audit", data={"table": (content, "results.jsonl")}).location


def label_everything(client, run):
    """Rightly. Returns all that the server sent."""

    def exchange(*answers):
        return client.post("/annotate/1/answers", json={"answers": list(answers)}).json

    replies = [exchange()]
    while cards := replies[-1]["cards"]:
        label = truth(int(re.search(r"Answer (\d+)", json.dumps(cards[0]))[1]))
        answer = {"item": cards[0]["item"], "answered_at": time.time_ns() // 10**6}
        replies.append(exchange(answer | {"values": {run.row.scheme_ids[0]: label}}))
        assert not replies[-1].get("refused")
    return json.dumps(replies)


def accuracy(run):
    figure = run.report["schemes"]["label"]["judges"]["MARKER-judge"]["accuracy"]
    return figure["value"], figure["n"]


@pytest.mark.parametrize("labelled", [20, 0])
def test_annotators_get_nothing_but_the_text(admin, sign_in, services, labelled):
    asked = {"question": "Is it right?", "size": 12}
    admin.post(upload(admin, table(labelled)), data=EVERYTHING | asked)
    if labelled:
        for _ in range(2):  # a double click
            admin.post("/audit/runs/1/sample", data=asked)
    run = RunHandle(services, 2 if labelled else 1)
    assert run.read(lambda session: session.scalar(func.count(Run.id))) == run.id
    assert (run.row.phase, len(run.sample)) == ("HUMAN_CALIBRATION", 12)
    assert not any(job.judge.makes_calls for job in run.jobs)

    annotator = sign_in("annotator")
    before = crawl(annotator, ["GET"])
    sent = "".join([*before.values(), label_everything(annotator, run)])
    sent += "".join(crawl(annotator, ["GET"]).values())
    assert "Is it right?" in before["GET", "/annotate/1"]
    assert "Answer " in before["GET", "/annotate/1"]
    assert not re.search(r"marker|0\.9\d\d654", sent, re.IGNORECASE)

    admin.post(f"/runs/{run.id}/close")
    assert accuracy(run) == (1, 12)
    assert run.report["run"]["sample"]["strategy"] == "random"
    if labelled:
        audit = RunHandle(services, 1)
        assert (accuracy(audit), audit.report["run"]["sample"]["strategy"]) == ((0, 20), "imported")
        statuses = admin.post("/runs/1/export/labels.jsonl", follow_redirects=True).text
        assert {json.loads(line)["blindness"] for line in statuses.splitlines()} == {"imported"}


def test_the_admin_is_not_blind_on_the_row_whose_reason_the_page_quotes(admin, services):
    form = upload(admin, table(0))
    assert re.findall(r"MARKER-reason: answer (\d+)", admin.get(form).text) == ["0"]
    admin.post(form, data=EVERYTHING)
    label_everything(admin, run := RunHandle(services, 1))
    admin.post("/runs/1/close")
    assert accuracy(run) == (1, SIZE - 1)


@pytest.mark.parametrize("slip", ["reasons were listed", "one verdict for all"])
def test_a_page_that_tells_every_verdict_leaves_the_admin_blind_on_none(admin, services, slip):
    form, chosen = upload(admin, table(0)), EVERYTHING | {"map:MARKER-no": "=pass"}
    if slip == "reasons were listed":
        page = admin.get(form, query_string={"judges": "why"}).text
        assert "answer 7 should" in page
        chosen = EVERYTHING | {"listed": re.findall('name="listed" value="(.*?)"', page)}
    admin.post(form, data=chosen)
    seen = select(func.count(Sighting.item_id)).filter_by(person="admin")
    assert RunHandle(services, 1).read(lambda session: session.scalar(seen)) == SIZE


def test_disagreements_seen_in_the_audit_stay_seen(admin, services):
    admin.post(upload(admin, table(5)), data=EVERYTHING)
    assert "MARKER-reason" in admin.post("/reports/1/disagreements", follow_redirects=True).text
    admin.post("/audit/runs/1/sample")
    label_everything(admin, run := RunHandle(services, 2))
    admin.post("/runs/2/close")
    assert accuracy(run) == (1, SIZE - 5)


def test_a_new_run_from_an_audit_does_not_show_annotators_its_notes(admin, services):
    admin.post(upload(admin, table()), data=EVERYTHING)
    assert "MARKER" in RunHandle(services, 1).row.settings.task_description
    draft = admin.post("/judge_calibration/admin/from-run/1").location
    assert "task_description" not in admin.get(draft.replace("/data", "/config.yaml")).text


def test_scores_keep_their_threshold_in_the_blind_run(admin, sign_in, services):
    rows = [row | {"MARKER-judge": 0.8 * (n % 3 > 0) + n / 1000} for n, row in enumerate(table(9))]
    admin.post(upload(admin, rows), data=CHOSEN | {"threshold": "0.5"})
    admin.post("/audit/runs/1/sample")
    label_everything(sign_in("annotator"), run := RunHandle(services, 2))
    admin.post("/runs/2/close")
    assert accuracy(run) == (1, SIZE)


def test_the_page_opens_only_for_whoever_uploaded_the_table(admin, sign_in):
    assert sign_in("admin", "other").get(upload(admin, table())).status_code == 404


def test_without_a_text_it_says_what_is_needed(admin):
    form, chosen = upload(admin, table()), EVERYTHING | {"text": ""}
    refused = admin.post(form, data=chosen | {"humans": []})
    assert (refused.status_code, "People need a text to label" in refused.text) == (400, True)
    assert "People need a text" in admin.post(form, data=chosen, follow_redirects=True).text
    assert "People need a text" in admin.post("/audit/runs/1/sample", follow_redirects=True).text
    assert admin.get("/runs/2").status_code == 404


def test_scores_without_any_human_label_are_refused(admin):
    refused = admin.post(upload(admin, table(0)), data=CHOSEN | {"judges": "score"})
    assert "no human label shows what people should choose from" in refused.text


def test_a_column_that_holds_the_verdict_cannot_be_the_text(admin):
    rows = [{"h": truth(n), "out": {"answer": "Hi", "verdict": truth(n)}} for n in range(6)]
    chosen = {"humans": "h", "judges": "out.verdict", "text": "out"}
    assert "cannot be the judged text" in admin.post(upload(admin, rows), data=chosen).text


def test_a_sheet_or_a_list_can_be_chosen(admin):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for sheet, size in ((book.active, 2), (book.create_sheet("Later"), 5)):
        for cells in (["h", "j"], *([truth(n)] * 2 for n in range(size))):
            sheet.append(cells)
    book.save(file)
    rows = [{"h": truth(n), "j": truth(n)} for n in range(5)]
    lists = json.dumps({"old": rows[:2], "new": {"cases": rows}}).encode()
    for content, name, part in (
        (file.getvalue(), "a.xlsx", "Later"),
        (lists, "a.json", "new.cases"),
    ):
        form = admin.post("/audit", data={"table": (io.BytesIO(content), name)}).location
        first = admin.get(form).text
        assert ("2 rows" in first, f"?part={part}" in first) == (True, True)
        chosen = {"humans": "h", "judges": "j", "part": part}
        assert "Read 5 rows" in admin.post(form, data=chosen, follow_redirects=True).text


def test_the_browser_previews_the_counts_and_leads_to_labelling(
    sign_in_page, live_server, tmp_path
):
    said = {"pass": "good", "fail": "bad"}
    lines = [f"Answer {n},{truth(n) if n < 18 else ''},{said[truth(n)]}" for n in range(SIZE)]
    (tmp_path / "a.csv").write_text("\n".join(["text,human,llm", *lines, "Last,pass,-1"]))
    page = sign_in_page("admin")
    page.goto(f"{live_server.url}/judge_calibration/admin")
    page.set_input_files("[name=table]", tmp_path / "a.csv")
    expect(page.get_by_label("llm holds a judge’s labels")).to_be_checked()
    expect(page.locator(".choosing .chip")).to_have_text(["pass13", "fail6", "good20", "bad10"])
    expect(page.get_by_label("llm holds a judge’s labels")).to_be_in_viewport()
    for word, meaning in (("good", "=pass"), ("bad", "=fail"), ("-1", "=")):
        page.get_by_label(f"“{word}” in llm means").select_option(meaning)
    counts = page.locator("#preview .value")
    expect(counts).to_have_text(["18", "12", "1"])
    expect(page.locator("#preview tbody td")).to_have_text(["6", "10", "13", "20", "12", "1"])

    page.get_by_text("Requirements", exact=True).click()
    page.get_by_label("Minimum kappa").press_sequentially("70")
    expect(page.locator("#preview")).to_contain_text("Write a share as 0.8 or 80%")
    page.keyboard.type("%")  # the redrawn page has kept the focus
    expect(page.locator("#preview .notice")).to_have_count(0)
    assert Axe().run(page).violations_count == 0
    page.get_by_role("button", name="Build the report").click()
    page.wait_for_url("**/reports/1")
    page.go_back()
    expect(counts).to_have_text(["18", "12", "1"])
    expect(page.get_by_label("Minimum kappa")).to_have_value("70%")

    page.go_forward()
    page.get_by_role("button", name="Label a sample blind").click()
    page.get_by_label("Question for annotators").fill("Is the answer right?")
    assert Axe().run(page).violations_count == 0
    page.get_by_role("button", name="Start labelling").click()
    page.get_by_role("link", name="Label items").click()
    expect(page.get_by_text("Is the answer right?").first).to_be_visible()


@pytest.mark.parametrize(
    ("cell", "is_chosen"), [("It ships on day {n}.", True), ("Verdict: pass, since {n}", False)]
)
def test_a_response_is_taken_for_the_judged_text_unless_it_holds_verdicts(admin, cell, is_chosen):
    rows = [{"response": cell.format(n=n), "human": truth(n), "llm": truth(n)} for n in range(SIZE)]
    page = admin.get(upload(admin, rows)).text
    assert ('<option value="response" selected>' in page) == is_chosen
