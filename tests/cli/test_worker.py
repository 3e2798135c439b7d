"""Real worker processes that share a database, and die."""

import time

from sqlalchemy import func, select

from blindcal.generation.models import Share
from tests.support.llm import Reply
from tests.support.processes import wait_until
from tests.support.runs import right_answer, truth


def slow(seconds):
    return lambda request: Reply(right_answer(request), delay=seconds)


def workers_calling(run):
    return run.read(lambda session: session.scalar(select(func.count()).where(Share.slots > 0)))


def assert_whole(run, items, k):
    verdicts = run.wait().verdicts()
    found = {key: (verdict.label, len(verdict.votes)) for key, verdict in verdicts.items()}
    assert found == {f"i{n}": (truth(n), k) for n in range(items)}
    assert (run.jobs[0].answered, run.jobs[0].pending) == (items * k, 0)


def test_killed_again_and_again_it_repeats_only_the_calls_in_flight(start_workers, make_run, llm):
    llm.answer = slow(0.3)
    run = make_run(items=30, models=[llm.judge(max_concurrency=4)], k_samples=3)
    for made in (15, 35, 55):
        (worker,) = start_workers(1)
        wait_until(lambda made=made: len(llm.requests) >= made)
        worker.kill()
    assert run.jobs[0].pending

    start_workers(1)
    assert_whole(run, 30, 3)
    # Each kill loses the calls in flight, and at worst as many that were about to be saved.
    assert len(llm.requests) <= 90 + 3 * 2 * 4


def test_three_workers_outlive_one_of_them_and_a_database_crash(
    cluster, start_workers, make_run, llm
):
    llm.answer = slow(0.3)
    workers = start_workers(3)
    run = make_run(items=300, models=[llm.judge(max_concurrency=12)], k_samples=3)
    wait_until(lambda: workers_calling(run) == 3)
    workers[0].kill()
    cluster.crash()
    time.sleep(2)
    assert len(llm.requests) < 900
    llm.answer = slow(0.1)
    cluster.start()

    assert_whole(run, 300, 3)
    assert [worker.process.poll() for worker in workers[1:]] == [None, None]
    assert len(llm.requests) <= 900 + 2 * 12
    assert llm.peak_concurrency <= 12 + 4  # the server goes on with the dead worker's calls


def test_limits_hold_across_workers(cluster, start_workers, make_run, llm):
    arrivals = []

    def answer(request):
        arrivals.append(time.monotonic())
        return Reply(right_answer(request), delay=0.02)

    llm.answer = answer
    start_workers(2)
    judge = llm.judge(max_concurrency=4, requests_per_minute=3000)
    run = make_run(items=128, models=[judge], k_samples=3)
    wait_until(lambda: workers_calling(run) == 2)
    assert_whole(run, 128, 3)
    assert len(llm.requests) == 384
    assert llm.peak_concurrency <= 4
    assert arrivals[-1] - arrivals[0] >= (384 - 4) / 50


def test_run_beside_serve_pays_for_each_call_once(serve, blindcal, write_config, llm):
    llm.answer = slow(0.03)
    config = write_config(items=100, models=[llm.judge(max_concurrency=4)], k_samples=4)
    server = serve(config)
    result = blindcal("run", config)
    assert result.returncode == 0, result.output
    assert (len(llm.requests), llm.peak_concurrency) == (400, 4)
    assert server.process.poll() is None
    assert "Traceback" not in server.output
