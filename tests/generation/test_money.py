import pytest

from blindcal.errors import InputError
from tests.support.llm import Reply

pytestmark = pytest.mark.usefixtures("worker")

# The scripted server counts 40 tokens in and 7 out, so a call costs 0.047.
PRICE = {"input": 1000, "output": 1000}


def test_raising_k_from_5_to_9_makes_four_more_calls_an_item(make_run, llm):
    make_run(models=[llm.judge()], k_samples=5).wait()
    run = make_run(models=[llm.judge()], k_samples=9).wait()
    assert len(llm.requests) == 12 * 9
    assert run.jobs[0].tally.replies == 12 * 4
    assert {len(verdict.votes) for verdict in run.verdicts().values()} == {9}


def test_adding_a_judge_calls_only_that_judge(make_run, llm):
    make_run(models=[llm.judge()]).wait()
    llm.requests.clear()
    make_run(models=[llm.judge(price=PRICE, requests_per_minute=1), llm.judge(model="new")]).wait()
    assert [request.model for request in llm.requests] == ["new"] * 60


def test_tokens_are_counted_and_priced(make_run, llm):
    judges = [llm.judge(price={"input": 2, "output": 10}), llm.judge(model="unpriced")]
    priced, unpriced = make_run(models=judges).wait().jobs
    assert (priced.tally.input_tokens, priced.tally.output_tokens) == (2400, 420)
    assert (priced.spent, unpriced.spent) == (pytest.approx(0.009), None)


def test_a_budget_stops_the_run_and_a_larger_one_finishes_it(make_run, llm):
    llm.answer = lambda request: Reply("positive", delay=0.1)
    judges = [llm.judge(model=name, price=PRICE, max_concurrency=2) for name in "ab"]
    run = make_run(models=judges, budget=1).wait()
    paid = len(llm.requests)
    assert {job.problem for job in run.jobs} == {"The budget is spent. Raise it to continue."}
    assert 22 <= paid < 60

    with pytest.raises(InputError, match="Raise it under"):
        run.resume()
    assert len(llm.requests) == paid

    again = make_run(models=judges, budget=10).wait()
    assert (again.id, again.row.phase, len(llm.requests)) == (run.id, "HUMAN_CALIBRATION", 120)


def test_a_budget_holds_where_the_server_counts_no_tokens(make_run, llm):
    unmetered = {"choices": [{"message": {"content": "positive"}}]}
    llm.answer = lambda request: Reply(body=unmetered, delay=0.1)
    run = make_run(models=[llm.judge(price=PRICE, max_concurrency=1)], budget=0.1).wait()
    assert run.jobs[0].status == "paused"
    assert "estimated" in " ".join(run.progress[0].warnings)


def test_a_budget_without_a_price_is_refused(make_run, llm):
    with pytest.raises(InputError, match="Give a price for scripted"):
        make_run(models=[llm.judge()], budget=1)
