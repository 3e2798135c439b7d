"""From the editor to the result, in a study whose items are all sampled and labelled."""

import io
import json
import re
import threading

import pytest

from blindcal.exports.columns import FINAL_LABEL_COLUMNS
from blindcal.exports.tables import EXPORTS
from tests.runs.team import Person, findings
from tests.support.runs import RunHandle, right_answer, truth
from tests.support.standing import consenting
from tests.support.studies import make_items
from tests.web.test_wizard import WIZARD

EDITOR, TAB = "/runs/1/improve?judge=scripted", "/studies/1/improve"
BETTER = {"prompt": "Read it closely. {item}"}


def once_told(request):
    return right_answer(request) if "Read it closely" in request.prompt else '{"label": "positive"}'


def primary(response):
    page = re.sub("<dialog.*?</dialog>", "", response.text, flags=re.S)
    return re.findall(r'class="button primary"[^>]*>([^<]+)', page)


@pytest.fixture
def admin(sign_in):
    return sign_in("admin")


@pytest.fixture
def reported(worker, make_run, llm, sign_in):
    def start(items=40, k=1, judge=None, limit=None, **sampling):
        llm.answer, sampling = once_told, {"sample_size": 40, **sampling}
        models = [llm.judge(**judge or {})]
        run = make_run(items=items, models=models, k_samples=k, sampling=sampling).wait()
        Person(sign_in("annotator"), run).label(truth, **{"limit": limit} if limit else {})
        findings(run, close=True)
        return run

    return start


@pytest.fixture
def tried(reported, admin, services):
    def start(**study):
        reported(**study)
        admin.post(EDITOR, data=BETTER)
        return RunHandle(services, 2).wait()

    return start


def test_the_editor_counts_the_calls_that_are_then_made(reported, admin, llm, services):
    reported(items=50, k=3, judge={"price": {"input": 1000, "output": 1000}}, test_share=0.25)
    page, before = consenting(admin, EDITOR).text, len(llm.requests)
    assert re.search(r"40 items ·\s+120 calls", page)
    cost = float(re.search(r">costs about ([\d.]+)<", page)[1])
    admin.post(EDITOR, data=BETTER)
    (job,) = RunHandle(services, 2).wait().jobs
    assert len(llm.requests) - before == 120
    assert cost == pytest.approx(job.spent, rel=0.5)


def test_trying_a_version_leads_to_the_comparison_and_its_report(reported, admin, llm, services):
    reported()
    may_answer = threading.Event()
    llm.answer = lambda request: may_answer.wait(60) and once_told(request)
    judging = admin.post(EDITOR, data=BETTER, follow_redirects=True)
    may_answer.set()
    assert "The new version is judging 40 items" in judging.text
    assert "no new labels are needed" in judging.text and primary(judging) == []

    run = RunHandle(services, 2).wait()
    assert run.row.phase == "REPORT"
    result = admin.post("/runs/2/close", data={"then": "compare"}, follow_redirects=True)
    assert "Run 2 compared with run 1" in result.text
    assert admin.get("/studies/1/report").location == "/reports/2"


@pytest.mark.parametrize("items", [40, 47])
def test_export_offers_to_label_the_rest_only_if_there_is_one(tried, admin, items):
    findings(tried(items=items), close=True)
    page = admin.get("/studies/1/export").text
    assert ("Label the rest" in page) == ("7 items have no verdict" in page) == (items == 47)
    assert "<code>canary</code>" in page


def test_new_items_are_confirmed_on_a_sample_of_their_own(tried, admin, services):
    before = tried()
    findings(before, close=True)
    assert primary(consenting(admin, TAB)) == ["Add new items"]
    first = admin.post(f"{WIZARD}/from-run/2", data={"sample": "fresh"}, follow_redirects=True)
    assert "Add a file of new items" in first.text
    assert first.text.index('type="file"') < first.text.index("More settings")
    more = "\n".join(map(json.dumps, make_items(55)[40:]))
    file = io.BytesIO(more.encode()), "more.jsonl"
    admin.post(first.request.path, data={"data_files": file})
    page = admin.post(f"{WIZARD}/drafts/1/review", data={"do": "start"}, follow_redirects=True)
    assert page.request.path == "/studies/1", page.text
    after = RunHandle(services, 3)
    assert (len(after.sample), after.sample & before.sample) == (15, set())


def test_a_run_that_needs_no_labels_hides_no_result(tried, admin):
    tried()
    assert "Before you look" not in admin.get(TAB).text
    assert "Hidden" not in admin.get("/").text


def test_results_stay_hidden_while_another_sample_is_labelled(tried, admin):
    tried(items=60)
    admin.post(admin.post("/runs/1/fresh-sample").location + "/start")
    assert "Hidden" in admin.get("/").text
    admin.post("/runs/2/close", data={"then": "compare"})
    assert "Hidden" in admin.get("/").text


def test_results_stay_hidden_where_labelling_was_closed_early(tried, admin):
    tried(limit=20)
    assert primary(admin.get("/runs/2")) == ["Label items"]
    assert "Before you look" in admin.get(TAB).text


def test_reopening_a_new_version_is_labelling(tried, admin):
    findings(tried(), close=True)
    admin.post("/runs/2/reopen")
    assert "Hidden" in admin.get("/").text and "Labelling" in admin.get("/").text


def test_no_run_is_made_to_label_the_rest_of_nothing(tried, admin):
    findings(tried(test_share=0.25), close=True)
    assert "Label the rest" not in consenting(admin, TAB).text
    assert admin.post("/runs/2/label-the-rest", data={"judge": "scripted"}).location == "/runs/2"


def test_new_items_are_asked_for_once_the_samples_have_used_them_all(tried, admin, services):
    findings(tried(items=60), close=True)
    assert primary(consenting(admin, TAB)) == ["Draw a fresh sample"]
    admin.post("/runs/2/fresh-sample")
    assert primary(consenting(admin, TAB)) == ["Add new items"]


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_the_final_labels_are_downloaded_under_that_name(reported, admin, suffix):
    reported()
    file = consenting(admin, f"/runs/1/export/delivered.{suffix}")
    assert file.headers["Content-Disposition"] == f"attachment; filename=final-labels.{suffix}"


def test_every_column_of_the_final_labels_is_explained():
    explained = [name for names in FINAL_LABEL_COLUMNS for name in names]
    assert sorted(explained) == sorted(EXPORTS["delivered"].columns.split())
