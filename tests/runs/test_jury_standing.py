"""A jury in the gate, on the held-out set, in final labels, in batches and in spot checks."""

import io
import json

import pytest
from pytest import approx

import blindcal
from blindcal.runs.early_stopping import take_due_looks
from blindcal.runs.results.current_report import current_report
from blindcal.runs.results.evidence import gather
from tests.runs.team import Person, findings
from tests.support.batches import batch_items, send_batch
from tests.support.jurors import (
    EASY,
    JURY,
    NAMES,
    Jurors,
    calibrated,
    judges_today,
    members_of,
    opinion,
    recorded,
    run_at,
    standings,
)
from tests.support.processes import wait_until
from tests.support.runs import RunHandle, label_rows, truth
from tests.support.standing import consenting, exported, gate_of
from tests.support.studies import read_jsonl, write_jsonl

SPOT = {"strategy": "spot_check", "spot_share": 0.6}
ONLY_A_STALE = {"a": "stale", "b": "pass", "c": "pass", "jury": "stale"}


def opposite(number):
    return truth(number + 1)


def a_turned(name, number):
    return opposite(number) if name == "a" else truth(number)


@pytest.fixture
def admin(sign_in):
    return sign_in("admin")


@pytest.fixture
def jurors(llm, worker):
    return Jurors(llm)


def test_the_commands_cover_a_configs_jury(llm, write_config, invoke, tmp_path):
    models = Jurors(llm).models
    study = {"items": 44, "labels": label_rows(44), "requirements": EASY}
    study |= {"models": models, "k_samples": 1, "juries": JURY}

    def gate(**changes):
        config, found = write_config(**study | changes), []
        for source in ([], ["--report", "out/report.json"]):
            invoke("gate", config, "--judge", "jury", "--json", "gate.json", *source)
            (decision,) = json.loads((tmp_path / "gate.json").read_text())["decisions"]
            found.append((decision["status"], decision["reason"]))
        assert found[0] == found[1]
        return " ".join(found[0])

    checked = invoke("check", write_config(**study)).output
    assert "jury: a jury of a, b and c" in checked and "132 in all" in checked
    shown = invoke("run", write_config(**study), "--out", "out")
    assert "jury" in shown.stdout and "0/0" not in shown.stderr
    assert gate().startswith("pass")
    assert gate(juries=[{"name": "jury", "members": ["c", "b", "a"]}]).startswith("pass")
    assert gate(k_samples=2).startswith("stale It was calibrated with k = 1")
    for changes, named in (
        ({"juries": [{"name": "jury", "members": ["a", "b"]}]}, "Removed: c."),
        ({"models": [*models[:2], models[2] | {"model": "d"}]}, "Added: d. Removed: c."),
        ({"models": [*models[:2], models[2] | {"temperature": 0.1}]}, "recorded verdicts: c."),
    ):
        found = gate(**changes)
        assert found.startswith("stale No jury of these members") and named in found

    week = tmp_path / "week.jsonl"
    write_jsonl(week, batch_items(20))
    invoke("monitor", write_config(**study), week, "--name=W", "--label-budget=0", "--out=out")
    judges = json.loads((tmp_path / "out/batch.json").read_text())["schemes"]["sentiment"]["judges"]
    assert judges["jury"]["rates"]["negative"]["judge_only"]["value"] == 0.5


def test_the_library_reports_a_jury(write_config, environment):
    study = {"items": 44, "verdicts": recorded(44), "labels": label_rows(44)}
    report = blindcal.run(write_config(**study, juries=JURY))
    assert list(report.judge("jury").jury.weights) == NAMES
    assert {row["judge"]: row["value"] for row in report.summary()}["jury"] == 1


def test_a_members_drift_makes_the_jury_stale_everywhere(jurors, llm, make_run, admin, services):
    run = calibrated(make_run, models=jurors.models)
    jurors.served["a"] = "a-june"
    admin.post("/runs/1/drift", data={"judge": "a"})
    wait_until(lambda: run.has_concluded_its_drift_checks)
    assert standings(admin, run) == {each.judge: each.status for each in gate_of(run)}
    assert standings(admin, run) == ONLY_A_STALE
    assert "Its member “a” is stale" in gate_of(run)[-1].reason
    file = services.environment.data_dir / "output/study-1/run-1/report.json"
    wait_until(lambda: "Its member “a” is stale" in file.read_text())
    final = consenting(admin, "/runs/1/export/delivered.jsonl?judge=jury").text.splitlines()
    assert json.loads(final[-1])["standing"] == "stale"
    assert (
        "recalibrate it before" in admin.post("/api/v1/runs/1/jury", json={"members": ["a"]}).text
    )

    assert "<bdi>jury</bdi> in run 1 is stale" in consenting(admin, "/studies/1/improve").text
    paid = len(llm.requests)
    again = run_at(services, admin.post("/runs/1/recalibrate", data={"judge": "jury"}))
    admin.post("/runs/2/start")
    findings(again.wait(), close=True)
    assert {each.model for each in llm.requests[paid:]} == {"a"}
    assert (members_of(again), again.report["run"]["tuned_judges"]) == (members_of(run), [])
    assert set(standings(admin, again).values()) == {"pass"}
    assert "in run 1 is stale" not in consenting(admin, "/studies/1/improve").text


def test_an_edited_function_makes_its_jury_stale(write_config, invoke, admin, services):
    models = [{"endpoint_type": "python", "function": "grading.py:grade", "name": "a"}]
    study = {"items": 44, "labels": label_rows(44), "k_samples": 1, "requirements": EASY}
    config = write_config(**study, models=models, verdicts=recorded(44, ["b", "c"]), juries=JURY)
    source = 'def grade(item):\n    return "negative" if "awful" in item["text"] else "positive"\n'
    (config.parent / "grading.py").write_text(source)
    invoke("run", config)
    assert set(standings(admin, RunHandle(services, 1)).values()) == {"pass"}
    (config.parent / "grading.py").write_text(source.replace("awful", "bad"))
    assert standings(admin, RunHandle(services, 1)) == ONLY_A_STALE


def test_the_held_out_set_tests_the_shipped_weights(make_run, sign_in, admin):
    """People turn every held-out label round, which a jury that was refitted there would learn."""
    sampling = {"sample_size": 120, "test_share": 0.4}
    run = make_run(items=120, verdicts=recorded(120), sampling=sampling, juries=JURY)
    working = {item.key for item in run.read(lambda s: gather(s, run.row, interim=True)).items}
    person = Person(sign_in("annotator"), run)
    person.label(lambda n: truth(n) if f"i{n}" in working else opposite(n))
    shipped = findings(run, close=True)["judges"]["jury"]["jury"]["fit"]
    admin.post("/runs/1/seal/open", data={"judge": "jury"})
    jury = judges_today(admin, run)["jury"]
    assert (jury["accuracy"]["value"], jury["verdict"]["standing"]) == (1, "fail")
    assert (jury["sealed"]["accuracy"]["value"], jury["sealed"]["accuracy"]["n"]) == (0, 48)
    assert jury["sealed"]["jury_fit"] == shipped
    page = run.read(lambda session: current_report(session, run.id).html)
    assert "On the items that are not held out: jury is clearly better" in page

    admin.post("/runs/1/reopen")
    key = min(working)
    person.answer(key, opposite(int(key[1:])))
    assert findings(run, close=True)["judges"]["jury"]["sealed"] is None  # the weights have moved


def test_a_jury_on_a_scale_keeps_its_held_out_result(make_run, sign_in, admin):
    scale = {"annotation_type": "likert", "name": "sentiment", "size": 5}
    verdicts = recorded(60, opinion=lambda name, number: str(number % 4 + 2))
    study = {"annotation_schemes": [scale], "sampling": {"sample_size": 60, "test_share": 0.4}}
    run = make_run(items=60, verdicts=verdicts, juries=JURY, **study)
    Person(sign_in("annotator"), run).label(lambda number: str(number % 4 + 1))
    findings(run, close=True)
    admin.post("/runs/1/seal/open", data={"judge": "jury"})
    assert judges_today(admin, run)["jury"]["sealed"]["accuracy"]["value"] == 1


def test_each_look_of_early_stopping_fits_on_its_own_labels(make_run, sign_in, services):
    sampling = {"sample_size": 100, "early_stopping": True}
    run = make_run(
        items=120, verdicts=recorded(120), sampling=sampling, juries=JURY, requirements=EASY
    )
    person = Person(sign_in("annotator"), run)
    person.label(truth, limit=50)
    take_due_looks(services, run.id)
    assert run.row.decided_at
    early = findings(run)["judges"]["jury"]["checks"]
    person.label(opposite)
    later = findings(run, close=True)["judges"]["jury"]["checks"]
    assert later[: len(early)] == early and len(later) > len(early)


def test_the_files_of_verdicts_and_final_labels_agree(make_run, admin, services):
    run = calibrated(make_run)
    lines = read_jsonl(services.environment.data_dir / "output/study-1/run-1/llm_labels.jsonl")
    written = {e["instance_id"]: e["confidence"] for e in lines if e["model"] == "jury"}
    votes = [row for row in exported(admin, run, "verdicts") if row["judge"] == "jury"]
    assert {row["item_id"]: row["confidence"] for row in votes} == written
    # The same votes get the same confidence, whether or not the item has a human label.
    assert written["i0"] == written["i22"] == written["i66"]
    final = exported(admin, run, "delivered")[66:]
    assert [(row["source"], row["confidence"]) for row in final] == [
        ("judge: jury", written[f"i{number}"]) for number in range(66, 88)
    ]


def test_a_batch_keeps_the_calibrations_weights(make_run, admin, services):
    run = calibrated(make_run)
    labels = label_rows(44, label=opposite)  # a refitted jury would turn its votes round
    batch = send_batch(services, "W1", batch_items(44), recorded(44), labels)
    assert batch.judged("jury")["carry_over"] == "changed"
    flagged = admin.get("/api/v1/batches/1/flagged?judge=jury&label=negative&unblind=true").json
    assert flagged["total"] == 22
    votes = [row for row in exported(admin, batch.run, "verdicts") if row["judge"] == "jury"]
    assert [row["verdict"] for row in votes] == [truth(number) for number in range(44)]
    assert standings(admin, run)["jury"] == "stale"
    for address in ("/studies/1/batches", "/batches/1", "/batches/1/flagged"):
        page = consenting(admin, f"{address}?judge=jury&question=sentiment&label=negative")
        assert page.status_code == 200 and "Not measured for this judge" not in page.text


def test_a_stale_jury_is_not_praised_and_its_advice_can_be_followed(make_run, admin, services):
    calibrated(make_run)
    send_batch(
        services, "W1", batch_items(44), recorded(44), label_rows(44, label=opposite)
    ).update()
    page = consenting(admin, "/reports/1").text
    assert "Before it became stale: jury is clearly better" in page
    assert page.count("jury is clearly better than") == 1 and "most promising" not in page
    assert "on recent items in your own system" in page and "Recalibrate." not in page
    assert ">Calibrate on new items<" in consenting(admin, "/studies/1/improve").text


def test_monitoring_follows_the_judge_with_the_best_standing(make_run, admin, services):
    run = calibrated(make_run, requirements={"min_kappa": 0.8})
    assert [name for name, each in standings(admin, run).items() if each == "pass"] == ["jury"]
    send_batch(services, "W1", batch_items(20), recorded(20), budget=0).update()
    page = consenting(admin, "/studies/1/batches").text
    assert "judged by <bdi>jury</bdi>" in page
    assert "Passed calibration" in page and "did not pass" not in page
    assert consenting(admin, "/studies/1/batches?judge=a").text.count("did not pass") == 1
    page = consenting(admin, "/batches/1").text
    first, second = page.index("<bdi>jury</bdi>: "), page.index("<bdi>a</bdi>: ")
    assert "Pass" in page[first:second] and "Inconclusive" in page[second:]


def test_a_member_that_changed_in_a_batch_makes_the_jury_stale(jurors, make_run, admin, services):
    run = calibrated(make_run, models=jurors.models)
    given = recorded(44, ["a"], a_turned)  # so one member is recorded, and two are called
    jurors.opinion = lambda name, number: truth(number)
    batch = send_batch(services, "W1", batch_items(44), given, label_rows(44))
    batch.run.wait()
    jury = batch.judged("jury")
    assert jury["carry_over"] == "no_change_seen" and "Its member “a”" in jury["stale"]
    assert standings(admin, run) == ONLY_A_STALE


def test_a_batch_without_a_member_says_that_it_has_no_jury(make_run, admin, services):
    calibrated(make_run)
    assert "<bdi>c</bdi> said about" in admin.get("/studies/1/batches/new").text
    files = {"items": batch_items(20), "recorded": recorded(20, ["a", "b"])}
    form = {key: (as_file(rows), f"{key}.jsonl") for key, rows in files.items()}
    form |= {"name": "W1", "label_budget": "0"}
    review = admin.post("/studies/1/batches/new", data=form, follow_redirects=True)
    assert "The jury “jury” is left out of this batch, which has no verdicts by c" in review.text
    batch = send_batch(services, "W1", *files.values(), budget=0)
    assert list(batch.update()["schemes"]["sentiment"]["judges"]) == ["a", "b"]
    whole = send_batch(services, "W2", batch_items(20, week=2), recorded(20), budget=0)
    assert whole.judged("jury")["rates"]["negative"]["corrected"]["value"] == approx(0.5, abs=0.02)


def spot_check(make_run, sign_in, opinion, **config):
    verdicts = recorded(90, opinion=opinion)
    usual = {"juries": JURY, "requirements": EASY, "sampling": SPOT}
    run = make_run(items=batch_items(90), verdicts=verdicts, **usual | config)
    Person(sign_in("annotator"), run).label(truth)
    return run, findings(run, close=True)["judges"]


def test_a_spot_check_tests_the_calibrations_weights(make_run, sign_in, admin):
    first = calibrated(make_run)
    run, judges = spot_check(make_run, sign_in, lambda name, number: opposite(number))
    assert len(run.sample) == 54  # a jury has no stored verdicts, which must not flag every item
    assert judges["jury"]["jury"]["fit"] == judges_today(admin, first)["jury"]["jury"]["fit"]
    assert judges["jury"]["spot_check"]["outcome"] == "fell"
    assert "later spot check" in judges_today(admin, first)["jury"]["basis"]["drop"]
    assert "Fit the jury on that run" in admin.post("/runs/2/jury").text


def test_a_spot_check_of_another_jury_does_not_borrow_the_weights(make_run, sign_in):
    calibrated(make_run)
    pair = [{"name": "jury", "members": NAMES[:2]}]
    jury = spot_check(make_run, sign_in, opinion, juries=pair)[1]["jury"]
    assert list(jury["jury"]["weights"]) == NAMES[:2]
    assert jury["spot_check"]["outcome"] == "no_baseline"


def test_a_members_fall_counts_for_a_jury_that_is_fitted_later(make_run, sign_in, admin, services):
    calibrated(make_run, juries=[])
    spot_check(make_run, sign_in, a_turned, juries=[])
    admin.post("/runs/1/jury")
    assert standings(admin, RunHandle(services, 3)) == ONLY_A_STALE


def test_a_weak_member_matters_only_when_it_falls(make_run, sign_in, admin):
    def weak_a(name, number):
        return truth(number + (name == "a" and number % 5 < 2))

    strict = {"min_kappa": 0.7}
    first = calibrated(make_run, verdicts=recorded(88, opinion=weak_a), requirements=strict)
    spot_check(make_run, sign_in, weak_a, requirements=strict)
    assert standings(admin, first) == {"a": "fail", "b": "pass", "c": "pass", "jury": "pass"}
    spot_check(make_run, sign_in, a_turned, requirements=strict, juries=[])
    assert standings(admin, first)["jury"] == "stale"


def as_file(rows):
    return io.BytesIO("\n".join(map(json.dumps, rows)).encode())
