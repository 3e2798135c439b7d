"""What the pages and the report say once a judge, or the way that it is read, has changed."""

from tests.support.processes import wait_until
from tests.support.runs import RunHandle, label_rows
from tests.support.standing import consenting
from tests.web.test_wizard import WIZARD


def warnings_of(run):
    return " ".join(run.report["schemes"]["sentiment"]["warnings"])


def test_a_service_whose_scores_have_shifted(service, make_run, worker, sign_in, services):
    def scoring(shift):
        service.answer = lambda request: (0.4 if "awful" in request.prompt else 0.8) + shift

    scoring(0)
    config = {"items": 40, "labels": label_rows(40), "k_samples": 1, "models": [service.judge()]}
    run = make_run(**config, scores={"service": {"positive": "positive"}}).wait()
    admin, form = sign_in("admin"), {"judge": "service"}
    admin.post(f"/runs/{run.id}/close")
    scoring(-0.3)

    admin.post(f"{WIZARD}/from-run/{run.id}")
    page = admin.post(f"{WIZARD}/drafts/1/review", data={"do": "start"}, follow_redirects=True)
    assert "These are the settings of run 1" in page.text
    assert ">Recalibrate<" in consenting(admin, "/studies/1/improve").text
    admin.post(f"/runs/{run.id}/drift", data=form)
    wait_until(lambda: run.has_concluded_its_drift_checks)
    page = consenting(admin, "/studies/1/improve").text
    assert ("Shift in rank" in page, "New answers that differ" in page) == (True, False)

    admin.post(f"/runs/{run.id}/recalibrate", data=form)
    admin.post("/runs/2/start")
    again = RunHandle(services, 2).wait()
    admin.post("/runs/2/close")
    assert "is now 0.3. In run 1 it was 0.6." in warnings_of(again)
    assert "threshold" not in warnings_of(run)


def test_a_threshold_beyond_every_score_is_pointed_out(make_run, sign_in):
    verdicts = [{"item_id": f"i{n}", "judge": "j", "score": n / 12} for n in range(12)]
    scores = {"j": {"positive": "positive", "threshold": 50}}
    run = make_run(verdicts=verdicts, labels=label_rows(), scores=scores)
    sign_in("admin").post(f"/runs/{run.id}/close")
    assert "is 50, but its scores run from 0 to 0.916667" in warnings_of(run)


def test_mapping_a_judges_words_is_no_retry_and_no_tuning(service, make_run, worker, sign_in):
    service.answer = lambda request: "Nope" if "awful" in request.prompt else "positive"
    config = {"items": 8, "labels": label_rows(8), "k_samples": 1}
    first, admin = make_run(**config, models=[service.judge()]).wait(), sign_in("admin")
    assert "Nope" in admin.post(f"/runs/{first.id}/judges/1/reader", data={"do": "show"}).text
    run = make_run(**config, models=[service.judge(label_map={"Nope": "negative"})]).wait()
    admin.post(f"/runs/{run.id}/close")
    replies = run.report["schemes"]["sentiment"]["judges"]["service"]["replies"]
    assert (replies["asked_again"], replies["first_try_rate"]["value"]) == (0, 1)
    assert (run.report["run"]["tuned_judges"], len(service.requests)) == ([], 12)
