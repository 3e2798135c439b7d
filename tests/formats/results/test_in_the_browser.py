"""Each tool's own file, from one drop to blind labels and a report."""

import json

import pytest
from playwright.sync_api import expect

from blindcal.web.wizard.models import Draft
from tests.formats.results.test_inspect import log_of, sample
from tests.support.results import MARKERS, SAMPLES, own_counts
from tests.support.runs import RunHandle
from tests.support.standing import exported
from tests.test_accessibility import faults_at
from tests.web.test_wizard import WIZARD, rows, upload

# The files, the metric, the tool's own words for the two labels, and how many overrides there are.
TOOLS = {
    "inspect": (["inspect.eval"], "model_graded_qa", ("C", "I"), 1),
    "promptfoo": (["promptfoo.json"], "Correct", ("pass", "fail"), 1),
    "deepeval": (["deepeval.json"], "Correct [GEval]", ("pass", "fail"), 0),
    "ragas": (["ragas.csv"], "correct", ("1", "0"), 0),
    "mlflow": (["mlflow.jsonl"], "correctness", ("yes", "no"), 1),
    "langfuse": (
        ["langfuse-traces.csv", "langfuse-scores.csv"],
        "correctness",
        ("True", "False"),
        1,
    ),
}


def drop(page, *names):
    page.get_by_role("link", name="New study").click()
    page.wait_for_url("**/judge_calibration/**")  # until the script that uploads has loaded
    page.locator("input[type=file]").first.set_input_files([SAMPLES / name for name in names])


@pytest.mark.parametrize("tool", TOOLS)
def test_the_reports_verdict_counts_are_the_tools_own(
    tool, sign_in_page, sign_in, live_server, services
):
    names, metric, words, overrides = TOOLS[tool]
    page, seen = sign_in_page("admin"), []
    drop(page, *names)
    expect(page.get_by_role("checkbox", name=metric, exact=True)).to_be_checked()
    for box in page.get_by_role("checkbox", checked=True).all()[::-1]:
        box.set_checked(box.get_attribute("value") == metric)
    seen.append(page.content())
    page.get_by_role("button", name="Continue").click()
    page.get_by_role("button", name="Start the study").click()
    page.wait_for_url("**/studies/1")

    page.goto(f"{live_server.url}/annotate/1")
    page.wait_for_selector("#desk[data-ready]")
    run = RunHandle(services, 1)
    for number in range(total := len(run.sample)):
        seen.append(page.content())
        page.keyboard.press("12"[number % 2])
        expect(page.get_by_text(f"{number + 1} of {total} labelled")).to_be_visible()
    expect(page.locator("#saved")).to_have_text("Saved")
    assert [
        each for each in (*MARKERS, "mock-app", "mockllm/app") if each in "".join(seen[1:])
    ] == []
    assert [each for each in MARKERS if each in seen[0]] == []

    page.goto(f"{live_server.url}/studies/1")
    page.get_by_role("button", name="see the report").click()
    expect(page.get_by_text("Download", exact=True)).to_be_visible()
    question = run.report["schemes"][metric]
    [judge] = question["judges"].values()
    found = [sum(column) for column in zip(*judge["confusion"]["counts"], strict=True)]
    own = own_counts(SAMPLES / names[-1])[metric]
    if tool == "promptfoo":  # it counts the call that failed as a fail
        own["fail"] = own["all"] - own["pass"] - 1
    assert found == [own[word] for word in words]
    assert judge["funnel"]["counted"] + judge["funnel"]["unreadable"] == total
    counts = question["counts"]
    assert (counts["blind_labels"], counts["unblinded_labels"]) == (total, overrides)
    assert run.report["run"]["blinding"]["status"] == "enforced"
    labels = exported(sign_in("admin"), run, "labels")
    assert sum(each["status"] == "unblinded" for each in labels) == overrides


def test_a_second_file_can_follow_and_the_page_is_accessible(sign_in_page, new_page):
    page = sign_in_page(
        "admin", page=new_page(bypass_csp=True, viewport={"width": 375, "height": 800})
    )
    drop(page, "langfuse-scores.csv")
    expect(page.get_by_role("heading", level=1)).to_contain_text("cannot be imported yet")
    assert faults_at(page, page.url) == []
    page.locator("input[type=file]").set_input_files(SAMPLES / "langfuse-traces.csv")
    expect(page.get_by_role("checkbox", name="correctness")).to_be_checked()
    assert faults_at(page, page.url) == []


def dropped(admin, name, content=None):
    file = upload(content or (SAMPLES / name).read_text("utf-8"), name)
    return admin.post(f"{WIZARD}/drafts", data={"data_files": file}).location


def test_chats_without_verdicts_lead_to_the_question(sign_in):
    admin = sign_in("admin")
    assert admin.post(dropped(admin, "chat.jsonl"), data={"do": "import"}).location.endswith(
        "questions"
    )


def test_a_table_that_only_looks_like_results_can_be_read_as_a_table(sign_in, database):
    admin = sign_in("admin")
    address = dropped(admin, "ragas.csv")
    assert "Tick at least one" in admin.post(address, data={"do": "import"}).text
    assert admin.post(address, data={"do": "table"}).location.endswith("/data")
    [draft] = rows(database, Draft)
    assert draft.settings["data_files"][0].endswith("/ragas.csv")


def test_the_page_asks_who_gave_scores_from_the_api(sign_in, database):
    admin = sign_in("admin")
    score = {"name": "tone", "source": "API", "dataType": "BOOLEAN", "value": 1, "traceId": "t"}
    trace = {
        "trace": {"id": "t", "input": "Q", "output": "A", "scores": [score]},
        "observations": [],
    }
    address = dropped(admin, "trace.json", json.dumps(trace))
    assert "Who gave the scores" in (page := admin.get(address).text) and 'value="tone"' not in page
    admin.post(f"{address}?unknown=judge", data={"do": "import", "metrics": "tone"})
    assert rows(database, Draft)[0].settings["annotation_schemes"][0]["name"] == "tone"


def test_only_an_admin_opens_the_page_and_only_by_its_own_address(sign_in):
    address = dropped(admin := sign_in("admin"), "promptfoo.json")
    assert sign_in("researcher").get(address).status_code == 403
    assert admin.get(address[:-2]).status_code == 404


def test_a_comparison_is_not_named_after_one_of_its_systems(sign_in_page, services, tmp_path):
    logs = [log_of(tmp_path, sample(), name=f"{each}.json", model=each) for each in ("old", "new")]
    page = sign_in_page("admin")
    drop(page, *logs)
    page.get_by_role("button", name="Continue").click()
    page.wait_for_url("**/drafts/1/*")
    (draft,) = rows(services.database, Draft)
    assert draft.settings["annotation_task_name"] == "2 systems from Inspect"
