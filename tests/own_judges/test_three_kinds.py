"""One judge, written as messages, as a function and as a service."""

import json
import threading
from collections import Counter

import pytest
from sqlalchemy import func, select

from blindcal.generation.models import Reply
from tests.own_judges.conftest import FUNCTION
from tests.support.commands import BLINDCAL
from tests.support.processes import Server, wait_until
from tests.support.runs import label_rows

WORDS = {"name": "tone", "label_map": {"Y": "positive", "N": "negative"}}
MESSAGES = [{"role": "system", "content": "Y or N?"}, {"role": "user", "content": "{text}"}]
PATHS = {"answer_path": "results.0.grade", "reason_path": "results.0.why"}
ASKS_THE_SERVICE = """
import httpx
def grade(item):
    result = httpx.post("{url}", json=item, timeout=60, trust_env=False).json()["results"][0]
    return {{"label": result["grade"], "reason": result["why"]}}
"""


def opinion(request):
    """It is wrong about one item in five, and gives nonsense for one."""
    number = int(request.prompt.split("Order ")[1].split()[0])
    is_good = bool(number % 2) == (number % 5 == 0)
    return number, "?" if number == 7 else "Y" if is_good else "N", f"Reason {number}"


@pytest.fixture
def configs(llm, service, write_function):
    def as_a_model(request):
        _, grade, why = opinion(request)
        return json.dumps({"reason": why, "label": grade})

    def as_a_service(request):
        _, grade, why = opinion(request)
        return {"results": [{"grade": grade, "why": why}]}

    llm.answer, service.answer = as_a_model, as_a_service
    judges = {
        "messages": llm.judge(messages=MESSAGES),
        "function": FUNCTION,
        "service": service.judge(body={"review": "{text}"}, **PATHS),
    }
    return {
        kind: write_function(
            ASKS_THE_SERVICE.format(url=service.url),
            items=40,
            labels=label_rows(40),
            models=[judge | WORDS | {"max_concurrency": 2}],
            k_samples=3,
            folder=kind,
            annotation_task_name=kind,
        )
        for kind, judge in judges.items()
    }


def test_each_gives_the_same_report(configs, calibrate):
    found = []
    for config in configs.values():
        report = calibrate(config).to_dict()
        question = report["schemes"]["sentiment"]
        del question["methods"]  # it names the model
        del question["judges"]["tone"]["cost"]  # times differ, and only a model counts tokens
        found.append(question)
    assert found[0] == found[1] == found[2]
    accuracy = found[0]["judges"]["tone"]["accuracy"]
    assert (accuracy["value"], accuracy["n"]) == (pytest.approx(31 / 39), 39)
    assert "Reason 5" in json.dumps(found[0])


@pytest.mark.parametrize("kind", ["messages", "function", "service"])
def test_each_survives_a_kill_and_resumes(
    kind, configs, llm, service, blindcal, services, tmp_path
):
    server = llm if kind == "messages" else service
    answer, may_go_on = server.answer, threading.Event()

    def stalling(request):
        if request.number >= 50:
            may_go_on.wait(60)
        return answer(request)

    server.answer = stalling
    first = Server([BLINDCAL, "run", configs[kind]], None, tmp_path / "log", cwd=tmp_path)
    try:
        wait_until(lambda: len(server.requests) == 52 and stored_replies(services) == 50)
    finally:
        first.kill()
        may_go_on.set()
    result = blindcal("run", configs[kind])
    assert result.returncode == 0, result.output
    calls = Counter(opinion(each)[0] for each in server.requests)
    # Three votes on 40 items, the unreadable three asked again, and the two that were in flight.
    assert (len(calls), calls.total()) == (40, 120 + 3 + 2)
    report = json.loads((configs[kind].parent / "judge_calibration_output/report.json").read_text())
    assert report["schemes"]["sentiment"]["judges"]["tone"]["accuracy"]["n"] == 39


def stored_replies(services):
    with services.database.read() as session:
        return session.scalar(select(func.count()).select_from(Reply))
