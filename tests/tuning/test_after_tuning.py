"""What is said of a version, and estimated from it, once it has been tried."""

import html
import json
import socket
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
import yaml

from blindcal.db.base import now
from blindcal.runs.models import Run
from blindcal.runs.results.reports import make_report
from blindcal.runs.searches import Search, SearchStatus
from blindcal.tuning.search.control import search_state
from blindcal.tuning.search.lease import is_free
from blindcal.tuning.search.plan import plan_search
from blindcal.tuning.workload import workload_of_new_version
from tests.support.processes import wait_until
from tests.support.runs import RunHandle
from tests.support.searches import (
    PROMPT,
    RULE,
    human_label,
    judge_reply,
    script,
    sent_to,
    tickets_in,
    write_search_study,
)
from tests.support.standing import consenting, from_the_api, gate_of
from tests.support.versions import compared

pytestmark = pytest.mark.slow
BETTER = f"{RULE}\n{PROMPT}"


@pytest.fixture
def study(write_config, llm):
    return partial(write_search_study, write_config, llm, items=80)


@pytest.fixture
def admin(sign_in):
    return sign_in("admin")


@pytest.fixture
def tried(request, admin, services):
    def submit(**form):
        request.getfixturevalue("worker")  # only now, since `blindcal run` has its own
        consenting(admin, "/runs/1/improve?judge=judge")
        address = admin.post("/runs/1/improve?judge=judge", data={"do": "try"} | form).location
        run = RunHandle(services, int(address.split("/")[2])).wait()
        make_report(services, run.id, "tester", close=True)
        return run

    return submit


def report_of(admin, run):
    return html.unescape(consenting(admin, f"/runs/{run.id}/report").text)


def words(result):
    return " ".join(result.output.split())


def test_a_tested_version_is_not_told_to_take_the_test(study, invoke, tried, admin):
    invoke("run", study())
    run = tried(prompt=BETTER)
    assert "may be overestimates. Test on the held-out set." in report_of(admin, run)
    admin.post(f"/runs/{run.id}/seal/open", data={"judge": "judge"})
    written = [path.read_text() for path in Path(run.row.output_dir).glob("report.*")]
    assert len(written) == 2
    for text in report_of(admin, run), str(from_the_api(admin, run)), *written:
        assert "The verdict on judge comes from the held-out test set" in text
        assert "Tuned on these labels" not in text


@pytest.mark.parametrize(
    ("test_share", "examples", "advice"),
    [
        (0.4, [], "It can pass only on the held-out set."),
        (0, ["0:t1"], "It can pass only on a fresh blind sample."),
        (0, [], "more labelled items may decide it."),
    ],
)
def test_the_advice_can_lead_to_a_pass(
    study, invoke, tried, admin, llm, test_share, examples, advice
):
    sampling = {"strategy": "all", "test_share": test_share}
    invoke("run", study(sampling=sampling, requirements={"min_kappa": 0.96}))
    llm.answer = lambda request: json.dumps({"label": human_label(request.prompt.split("#")[-1])})
    run = tried(prompt=BETTER, examples=examples)
    [decision], page = gate_of(run), report_of(admin, run)
    assert (decision.status, advice in decision.reason, advice in page) == ("inconclusive", 1, 1)
    assert ("more labelled items" in page) == ("more labelled items" in advice)


def test_reused_replies_give_the_same_estimates_and_cost_nothing(study, invoke, tried, services):
    invoke("run", study(judge={"price": {"input": 1, "output": 1}}))
    tried(prompt=BETTER)
    first, restored = RunHandle(services, 1), tried(do="restore")

    def estimates(run):
        with services.database.read() as session:
            row, [job] = session.get_one(Run, run.id), run.jobs
            search = plan_search(session, row, "judge", 600).estimate
            return search, workload_of_new_version(session, row, job).estimate

    assert (restored.id, restored.jobs[0].spent) == (3, 0) and first.jobs[0].spent
    assert estimates(restored) == estimates(first)


def test_both_error_rates_are_compared(study, invoke, tried):
    invoke("run", study())
    figures = compared(tried(prompt=BETTER)).questions["handled"].change.figures
    assert [(title, now.value) for title, _, now in figures[2:]] == [
        ("False pass rate", 0),
        ("False fail rate", 0),
    ]


@pytest.mark.parametrize("has_messages", [False, True])
def test_a_last_newline_is_named_as_the_cause(study, invoke, llm, admin, has_messages):
    def config(end, **more):
        messages = [{"role": "user", "content": "Grade {text}" + end}]
        texts = {"prompt": None, "messages": messages} if has_messages else {"prompt": PROMPT + end}
        return study(judge=texts | more)

    said = "differs from that of run 1 only in white space"
    assert said not in words(invoke("run", config("")))
    gated = invoke("gate", config("\n"))
    assert gated.exit_code == 4 and said in words(gated) and "Start a run" not in words(gated)
    for other in ("\n", {"temperature": 0.123}), (".", {}):
        assert "Start a run" in words(invoke("gate", config(other[0], **other[1])))

    assert "/runs/1/config.yaml" in consenting(admin, "/runs/1/improve").text
    [own] = yaml.safe_load(admin.get("/runs/1/config.yaml").text)["judge_calibration"]["models"]
    exact = {name: own.get(name) for name in ("prompt", "messages")}
    assert invoke("gate", study(judge=exact)).exit_code in (1, 3)
    assert said in words(invoke("run", config("\n")))


def test_a_repeated_prompt_counts_once_and_the_ending_is_plain(study, invoke, llm, services):
    def stubborn(request):
        is_hard = any(int(key[1:]) % 8 == 2 for key in tickets_in(request))
        return '{"reason": "Fine.", "label": "pass"}' if is_hard else judge_reply(request)

    config = study()
    script(llm, stubborn, lambda request: BETTER)
    invoke("run", config)
    said = words(invoke("improve", config, "--max-calls", 2000))
    assert len(sent_to(llm, "writer")) > 1 and "Prompts tried: 1." in said
    assert "The search found a better prompt. It ended when 10 more rounds" in said
    assert "found no better" not in said

    with services.database.write() as session:
        search = session.get_one(Search, 1)
        search.status, search.calls_used = SearchStatus.CANCELLED, 500
    refused = invoke("improve", config, "--max-calls", 499)
    assert refused.exit_code == 2 and "already made 500 calls" in words(refused)
    with services.database.read() as session:
        assert search_state(session, 1).max_calls == 2000


def test_a_search_is_free_once_its_process_has_ended_though_nothing_has_reaped_it():
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as child:
        search = Search(owner="it", host=socket.gethostname(), pid=child.pid, alive_at=now())
        assert not is_free(search)
        child.kill()
        wait_until(lambda: is_free(search), seconds=10)
