"""A judge whose replies cannot be read is paused, and its replies can be read again for free."""

import pytest
from playwright.sync_api import expect

from tests.support.llm import Reply
from tests.support.runs import RunHandle, right_answer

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
    page.click("text=Fix how replies are read")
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
