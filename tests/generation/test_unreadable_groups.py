"""Unreadable replies are grouped with their fix, and a label map reads them again for free."""

import pytest
from playwright.sync_api import expect
from sqlalchemy import select

from blindcal.exposure.models import Exposure, Sighting
from blindcal.generation.models import Reply, StoredRequest
from blindcal.sampling import holdout
from tests.runs.team import findings
from tests.support.crawl import crawl
from tests.support.runs import RunHandle, label_rows, right_answer

LETTERS = {"Q": "positive", "Z": "negative"}
GROUPS = "/api/v1/runs/1/unreadable/groups"


def letters(request):
    return f"MARKER, on the whole.\nVerdict: {'Z' if 'awful' in request.prompt else 'Q'}"


@pytest.fixture
def lettered(worker, make_run, llm):
    """Every call is made, and the judge is paused."""
    llm.answer = letters
    run = make_run(items=5, models=[llm.judge()], k_samples=1).wait()
    llm.requests.clear()
    return run


def seen_by(run):
    return run.read(lambda session: session.scalars(select(Exposure.person)).all())


def labels_of(run):
    return [verdict.label for verdict in run.wait().verdicts().values()]


def test_the_page_hides_the_replies_until_asked_and_rereads_them_without_a_call(
    lettered, llm, services, sign_in_page, live_server
):
    page = sign_in_page("admin")
    page.goto(f"{live_server.url}/runs/1")
    page.click("text=Fix the unreadable replies")
    expect(page.locator("#groups")).to_contain_text("5 replies")
    assert ("MARKER" in page.content(), seen_by(lettered)) == (False, [])

    page.click("button:text('Show the replies')")
    expect(page.locator("#groups pre")).to_contain_text(["Verdict: Q", "Verdict: Z"])
    expect(page.locator("#label_map")).to_have_value("Q = \nZ = ")
    assert seen_by(lettered) == ["admin"]
    assert len(lettered.read(lambda session: session.scalars(select(Sighting)).all())) == 2

    for typed, problem in [
        ("Q = \nZ = ", "Nothing has changed"),
        ("Q = good", "not a label of any question"),
        ("Q positive", "then =, then the label"),
        ("Q = positive\nq = negative", "two meanings"),
        ("X = positive", "finds no answer"),
    ]:
        page.fill("#label_map", typed)
        page.click("text=Read the replies again")
        expect(page.locator(".problem")).to_contain_text(problem)
        expect(page.locator("#label_map")).to_have_value(typed)

    page.fill("#label_map", "Q = positive\nZ: Negative")
    page.click("text=Read the replies again")
    expect(page.locator("#next")).to_contain_text("Label the sample", timeout=60_000)
    assert labels_of(RunHandle(services, 2)) == ["positive", "negative"] * 2 + ["positive"]
    assert llm.requests == []


def test_no_page_quotes_a_reply_unasked(lettered, sign_in):
    pages = crawl(sign_in("admin"), ["GET"])
    assert "label_map" in pages["GET", GROUPS]
    assert "MARKER" not in "".join(pages.values())
    assert sign_in("annotator").get(f"{GROUPS}?unblind=true").status_code == 403
    assert seen_by(lettered) == []


def test_the_api_groups_the_replies_and_rereads_them_without_a_call(
    lettered, llm, sign_in, services
):
    admin = sign_in("admin")
    (blind,) = admin.get(GROUPS).json["groups"]
    assert (blind["replies"], blind["word"], blind["example"]) == (5, None, None)
    shown = admin.get(f"{GROUPS}?unblind=true").json["groups"]
    assert [(each["word"], each["replies"]) for each in shown] == [("Q", 3), ("Z", 2)]
    assert seen_by(lettered) == ["admin"]

    def reread(**body):
        return admin.post("/api/v1/runs/1/reread", json={"judge": "scripted"} | body)

    assert "not a label" in reread(label_map={"Q": "good"}).json["error"]
    new = RunHandle(services, reread(label_map=LETTERS).json["id"])
    assert (labels_of(new)[:2], llm.requests) == (["positive", "negative"], [])


def test_the_command_groups_the_replies_and_rereads_them_without_a_call(
    blindcal, write_config, llm
):
    def config(**more):
        return write_config(items=5, models=[llm.judge(**more)], k_samples=1)

    llm.answer = letters
    paused = blindcal("run", config())
    assert "5 unreadable replies (answer is not one of the labels)" in paused.stderr
    assert ("label_map" in paused.stderr, "MARKER" in paused.output) == (True, False)

    llm.requests.clear()
    shown = blindcal("run", config(), "--show-unreadable").stderr
    assert ("3 unreadable replies" in shown, "If “Z” stands for a label" in shown) == (True, True)
    assert (blindcal("run", config(label_map=LETTERS)).returncode, llm.requests) == (0, [])


def test_a_reply_about_a_held_out_item_is_counted_but_never_quoted(worker, make_run, llm, sign_in):
    llm.answer = lambda request: right_answer(request) if request.number < 1 else "Hm"
    sampling = {"sample_size": 20, "test_share": 0.5}
    run = make_run(items=20, models=[llm.judge(max_concurrency=1)], k_samples=1, sampling=sampling)
    ids = set(run.wait().item_ids.values())
    held_out = ids - run.read(lambda session: holdout.open_ids(session, run.row.study_id, ids))
    with run.services.database.write() as session:
        for reply, item_id in session.execute(
            select(Reply, StoredRequest.item_id).join(
                StoredRequest, StoredRequest.request_hash == Reply.request_hash
            )
        ):
            if reply.attempt:
                reply.text = "Verdict: MARKER" if item_id in held_out else "Verdict: Q"
    groups = sign_in("admin").get(f"{GROUPS}?unblind=true")
    assert (len(held_out), sum(each["replies"] for each in groups.json["groups"])) == (10, 19)
    assert ("Verdict: Q" in groups.text, "MARKER" in groups.text) == (True, False)


def test_a_judge_that_replies_with_numbers_is_pointed_to_scores(worker, make_run, llm):
    llm.answer = lambda request: "Score: 0.8"
    run = make_run(items=5, models=[llm.judge()], k_samples=1).wait()
    assert "list the judge under scores" in run.jobs[0].problem


def test_the_report_gives_each_cause_with_its_fix(worker, make_run, llm):
    llm.answer = lambda request: "Verdict: Q" if 2 < request.number < 11 else right_answer(request)
    run = make_run(models=[llm.judge(max_concurrency=1)], k_samples=1, labels=label_rows()).wait()
    findings(run, close=True)
    caveats = " ".join(run.report["schemes"]["sentiment"]["warnings"])
    assert "4 of the 12 votes of scripted cannot be read (answer is not one of the" in caveats
    assert "label_map" in caveats


def test_replies_that_an_earlier_label_map_read_are_listed_once_it_is_gone(
    worker, make_run, llm, sign_in
):
    llm.answer = letters
    make_run(items=6, models=[llm.judge(label_map=LETTERS)], k_samples=1).wait()
    make_run(items=6, models=[llm.judge(label_map={"Q": "positive"})], k_samples=1).wait()
    groups = sign_in("admin").get("/api/v1/runs/2/unreadable/groups?unblind=true").json["groups"]
    assert ([(each["word"], each["replies"]) for each in groups], len(llm.requests)) == (
        [("Z", 3)],
        6,
    )


@pytest.mark.parametrize(
    ("label_map", "problem"),
    [
        (
            "{Y: positive, yes: positive, true: Positive, 1: positive, null: negative}",
            "",
        ),
        ("{positive: Y}", "maps “positive” to “Y”, which is not a label"),
        ("{1: positive, 1.0: negative}", "two meanings"),
    ],
)
def test_check_reads_a_label_map_as_typed(invoke, write_config, llm, label_map, problem):
    config = write_config(models=[llm.judge(label_map="TYPED")])
    config.write_text(config.read_text().replace('"TYPED"', label_map).replace("TYPED", label_map))
    checked = invoke("check", config)
    assert (checked.exit_code, problem in checked.output) == (2 if problem else 0, True)


def test_the_count_of_unreadable_replies_includes_those_that_were_reused(
    worker, make_run, llm, sign_in
):
    def answer(request):
        is_odd = any(f"Order {n} " in request.prompt for n in (1, 5, 7))
        return "Hmm." if is_odd else right_answer(request)

    llm.answer = answer
    make_run(items=3, models=[llm.judge()], k_samples=1).wait()
    run = make_run(items=10, models=[llm.judge()], k_samples=1).wait()
    assert run.jobs[0].tally.votes == 7
    assert "3 of 10 replies cannot be read" in sign_in("admin").get(f"/runs/{run.id}").text
