"""Verdicts that were reduced while calls ran are stored only if they still hold."""

import pytest
from sqlalchemy import update

from blindcal.generation import verdicts
from blindcal.generation.models import Job
from blindcal.runs import lifecycle
from blindcal.runs.repairs.asking_again import ask_again
from tests.support.llm import Reply
from tests.support.runs import right_answer

pytestmark = pytest.mark.usefixtures("worker")

RIGHT = ["positive", "negative"] * 6


@pytest.fixture
def held_run(make_run, llm):
    """Its first judge is done. The second has a bad key, so no verdict is stored yet."""

    def make(answer):
        llm.answer = lambda request: (
            Reply(status=401) if "temperature" in request.body else answer(request)
        )
        run = make_run(models=[llm.judge(), llm.judge(temperature=1)], k_samples=2).wait()
        assert [job.status for job in run.jobs] == ["done", "paused"]
        assert not run.verdicts()
        return run

    return make


def first_item_says_y(request):
    return "Y" if "Order 0 " in request.prompt else right_answer(request)


def labels_at_the_end(run):
    lifecycle.drop(run.services, run.id, "tester", run.jobs[1].id)
    return [verdict.label for verdict in run.wait().verdicts().values()]


def test_no_reply_is_read_again_after_the_last_call(held_run, monkeypatch):
    run, read = held_run(right_answer), []
    monkeypatch.setattr(verdicts, "last_vote", lambda *given: read.append(given))
    assert (labels_at_the_end(run), read) == (RIGHT, [])


def test_a_worker_that_made_none_of_the_calls_gives_the_same_verdicts(held_run, monkeypatch):
    run = held_run(right_answer)
    monkeypatch.setattr(verdicts, "_EARLY", verdicts.Memo(1))
    assert labels_at_the_end(run) == RIGHT


def test_a_new_label_map_is_followed(held_run, database):
    run = held_run(first_item_says_y)
    job = run.jobs[0]
    with database.write() as session:
        settings = job.settings | {"label_map": {"Y": "positive"}}
        session.execute(update(Job).filter_by(id=job.id).values(settings=settings))
    assert labels_at_the_end(run) == RIGHT


def test_replies_that_another_run_asked_for_again_are_counted(held_run, make_run, llm, services):
    run = held_run(first_item_says_y)
    llm.answer = right_answer
    other = make_run(start=False, models=[llm.judge()], k_samples=2)
    ask_again(services, other.id, "tester")
    other.wait()
    assert labels_at_the_end(run) == RIGHT


def test_a_pair_whose_orders_are_in_two_batches_gets_every_vote(make_run, llm):
    question = {"annotation_type": "pairwise", "name": "better"}
    items = [{"id": f"i{n}", "text": f"Task {n}", "a": "One.", "b": "Two."} for n in range(12)]
    llm.answer = lambda request: "[[A]]"
    config = {"items": items, "annotation_schemes": [question], "k_samples": 3}
    config["item_properties"] = {"response_keys": ["a", "b"]}
    run = make_run(models=[llm.judge()], **config).wait()  # a batch has 21 requests
    assert [len(verdict.votes) for verdict in run.verdicts().values()] == [6] * 12
