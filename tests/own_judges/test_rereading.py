"""Every kind of judge has its stored replies read again without a call."""

import pytest

from tests.support.runs import RunHandle

ASKS_THE_SERVICE = """
import httpx
def grade(item):
    return httpx.post("{url}", json=item, timeout=60, trust_env=False).json()
"""


@pytest.mark.parametrize("kind", ["function", "service"])
def test_a_label_map_from_the_page_rereads_a_programs_answers(
    kind, worker, service, write_function, start, sign_in, services
):
    service.answer = lambda request: {"label": "Z" if "awful" in request.prompt else "Q"}
    own = {"models": [service.judge(body={"review": "{text}"})]} if kind == "service" else {}
    config = write_function(ASKS_THE_SERVICE.format(url=service.url), items=5, labels=None, **own)
    run, admin = start(config).wait(), sign_in("admin")
    made, fix = len(service.requests), f"/runs/1/judges/{run.jobs[0].id}/reader"
    assert fix in admin.get("/runs/1").text
    assert "Q = \nZ = " in admin.post(fix, data={"do": "show"}).text

    assert admin.post(fix, data={"label_map": "Q = positive\nZ = negative"}).status_code == 302
    labels = [verdict.label for verdict in RunHandle(services, 2).wait().verdicts().values()]
    assert (labels[:2], len(service.requests)) == (["positive", "negative"], made)


def test_the_studys_spellings_reach_the_reader(worker, make_run, llm):
    llm.answer = lambda request: "It is glad.\n3"
    run = make_run(items=5, models=[llm.judge()], k_samples=1, spellings={"3": "positive"}).wait()
    assert {verdict.label for verdict in run.verdicts().values()} == {"positive"}
    assert len(llm.requests) == 5
