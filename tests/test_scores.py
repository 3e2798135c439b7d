"""A judge that gives numbers, against each of the other features."""

import csv
import io
import json
import re
from collections import Counter

import numpy as np
import pytest
from pytest import approx
from sklearn.metrics import cohen_kappa_score, roc_auc_score

import blindcal
from blindcal.errors import InputError
from blindcal.overview.standings import gate
from blindcal.runs.results.reports import make_report
from blindcal.sampling import holdout
from blindcal.tuning.holdout_test import open_holdout
from blindcal.tuning.successors import top_up
from tests.runs.team import Person, findings
from tests.support.crawl import crawl
from tests.support.processes import wait_until
from tests.support.runs import RunHandle, label_rows, truth
from tests.support.studies import SCHEME, read_jsonl
from tests.support.versions import compared

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("environment")]

AUTO = {"positive": "positive"}
NOISE = np.random.default_rng(0).normal(size=400)
SCALE = {"annotation_type": "likert", "name": "stars", "labels": [*"12345"]}


def score_of(number, gap=2.5):
    return round(float(NOISE[number] + gap * (truth(number) == "positive")), 3)


def score_rows(count, score=score_of, judge="metric", **more):
    return [{"item_id": f"i{n}", "judge": judge, "score": score(n), **more} for n in range(count)]


def scored(count=100, labelled=60, scoring=AUTO, **config):
    return {
        "items": count,
        "verdicts": score_rows(count),
        "labels": label_rows(labelled),
        "scores": {"metric": scoring},
    } | config


def exported(client, run, kind):
    text = client.post(f"/runs/{run.id}/export/{kind}.csv", follow_redirects=True).text
    return list(csv.DictReader(io.StringIO(text.lstrip("\ufeff"))))


def test_a_fixed_threshold_gives_the_figures_of_scikit_learn(write_config):
    judge = blindcal.run(write_config(**scored(scoring=AUTO | {"threshold": 1}))).judge("metric")
    gold, scores = np.arange(60) % 2 == 0, np.array([score_of(n) for n in range(60)])
    assert judge.score.auroc.value == approx(roc_auc_score(gold, scores))
    assert judge.cohen_kappa.value == approx(cohen_kappa_score(gold, scores >= 1))
    assert (judge.score.threshold, judge.score.source) == (1, "fixed")
    assert len(judge.score.errors) > 5
    for row in judge.score.errors:
        said = scores >= row.threshold
        assert row.false_positives.rate.value == approx(said[~gold].mean())
        assert row.false_negatives.count == (~said[gold]).sum()
    assert [sum(each.counts) for each in judge.score.distributions] == [30, 30]


def test_judges_of_random_numbers_do_not_look_good(write_config):
    rng, names = np.random.default_rng(1), [f"noise-{n}" for n in range(20)]
    scores = {name: rng.random(40).tolist() for name in names}
    rows = [row for name in names for row in score_rows(40, scores[name].__getitem__, name)]
    config = scored(40, 40, verdicts=rows, scores=dict.fromkeys(names, AUTO))
    report = blindcal.run(write_config(**config))
    judges, gold = {name: report.judge(name) for name in names}, np.arange(40) % 2 == 0
    in_sample = [
        cohen_kappa_score(gold, np.array(scores[name]) >= judges[name].threshold) for name in names
    ]
    assert np.mean(in_sample) > 0.12
    assert np.mean([each.cohen_kappa.value for each in judges.values()]) < 0.05
    for judge, flattered in zip(judges.values(), in_sample, strict=True):
        assert judge.cohen_kappa.low <= flattered <= judge.cohen_kappa.high
        assert np.trace(judge.confusion.counts) / 40 == approx(judge.accuracy.value)
        assert judge.verdict.status != "pass"


def test_every_export_uses_the_one_threshold_and_shows_the_score(make_run, sign_in, environment):
    run, admin = make_run(**scored()), sign_in("admin")
    threshold = findings(run, close=True)["judges"]["metric"]["score"]["threshold"]

    def verdict(number):
        return "positive" if score_of(number) >= threshold else "negative"

    final, votes = exported(admin, run, "delivered"), exported(admin, run, "verdicts")
    assert [row["label"] for row in final] == [
        *map(truth, range(60)),
        *map(verdict, range(60, 100)),
    ]
    assert [row["verdict"] for row in votes] == [*map(verdict, range(100))]
    for rows in (final, votes):
        assert [float(row["score"]) for row in rows] == [*map(score_of, range(100))]
    wrong = exported(admin, run, "disagreements")
    assert wrong
    assert all(float(row["score"]) == score_of(int(row["item_id"][1:])) for row in wrong)
    lines = read_jsonl(next(environment.data_dir.rglob("llm_labels.jsonl")))
    assert [(e["modal_label"], e["score"]) for e in lines] == [
        (verdict(n), score_of(n)) for n in range(100)
    ]


def test_exported_verdicts_can_be_read_back(make_run, sign_in, write_config):
    run = make_run(**scored())
    before = findings(run, close=True)["judges"]["metric"]
    rows = exported(sign_in("admin"), run, "verdicts")
    config = write_config(**scored(verdicts=rows), folder="again", annotation_task_name="Again")
    assert blindcal.run(config).judge("metric").score.to_json() == before["score"]


def test_nan_and_text_are_missing_verdicts_that_are_counted(write_config):
    odd = {0: float("nan"), 1: "timeout", 2: None, 3: "inf", 4: "", 5: True}
    rows = score_rows(60, lambda n: odd.get(n, score_of(n)), reason="Because.")
    judge = blindcal.run(write_config(**scored(60, verdicts=rows))).judge("metric")
    assert (judge.score.auroc.n, judge.accuracy.n, judge.accuracy_all.n) == (54, 54, 60)
    assert (judge.funnel.unreadable, judge.judged_coverage.value) == (6, 0.9)


@pytest.mark.parametrize(("least", "status"), [(0.7, 0), (0.96, 3), (0.9999, 1)])
def test_the_gate_tests_auroc(write_config, invoke, least, status):
    assert invoke("run", write_config(**scored(200, 200))).exit_code == 0
    required = {"min_kappa": None, "min_auroc": least}
    result = invoke("gate", write_config(**scored(200, 200, requirements=required)))
    assert result.exit_code == status
    assert "AUROC is 0.9" in result.output


def test_a_new_threshold_is_a_judge_that_was_not_calibrated(write_config, invoke):
    invoke("run", write_config(**scored()))
    assert invoke("gate", write_config(**scored(scoring=AUTO | {"threshold": 9}))).exit_code == 4


def test_a_judge_of_labels_does_not_pass_on_an_auroc_that_it_lacks(write_config):
    rows = score_rows(60) + [
        {"item_id": f"i{n}", "judge": "words", "label": truth(n // 2)} for n in range(60)
    ]
    required = {"min_kappa": None, "min_auroc": 0.7}
    report = blindcal.run(write_config(**scored(60, verdicts=rows, requirements=required)))
    assert [report.judge(name).verdict.status for name in ("metric", "words")] == [
        "pass",
        "inconclusive",
    ]


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"labels": label_rows(60, label=lambda n: truth(n == 7))}, "“negative” has 1"),
        ({"verdicts": score_rows(100, lambda n: 0.5)}, "the same score"),
    ],
)
def test_without_a_threshold_there_is_no_verdict_and_a_reason(make_run, sign_in, change, why):
    required = {"min_kappa": None, "min_recall": {"negative": 0.1}}
    run, admin = make_run(**scored(requirements=required) | change), sign_in("admin")
    judge = findings(run, close=True)["judges"]["metric"]
    assert (judge["score"]["threshold"], judge["accuracy_all"]["value"]) == (None, None)
    assert judge["verdict"]["status"] == "inconclusive"
    assert why in judge["verdict"]["reasons"][0]
    assert {row["source"] for row in exported(admin, run, "delivered")} == {"people", "none"}


def test_a_score_that_runs_the_wrong_way_is_named_and_never_flipped(write_config):
    report = blindcal.run(write_config(**scored(scoring={"positive": "negative"})))
    found = report.to_dict()["schemes"]["sentiment"]
    assert found["judges"]["metric"]["score"]["auroc"]["high"] < 0.5
    assert "runs the wrong way" in found["watch_outs"][0]["text"]
    assert found["advice"][0]["action"] == "Check the positive label"


def test_held_out_items_are_judged_by_a_threshold_that_they_did_not_fit(
    make_run, sign_in, services
):
    sampling = {"sample_size": 80, "test_share": 0.5}
    run, admin = make_run(**scored(200, 0, sampling=sampling)), sign_in("admin")
    keys = {item_id: key for key, item_id in run.item_ids.items()}
    hidden = run.read(lambda session: holdout.items_for_opening(session, 1, keys)).values()
    numbers = [int(key[1:]) for key in hidden]

    def opinion(number):
        """On the held-out items, people are far stricter."""
        return truth(score_of(number) < (2.5 if number in numbers else 1))

    Person(admin, run).label(opinion)
    before = findings(run, close=True)["judges"]["metric"]
    assert before["score"]["threshold"] == approx(1, abs=0.3)
    open_holdout(services, run.row, "metric", "tester")
    tested = run.report["schemes"]["sentiment"]["judges"]["metric"]["sealed"]
    threshold = before["score"]["threshold"]
    assert (tested["score"]["threshold"], tested["score"]["source"]) == (threshold, "frozen")
    right = [opinion(n) == truth(score_of(n) < threshold) for n in numbers]
    assert tested["accuracy"]["value"] == approx(np.mean(right))
    assert np.mean(right) < 0.9
    assert (tested["score"]["distributions"], tested["score"]["errors"]) == ([], [])
    page = admin.get("/studies/1/report", follow_redirects=True).text
    assert "Kappa on the other items" in page

    larger = RunHandle(services, top_up(services, run.row, 100, "tester")).wait()
    Person(admin, larger).label(opinion)
    after = findings(larger, close=True)["judges"]["metric"]
    assert after["score"]["threshold"] != threshold
    assert after["sealed"] is None


def test_a_sample_stratified_on_scores_is_weighted_back(make_run, sign_in):
    def opinion(number):
        return truth(number % 10 > 0)

    def score(number):
        return float(NOISE[number] + 3 * (number % 10 == 0))

    sampling = {"strategy": "stratified", "sample_size": 120, "oversample": True}
    run = make_run(**scored(400, 0, verdicts=score_rows(400, score), sampling=sampling))
    numbers = [int(key[1:]) for key in Person(sign_in("admin"), run).label(opinion)]
    assert np.mean([n % 10 == 0 for n in numbers]) > 0.14
    judge = findings(run, close=True)["judges"]["metric"]
    assert run.report["run"]["sample"]["strata"] == 4
    rate, area = judge["rates"]["positive"]["corrected"], judge["score"]["auroc"]
    assert rate["low"] < 0.1 < rate["high"] < 0.2
    true_area = roc_auc_score(np.arange(400) % 10 == 0, [*map(score, range(400))])
    assert area["low"] < true_area <= area["high"]


def test_a_spot_check_tests_the_calibrated_threshold(make_run, sign_in):
    threshold = findings(make_run(**scored(200, 200)), close=True)["judges"]["metric"]["score"][
        "threshold"
    ]
    shifted = score_rows(200, lambda n: score_of(n) + 3)
    sampling = {"strategy": "spot_check", "spot_share": 0.2}
    check = make_run(**scored(200, 0, verdicts=shifted, sampling=sampling))
    assert len(check.sample) == 40
    Person(sign_in("admin"), check).label(truth)
    judge = findings(check, close=True)["judges"]["metric"]
    assert (judge["score"]["threshold"], judge["spot_check"]["outcome"]) == (threshold, "fell")


def test_scores_apply_only_to_the_questions_that_have_the_positive_label(write_config):
    other = SCHEME | {"name": "late", "labels": ["late", "early"]}
    answers = [{"item_id": f"i{n}", "scheme": "late", "label": "late"} for n in range(60)]
    config = scored(60, annotation_schemes=[SCHEME, other])
    config["verdicts"] += [row | {"judge": "metric"} for row in answers]
    config["labels"] += [row | {"rater": "sheet"} for row in answers]
    report = blindcal.run(write_config(**config))
    assert report.judge("metric", "sentiment").score.auroc.n == 60
    late = report.judge("metric", "late")
    assert (late.score, late.accuracy.value) == (None, 1)


def on_a_scale(**config):
    rows = score_rows(60, lambda n: n % 5 + NOISE[n]) + score_rows(60, NOISE.__getitem__, "chance")
    return {
        "items": 60,
        "annotation_schemes": [SCALE],
        "verdicts": rows,
        "labels": label_rows(60, label=lambda n: n % 5 + 1),
        "scores": {"metric": {}, "chance": {}},
    } | config


def test_on_a_scale_the_better_correlation_comes_first(write_config):
    report = blindcal.run(write_config(**on_a_scale()))
    assert {row["metric"] for row in report.summary()} == {"spearman"}
    assert (report.status, report.judge("metric").judged_coverage.value) == ("inconclusive", 1)
    assert "metric gives scores" in report.to_dict()["schemes"]["stars"]["advice"][0]["why"]


@pytest.mark.parametrize(
    "config",
    [
        scored(),
        scored(labelled=1),
        scored(verdicts=score_rows(100, lambda n: "NaN")),
        scored(verdicts=score_rows(100, lambda n: (-1) ** n * 1e308)),
        scored(scoring=AUTO | {"threshold": 50}),
        on_a_scale(),
        on_a_scale(verdicts=score_rows(60, lambda n: n * 1e306), scores={"metric": {}}),
        on_a_scale(requirements={"min_kappa": None}),
    ],
)
def test_every_page_of_the_study_opens(make_run, sign_in, config):
    run, admin = make_run(**config), sign_in("admin")
    make_report(run.services, run.id, "tester", close=True)
    admin.post("/reports/1")
    pages = {address: text for (_, address), text in crawl(admin, ["GET"]).items()}
    assert "What was counted" in pages["/reports/1"]
    assert not [at for at, text in pages.items() if text.startswith("5")]
    assert not [at for at, text in pages.items() if re.search(r"\bnan\b|score None", text)]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"scores": {"metrc": AUTO}}, "metrc is listed under .* The judges are: metric"),
        ({"scores": {"metric": {"positive": "good"}}}, "one of positive, negative"),
        ({"scores": {"metric": {}}}, "the label that a high score means"),
        ({"scores": {"metric": AUTO | {"threshold": "high"}}}, "a number, or auto"),
        ({"scores": {"metric": AUTO | {"threshold": float("nan")}}}, "a number, or auto"),
        ({"scores": {}}, "metric gives numbers in place of labels"),
        ({"scores": {}, "requirements": {"min_auroc": 0.8}}, "needs a judge that gives a score"),
        ({"annotation_schemes": [SCHEME | {"labels": ["positive", *"ab"]}]}, "two labels"),
        ({"annotation_schemes": [SCALE]}, "compared by rank"),
    ],
)
def test_a_wrong_config_names_its_cause(write_config, change, said):
    with pytest.raises(InputError, match=said):
        blindcal.run(write_config(**scored() | change))


def number_in(request):
    return int(re.findall(r"Order (\d+)", request.prompt)[-1])


def test_a_model_is_averaged_over_k_and_a_new_threshold_makes_no_call(worker, make_run, llm):
    calls = Counter()

    def answer(request):
        number = number_in(request)
        calls[number] += 1
        return json.dumps({"score": score_of(number) + (calls[number] - 2) / 2})

    llm.answer = answer
    config = {"items": 20, "labels": label_rows(20), "k_samples": 3}
    config["models"] = [llm.judge(max_concurrency=1)]
    run = make_run(**config, scores={"scripted": AUTO}).wait()
    assert [each.score for each in run.verdicts().values()] == approx([*map(score_of, range(20))])
    again = make_run(**config, scores={"scripted": AUTO | {"threshold": 1}}).wait()
    assert findings(again, close=True)["judges"]["scripted"]["score"]["threshold"] == 1
    assert len(llm.requests) == 60


def test_each_version_of_a_prompt_gets_its_own_threshold(worker, make_run, llm, sign_in, services):
    def answer(request):
        is_told = "out of 100" in request.prompt
        score = score_of(number_in(request), 9 if is_told else 0)
        return json.dumps({"score": 100 + score if is_told else score})

    llm.answer, admin = answer, sign_in("admin")
    config = {"items": 40, "labels": label_rows(40), "k_samples": 1, "scores": {"scripted": AUTO}}
    run = make_run(**config, models=[llm.judge()]).wait()
    findings(run, close=True)
    tried = admin.post(
        "/runs/1/improve?judge=scripted", data={"prompt": "Score out of 100: {item}"}
    )
    after = RunHandle(services, int(tried.location.rpartition("/")[2])).wait()
    change = compared(after).questions["sentiment"].change
    assert (change.outcome, change.figures[0][2].value) == ("better", 1)
    assert findings(after, close=True)["judges"]["scripted"]["score"]["threshold"] > 100
    assert len(crawl(admin, ["GET"])) > 20


@pytest.mark.parametrize(("shift", "status"), [(0, "pass"), (1.5, "stale")])
def test_a_judge_whose_scores_drift_is_stale(
    worker, make_run, llm, sign_in, services, shift, status
):
    rng, moved = np.random.default_rng(2), [0]

    def answer(request):
        score = score_of(number_in(request), 9) + moved[0] + rng.normal(0, 0.2)
        return json.dumps({"score": score})

    llm.answer, admin = answer, sign_in("admin")
    config = {"items": 40, "labels": label_rows(40), "k_samples": 2, "scores": {"scripted": AUTO}}
    run = make_run(**config, models=[llm.judge(max_concurrency=1)]).wait()
    findings(run, close=True)
    moved[0] = shift
    admin.post("/runs/1/drift", data={"judge": "scripted"})
    wait_until(lambda: run.has_concluded_its_drift_checks)
    judges = {"scripted": run.jobs[0].fingerprint}
    assert [each.status for each in gate(services, 1, run.row.settings, judges)] == [status]
