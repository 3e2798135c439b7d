"""The release's own code stores something, and this checkout carries on with it."""

import json
import re
from collections import Counter
from contextlib import closing

from sqlalchemy import text

from blindcal.db.database import Database
from tests.db.visitor import Visitor
from tests.support.comparison import compare
from tests.support.llm import Reply
from tests.support.processes import wait_until
from tests.support.runs import label_rows, right_answer, verdict_rows
from tests.support.studies import SCHEME, make_items, read_jsonl

WIZARD = "/judge_calibration/admin"
EVERY_KIND = {
    "items": [item | {"a": "Sorry.", "b": "Thanks.", "hint": "Late."} for item in make_items(12)],
    "item_properties": {"response_keys": ["a", "b"]},
    "annotation_schemes": [
        SCHEME | {"guidelines": "Go by the *adjective*."},
        {"annotation_type": "select", "name": "tone", "labels": ["calm", "angry"]},
        {"annotation_type": "likert", "name": "stars", "size": 5, "min_label": "Poor"},
        {"annotation_type": "multiselect", "name": "topics", "labels": ["price", "delay"]},
        {"annotation_type": "span", "name": "subject", "labels": ["noun"]},
        {"annotation_type": "pairwise", "name": "better"},
    ],
}


def any_answer(request):
    labels = request.schema["properties"].get("label", {}).get("enum", [None])
    answers = {"label": labels[0], "labels": [], "spans": [{"quote": "Order", "label": "noun"}]}
    return json.dumps({key: answers.get(key, "") for key in request.schema["required"]})


def first_admin(server):
    wait_until(lambda: "/join/" in server.output)
    return Visitor(server).join(server.output, "Ada")


def invite(admin, name):
    return admin.post("/people", {"name": name, "role": "annotator", "studies": "1"}).text


def wait_for_labelling(admin, run_id=1):
    wait_until(lambda: admin.progress(run_id)["phase"] == "HUMAN_CALIBRATION", 180, pause=0.2)


def answered(admin):
    return sum(judge["answered"] for judge in admin.progress()["judges"])


def unfinished_workflows(environment):
    is_sqlite = environment.database_url.startswith("sqlite")
    url = environment.database_url + ("-work" if is_sqlite else "")
    table = "workflow_status" if is_sqlite else "dbos.workflow_status"
    with closing(Database(url)) as database, database.read() as session:
        return set(session.scalars(text(f"SELECT status FROM {table}"))) & {"PENDING", "ENQUEUED"}


def test_accounts_sessions_tokens_invitations_and_drafts_still_work(release, serve, llm):
    old = release.serve()
    ada = first_admin(old)
    invitation = ada.post("/people", {"name": "Bo", "role": "researcher"}).text
    token = re.search(r'value="(blindcal_[^"]+)', ada.post("/people/1/tokens").text)[1]
    items = "id,text\n" + "".join(f"{item['id']},{item['text']}\n" for item in make_items(12))
    ada.post(f"{WIZARD}/drafts", files={"data_files": ("orders.csv", items)})
    draft = f"{WIZARD}/drafts/1"
    ada.post(f"{draft}/questions", {"annotation_schemes-0-labels": "positive, negative"})
    judge = {"model": "scripted", "base_url": llm.base_url(), "api_key": "sk-in-a-draft"}
    ada.post(f"{draft}/judges", {f"models-0-{key}": value for key, value in judge.items()})
    old.kill()

    new = serve()
    assert "/join/" not in new.output
    assert ada.turn_to(new).get("/people").url.path == "/people"
    assert Visitor(new).get("/people").url.path == "/login"
    assert Visitor(new).sign_in("Ada").get("/people").url.path == "/people"
    assert Visitor(new).join(invitation, "Bo").get("/").url.path == "/"

    ada.post(f"{draft}/review", {"do": "start"})
    wait_for_labelling(ada)
    keys = [request.headers["Authorization"] for request in llm.requests]
    assert keys == ["Bearer sk-in-a-draft"] * 60
    run = Visitor(new).get("/api/v1/runs/1", headers={"Authorization": f"Bearer {token}"}).json()
    assert run["judges"][0]["answered"] == 60
    assert f"<code>{token[:13]}</code>" in ada.get("/people/1").text


def test_a_run_killed_while_judging_carries_on_and_pays_for_no_reply_twice(
    release, serve, blindcal, write_config, llm, environment
):
    def answer(request):
        return Reply(any_answer(request), delay=0 if request.number < 100 or upgraded else 600)

    upgraded, llm.answer = False, answer
    own = {"prompt": "Be strict. {item}", "reference_keys": ["hint"], "abstain": True}
    judges = [
        llm.judge(model="plain", api_key="sk-stored", max_concurrency=2),
        llm.judge("anthropic", model="tuned", max_concurrency=2, temperature=0.5, **own),
    ]
    study = EVERY_KIND | {"models": judges, "k_samples": 4}
    old = release.serve(write_config(**study))
    ada = first_admin(old)
    ada.post("/runs/1/start")
    wait_until(lambda: answered(ada) == 100 and llm.in_flight == 4, 180, pause=0.2)
    old.kill()
    assert unfinished_workflows(environment) == {"PENDING", "ENQUEUED"}

    upgraded, made = True, len(llm.requests)
    new = serve()
    wait_for_labelling(ada.turn_to(new))
    stored, later = llm.requests[:100], llm.requests[made:]
    calls = Counter((request.model, request.prompt) for request in stored + later)
    assert (len(calls), set(calls.values())) == (2 * 12 * 7, {4})  # a pair has two orders
    keys = {request.headers["Authorization"] for request in later if request.model == "plain"}
    assert keys == {"Bearer sk-stored"}
    assert answered(ada) == 2 * 12 * 7 * 4
    assert unfinished_workflows(environment) == set()
    new.kill()

    # A new run works its fingerprints and prompts out afresh, and must find the same replies.
    llm.requests.clear()
    assert "run 1" in blindcal("run", write_config(**study)).stdout
    assert "run 2" in blindcal("run", write_config(**study | {"k_samples": 3})).stdout
    assert llm.requests == []


def test_a_half_labelled_run_carries_on(release, serve, write_config):
    sampling = {"strategy": "stratified", "sample_size": 10}
    study = {"items": 30, "verdicts": verdict_rows(30), "human": {"num_raters": 2}}
    old = release.serve(write_config(sampling=sampling, **study))
    ada = first_admin(old)
    bo, cy = (Visitor(old).join(invite(ada, name), name) for name in ("Bo", "Cy"))
    by_bo, by_cy, in_hand = bo.label(6), cy.label(2), bo.queue()["held"]
    old.kill()

    new = serve()
    progress = ada.turn_to(new).progress()
    assert (progress["labels_given"], progress["labels_wanted"]) == (8, 20)
    assert (bo.turn_to(new).queue()["held"], bo.queue()["done"]) == (in_hand, 6)
    by_bo += bo.label()
    by_cy += cy.turn_to(new).label()
    assert (len(by_bo), sorted(by_bo)) == (10, sorted(set(by_cy)))

    ada.post("/runs/1/close")
    found = ada.post("/reports/1/report.json").json()["schemes"]["sentiment"]
    assert found["counts"]["blind_labels"] == 20
    accuracy = found["judges"]["recorded"]["accuracy"]
    assert (accuracy["value"], accuracy["n"]) == (1, 10)


def test_labelling_carries_on_in_the_later_of_two_runs(release, serve, write_config):
    study = {"items": 30, "verdicts": verdict_rows(30)}
    old = release.serve(write_config(sampling={"sample_size": 6, "seed": 1}, **study))
    ada = first_admin(old)
    bo = Visitor(old).join(invite(ada, "Bo"), "Bo")
    labelled = bo.label()
    ada.post("/runs/1/close")
    ada.post("/api/v1/studies/1/runs", json={"judge_calibration": {"sampling": {"seed": 2}}})
    labelled += bo.label(2)
    before = [ada.progress(run_id) for run_id in (1, 2)]
    old.kill()
    for run in before:  # the release lacks these fields
        run["judges"][0]["stall"] = None
        run.update(labels_since_report=0, decided_at=None)

    new = serve()
    assert [ada.turn_to(new).progress(run_id) for run_id in (1, 2)] == before
    rest = bo.turn_to(new).label()
    assert len(rest) == 6 - before[1]["labels_given"] > 0
    assert not set(rest) & set(labelled)
    assert [ada.progress(run_id)["labels_given"] for run_id in (1, 2)] == [6, 6]


def test_a_stored_report_opens_and_a_new_one_has_the_same_figures(release, serve, write_config):
    def mostly_right(number):
        return "negative" if number % 2 and number % 7 else "positive"

    verdicts = verdict_rows(40, label=mostly_right)
    sampling = {"sample_size": 40, "test_share": 0.25}
    study = {"items": 40, "verdicts": verdicts, "labels": label_rows(40), "sampling": sampling}
    old = release.serve(write_config(**study))
    ada = first_admin(old)
    ada.post("/runs/1/close")
    names = ("llm_labels.jsonl", "report.json", "report.html")
    files = {name: ada.post(f"/reports/1/{name}").text for name in names}
    ada.get("/reports/1/disagreements")
    ada.get("/runs/1/export/labels.csv")
    ada.post("/runs/1/reopen")
    ada.post("/runs/1/close")
    before = ada.get("/reports/2/report.json").json()
    old.kill()

    ada.turn_to(serve())
    assert {name: ada.get(f"/reports/1/{name}").text for name in names} == files
    assert "Order 7 was awful" in ada.read("/reports/1/disagreements")
    assert "Order 7 was awful" not in ada.read("/reports/1/report.html?text=no")
    verdict = before["schemes"]["sentiment"]["judges"]["recorded"]["verdict"]
    for page in ("/reports/1", "/reports/1/report.html?text=no"):
        assert verdict["reasons"][0] in ada.read(page)
    assert verdict["status"] in ada.read("/studies/1")
    assert ada.get("/api/v1/runs/1/report").json() == before

    ada.post("/runs/1/reopen")
    ada.post("/runs/1/close")
    after = ada.get("/reports/3/report.json").json()
    assert compare(before["schemes"], after["schemes"]).breaks == []
    assert after["run"]["seal"] == before["run"]["seal"] == {"items": 10, "openings": 0}
    assert ada.get("/reports/3/llm_labels.jsonl").text == files["llm_labels.jsonl"]
    seen, still = ([each["what"] for each in r["run"]["exposures"]] for r in (before, after))
    assert {"the report", "every verdict", "the disagreements"} <= set(seen) <= set(still)
    assert len(still) == len(set(still)), "what was seen before must not be recorded anew"
    team = ada.read("/runs/1/team")
    assert [what for what in seen if what not in team] == []


def test_stored_problems_display_and_their_judges_can_resume(release, serve, write_config, llm):
    def answer(request):
        if not fixed and request.model == "locked":
            return Reply(status=401)
        if not fixed and request.model == "picky" and "Order 3 " in request.prompt:
            return Reply("No {braces}, “please”", status=400)
        return Reply(right_answer(request), delay=0.1)

    fixed, llm.answer = False, answer
    free, dear = {"input": 0, "output": 0}, {"input": 1000, "output": 1000}
    judges = [llm.judge(model=name, price=free) for name in ("locked", "picky")]
    judges.append(llm.judge(model="dear", price=dear, max_concurrency=1))
    old = release.serve(write_config(models=judges, k_samples=1, budget=0.01))
    ada = first_admin(old)
    ada.post("/runs/1/start")
    wait_until(lambda: all(judge["problem"] for judge in ada.progress()["judges"]), pause=0.2)
    problems = [judge["problem"] for judge in ada.progress()["judges"]]
    [failure] = re.findall(r"<p>([^<]*\{braces\}[^<]*)</p>", ada.read("/runs/1"))
    old.kill()
    problems[2] = "The budget is spent. Raise it to continue."  # the upgrade gives it a code

    ada.turn_to(serve())
    assert [judge["problem"] for judge in ada.progress()["judges"]] == problems
    page = ada.read("/runs/1")
    assert [each for each in (*problems, failure) if each not in page] == []
    assert "Raise it under" in ada.post("/runs/1/judges/3/resume").text

    fixed = True
    ada.post("/runs/1/limits", {"budget": "10"})
    ada.post("/runs/1/resume")
    wait_for_labelling(ada)
    assert answered(ada) == 3 * 12


def test_a_backup_taken_while_judging_restores_and_finishes(
    release, blindcal, write_config, llm, monkeypatch, tmp_path
):
    def answer(request):
        return Reply(right_answer(request), delay=0 if request.number < 6 or restored else 600)

    monkeypatch.delenv("BLINDCAL_DATABASE_URL", raising=False)  # backups are of SQLite alone
    restored, llm.answer = False, answer
    judge = llm.judge(api_key="sk-kept", max_concurrency=1)
    config = write_config(models=[judge], k_samples=1, labels=label_rows())
    old = release.serve(config)
    ada = first_admin(old)
    ada.post("/runs/1/start")
    wait_until(lambda: answered(ada) == 6, pause=0.2)
    release("backup", "copy.zip")
    old.kill()

    restored = True
    monkeypatch.setenv("BLINDCAL_DATA_DIR", str(tmp_path / "elsewhere"))
    assert blindcal("restore", "copy.zip").returncode == 0
    assert "run 1: COMPLETED" in blindcal("run", config, "--out", "out").stdout
    assert len(read_jsonl(tmp_path / "out" / "llm_labels.jsonl")) == 12
    assert len(llm.requests) == 12 + 1  # the call that was in flight
    assert blindcal("user", "token", "Ada").stdout.startswith("blindcal_")
