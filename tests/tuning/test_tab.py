"""A study's Improve tab."""

import re
import threading

import pytest
from playwright.sync_api import expect

from blindcal.sampling import holdout
from tests.runs.team import Person, findings
from tests.support.runs import RunHandle, label_rows, right_answer, truth, verdict_rows
from tests.support.standing import consenting

TAB = "/studies/1/improve"


def once_told(request):
    return right_answer(request) if "Read it closely" in request.prompt else '{"label": "positive"}'


def suggested(admin, address=TAB):
    page = re.sub("<dialog.*?</dialog>", "", consenting(admin, address).text, flags=re.S)
    return re.findall(r'class="button primary"[^>]*>([^<]+)', page)


@pytest.fixture
def held_out(make_run, sign_in):
    sampling = {"sample_size": 50, "test_share": 0.2}
    run = make_run(items=80, verdicts=verdict_rows(80), sampling=sampling)
    Person(sign_in("annotator"), run).label(truth)
    findings(run, close=True)
    return lambda: run.read(lambda session: holdout.state_of(session, 1, run.row.sample_id))


def test_before_any_report_it_says_what_is_missing(make_run, sign_in):
    make_run(verdicts=verdict_rows())
    assert "No judge has a report yet" in sign_in("admin").get(TAB).text
    assert sign_in("researcher").get(TAB).status_code == 403


def test_it_asks_before_showing_results_to_an_admin_who_may_still_label(make_run, sign_in):
    run = make_run(verdicts=verdict_rows(), labels=label_rows(4), sampling={"sample_size": 12})
    findings(run)
    page = sign_in("admin").get(TAB).text
    assert "Before you look" in page and "data-standing" not in page


def test_a_recorded_judge_is_offered_nothing_that_needs_a_call(held_out, sign_in):
    page = sign_in("admin").get(TAB).text
    assert "no prompt that Blindcal can edit" in page
    assert not re.search("Edit the prompt|Check for drift|Label the rest|spot check", page)


@pytest.mark.parametrize(
    ("label", "first"), [(truth, "0"), (lambda n: truth(n + (n % 5 < 3)), "−0.4")]
)
def test_the_bars_have_a_scale_that_holds_a_negative_kappa(make_run, sign_in, label, first):
    run = make_run(items=200, verdicts=verdict_rows(200, label=label), labels=label_rows(200))
    findings(run, close=True)
    page = consenting(sign_in("admin"), TAB).text
    ticks = {text: float(x) for x, text in re.findall(r'<text x="([\d.]+)%"[^>]*>([^<]+)', page)}
    assert (ticks[first], ticks["1"]) == (0, 100) and "Required: 0.60" in page
    dot = float(re.search(r'<circle cx="([\d.]+)%', page)[1])
    kappa = (dot - ticks["0"]) / (100 - ticks["0"])
    assert kappa == pytest.approx(1 if label is truth else -0.2, abs=0.01)


def test_the_one_primary_button_follows_the_chosen_version(
    worker, make_run, llm, sign_in, services
):
    llm.answer, admin = once_told, sign_in("admin")
    study = {"items": 150, "k_samples": 1, "sample_only": True, "sampling": {"sample_size": 50}}
    run = make_run(models=[llm.judge()], **study).wait()
    Person(sign_in("annotator"), run).label(truth)
    findings(run, close=True)
    assert suggested(admin) == ["Edit the prompt"]

    admin.post("/runs/1/improve?judge=scripted", data={"prompt": "Read it closely. {item}"})
    tuned = RunHandle(services, 2).wait()
    assert 'data-run="2"' in consenting(admin, TAB).text
    findings(tuned, close=True)
    assert suggested(admin) == ["Draw a fresh sample"]
    assert suggested(admin, f"{TAB}?run=1&judge=scripted") == ["Edit the prompt"]

    admin.post(admin.post("/runs/2/fresh-sample").location + "/start")
    fresh = RunHandle(services, 3).wait()
    Person(sign_in("annotator"), fresh).label(truth)
    findings(fresh, close=True)
    assert suggested(admin, f"{TAB}?run=9&judge=gone") == ["Label the rest with this judge"]


def test_opening_and_replacing_the_held_out_set_ask_first(held_out, sign_in_page, live_server):
    page = sign_in_page("admin")
    for button, field, after in (
        ("Test on the held-out set", "openings", 1),
        ("Replace the set", "retired", 10),
    ):
        page.goto(live_server.url + TAB)
        page.get_by_role("button", name=f"{button}…").click()
        expect(page.get_by_role("dialog")).to_contain_text("This cannot be undone.")
        assert getattr(held_out(), field) == 0
        page.get_by_role("button", name=button, exact=True).click()
        page.wait_for_url(lambda address: TAB not in address)
        assert getattr(held_out(), field) == after


def test_a_drift_check_is_stopped_resumed_and_finished_without_a_reload(
    worker, make_run, llm, sign_in_page, live_server
):
    llm.answer, may_answer = right_answer, threading.Event()
    run = make_run(items=20, labels=label_rows(20), models=[llm.judge()], k_samples=2).wait()
    findings(run, close=True)
    llm.answer = lambda request: may_answer.wait(60) and right_answer(request)
    page = sign_in_page("admin")
    page.goto(live_server.url + TAB)
    page.get_by_role("button", name="Check for drift…").click()
    page.get_by_role("button", name="Check for drift", exact=True).click()
    page.get_by_role("button", name="Stop checking").click()
    page.get_by_role("button", name="Resume the check").click()
    expect(page.get_by_role("button", name="Stop checking")).to_be_visible()
    expect(page.locator("#drift")).to_contain_text("0 of 40 calls made")
    may_answer.set()
    expect(page.locator("#drift")).to_contain_text("No drift found")
    expect(page.locator("[data-live]")).to_have_count(0)
    polls = []
    page.on("request", polls.append)
    page.wait_for_timeout(3500)
    assert polls == []
