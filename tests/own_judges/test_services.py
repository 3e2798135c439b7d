"""An HTTP service as a judge."""

import json

import pytest

from blindcal.errors import InputError
from blindcal.generation.models import Status
from tests.support.llm import Reply
from tests.support.runs import truth

TRUTH = {f"i{n}": truth(n) for n in range(12)}
ODD = '", "admin": true, "x": "{text}\\\n好'


def graded(request):
    return "negative" if "awful" in request.prompt else "positive"


def labels_of(run):
    return {key: verdict.label for key, verdict in run.verdicts().items()}


def test_the_request_is_the_configs_and_item_text_stays_text(service, make_run, worker):
    body = {"inputs": [{"answer": "<{text}>", "key": "{{ key }}"}], "n": 1, "on": True, "no": None}
    judge = service.judge(
        base_url=f"{service.url}/v2/grade/", body=body, api_key="sk-1", extra_headers={"X-A": "b"}
    )
    make_run(items=[{"id": "1", "text": ODD, "key": 7}], models=[judge], k_samples=2).wait()
    sent = body | {"inputs": [{"answer": f"<{ODD}>", "key": "7"}]}
    assert [(each.path, each.body) for each in service.requests] == [("/v2/grade/", sent)] * 2
    headers = service.requests[0].headers
    assert (headers["Authorization"], headers["X-A"]) == ("Bearer sk-1", "b")


@pytest.mark.parametrize(
    ("paths", "reply"),
    [
        ({"answer_path": "results.0.grade"}, lambda label: {"results": [{"grade": label}]}),
        ({"answer_path": "$.results[-1]"}, lambda label: {"results": ["x", label]}),
        ({"answer_path": "0", "reason_path": "1.why"}, lambda label: [label]),
        ({"answer_path": "out"}, lambda label: {"out": f"Verdict: {label}", "label": "positive"}),
        ({}, lambda label: {"label": label, "reason": "Not positive, not negative."}),
        ({}, lambda label: label),
        ({}, lambda label: Reply(label, status=201)),
    ],
)
def test_the_answer_is_found_at_its_path(paths, reply, service, make_run, worker):
    service.answer = lambda request: reply(graded(request))
    assert labels_of(make_run(models=[service.judge(**paths)], k_samples=1).wait()) == TRUTH
    assert service.requests[0].body.keys() == {"text"}


def test_it_is_retried_and_paced_like_a_model(service, make_run, worker):
    faults = [Reply(status=503), Reply(status=429, headers={"Retry-After": "0"}), Reply(reset=True)]
    service.answer = lambda request: (
        faults[request.number]
        if request.number < len(faults)
        else Reply(json.dumps(graded(request)), delay=0.02)
    )
    run = make_run(models=[service.judge(max_concurrency=3)], k_samples=1).wait()
    assert labels_of(run) == TRUTH
    assert (len(service.requests), service.peak_concurrency <= 3) == (15, True)


@pytest.mark.parametrize(
    ("reply", "path", "said"),
    [
        ({"error": "positive"}, "result.grade", "nothing at result.grade. It has: error."),
        (
            {"data": [{"grade": "positive"}]},
            None,
            "no key named label or score. It has: data.0.grade",
        ),
        ({"result": "positive"}, "result.0", "nothing at result.0"),
        (Reply("<html>positive</html>"), "grade", "is not JSON"),
        (Reply("positive", status=404), None, "takes no POST request"),
        (Reply("sk-secret-1 or secret-2?", status=401), None, "The key was not accepted"),
        (Reply(status=307, headers={"Location": "/other"}), None, "does not follow redirects"),
        (Reply("x" * 5_000_000), None, "over the limit of 4 MB"),
    ],
)
def test_a_reply_without_an_answer_is_a_failed_call(reply, path, said, service, make_run, worker):
    service.answer = lambda request: reply
    secrets = {"api_key": "sk-secret-1", "extra_headers": {"X-Token": "secret-2"}}
    judge = service.judge(answer_path=path, max_concurrency=1, **secrets)
    [job] = make_run(models=[judge], k_samples=1).wait().jobs
    assert (job.status, job.answered) == (Status.PAUSED, 0)
    assert said in job.problem
    assert "secret-" not in f"{job.problem} {job.settings}"
    assert "positive" not in job.problem
    assert len(service.requests) <= 5


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"base_url": ""}, "base_url"),
        ({"body": "{text}"}, "Give a JSON object or list"),
        ({"body": {"answer": "{answer}"}}, "names no column"),
        ({"model": "x"}, "Unknown key"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, said, service, make_run):
    with pytest.raises(InputError, match=said):
        make_run(models=[service.judge(**settings)])
