"""Each kind of judge through a holdout, a drift check, further runs and every page."""

import json

import pytest

from tests.own_judges.conftest import FUNCTION
from tests.support.processes import wait_until
from tests.support.runs import RunHandle, label_rows
from tests.support.standing import consenting, standings_shown

SCORER = "def grade(item): return 0.1 if 'awful' in item['text'] else 0.9"


def score(request):
    return 0.1 if "awful" in request.prompt else 0.9


def run_at(response, services):
    assert response.status_code == 302, response.text
    return RunHandle(services, int(response.location.rpartition("/")[2]))


@pytest.fixture
def judges(llm, service):
    llm.answer, service.answer = lambda request: json.dumps(score(request)), score
    return {
        "messages": llm.judge(name="messages", messages=[{"role": "user", "content": "{text}"}]),
        "function": FUNCTION | {"name": "function"},
        "service": service.judge(name="service"),
    }


@pytest.mark.parametrize("kind", ["messages", "function", "service"])
def test_a_scoring_judge_goes_on_from_its_report(
    kind, judges, write_function, start, worker, sign_in, services
):
    config = write_function(
        SCORER,
        items=80,
        labels=label_rows(80),
        models=list(judges.values()),
        scores={name: {"positive": "positive"} for name in judges},
        requirements={"min_auroc": 0.6},
        sampling={"sample_size": 30, "test_share": 0.3},
    )
    run, admin, form = start(config).wait(), sign_in("admin"), {"judge": kind}
    assert admin.post(f"/runs/{run.id}/close").status_code == 302
    for address in ["", "/runs", "/settings", f"/improve?run={run.id}&judge={kind}"]:
        assert consenting_or_plain(admin, f"/studies/1{address}").status_code == 200

    assert admin.post(f"/runs/{run.id}/drift", data=form).status_code == 302
    wait_until(lambda: run.has_concluded_its_drift_checks)
    assert admin.post(f"/runs/{run.id}/seal/open", data=form).status_code == 302
    for step, data in [("recalibrate", form), ("fresh-sample", {})]:
        following = run_at(admin.post(f"/runs/{run.id}/{step}", data=data), services)
        admin.post(f"/runs/{following.id}/start")
        verdicts = following.wait().verdicts()
        assert {each.score for each in verdicts.values()} == {0.1, 0.9}


def consenting_or_plain(client, address):
    page = consenting(client, address)
    return client.get(address, follow_redirects=True) if page.status_code == 405 else page


def test_an_edited_function_is_stale_everywhere_and_recalibrates_as_its_config_has_it(
    write_function, start, worker, sign_in, services, invoke
):
    config = write_function(items=60, labels=label_rows(60))
    run, admin = start(config).wait(), sign_in("admin")
    admin.post(f"/runs/{run.id}/close")
    assert set(standings_shown(admin, run).values()) == {"pass"}
    file = config.with_name("graders.py")
    file.write_text(file.read_text() + "# edited")
    assert set(standings_shown(admin, run).values()) == {"stale"}

    again = run_at(admin.post(f"/runs/{run.id}/recalibrate", data={"judge": "grade"}), services)
    admin.post(f"/runs/{again.id}/start")
    admin.post(f"/runs/{again.wait().id}/close")
    assert invoke("gate", config).exit_code == 0
