from collections import Counter
from itertools import cycle

import pytest
from sqlalchemy import select

from blindcal.generation.models import Reply as StoredReply
from tests.support.dialects import DIALECTS
from tests.support.llm import Reply
from tests.support.runs import right_answer

pytestmark = pytest.mark.usefixtures("worker")

YES_NO = [{"annotation_type": "radio", "name": "ok", "labels": ["yes", "no"]}]


@pytest.mark.parametrize("endpoint_type", DIALECTS)
def test_each_item_gets_k_separate_concurrent_calls(make_run, llm, endpoint_type):
    llm.answer = lambda request: Reply(right_answer(request), delay=0.05)
    run = make_run(models=[llm.judge(endpoint_type, max_concurrency=4)], k_samples=3).wait()

    assert set(Counter(request.prompt for request in llm.requests).values()) == {3}
    assert len(llm.requests) == 36
    assert 1 < llm.peak_concurrency <= 4
    assert [verdict.label for verdict in run.verdicts().values()] == ["positive", "negative"] * 6


def test_starting_twice_pays_once_and_keeps_the_same_votes(make_run, llm):
    answers = cycle(["yes", "no", "yes"])
    llm.answer = lambda request: next(answers)
    config = {"items": 1, "annotation_schemes": YES_NO, "models": [llm.judge()], "k_samples": 3}

    for _ in range(2):
        verdict = make_run(**config).wait().verdicts()["i0"]
        assert Counter(vote.label for vote in verdict.votes) == {"yes": 2, "no": 1}
    assert len(llm.requests) == 3


def test_an_unreadable_reply_is_kept_and_stays_in_k(make_run, llm, database):
    llm.answer = lambda request: "yes" if request.number < 2 else "Hard to say."
    judge = llm.judge(max_concurrency=1)
    run = make_run(items=1, annotation_schemes=YES_NO, models=[judge], k_samples=3).wait()

    verdict = run.verdicts()["i0"]
    assert (verdict.label, verdict.confidence) == ("yes", 2 / 3)
    with database.read() as session:
        assert "Hard to say." in session.scalars(select(StoredReply.text)).all()


def test_failed_calls_stay_pending_and_resuming_makes_just_those(make_run, llm):
    llm.answer = lambda request: "positive" if request.number < 3 else Reply(status=500)
    run = make_run(items=1, models=[llm.judge(max_concurrency=1)]).wait()
    assert (run.row.phase, run.jobs[0].pending, run.verdicts()) == ("GENERATING", 2, {})

    llm.requests.clear()
    llm.answer = right_answer
    assert run.resume().verdicts()["i0"].confidence == 1
    assert len(llm.requests) == 2


def test_a_truncated_reply_is_no_vote(make_run, llm):
    llm.answer = lambda request: Reply("positive", truncated=True)
    verdict = make_run(items=1, models=[llm.judge()], k_samples=1).wait().verdicts()["i0"]
    assert (verdict.label, verdict.votes[0].unreadable) == (None, "truncated")


def test_no_temperature_is_sent_unless_set_and_a_rejected_one_is_reported(make_run, llm):
    rejection = Reply("Unsupported value: 'temperature'", status=400)
    llm.answer = lambda request: rejection if "temperature" in request.body else "positive"
    judges = [llm.judge(), llm.judge(temperature=0.3)]
    run = make_run(items=1, models=judges, k_samples=1).wait()

    assert [job.status for job in run.jobs] == ["done", "paused"]
    assert "temperature" in run.jobs[1].problem
    assert {request.body.get("temperature") for request in llm.requests} == {None, 0.3}


def test_one_model_at_two_temperatures_is_two_judges(make_run, llm):
    llm.answer = lambda request: "positive" if request.body["temperature"] < 1 else "negative"
    judges = [llm.judge(temperature=0.5), llm.judge(temperature=1.5)]
    run = make_run(items=1, models=judges, k_samples=1).wait()

    assert [job.name for job in run.jobs] == ["scripted", "scripted-2"]
    assert [run.verdicts(judge)["i0"].label for judge in (0, 1)] == ["positive", "negative"]


def test_votes_under_an_edited_prompt_never_mix_with_the_old_ones(make_run, llm):
    llm.answer = lambda request: "positive" if request.number < 2 else Reply(status=401)
    first = make_run(items=1, models=[llm.judge(max_concurrency=1)], prompt="Be kind.").wait()
    llm.answer = lambda request: "negative"
    second = make_run(items=1, models=[llm.judge()], prompt="Be harsh.").wait()

    assert first.jobs[0].fingerprint != second.jobs[0].fingerprint
    assert [vote.label for vote in second.verdicts()["i0"].votes] == ["negative"] * 5


def test_items_with_the_same_text_share_their_calls(make_run, llm):
    twins = [{"id": key, "text": "Great."} for key in "ab"]
    run = make_run(items=twins, models=[llm.judge()]).wait()
    assert (len(llm.requests), set(run.verdicts())) == (5, {"a", "b"})


def test_two_runs_at_once_do_not_pay_for_one_call_twice(make_run, llm):
    llm.answer = lambda request: Reply("positive", delay=0.1)
    runs = [make_run(models=[llm.judge()], k_samples=k) for k in (2, 3)]
    assert [run.wait().row.phase for run in runs] == ["HUMAN_CALIBRATION"] * 2
    assert len(llm.requests) == 12 * 3


def test_sample_only_judges_nothing_but_the_sample(make_run, llm):
    config = {"sample_only": True, "sampling": {"sample_size": 4}, "k_samples": 1}
    run = make_run(models=[llm.judge()], **config).wait()
    assert (len(llm.requests), set(run.verdicts())) == (4, run.sample)
