"""Every page, route, export and the gate give a judge one standing, whatever has happened since."""

import json

import pytest

import blindcal
from tests.runs.team import Person, findings
from tests.support.processes import wait_until
from tests.support.runs import RunHandle, label_rows, right_answer, truth, verdict_rows
from tests.support.standing import (
    consenting,
    exported,
    from_the_api,
    gate_of,
    served_by,
    standings_shown,
)

PLACES = ("API", "report.json", "report.html", "report page", "export", "study page", "gate")


def everywhere(standing):
    return dict.fromkeys(PLACES, standing)


def run_at(services, response):
    return RunHandle(services, int(response.location.rpartition("/")[2])).wait()


@pytest.fixture
def admin(sign_in):
    return sign_in("admin")


@pytest.fixture
def calibrated(worker, make_run, llm, sign_in):
    """Makes a run whose judge passes."""

    def calibrate(**config):
        llm.answer = lambda request: served_by("march", right_answer(request))
        study = {
            "items": 70,
            "sampling": {"sample_size": 50},
            "models": [llm.judge()],
            "k_samples": 2,
        }
        run = make_run(**study | config).wait()
        Person(sign_in("annotator"), run).label(truth)
        findings(run, close=True)
        return run

    return calibrate


def test_drift_in_an_earlier_runs_judge_shows_everywhere(calibrated, llm, admin):
    first, second = calibrated(), calibrated(models=[llm.judge(name="other", temperature=0.5)])
    assert standings_shown(admin, first) == everywhere("pass")
    assert {row["certified"] for row in exported(admin, first, "delivered")} == {None, True}

    llm.answer = lambda request: served_by("march", '{"label": "positive"}')
    admin.post(f"/runs/{first.id}/drift", data={"judge": "scripted"})
    wait_until(lambda: "differ anyway" in admin.get("/studies/1/improve").text)
    assert standings_shown(admin, first) == everywhere("stale")
    assert standings_shown(admin, second) == everywhere("pass")
    assert {row["certified"] for row in exported(admin, first, "delivered")} == {None}
    verdict = from_the_api(admin, first)["schemes"]["sentiment"]["judges"]["scripted"]["verdict"]
    assert (verdict["status"], verdict["withheld"]) == ("inconclusive", "stale")
    page = admin.get("/studies/1/improve").text
    assert "in run 1 is stale" in page and f'action="/runs/{first.id}/recalibrate"' in page


def test_verdicts_of_a_new_model_are_not_vouched_for_by_the_old_ones_sample(
    calibrated, make_run, llm, admin
):
    calibrated(sample_only=True)
    llm.answer = lambda request: served_by("april", right_answer(request))
    sample = {"sampling": {"sample_size": 50}, "k_samples": 2}
    rest = make_run(items=70, models=[llm.judge()], **sample).wait()
    findings(rest, close=True)
    assert standings_shown(admin, rest) == everywhere("stale")


def test_trying_a_prompt_makes_nothing_stale(calibrated, admin, services):
    run, form = calibrated(), {"prompt": "Read it closely. {item}"}
    run_at(services, admin.post("/runs/1/improve?judge=scripted", data=form))
    assert "stale" not in consenting(admin, "/studies/1").text
    assert standings_shown(admin, run) == everywhere("pass")


@pytest.mark.parametrize(("model", "is_said"), [("march", False), ("april", True)])
def test_a_comparison_says_when_the_model_differs(calibrated, llm, admin, services, model, is_said):
    calibrated()
    llm.answer = lambda request: served_by(model, '{"label": "positive"}')
    form = {"prompt": "Read it closely. {item}"}
    after = run_at(services, admin.post("/runs/1/improve?judge=scripted", data=form))
    page = consenting(admin, f"/runs/{after.id}/compare").text
    assert "Worse" in page
    assert ("answered by march, and this one by april" in page) == is_said


@pytest.fixture
def held_out(make_run, sign_in):
    sampling = {"sample_size": 100, "test_share": 0.5}
    run = make_run(items=200, verdicts=verdict_rows(200), sampling=sampling)
    Person(sign_in("annotator"), run).label(truth)
    findings(run, close=True)
    return run


def test_a_retired_holdout_vouches_no_more(held_out, admin):
    assert standings_shown(admin, held_out) == everywhere("inconclusive")
    admin.post("/runs/1/seal/open", data={"judge": "recorded"})
    assert standings_shown(admin, held_out) == everywhere("pass")
    assert (
        "By now, the held-out test set has been opened 1 time"
        in consenting(admin, "/reports/1").text
    )
    page = consenting(admin, "/reports/2").text
    assert "Nobody has seen these items" in page
    assert f"on {held_out.report['run']['seal']['items']} held-out items" in page

    admin.post("/runs/1/seal/replace")
    assert standings_shown(admin, held_out) == everywhere("inconclusive")
    page = consenting(admin, "/reports/2").text
    assert "was retired after this report" in page and "Nobody has seen these items" not in page
    assert from_the_api(admin, held_out)["run"]["seal"]["retired"]


@pytest.mark.parametrize(("shift", "standing"), [(0, "pass"), (1, "stale")])
def test_a_spot_check_takes_a_pass_away_only_by_showing_a_drop(
    calibrated, make_run, llm, sign_in, admin, shift, standing
):
    first = calibrated()
    batch = [
        {"id": f"i{n}", "text": f"New {n} was {'awful' if n % 2 else 'great'}."} for n in range(60)
    ]
    spot = {"sampling": {"strategy": "spot_check"}, "k_samples": 2}
    check = make_run(items=batch, models=[llm.judge()], **spot).wait()
    Person(sign_in("annotator"), check).label(lambda n: truth(n + shift))
    findings(check, close=True)
    assert standings_shown(admin, first) == everywhere(standing)
    (decision,) = gate_of(check)
    assert (decision.status, "later spot check" in decision.reason) == (
        standing,
        standing != "pass",
    )


def test_the_warning_that_people_disagree_travels_with_the_verdict(
    write_config, invoke, services, admin, tmp_path
):
    def slipping(first):
        return lambda n: truth(n + (n % 5 == first))

    labels = [row for at in range(3) for row in label_rows(100, f"rater {at}", slipping(at))]
    human = {"num_raters": 3, "gold": "majority"}
    sampling = {"sample_size": 90}
    config = write_config(
        items=100, verdicts=verdict_rows(100), labels=labels, human=human, sampling=sampling
    )
    files = ("--json", tmp_path / "gate.json", "--markdown", tmp_path / "gate.md")
    ran, gated = invoke("run", config), invoke("gate", config, *files)
    run, report = RunHandle(services, 1), blindcal.run(config)
    assert (ran.exit_code, gated.exit_code, report.status) == (0, 0, "pass")
    shown = {
        "run": ran.output,
        "gate": gated.output,
        "gate's JSON": json.loads(files[1].read_text())["decisions"][0]["reason"],
        "gate's Markdown": files[3].read_text(),
        "library": report.warnings[0] + report.summary()[0]["reason"],
        "API": str(
            from_the_api(admin, run)["schemes"]["sentiment"]["judges"]["recorded"]["verdict"]
        ),
        "study page": consenting(admin, "/studies/1").text,
    }
    assert [
        place for place, text in shown.items() if "too inconsistent" not in " ".join(text.split())
    ] == []
