import json
import random
import time
import zlib
from contextlib import closing
from itertools import pairwise

import pytest

from blindcal.generation import caller
from blindcal.generation.throttle import Throttle
from blindcal.items.content import Content
from blindcal.judges.faults import CallError, Remedy
from blindcal.judges.keyring import Keyring
from tests.support.judges import judge_from, settings_with
from tests.support.llm import Reply
from tests.support.runs import right_answer


def by_seed(request):
    """Votes that differ between samples, yet are the same whenever a call is repeated."""
    dice = zlib.crc32(f"{request.prompt}{request.body['seed']}".encode())
    return json.dumps({"label": ["positive", "negative"][dice % 7 < 3]})


def test_with_a_fifth_of_calls_failing_the_verdicts_equal_a_clean_runs(worker, make_run, llm):
    dice = random.Random(1)
    faults = [Reply(status=429), Reply(status=500), Reply("late", delay=3), Reply(reset=True)]

    def answer(request):
        is_struck = request.model == "flaky" and request.number > 305 and dice.random() < 0.2
        return dice.choice(faults) if is_struck else by_seed(request)

    llm.answer = answer
    clean = make_run(items=60, models=[llm.judge(model="clean")]).wait()
    flaky = make_run(items=60, models=[llm.judge(model="flaky", timeout=1)]).wait()

    assert len(llm.requests) > 640
    assert flaky.verdicts() == clean.verdicts()
    assert len({verdict.confidence for verdict in clean.verdicts().values()}) == 3


@pytest.mark.parametrize(
    ("fault", "advice"),
    [
        (Reply(status=401), "Check the API key"),
        (Reply("model not found", status=404), "Check the model's name"),
        (Reply(status=429, body={"error": {"type": "insufficient_quota"}}), "Top it up"),
    ],
)
def test_a_lasting_fault_pauses_one_judge_after_a_few_calls(worker, make_run, llm, fault, advice):
    llm.answer = lambda request: fault if request.model == "bad" else right_answer(request)
    run = make_run(models=[llm.judge(model="bad", max_concurrency=64), llm.judge()]).wait()

    assert [job.status for job in run.jobs] == ["paused", "done"]
    assert advice in run.jobs[0].problem
    assert sum(request.model == "bad" for request in llm.requests) <= 4


def test_an_unknown_fault_on_item_after_item_pauses_the_judge(worker, make_run, llm):
    llm.answer = lambda request: Reply("Who knows", status=400)
    run = make_run(items=200, models=[llm.judge()]).wait()
    assert (run.jobs[0].status, "Who knows" in run.jobs[0].problem) == ("paused", True)
    assert len(llm.requests) < 50


@pytest.mark.parametrize("said", ["maximum context length exceeded", "content_filter"])
def test_long_or_blocked_items_fail_alone_and_are_not_retried(worker, make_run, llm, said):
    llm.answer = lambda request: (
        Reply(said, status=400) if "awful" in request.prompt else "positive"
    )
    run = make_run(items=40, models=[llm.judge()], k_samples=1).wait()
    assert (run.jobs[0].status, run.jobs[0].pending, len(llm.requests)) == ("failed", 20, 40)


def test_no_call_is_made_during_the_wait_that_the_server_asks_for(worker, make_run, llm):
    arrivals = []

    def answer(request):
        arrivals.append(time.monotonic())
        return "positive" if request.number else Reply(status=429, headers={"Retry-After": "1"})

    llm.answer = answer
    make_run(items=2, models=[llm.judge(max_concurrency=1)]).wait()
    assert len(arrivals) == 11
    assert arrivals[1] - arrivals[0] >= 1


@pytest.mark.parametrize(("lifts_after", "outcome"), [(60, "reply"), (600, "fault")])
def test_a_rate_limit_is_waited_out_for_over_a_minute(llm, monkeypatch, lifts_after, outcome):
    monkeypatch.setattr(caller, "FIRST_WAIT_SECONDS", 0.5)
    waits = []
    llm.answer = lambda request: "positive" if sum(waits) > lifts_after else Reply(status=429)
    judge, (scheme,) = judge_from(llm.judge()), settings_with(llm.judge()).schemes
    with closing(caller.Caller(judge, Keyring("secret"), must_be_readable=False)) as calling:
        calling.throttle.stopped.wait = waits.append
        calling.allow(1)
        submission = calling.submit([caller.Call(judge.request(scheme, Content("Fine.")), 0, 0)])
        assert submission.over.wait(30)

    (ended,) = submission.take()
    assert ("fault" if isinstance(ended.result, CallError) else "reply") == outcome
    assert 60 < sum(waits) < 80


def test_a_token_limit_that_lasts_pauses_the_judge(worker, make_run, llm, monkeypatch):
    monkeypatch.setattr(caller, "RATE_LIMIT_SECONDS", 0.05)
    error = {"code": "insufficient_quota", "message": "See error-code#token-limit"}
    llm.answer = lambda request: Reply(status=429, body={"error": error})
    (job,) = make_run(models=[llm.judge()], k_samples=1).wait().jobs
    assert (job.status, "tokens a minute" in job.problem) == ("paused", True)


def test_requests_per_minute_spaces_the_calls(worker, make_run, llm):
    arrivals = []
    llm.answer = lambda request: arrivals.append(time.monotonic()) or "positive"
    make_run(items=4, models=[llm.judge(requests_per_minute=600)]).wait()
    assert sum(later - earlier for earlier, later in pairwise(arrivals)) > 1.5


def test_a_server_that_takes_three_at_once_gets_every_call_in_the_end(worker, make_run, llm):
    llm.answer = lambda _: Reply(status=429) if llm.in_flight > 3 else Reply("positive", delay=0.02)
    run = make_run(items=60, models=[llm.judge(max_concurrency=64)]).wait()
    assert run.jobs[0].status == "done"
    assert len(llm.requests) < 300 * 1.7


def test_the_window_halves_once_for_a_burst_of_429s_and_grows_back():
    throttle = Throttle()
    throttle.allow(16)
    assert throttle.limit == 4
    throttle.leave(throttle.enter(), None)
    for began in [throttle.enter() for _ in range(16)]:
        throttle.leave(began, CallError(Remedy.SLOW_DOWN, ""))
    assert throttle.limit == 8
    for _ in range(100):
        throttle.leave(throttle.enter(), None)
    assert throttle.limit == 16


def test_odd_replies_and_a_changed_model_are_named(worker, make_run, llm):
    def gemini(model, **candidate):
        return Reply(body={"candidates": [candidate], "modelVersion": model})

    replies = [
        gemini("march", finishReason="MAX_TOKENS"),
        gemini("march", finishReason="SAFETY"),
        gemini("june", finishReason="STOP"),
        "positive",
    ]
    llm.answer = lambda request: replies[request.number]
    run = make_run(items=1, models=[llm.judge("gemini", max_concurrency=1)], k_samples=3).wait()

    warnings = "\n".join(run.progress[0].warnings)
    assert "march, then june" in warnings
    assert "1 of 4 replies were truncated, and gave no label. Raise max_tokens" in warnings
    assert "1 of 4 replies were refused" in warnings
    assert "1 of 4 replies were empty" in warnings
    assert [vote.label for vote in run.verdicts()["i0"].votes] == [None, None, "positive"]
