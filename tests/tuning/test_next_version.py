"""Which version the pages lead to, and what they say of it."""

import re

import pytest

from blindcal.report.models import latest_report
from tests.runs.team import Person, findings
from tests.support.batches import batch_items, send_batch
from tests.support.jurors import calibrated
from tests.support.processes import wait_until
from tests.support.runs import RunHandle, label_rows, right_answer, truth, verdict_rows
from tests.support.standing import consenting
from tests.support.versions import number_in, reported_run
from tests.web.test_wizard import WIZARD

TAB = "/studies/1/improve"


@pytest.fixture
def admin(sign_in):
    return sign_in("admin")


@pytest.fixture
def partly_unreadable(worker, make_run, llm, sign_in):
    def answer(request):
        number = number_in(request)
        return right_answer(request) if number % 4 != 3 else f"zz~{truth(number)[:3]}"

    llm.answer = answer
    judge = llm.judge(prompt="First {item}", label_map={"neg": "negative"})
    run = make_run(items=24, models=[judge], k_samples=1, sampling={"sample_size": 24}).wait()
    Person(sign_in("annotator"), run).label(truth, 20)
    return run


def reread(admin, pattern):
    body = {"judge": "scripted", "fallback_pattern": pattern}
    return admin.post("/api/v1/runs/1/reread", json=body)


def test_a_pattern_that_reads_no_more_replies_is_refused(partly_unreadable, admin):
    assert "finds no answer" in reread(admin, "zz#(\\w+)").json["error"]
    assert admin.get("/runs/2").status_code == 404


def test_the_editor_keeps_a_fix_of_the_reading(partly_unreadable, admin, services):
    findings(partly_unreadable)
    fixed = RunHandle(services, reread(admin, "zz~(\\w+)").json["id"]).wait()
    assert fixed.read(lambda session: latest_report(session, fixed.id)) is None
    assert "Also in progress" not in admin.get("/studies/1").text
    assert "restored" not in admin.get("/studies/1/runs").text

    (editor,) = re.findall(r'href="([^"]+)">Edit the prompt', consenting(admin, TAB).text)
    assert editor == "/runs/2/improve?judge=scripted"
    assert "First {item}" in consenting(admin, editor).text
    edit = {"do": "try", "prompt": "Second {item}"}
    consenting(admin, "/runs/1/improve")
    assert "edit the prompt of run 2 instead" in admin.post("/runs/1/improve", data=edit).text
    admin.post(editor, data=edit)
    assert RunHandle(services, 3).wait().jobs[0].judge.reading.fallback_pattern == "zz~(\\w+)"


def test_a_worse_version_says_that_it_is_now_the_judge(
    worker, make_run, llm, sign_in, admin, services
):
    reported_run(make_run, llm, sign_in, {"prompt": "Third {item}"})
    admin.post("/runs/1/improve", data={"prompt": "First {item}"})
    RunHandle(services, 2).wait()
    assert "worse than that of run 1" in consenting(admin, "/runs/2/improve").text
    restored = admin.post("/runs/1/improve", data={"do": "restore"}).location
    RunHandle(services, 3).wait()
    for address in (restored, "/runs/2/improve"):
        assert "worse than" not in consenting(admin, address).text


def test_the_tab_offers_to_restore_a_version_that_was_replaced(
    worker, make_run, llm, sign_in, admin, services
):
    def has_offer(run):
        return f"Restore the version of run {run}" in consenting(admin, f"{TAB}?run={run}").text

    reported_run(make_run, llm, sign_in, {"prompt": "Third {item}"})
    assert not has_offer(1)
    admin.post("/runs/1/improve", data={"prompt": "First {item}"})
    wait_until(lambda: has_offer(1))
    page = consenting(admin, f"{TAB}?run=1").text
    assert "Run 2 has replaced this version" in page and not has_offer(2)
    (address,) = re.findall(r'action="(/runs/1/improve[^"]*)"', page)
    admin.post(address, data={"do": "restore"})
    wait_until(lambda: has_offer(2))
    assert not has_offer(1) and not has_offer(3)


def test_a_version_has_its_runs_number_everywhere_and_a_restored_one_says_so(
    worker, make_run, llm, sign_in, admin, services
):
    reported_run(make_run, llm, sign_in)
    make_run(items=24, verdicts=verdict_rows(24), start=False)
    admin.post("/runs/1/improve", data={"prompt": "Second {item}"})
    RunHandle(services, 3).wait()
    editor = consenting(admin, "/runs/3/improve").text
    assert "Run 3 compared with run 1" in editor and not re.search(r"[Vv]ersion \d", editor)
    assert "Restored" not in editor + consenting(admin, TAB).text

    restored = admin.post("/runs/1/improve", data={"do": "restore"}).location
    RunHandle(services, 4).wait()
    assert "The version of run 1 is restored, as run 4." in consenting(admin, restored).text
    for address in (restored, TAB, "/studies/1/runs"):
        assert "restored from run 1" in consenting(admin, address).text.lower(), address
    listed = admin.get("/api/v1/runs/4/versions").json["versions"]
    assert [(each["number"], each["run_number"]) for each in listed] == [(1, 1), (2, 3), (3, 4)]


@pytest.mark.parametrize("size", ["24", "20"])
def test_a_version_is_restored_after_a_new_run_from_its_settings(
    worker, make_run, llm, sign_in, admin, services, size
):
    first = reported_run(make_run, llm, sign_in)
    draft = admin.post(f"{WIZARD}/from-run/1").location.rpartition("/")[0]
    admin.post(f"{draft}/judges", data={"models-0-prompt": "Second {item}"})
    admin.post(f"{draft}/review", data={"sampling-sample_size": size, "do": "start"})
    findings(RunHandle(services, 2).wait(), close=True)
    calls = len(llm.requests)
    assert "Restore" not in consenting(admin, f"{TAB}?run=2").text
    assert "Restore the version of run 1" in consenting(admin, f"{TAB}?run=1").text
    assert "Restore this version" in consenting(admin, "/runs/1/improve").text

    admin.post("/runs/1/improve", data={"do": "restore"})
    restored = RunHandle(services, 3).wait()
    assert restored.has_report and restored.jobs[0].fingerprint == first.jobs[0].fingerprint
    assert len(llm.requests) == calls
    page = consenting(admin, f"{TAB}?run=2").text
    assert "Restored from run 1" in page and "Restore the version of run 2" in page


def test_a_jurys_members_are_listed_once(make_run, admin):
    calibrated(make_run, juries=[])
    admin.post("/runs/1/jury")
    assert re.findall(r'<tr data-run="(\d)"', consenting(admin, TAB).text) == ["2"] * 4
    older = consenting(admin, f"{TAB}?run=1&judge=a").text
    assert re.findall(r'<tr data-run="(\d)"', older) == ["1", "1", "1", "2"]


def test_a_judge_that_fails_is_not_to_be_auto_accepted(make_run, admin):
    def rarely(number):
        return "negative" if number < 15 else "positive"

    votes = (verdict_rows(300, label=lambda n: rarely(n * 15), sample=each) for each in (0, 1))
    verdicts = [row for each in votes for row in each]
    run = make_run(items=300, verdicts=verdicts, labels=label_rows(300, label=rarely))
    judge = findings(run, close=True)["judges"]["recorded"]
    assert judge["calibration"]["certified"]["status"] == "certified"
    assert judge["verdict"]["status"] == "fail"
    page = consenting(admin, "/reports/1/report.html").text
    assert "Do not auto-accept all of its verdicts" in page and "You can auto-accept" not in page


def test_flagged_items_open_on_the_best_judge(make_run, admin, services):
    def both(count):
        return verdict_rows(count, "a", lambda n: truth(n // 2)) + verdict_rows(count, "b")

    findings(make_run(items=60, verdicts=both(60), labels=label_rows(60)), close=True)
    send_batch(services, "Week", batch_items(8), both(8), budget=0)
    pages = [
        re.findall(
            r"Item <bdi>(i\d+)", consenting(admin, f"/batches/1/flagged?label=negative{q}").text
        )
        for q in ("", "&judge=b", "&judge=a")
    ]
    assert pages[0] == pages[1] != pages[2]
