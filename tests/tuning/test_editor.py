"""The prompt editor, and the comparison of two versions."""

import html
import json
import re
import threading
from collections import Counter
from functools import partial

import pytest
from sqlalchemy import func, select

from blindcal.accounts.tokens import issue_token
from blindcal.exposure.models import Exposure
from blindcal.exposure.record import exposures_in, seen_among
from blindcal.overview.listing import with_runs
from blindcal.runs.results.reports import make_report
from blindcal.sampling import holdout
from blindcal.studies.models import Item
from blindcal.tuning import comparison
from tests.support.llm import Reply
from tests.support.processes import wait_until
from tests.support.runs import RunHandle, label_rows
from tests.support.standing import consenting
from tests.support.studies import make_items
from tests.support.versions import by_prompt, compared, number_in, reported_run

EDITOR = "/runs/1/improve?judge=scripted"


TRY = {"do": "try"}
MESSAGES = [
    {"role": "system", "content": "First, be strict.\r\nReply with a label."},
    {"role": "user", "content": [{"type": "text", "text": "Review: {text}"}]},
]


@pytest.fixture
def judged(worker, make_run, llm, sign_in):
    return partial(reported_run, make_run, llm, sign_in)


@pytest.fixture
def admin(sign_in):
    return sign_in("admin")


@pytest.fixture
def held(llm):
    """`held(count)`: after that many more calls, replies wait until the event is set."""
    go_on = threading.Event()

    def hold(count):
        last = len(llm.requests) + count
        llm.answer = lambda each: (each.number < last or go_on.wait(60)) and by_prompt(each)
        return go_on

    yield hold
    go_on.set()


def tried(admin, services, address=EDITOR, **form):
    location = admin.post(address, data=TRY | form).location
    return RunHandle(services, int(re.search(r"/runs/(\d+)/improve", location)[1]))


def states(page):
    cards = re.findall(r'data-state="(\w+)".*?Order (\d+)', page, flags=re.S)
    return {int(number): state for state, number in cards}


def exposures(run):
    return run.read(lambda session: session.scalar(select(func.count(Exposure.id))))


def listed(admin, address):
    return {int(each) for each in re.findall(r"Order (\d+)", consenting(admin, address).text)}


def test_a_comparison_lists_broken_still_wrong_and_fixed_items(judged, sign_in, services):
    judged()
    admin = sign_in("admin")
    admin.post(EDITOR, data={"prompt": "Second {item}"})
    RunHandle(services, 2).wait()
    assert listed(admin, "/runs/2/compare?show=broken") == {3, 9, 15, 21}
    assert listed(admin, "/runs/2/compare?show=still_wrong") == {0, 6, 12, 18}
    assert listed(admin, "/runs/2/compare?show=fixed") == {2, 4, 8, 10, 14, 16, 20, 22}
    assert "Because &lt;9&gt;" in consenting(admin, "/runs/2/compare?show=x&question=y").text


def test_neither_page_lists_a_held_out_item(judged, sign_in, services):
    run, admin = judged(test_share=0.5), sign_in("admin")
    admin.post(EDITOR, data={"prompt": "Second {item}"})
    RunHandle(services, 2).wait()
    pages = [EDITOR, *(f"/runs/2/compare?show={g}" for g in ("broken", "still_wrong", "fixed"))]
    shown = {f"i{number}" for page in pages for number in listed(admin, page)}
    keys = {item_id: key for key, item_id in run.item_ids.items()}
    held_out = run.read(lambda session: holdout.items_for_opening(session, 1, keys)).values()
    assert (len(held_out), bool(shown), shown & set(held_out)) == (12, True, set())


def test_a_refused_prompt_shows_the_mistakes_and_records_that(judged, sign_in):
    run = judged()
    page = sign_in("admin").post(EDITOR, data={"prompt": "First {item}"})
    assert page.status_code == 400
    assert "The prompt is unchanged" in page.text and "12 mistakes" in page.text
    seen = run.read(lambda session: exposures_in(session, 1))
    assert ("admin", "the disagreements") in [(each.person, each.what) for each in seen]


def test_items_turn_as_replies_arrive_with_one_record(judged, admin, services, held, llm):
    judged(k=2)
    consenting(admin, EDITOR)
    go_on = held(31)
    run = tried(admin, services, prompt="Second {item}")
    wait_until(lambda: run.jobs[0].answered == 31)
    votes = Counter(map(number_in, llm.requests[48 : 48 + 31]))
    final = {n: "fixed" if n % 3 else "still_wrong" for n in range(0, 24, 2)}
    final |= dict.fromkeys([3, 9, 15, 21], "broken")
    so_far = dict.fromkeys(range(0, 24, 2), "waiting")
    so_far |= {n: state for n, state in final.items() if votes[n] == 2}
    refresh = partial(admin.get, "/runs/2/improve", headers={"X-Refresh": "1"})
    assert states(refresh().text) == so_far
    assert len(run.read(lambda session: seen_among(session, select(Item.id), "admin"))) == 24
    before = exposures(run)
    assert "accuracy changed" not in refresh().text and exposures(run) == before
    go_on.set()
    assert run.wait().report["run"]["tuned_judges"] == ["scripted"]
    page = refresh().text
    assert "<strong>17 percentage points" in page and "Tuned" in page
    assert states(page) == final and exposures(run) > before


def test_a_version_under_way_shows_no_held_out_item(judged, admin, services, held):
    first = judged(judge={"prompt": "First {item}", "max_concurrency": 24}, test_share=0.5)
    held(23)
    run = tried(admin, services, prompt="Second {item}")
    wait_until(lambda: run.jobs[0].answered == 23)
    working = first.read(
        lambda s: holdout.open_items(s, 1, {v: k for k, v in run.item_ids.items()})
    )
    numbers = {int(key[1:]) for key in working.values()}
    assert {n for n in numbers if n % 2 == 0} <= listed(admin, "/runs/2/improve") <= numbers
    preview = admin.post(EDITOR, data={"do": "preview"}).text.partition('id="request"')[2]
    assert int(re.search(r"Order (\d+)", preview)[1]) in numbers
    hidden = min(set(range(0, 24, 2)) - numbers)
    refused = admin.post(EDITOR, data=TRY | {"examples": f"0:i{hidden}"})
    assert refused.status_code == 400 and "cannot be an example" in refused.text


def test_unlabelled_items_stay_hidden_and_one_consent_is_enough(judged, admin, services):
    first = judged(limit=12)
    admin.post("/runs/1/reopen")
    assert "Before you look" in admin.get(EDITOR).text
    assert "Before you look" in admin.post(EDITOR, data={"do": "preview"}).text
    labelled = {int(key[1:]) for key in compared(first).keys}
    assert len(labelled) == 12 and listed(admin, EDITOR) <= labelled
    run = tried(admin, services, prompt="Second {item}").wait()
    page = admin.get("/runs/2/improve").text
    assert set(states(page)) == {n for n in labelled if n % 2 == 0 or n % 3 == 0}
    assert not run.has_report and "Finish labelling" in page
    assert len(run.read(lambda session: seen_among(session, select(Item.id), "admin"))) == 12


def test_a_stopped_version_resumes_without_paying_twice(judged, admin, services, llm):
    judged(judge={"prompt": "First {item}", "max_concurrency": 1})
    llm.answer = lambda request: Reply(by_prompt(request), delay=0.1)
    run = tried(admin, services, prompt="Second {item}")
    wait_until(lambda: run.jobs[0].answered)
    page = admin.post("/runs/2/improve", data={"do": "stop"}, follow_redirects=True).text
    assert "Stopped" in page and "waiting" in states(page).values()
    llm.answer = by_prompt
    admin.post("/runs/2/improve", data={"do": "resume"})
    assert run.wait().has_report and len(llm.requests) <= 24 + 24 + 1  # one was in flight


def test_a_refused_key_shows_with_its_fix_which_leads_back(judged, admin, services, llm):
    judged()
    llm.answer = lambda request: Reply("No.", status=401)
    run = tried(admin, services, prompt="Second {item}").wait()
    page = admin.get("/runs/2/improve").text
    assert "Needs attention" in page and "key" in page
    (fix,) = re.findall(r'href="(/runs/2/limits[^"]*)"', page)
    llm.answer = by_prompt
    saved = admin.post(fix, data={"judge_calibration.models.0.api_key": "another"})
    assert saved.location == "/runs/2/improve"
    admin.post(saved.location, data={"do": "resume"})
    assert run.wait().has_report


def test_a_spent_budget_says_so(judged, admin, services, llm):
    judge = {"prompt": "First {item}", "price": {"input": 1, "output": 1}, "max_concurrency": 1}
    judged(judge=judge, config={"budget": 1})
    usage = {"prompt_tokens": 600_000, "completion_tokens": 0}
    choice = {"message": {"content": '{"label": "positive"}'}, "finish_reason": "stop"}
    llm.answer = lambda request: Reply(body={"choices": [choice], "usage": usage}, delay=0.2)
    tried(admin, services, prompt="Second {item}").wait()
    page = admin.get("/runs/2/improve").text
    assert "Raise the budget" in page and ">Resume<" not in page


def test_any_two_versions_compare_without_the_examples_of_either(judged, admin, services):
    first = judged()
    second = tried(admin, services, prompt="Second {item}", examples=["0:i2", "0:i4"]).wait()
    third = tried(admin, services, prompt="Third {item}").wait()
    (question,) = compared(third, against=second.id).questions.values()
    assert question.counts == {"fixed": 8} and question.change.change.n == 22
    assert question.change.change.value == pytest.approx(8 / 22)
    assert compared(first, against=third.id).questions["sentiment"].counts == {"broken": 12}
    assert admin.get(f"{EDITOR}&against=1").status_code == 400


@pytest.mark.parametrize("sample_only", [False, True])
def test_restoring_makes_a_version_the_latest_at_no_cost(judged, admin, services, llm, sample_only):
    first = judged(config={"sample_only": sample_only})
    consenting(admin, EDITOR)
    second = tried(admin, services, prompt="Second {item}").wait()
    for number, wanted in enumerate([first, second, first], 3):
        address = f"/runs/{wanted.id}/improve"
        restored = tried(admin, services, address, do="restore").wait()
        assert tried(admin, services, address, do="restore").id == restored.id == number
        assert restored.jobs[0].fingerprint == wanted.jobs[0].fingerprint
        assert restored.report["run"]["tuned_judges"] == (["scripted"] if wanted is second else [])
        study = first.read(lambda session: with_runs(session, [first.row.study]))[0]
        assert study.calibrated.run.id == restored.id
    assert len(llm.requests) == 48


def test_messages_are_edited_one_by_one_and_keep_their_roles(judged, admin, services, llm):
    judged(judge={"messages": MESSAGES})
    assert "Edit the messages" in consenting(admin, "/studies/1/improve").text
    assert "Improve this judge" in consenting(admin, "/reports/1").text
    page = consenting(admin, EDITOR).text
    assert "Message 1 (system)" in page and "Use as an example" not in page
    unchanged = {"message_1": MESSAGES[0]["content"], "message_2": "Review: {text}"}
    assert "is unchanged" in admin.post(EDITOR, data=TRY | unchanged).text
    refused = admin.post(EDITOR, data=TRY | {"message_2": "Nothing here"})
    assert "names no column" in refused.text and "Nothing here</textarea>" in refused.text
    warned = admin.post(EDITOR, data=TRY | {"message_2": "{text} {txet}"})
    assert "{txet} in the request" in warned.text and len(llm.requests) == 24

    run = tried(admin, services, **unchanged | {"message_2": "Third: {text}"}).wait()
    system, user = llm.requests[-1].body["messages"]
    assert system == MESSAGES[0] and user["role"] == "user"
    assert user["content"][0]["text"].startswith("Third: Order")
    assert compared(run).questions["sentiment"].counts == {"fixed": 12}


def test_the_preview_is_the_request_that_is_then_sent(judged, admin, services, llm):
    judged(judge={"prompt": "First {item}", "api_key": "very-secret"})
    consenting(admin, EDITOR)
    form = {"prompt": "Second {item}", "examples": "0:i2"}
    page = admin.post(EDITOR, data=form | {"do": "preview"}).text
    shown = html.unescape(re.search(r'<pre dir="ltr"[^>]*>(.*?)</pre>', page, re.S)[1])
    assert "very-secret" not in page and len(llm.requests) == 24
    tried(admin, services, **form).wait()
    assert json.loads(shown.partition("\n\n")[2]) in [each.body for each in llm.requests]


def test_a_program_tries_compares_and_restores(judged, admin, services):
    judged()
    with services.database.write() as session:
        headers = {"X-API-Key": issue_token(session, admin.user)}
    api = admin.application.test_client()
    get, post = (partial(each, headers=headers) for each in (api.get, api.post))
    assert len(get("/api/v1/runs/1/errors").json["questions"]["sentiment"]["errors"]) == 12
    for texts in ({"prompt": "{itme}"}, {"prompt": " "}, {"message_1": "x"}, {}):
        assert post("/api/v1/runs/1/versions", json={"texts": texts}).status_code == 400
    started = post("/api/v1/runs/1/versions", json={"texts": {"prompt": "Third {item}"}}).json
    RunHandle(services, started["id"]).wait()
    found = get("/api/v1/runs/2/errors").json
    question = found["questions"]["sentiment"]
    assert (found["tuned"], question["outcome"]) == (True, "better")
    assert question["accuracy_change"]["value"] == pytest.approx(0.5)
    assert post("/api/v1/runs/1/restore").json["id"] == 3
    versions = get("/api/v1/runs/2/versions").json["versions"]
    assert [each["texts"]["prompt"][:5] for each in versions] == ["First", "Third", "First"]


def test_each_type_of_question_has_its_kinds_of_error(worker, make_run, llm, admin, services):
    questions = {
        "better": ({"annotation_type": "pairwise"}, "A"),
        "stars": ({"annotation_type": "likert", "size": 5}, "3"),
        "tags": ({"annotation_type": "multiselect", "labels": ["red", "blue"]}, ["red"]),
    }
    llm.answer = lambda request: json.dumps(
        {"label": "5" if "stars" in request.prompt else "A", "labels": ["red", "blue"]}
    )
    run = make_run(
        items=[item | {"a": "One.", "b": "Two."} for item in make_items(3)],
        item_properties={"response_keys": ["a", "b"]},
        annotation_schemes=[own | {"name": name} for name, (own, _) in questions.items()],
        labels=[
            row | {"scheme": name, "label": label}
            for name, (_, label) in questions.items()
            for row in label_rows(3)
        ],
        models=[llm.judge()],
        k_samples=1,
    ).wait()
    make_report(services, run.id, "tester", close=True)
    tried(admin, services, prompt="Second {item}").wait()
    page = consenting(admin, "/runs/2/improve").text
    kinds = re.findall(r"</bdi> · ([^<]+)</h3>", page)
    assert kinds == ["The answer changes with the order", "Rated too high", "Extra labels"]
    assert page.count('data-state="still_wrong"') == 9


def test_no_more_items_are_judged_than_calls_are_made(judged, admin, services, held, monkeypatch):
    judged()
    go_on, compare = held(3), comparison.compare
    run = tried(admin, services, prompt="Second {item}")

    def after_more_replies(*given):
        go_on.set()
        run.wait()
        return compare(*given)

    monkeypatch.setattr(comparison, "compare", after_more_replies)
    page = admin.get("/runs/2/improve").text
    assert "Judged so far" in page and "24 of 24 calls made" in page


@pytest.mark.parametrize("share", [0, 0.25])
def test_the_hints_name_the_text_and_say_that_held_out_items_are_judged(judged, sign_in, share):
    judged(test_share=share)
    page = consenting(sign_in("admin"), EDITOR).text
    assert "write <code>{text}</code>" in page
    assert ("The held-out items are judged too" in page) == bool(share)
