import re
import sys

import jsonschema
import pytest
import yaml
from openapi_spec_validator import validate

from tests.runs.team import Person, findings
from tests.support.commands import run
from tests.support.llm import Reply
from tests.support.pictures import picture, zipped
from tests.support.processes import wait_until
from tests.support.runs import RunHandle, label_rows, truth, verdict_rows
from tests.support.studies import ROOT, SCHEME, make_items

STUDY = {"annotation_task_name": "Orders", "annotation_schemes": [SCHEME]}


@pytest.fixture
def script(app, sign_in, add_user):
    """`script(role)`: a client with a token, and no session."""

    def with_token(role="admin"):
        page = (
            sign_in("admin", "boss")
            .post(f"/people/{add_user(role).id}/tokens", follow_redirects=True)
            .text
        )
        client = app.test_client()
        client.environ_base["HTTP_X_API_KEY"] = re.search(r'value="(blindcal_[^"]+)', page)[1]
        client.send = lambda path, **body: client.post(path, json=body, csrf=False)
        return client

    return with_token


def test_the_documented_script_runs_a_whole_calibration(serve, blindcal, add_user, monkeypatch):
    add_user("admin")
    monkeypatch.setenv("BLINDCAL_TOKEN", blindcal("user", "token", "admin").stdout.strip())
    monkeypatch.setenv("BLINDCAL_BASE_URL", serve().url)
    source, shown = re.findall("```\\w+\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.S)
    result = run(sys.executable, "-c", source)
    assert result.stdout == shown == "pass\n", result.output


def test_a_token_ends_with_its_revocation_or_its_owners_role(script, sign_in, add_user):
    first, second, boss = script(), script(), sign_in("admin", "boss")
    assert first.get("/people").status_code == 302
    boss.post(f"/people/{add_user('admin').id}/tokens/1/revoke")
    assert [each.get("/api/v1/studies").status_code for each in (first, second)] == [401, 200]
    boss.post(f"/people/{add_user('admin').id}", data={"role": "researcher"})
    assert second.get("/api/v1/studies").status_code == 401


def test_a_new_run_with_formats_keeps_the_labels(script, sign_in, services):
    api, study = script(), "/api/v1/studies/1"
    api.send("/api/v1/studies", **STUDY)
    api.send(f"{study}/items", rows=make_items(12))
    api.send(f"{study}/verdicts", rows=verdict_rows())
    api.send(f"{study}/runs")
    Person(sign_in("annotator"), RunHandle(services, 1)).label(truth)

    refused = api.send(f"{study}/runs", formats={"text": "html"})
    assert refused.status_code == 400 and "does not exist" in refused.text
    api.send(f"{study}/runs", formats={"text": "Code"})

    assert findings(RunHandle(services, 2))["judges"]["recorded"]["accuracy"]["n"] == 12
    assert "<pre" in sign_in("researcher").get("/reports/1/disagreements?show=all").text


def test_lists_are_paged(script):
    api = script()
    for name in "abc":
        api.send("/api/v1/studies", **STUDY | {"annotation_task_name": name})
    first = api.get("/api/v1/studies?limit=2").json
    assert api.get(first["next"]).json == {"results": [{"id": 3, "name": "c"}], "next": None}


@pytest.mark.parametrize(
    ("query", "ids"),
    [("limit=0", [1]), ("limit=many&after=1", [2]), (f"after={10**30}", []), ("other=1", [1, 2])],
)
def test_paging_that_is_out_of_range_is_brought_into_it(script, query, ids):
    api = script()
    for name in "ab":
        api.send("/api/v1/studies", **STUDY | {"annotation_task_name": name})
    assert [each["id"] for each in api.get(f"/api/v1/studies?{query}").json["results"]] == ids


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("/studies", STUDY, 409),
        ("/studies", STUDY | {"data_files": ["../secret.csv"]}, 400),
        ("/studies/1/runs", {"judge_calibration": {"recorded": ["../secret.csv"]}}, 400),
        ("/studies/1/labels", {"rows": label_rows(13)}, 400),
        ("/studies/2/items", {"rows": [{}]}, 404),
        ("/nowhere", {}, 404),
    ],
)
def test_errors_are_uniform_and_spoil_nothing(script, path, body, status):
    api = script()
    api.send("/api/v1/studies", **STUDY)
    api.send("/api/v1/studies/1/items", rows=make_items(12))
    response = api.send(f"/api/v1{path}", **body)
    assert (response.status_code, [*response.json]) == (status, ["error"])
    assert api.send("/api/v1/studies/1/runs").json["phase"] == "HUMAN_CALIBRATION"


def test_fetching_a_report_asks_first_and_goes_on_record(make_run, script):
    run = make_run(verdicts=verdict_rows(), labels=label_rows())
    findings(run)
    api = script()
    assert api.get("/api/v1/runs/1/report").status_code == 409
    report = api.get("/api/v1/runs/1/report?unblind=true").json
    jsonschema.validate(report, api.get("/api/v1/schemas/report.json").json)
    findings(run)
    assert "admin" in [seen["person"] for seen in run.report["run"]["exposures"]]
    assert script("researcher").send("/api/v1/runs/1/report").status_code == 403


@pytest.mark.parametrize("is_listed_first", [True, False])
def test_a_judge_of_scores_is_held_to_min_auroc(script, is_listed_first):
    api, study = script(), "/api/v1/studies/1"
    rows = [{"item_id": f"i{n}", "judge": "metric", "score": n / 100 - n % 2} for n in range(60)]
    calibration = {
        "scores": {"metric": {"positive": "positive"}},
        "requirements": {"min_kappa": None, "min_auroc": 0.8},
    }
    api.send("/api/v1/studies", **STUDY, judge_calibration=calibration if is_listed_first else {})
    for kind, some in (("items", make_items(60)), ("labels", label_rows(60)), ("verdicts", rows)):
        assert "error" not in api.send(f"{study}/{kind}", rows=some).json
    api.send(f"{study}/runs", judge_calibration=calibration)
    api.send("/api/v1/runs/1/report")
    report = api.get("/api/v1/runs/1/report?unblind=true").json
    jsonschema.validate(report, api.get("/api/v1/schemas/report.json").json)
    verdict = report["schemes"]["sentiment"]["judges"]["metric"]["verdict"]
    assert (verdict["standing"], verdict["reasons"][0][:13]) == ("pass", "AUROC is 1.00")


def test_the_published_documents_are_valid(client):
    validate(client.get("/api/v1/openapi.json").json)
    question = client.get("/api/v1/schemas/report.json").json["$defs"]["QuestionReport"]
    assert question["properties"]["watch_outs"]["description"].startswith("Those of the judge")
    schema = client.get("/api/v1/schemas/config.json").json
    for config in [ROOT / "config.yaml", *ROOT.glob("examples/*/config.yaml")]:
        jsonschema.validate(yaml.safe_load(config.read_text()), schema)


def test_every_route_is_described_and_answers_as_described(app, script):
    api = script()
    document = api.get("/api/v1/openapi.json").json
    described = {
        (method.upper(), operation.get("servers", document["servers"])[0]["url"] + path): operation
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
    }
    assert set(described) == {
        (method, re.sub(r"<int:(\w+)>", r"{\1}", rule.rule))
        for rule in app.url_map.iter_rules()
        if re.match(r"(\w+_)?api\.|aliases\.", rule.endpoint)
        for method in rule.methods - {"HEAD", "OPTIONS"}
    }

    def check(value, described):
        schema = described["content"]["application/json"]["schema"]
        jsonschema.validate(value, schema | {"components": document["components"]})

    def call(method, path, body=None):
        operation = described.pop((method, path))
        address = re.sub(r"{\w+}", "1", path) + "?unblind=true"
        response = api.open(address, method=method, json=body, csrf=False)
        assert response.status_code == 200, response.text
        if body is not None:
            check(body, operation["requestBody"])
        check(response.json, operation["responses"]["200"])
        check(app.test_client().get("/api/v1/studies").json, operation["responses"]["default"])
        return response.json

    study, run = "/api/v1/studies/{study_id}", "/api/v1/runs/{run_id}"
    assert call("POST", "/api/v1/studies", STUDY) == {"id": 1, "name": "Orders"}
    call("POST", f"{study}/items", {"rows": make_items(12)})
    call("POST", f"{study}/verdicts", {"rows": verdict_rows()})
    call("POST", f"{study}/labels", {"rows": label_rows()})
    started = call("POST", f"{study}/runs", {"judge_calibration": {}})
    assert started == {
        "id": 1,
        "study_id": 1,
        "number": 1,
        "phase": "HUMAN_CALIBRATION",
        "judges": [
            {
                "name": "recorded",
                "status": "done",
                "calls": 12,
                "answered": 12,
                "problem": None,
                "stall": None,
            }
        ],
        "labels_given": 12,
        "labels_wanted": 12,
        "has_report": False,
        "labels_since_report": 0,
        "decided_at": None,
    }
    assert call("GET", run) == call("GET", "/judge_calibration/progress") == started
    assert call("POST", "/judge_calibration/run", {}) == started
    assert call("GET", f"{study}/runs") == {"results": [started], "next": None}
    assert call("POST", f"{study}/group-links", {"max_uses": 3})["uses"] == 0
    revoked = call("POST", f"{study}/group-links/{{link_id}}/revoke")
    assert call("GET", f"{study}/group-links")["results"] == [revoked]
    entry = {"item": {"text": "Made up"}, "answers": {"sentiment": "positive"}}
    assert call("POST", f"{study}/practice", entry) == call("GET", f"{study}/practice")
    assert call("POST", f"{study}/practice/{{practice_id}}/remove")["items"] == []
    assert call("GET", "/api/v1/studies")["results"] == [{"id": 1, "name": "Orders"}]
    assert call("POST", f"{run}/report", {"close": True})["has_report"]
    assert call("POST", "/judge_calibration/report")["phase"] == "REPORT"
    assert call("GET", f"{run}/report")["run"]["study"] == "Orders"
    doubted = {"scheme": "sentiment", "item_id": "i0"}
    assert call("POST", f"{run}/doubts", doubted)["state"] == "sent"
    assert call("POST", f"{run}/doubts/withdraw", doubted)["state"] is None
    assert call("GET", f"{run}/unreadable") == {"unreadable": {}, "calls": 0}
    call("GET", f"{run}/unreadable/groups")
    batch = {"name": "W1", "items": make_items(12), "verdicts": verdict_rows(), "label_budget": 0}
    added = call("POST", f"{study}/batches", batch)
    assert call("GET", f"{study}/batches") == {"results": [added], "next": None}
    assert call("GET", "/api/v1/batches/{batch_id}")["name"] == "W1"
    assert call("GET", "/api/v1/batches/{batch_id}/flagged")["total"] == 6
    assert call("POST", f"{run}/jury", {})["judges"][-1]["name"] == "jury"
    for route in ("ask-again", "reread"):  # they need a live judge, and are tested with one
        del described["POST", f"{run}/{route}"]
    for method, path in [*described]:  # and so do searches
        if "/searches" in path:
            del described[method, path]
    for method, route in [
        ("GET", "versions"),
        ("POST", "versions"),
        ("GET", "errors"),
        ("POST", "restore"),
    ]:
        del described[method, f"{run}/{route}"]  # so do these
    images = described.pop(("POST", f"{study}/images"))
    assert list(images["requestBody"]["content"]) == ["application/zip"]
    added = api.post("/api/v1/studies/1/images", data=zipped({"a.png": picture()}), csrf=False)
    check(added.json, images["responses"]["200"])
    assert described == {}


def test_potatos_routes(worker, make_run, llm, script):
    llm.answer = lambda request: Reply("positive", delay=0.5)
    make_run(start=False, models=[llm.judge()], labels=label_rows())
    api = script()
    assert api.send("/judge_calibration/run", k_samples=0).status_code == 400
    assert api.send("/judge_calibration/run", k_samples=1).json["judges"][0]["calls"] == 12
    assert api.send("/judge_calibration/run").status_code == 409
    wait_until(lambda: api.get("/judge_calibration/progress").json["phase"] != "GENERATING")
    assert api.send("/judge_calibration/report").json["phase"] == "REPORT"
    assert "Kappa" in api.get("/judge_calibration/report", follow_redirects=True).text
