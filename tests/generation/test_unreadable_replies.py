"""A judge whose replies cannot be read is paused, and its replies can be read again for free."""

import pytest
from playwright.sync_api import expect

from tests.runs.team import findings
from tests.support.llm import Reply
from tests.support.runs import RunHandle, label_rows, right_answer
from tests.support.standing import exported

PATTERN = r"MOOD~(\w+)"


def odd_form(request):
    return f"MOOD~{'negative' if 'awful' in request.prompt else 'positive'}~END"


def turtles(request):
    return "I like turtles"


@pytest.mark.parametrize(
    ("reply", "advice"),
    [("I like turtles", "set fallback_pattern"), (Reply("I", truncated=True), "Raise max_tokens")],
)
def test_it_pauses_early(worker, make_run, llm, reply, advice):
    llm.answer = lambda request: reply
    run = make_run(items=50, models=[llm.judge(max_concurrency=2)], k_samples=1).wait()
    assert (run.row.phase, run.jobs[0].status) == ("GENERATING", "paused")
    assert "cannot be read" in run.jobs[0].problem
    assert advice in run.jobs[0].problem
    assert len(llm.requests) < 20


def test_a_judge_that_is_only_often_unreadable_goes_on(worker, make_run, llm):
    llm.answer = lambda request: "Hm" if 2 < request.number < 40 else right_answer(request)
    run = make_run(items=40, models=[llm.judge(max_concurrency=1)], k_samples=1).wait()
    assert run.row.phase == "HUMAN_CALIBRATION"


def test_with_no_call_left_it_stays_paused_until_an_admin_goes_on(worker, make_run, llm, sign_in):
    llm.answer, admin = turtles, sign_in("admin")
    run = make_run(items=5, models=[llm.judge()], k_samples=1).wait()
    assert (run.jobs[0].status, run.jobs[0].pending) == ("paused", 0)
    assert run.resume().jobs[0].status == "paused"

    assert "Go on with these replies" in admin.get("/runs/1").text
    admin.post("/runs/1/proceed")
    assert (run.wait().row.phase, len(llm.requests)) == ("HUMAN_CALIBRATION", 10)


def test_a_pattern_set_in_the_browser_rereads_the_replies(
    worker, make_run, llm, services, sign_in_page, live_server
):
    llm.answer = odd_form
    old = make_run(items=30, models=[llm.judge(max_concurrency=2)], k_samples=1).wait()
    paid = {request.prompt for request in llm.requests}
    page = sign_in_page("admin")
    page.goto(f"{live_server.url}/runs/1")
    page.click("text=Fix the unreadable replies")
    page.click("button:text('Try a made-up item')")
    expect(page.locator(".notice")).to_contain_text("MOOD")
    llm.requests.clear()
    for pattern, problem in [
        ("(", "not a valid regular expression"),
        ("GRADE=(.)", "finds no answer"),
    ]:
        page.fill("#pattern", pattern)
        page.click("text=Read the replies again")
        expect(page.locator(".problem")).to_contain_text(problem)

    page.fill("#pattern", PATTERN)
    page.click("text=Read the replies again")
    page.click("button:text('Start')")
    expect(page.locator("#next")).to_contain_text("Label the sample", timeout=60_000)
    labels = [verdict.label for verdict in RunHandle(services, 2).verdicts().values()]
    assert labels == ["positive", "negative"] * 15
    assert (len(llm.requests), old.row.phase) == (30 - len(paid), "SETUP")


def test_the_command_exits_with_the_fix_which_then_pays_for_nothing_twice(
    blindcal, invoke, write_config, llm
):
    def config(**more):
        return write_config(items=30, models=[llm.judge(max_concurrency=2, **more)], k_samples=1)

    llm.answer = odd_form
    shown = invoke("check", config(), "--probe")
    assert (shown.exit_code, "MOOD" in shown.output) == (1, True)
    llm.requests.clear()
    paused = blindcal("run", config())
    assert (paused.returncode, "fallback_pattern" in paused.stderr) == (1, True)
    assert "MOOD" not in paused.output

    paid = {request.prompt for request in llm.requests}
    llm.requests.clear()
    assert blindcal("run", config(fallback_pattern=PATTERN)).returncode == 0
    assert len(llm.requests) == 30 - len(paid)


def breaks_after(good):
    return lambda request: right_answer(request) if request.number < good else "I like turtles"


def counts_in(run):
    findings(run, close=True)
    return run.report["schemes"]["sentiment"]["judges"]["scripted"]["replies"]


@pytest.mark.parametrize("k", [1, 3, 5])
def test_a_judge_that_breaks_midway_pauses_after_25_votes(worker, make_run, llm, k):
    llm.answer = breaks_after(20)
    run = make_run(items=90 // k, models=[llm.judge(max_concurrency=2)], k_samples=k).wait()
    assert (run.row.phase, run.jobs[0].status) == ("GENERATING", "paused")
    assert 20 + 2 * 25 <= len(llm.requests) <= 20 + 2 * (25 + 2)


def test_two_hard_items_do_not_pause_a_judge_with_a_large_k(worker, make_run, llm):
    llm.answer = lambda request: "Hm" if 15 <= request.number < 75 else right_answer(request)
    run = make_run(items=6, models=[llm.judge(max_concurrency=1)], k_samples=15).wait()
    assert run.row.phase == "HUMAN_CALIBRATION"


def test_after_a_repair_the_unreadable_replies_are_asked_for_only_on_request(
    worker, make_run, llm, sign_in
):
    llm.answer, admin = breaks_after(21), sign_in("admin")
    config = {"models": [llm.judge(max_concurrency=1)], "k_samples": 3, "labels": label_rows(30)}
    run = make_run(items=30, **config).wait()
    llm.answer = right_answer
    assert admin.get("/api/v1/runs/1/unreadable").json["calls"] == 90 - 21
    for _ in range(2):
        assert "25 of 90 replies cannot be read" in run.resume().jobs[0].problem
    left = {"unreadable": {"scripted": 25}, "calls": 25}
    assert (run.row.phase, admin.get("/api/v1/runs/1/unreadable").json) == ("GENERATING", left)

    made = len(llm.requests)
    assert admin.post("/api/v1/runs/1/ask-again").json["id"] == 1
    assert (run.wait().row.phase, len(llm.requests) - made) == ("HUMAN_CALIBRATION", 25)
    assert len({(each.prompt, each.body["seed"]) for each in llm.requests}) == len(llm.requests)
    counts = counts_in(run)
    assert (counts["asked_again"], counts["unreadable"]) == (25, {})
    assert counts["first_try_rate"]["value"] == pytest.approx(65 / 90)
    assert admin.post("/api/v1/runs/1/ask-again").status_code == 400


def test_asking_again_after_the_report_makes_a_new_run_and_leaves_the_old_one(
    worker, make_run, llm, sign_in, services
):
    def truncated_or_odd(request):
        said = Reply("I", truncated=True) if request.number == 1 else "Hm"
        return said if 0 < request.number < 8 else right_answer(request)

    llm.answer, admin = truncated_or_odd, sign_in("admin")
    config = {"models": [llm.judge(max_concurrency=1)], "k_samples": 1, "labels": label_rows()}
    old = make_run(**config).wait()
    assert sum(counts_in(old)["unreadable"].values()) == 4
    replies, made = exported(admin, old, "replies"), len(llm.requests)

    new = RunHandle(services, admin.post("/api/v1/runs/1/ask-again").json["id"]).wait()
    assert (new.id, new.sample, len(llm.requests) - made) == (2, old.sample, 4)
    assert (counts_in(new)["asked_again"], counts_in(new)["unreadable"]) == (4, {})
    assert exported(admin, old, "replies") == replies
    assert (make_run(**config).id, len(llm.requests) - made) == (2, 4)
    assert "no unreadable reply" in admin.post("/api/v1/runs/1/ask-again").json["error"]


def test_the_command_warns_of_many_unreadable_replies_and_asks_again(blindcal, write_config, llm):
    llm.answer = lambda request: "Hm" if 2 < request.number < 11 else right_answer(request)
    config = write_config(models=[llm.judge(max_concurrency=1)], k_samples=1)
    warned = blindcal("run", config).stderr
    assert "4 of 12 replies cannot be read" in warned
    assert "add --ask-again. Calls to make: 4." in warned

    llm.requests.clear()
    llm.answer = right_answer
    asked = blindcal("run", config, "--ask-again")
    assert (asked.returncode, len(llm.requests)) == (0, 4)
    assert "Calls to make: 4." in asked.stderr
    assert "cannot be read" not in asked.stderr


def test_the_page_warns_before_labelling_and_asks_again(worker, make_run, llm, sign_in, services):
    llm.answer = lambda request: "Hm" if 2 < request.number < 11 else right_answer(request)
    run = make_run(models=[llm.judge(max_concurrency=1)], k_samples=1).wait()
    admin, fix = sign_in("admin"), f"/runs/1/judges/{run.jobs[0].id}/reader"
    page = admin.get("/studies/1").text
    assert ("4 of the 12 replies" in page, fix in page) == (True, True)
    assert "Label the sample" not in page
    assert "Ask again (4 calls)" in admin.get(fix).text

    made = len(llm.requests)
    for _ in range(2):  # a double click
        admin.post(fix, data={"do": "ask"})
    RunHandle(services, 2).wait()
    assert len(llm.requests) - made == 4
    assert "Label the sample" in admin.get("/studies/1").text
