"""The honest loop: read the errors, change the prompt, measure again."""

import io
import json
import random
import re
from collections import Counter

import pytest
from playwright.sync_api import expect
from pytest import approx

from blindcal.decisions.gate import check_all
from blindcal.exports.tables import EXPORTS
from blindcal.overview.standings import gate
from blindcal.report.document import ReportDocument
from blindcal.sampling import holdout
from blindcal.tuning.successors import top_up
from tests.runs.team import Person, findings
from tests.support.crawl import crawl
from tests.support.drafts import run_of_draft
from tests.support.processes import wait_until
from tests.support.runs import RunHandle, label_rows, right_answer, truth, verdict_rows
from tests.support.studies import make_items
from tests.support.versions import compared


def once_told(request):
    return right_answer(request) if "Read it closely" in request.prompt else '{"label": "positive"}'


def run_at(services, response):
    return RunHandle(services, int(response.location.rpartition("/")[2])).wait()


def started(services, admin, response):
    admin.post(f"{response.location}/start")
    return run_at(services, response)


def gate_of(services, run):
    judges = {name: each["fingerprint"] for name, each in run.report["run"]["judges"].items()}
    return gate(services, run.row.study_id, run.row.settings, judges)


def test_a_judge_goes_from_fail_to_pass_with_no_new_label(
    worker, make_run, llm, sign_in_page, live_server
):
    llm.answer = once_told
    run = make_run(
        items=100, labels=label_rows(60), models=[llm.judge()], k_samples=2, sample_only=True
    ).wait()
    assert findings(run, close=True)["judges"]["scripted"]["verdict"]["status"] == "fail"

    page = sign_in_page("admin")
    page.goto(f"{live_server.url}/reports/1")
    page.click("text=Improve this judge")
    page.fill("[name=prompt]", "Read it closely. {item}")
    page.click("#try")
    expect(page.locator("#figures h2")).to_have_text("Run 2 compared with run 1")
    page.click("text=Read its report")
    expect(page.locator(".answer")).to_contain_text("meets the requirements, but on the labels")
    expect(page.locator(".warnings").first).to_contain_text("Tuned on these labels")
    assert len(llm.requests) == 120 + 120

    page.goto(f"{live_server.url}/studies/1/improve")
    page.click("text=Compare with the earlier version")
    expect(page.locator("#items nav a")).to_have_text(
        ["All 30", "Broken 0", "Still wrong 0", "Fixed 30"]
    )
    expect(page.locator("pre.diff ins")).to_have_text("Read it closely. {item}")
    page.click("text=Next steps")
    expect(page.locator("td .badge")).to_have_text(["Fail", "Pass"])

    page.click("text=Label the rest with this judge")
    page.click("button:text-is('Start')")
    page.click("text=Download the final labels")
    with page.expect_download() as download:
        page.locator("main .button.primary").click()  # it first asks, as the file holds verdicts
    assert len(download.value.path().read_text().splitlines()) == 1 + 100
    page.goto(f"{live_server.url}/studies/1/report")
    expect(page.locator("body")).to_contain_text(
        "Judged items: 100. Human labels that correct them: 60"
    )
    assert len(llm.requests) == 240 + 40 * 2


def test_a_new_version_keeps_the_weights_and_drops_its_anchors(
    worker, make_run, llm, sign_in, services
):
    llm.answer = lambda request: json.dumps({"label": truth("Order 1" in request.prompt[-400:])})
    sampling = {"strategy": "stratified", "sample_size": 20, "oversample": True}
    run = make_run(items=60, models=[llm.judge()], k_samples=1, sampling=sampling).wait()
    admin = sign_in("admin")
    Person(admin, run).label(truth)
    findings(run, close=True)

    form = {"prompt": "Judge {item}", "anchors": [0]}
    after = run_at(services, admin.post("/runs/1/improve?judge=scripted", data=form))
    assert after.row.sample_id == run.row.sample_id
    assert findings(after, close=True)["counts"]["gold"] == 19
    (anchor,) = after.row.settings.judge_calibration.anchors
    assert f"Answer: {truth(int(anchor[1:]))}" in llm.requests[-1].prompt

    fresh = started(services, admin, admin.post(f"/runs/{after.id}/fresh-sample"))
    assert (len(fresh.sample), fresh.sample & run.sample) == (20, set())
    Person(admin, fresh).label(truth)
    findings(fresh)
    assert fresh.report["run"]["tuned_judges"] == []


def test_leaving_its_errors_out_as_examples_does_not_pass_a_judge(
    worker, make_run, llm, sign_in, services
):
    def wrong_on_a_third(request):
        number = int(re.findall(r"Order (\d+)", request.prompt)[-1])
        return json.dumps({"label": truth(number + (number % 3 == 0))})

    llm.answer, admin = wrong_on_a_third, sign_in("admin")
    run = make_run(items=100, labels=label_rows(90), models=[llm.judge()], k_samples=1).wait()
    assert findings(run, close=True)["judges"]["scripted"]["verdict"]["status"] == "fail"

    form = {"prompt": "Judge {item}", "anchors": list(range(30))}
    after = run_at(services, admin.post("/runs/1/improve?judge=scripted", data=form))
    found = findings(after, close=True)
    judge = found["judges"]["scripted"]
    assert judge["cohen_kappa"]["value"] == 1
    assert (judge["verdict"]["status"], judge["verdict"]["withheld"]) == (
        "inconclusive",
        "examples",
    )
    assert (judge["funnel"]["not_sampled"], judge["funnel"]["examples"]) == (10, 30)
    assert found["advice"][0]["action"] == "Draw a fresh blind sample"
    assert [each.status for each in gate_of(services, after)] == ["inconclusive"]


def test_a_version_that_only_says_the_commonest_label_is_not_better(
    worker, make_run, llm, sign_in, services
):
    def answer(request):
        number = int(re.findall(r"Order (\d+)", request.prompt)[-1])
        is_harsh = number < 40 and "Be kind" not in request.prompt
        return json.dumps({"label": "negative" if is_harsh else "positive"})

    labels = [
        row | {"label": "negative" if n < 10 else "positive"}
        for n, row in enumerate(label_rows(100))
    ]
    llm.answer, admin = answer, sign_in("admin")
    run = make_run(items=100, labels=labels, models=[llm.judge()], k_samples=1).wait()
    findings(run, close=True)
    form = {"prompt": "Be kind. {item}"}
    after = run_at(services, admin.post("/runs/1/improve?judge=scripted", data=form))
    change = compared(after).questions["sentiment"].change
    values = {title: (old.value, new.value) for title, old, new in change.figures}
    assert values == {"Accuracy": approx((0.7, 0.9)), "Kappa": approx((2 / 7, 0))}
    assert change.outcome == "mixed"


@pytest.fixture
def sealed(make_run, sign_in):
    """Every item is disputed and misjudged, so each would be listed somewhere."""
    items = [item | {"id": f"i{n}", "text": f"TEXT-{n}-"} for n, item in enumerate(make_items(60))]
    verdicts = [
        row | {"raw": f"TEXT-{n}-"}
        for n, row in enumerate(verdict_rows(60, label=lambda n: truth(n + 1)))
    ]
    sampling = {"sample_size": 20, "test_share": 0.4}
    run = make_run(items=items, verdicts=verdicts, sampling=sampling, human={"num_raters": 2})
    Person(sign_in("annotator", "first"), run).label(truth)
    Person(sign_in("annotator", "second"), run).label(lambda n: truth(n + 1))
    return run


def sealed_keys(run):
    keys = {item_id: key for key, item_id in run.item_ids.items()}
    return set(run.read(lambda session: holdout.items_for_opening(session, 1, keys)).values())


@pytest.mark.parametrize("role", ["admin", "researcher"])
def test_no_response_holds_a_sealed_item(sealed, sign_in, role, environment):
    client, hidden = sign_in(role), sealed_keys(sealed)
    assert (len(hidden), findings(sealed)["counts"]["labelled"]) == (8, 12)
    # The final labels have a row for every item, which tests/runs/test_final_labels.py checks.
    seen = [text for (_, at), text in crawl(client, ["GET"]).items() if "/delivered." not in at]
    for item_id in sealed.item_ids.values():
        seen.append(client.get(f"/annotate/1/adjudicate/{item_id}/1").text)
    for address in ("/reports/1", "/reports/1/llm_labels.jsonl", "/runs/1/export/labels.csv"):
        client.post(address)
    seen += [
        text
        for (_, at), text in crawl(client, ["GET"]).items()
        if not at.startswith("/annotate") and "/delivered." not in at
    ]
    seen += [
        client.post(f"/runs/1/export/{kind}.csv", follow_redirects=True).text
        for kind in EXPORTS.keys() - {"delivered"}
    ]
    seen += [path.read_text() for path in (environment.data_dir / "output").rglob("*.*")]

    named = {
        f"i{n}" for pair in re.findall(r"TEXT-(\d+)-|\bi(\d+)\b", " ".join(seen)) for n in pair if n
    }
    assert named == set(sealed.item_ids) - hidden


def test_openings_are_counted_and_a_leaked_set_is_replaced(sealed, sign_in, services):
    admin, before = sign_in("admin"), sealed_keys(sealed)
    assert admin.post("/runs/1/seal/open", data={"judge": "recorded"}).status_code == 400
    findings(sealed, close=True)
    for _ in range(2):
        admin.post("/runs/1/seal/open", data={"judge": "recorded"})
    judge = sealed.report["schemes"]["sentiment"]["judges"]["recorded"]
    assert (judge["sealed"]["accuracy"]["n"], judge["accuracy"]["n"]) == (8, 12)
    assert sealed.report["run"]["seal"] == {"items": 8, "openings": 1}

    larger = run_at(services, admin.post("/runs/1/seal/replace"))
    assert sealed_keys(larger) == larger.sample - sealed.sample
    assert not sealed_keys(larger) & before
    findings(larger)
    assert "was retired. Its 8 items are no longer held out" in " ".join(
        larger.report["run"]["warnings"]
    )


def test_the_sealed_items_give_the_verdict(make_run, sign_in, services):
    sampling = {"sample_size": 60, "test_share": 0.1}
    run = make_run(items=60, verdicts=verdict_rows(60), labels=label_rows(60), sampling=sampling)
    found, admin = findings(run, close=True), sign_in("admin")
    assert found["judges"]["recorded"]["cohen_kappa"]["low"] > 0.6
    assert found["judges"]["recorded"]["verdict"]["status"] == "inconclusive"
    assert found["advice"][0]["action"] == "Test on the held-out set"

    admin.post("/runs/1/seal/open", data={"judge": "recorded"})
    verdict = run.report["schemes"]["sentiment"]["judges"]["recorded"]["verdict"]
    assert verdict["status"] == "inconclusive"
    assert re.match("On the held-out test set: .* on 6 items", verdict["reasons"][0])
    assert "Held-out set" in admin.get("/studies/1/improve").text
    page = (services.environment.data_dir / "output/study-1/run-1/report.html").read_text("utf-8")
    card = page.split("Kappa on the other items")[1].split("tuning cannot inflate")[0]
    assert "Accuracy" in card and "confident" not in card  # as every verdict is as sure as the next


def test_an_opening_reaches_the_reports_of_later_runs(sealed, sign_in, services):
    admin = sign_in("admin")
    findings(sealed, close=True)
    later = RunHandle(services, top_up(services, sealed.row, 5, "admin"))
    findings(later, close=True)
    admin.post("/runs/1/seal/open", data={"judge": "recorded"})
    assert later.report["run"]["seal"]["openings"] == 1
    assert later.report["run"]["canary"].startswith("blindcal-canary-")


@pytest.mark.parametrize("seed", range(5))
def test_groups_and_duplicates_stay_on_one_side(seed):
    rng = random.Random(seed)
    kin = {n: [f"text {rng.randrange(300)}", f"group {n // 2}"] for n in range(100)}
    chosen = holdout.choose(kin, set(), set(), 0.3, seed)
    sides = Counter(
        tag for tag, _ in {(tag, n in chosen) for n, tags in kin.items() for tag in tags}
    )
    assert set(sides.values()) == {1}
    assert 30 <= len(chosen) < 45


@pytest.mark.parametrize(
    ("later", "said"), [(right_answer, "No drift found"), (once_told, "is stale")]
)
def test_a_drift_check_pays_for_new_calls_and_compares_with_noise(
    worker, make_run, llm, sign_in, later, said
):
    llm.answer = right_answer
    findings(
        make_run(items=30, labels=label_rows(20), models=[llm.judge()], k_samples=2).wait(),
        close=True,
    )
    llm.answer, admin = later, sign_in("admin")
    admin.post("/runs/1/drift", data={"judge": "scripted"})
    assert said in wait_until(
        lambda: "differ anyway" in (page := admin.get("/studies/1/improve").text) and page
    )
    assert len(llm.requests) == 60 + 40


def test_the_replies_of_a_judge_that_drifted_pass_no_more(worker, make_run, llm, sign_in, services):
    llm.answer, study = right_answer, {"items": 60, "models": [llm.judge()], "k_samples": 2}
    findings(make_run(**study, labels=label_rows(50)).wait(), close=True)
    llm.answer, admin = once_told, sign_in("admin")
    assert "no longer holds" not in admin.post("/reports/1", follow_redirects=True).text
    admin.post("/runs/1/drift", data={"judge": "scripted"})
    wait_until(lambda: "is stale" in admin.get("/studies/1/improve").text)
    assert "no longer holds" in admin.get("/reports/1").text

    later = make_run(**study, labels=label_rows(60)).wait()
    assert findings(later, close=True)["judges"]["scripted"]["verdict"]["withheld"] == "stale"
    as_in_ci = {"scripted": later.report["run"]["judges"]["scripted"]["fingerprint"]}
    report = ReportDocument.model_validate(later.report)
    assert check_all(later.row.settings, as_in_ci, [report])[0].status == "stale"


def test_a_judge_that_drifted_is_recalibrated_on_the_same_labels(
    worker, make_run, llm, sign_in, services
):
    llm.answer = once_told
    run = make_run(items=60, labels=label_rows(50), models=[llm.judge()], k_samples=2).wait()
    findings(run, close=True)
    llm.answer, admin = right_answer, sign_in("admin")
    admin.post("/runs/1/drift", data={"judge": "scripted"})
    wait_until(lambda: ">Recalibrate<" in admin.get("/studies/1/improve").text)

    again = started(services, admin, admin.post("/runs/1/recalibrate", data={"judge": "scripted"}))
    assert findings(again, close=True)["judges"]["scripted"]["verdict"]["status"] == "pass"
    assert again.report["run"]["tuned_judges"] == []
    assert len(llm.requests) == 120 + 100 + 100
    assert "is stale" not in admin.get("/studies/1/improve").text


def test_a_new_batch_is_spot_checked_with_the_same_judge(worker, make_run, llm, sign_in, services):
    llm.answer = right_answer
    first = make_run(items=40, labels=label_rows(40), models=[llm.judge()], k_samples=1).wait()
    findings(first, close=True)
    batch = "".join(json.dumps(item) + "\n" for item in make_items(90)[40:]).encode()
    admin = sign_in("admin")
    review = admin.post(
        "/judge_calibration/admin/new-batch/1", data={"items": (io.BytesIO(batch), "b.jsonl")}
    )
    admin.post(review.location, data={"do": "start"})
    run = run_of_draft(services, review.location).wait()
    assert len(Person(admin, run).label(truth)) == 10
    assert findings(run)["judges"]["scripted"]["spot_check"]["outcome"] == "no_clear_fall"


def test_items_added_to_the_file_after_a_report_count_as_a_late_top_up(make_run):
    for size in (12, 14):
        run = make_run(items=size, verdicts=verdict_rows(size), labels=label_rows(size))
        findings(run, close=True)
    assert "enlarged from 12 to 14 items after" in run.report["run"]["warnings"][0]


def test_tied_votes_are_counted_and_owe_nothing_to_the_judges_name(worker, make_run, llm):
    asked = Counter()

    def each_label_once(request):
        asked[request.prompt] += 1
        return json.dumps({"label": truth(asked[request.prompt])})

    llm.answer, found = each_label_once, []
    for name in ("one", "other"):
        judge = llm.judge(name=name, max_concurrency=1)
        run = make_run(items=30, labels=label_rows(30), models=[judge], k_samples=2).wait()
        scheme = findings(run, close=True)
        assert f"{name} split its votes evenly on 30 of 30 items" in " ".join(scheme["warnings"])
        found.append(scheme["judges"][name]["confusion"])
    assert found[0] == found[1]


def test_the_editor_says_how_many_items_a_new_version_will_judge(
    worker, make_run, llm, sign_in, services
):
    llm.answer, sampling = right_answer, {"sample_size": 20, "test_share": 0.25}
    run = make_run(items=30, models=[llm.judge()], k_samples=1, sampling=sampling).wait()
    Person(sign_in("annotator"), run).label(truth)
    findings(run, close=True)
    admin, address, before = sign_in("admin"), "/runs/1/improve?judge=scripted", len(llm.requests)
    said = re.search(r"(\d+) items ·", admin.post(address, follow_redirects=True).text)
    run_at(services, admin.post(address, data={"prompt": "Judge {item}"}))
    assert int(said[1]) == len(llm.requests) - before
