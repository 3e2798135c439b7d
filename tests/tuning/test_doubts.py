"""Sending a doubtful human label to adjudication."""

import json
import re

import pytest
from playwright.sync_api import expect
from sqlalchemy import update

from blindcal.accounts.models import Membership
from blindcal.errors import InputError
from blindcal.runs.lifecycle import finish
from blindcal.sampling import holdout
from blindcal.tuning.doubts import doubts_of
from tests.runs.team import Person, findings
from tests.support.runs import truth
from tests.support.standing import consenting, exported

MISLABELLED = range(8)


@pytest.fixture
def reported(worker, make_run, llm, sign_in):
    """The judge is always right, and the one rater is wrong on the first eight items."""

    def start(**sampling):
        def answer(request):
            number = int(re.findall(r"Order (\d+)", request.prompt)[-1])
            return json.dumps({"reason": "VERDICT-MARKER", "label": truth(number)})

        llm.answer = answer
        sampling = {"sample_size": 40, **sampling}
        run = make_run(items=40, models=[llm.judge()], k_samples=1, sampling=sampling).wait()
        Person(sign_in("annotator"), run).label(lambda n: truth(n + (n in MISLABELLED)))
        findings(run, close=True)
        return run, sign_in("admin")

    return start


@pytest.fixture
def adjudicator(sign_in, services):
    def appoint():
        client = sign_in("annotator", "second")
        with services.database.write() as session:
            theirs = update(Membership).filter_by(user_id=client.user.id)
            session.execute(theirs.values(adjudicates=True))
        return client

    return appoint


def doubt(admin, number, action="send"):
    return admin.post(f"/runs/1/doubts?scheme=sentiment&item=i{number}", data={"action": action})


def page_of(run, number):
    return f"/annotate/1/adjudicate/{run.item_ids[f'i{number}']}/{run.row.scheme_ids[0]}"


def decide(client, run, number, label):
    return client.post(page_of(run, number), data={"value": json.dumps(label)}).status_code


def state(run):
    return run.read(lambda session: doubts_of(session, run.row))


def test_a_pass_that_rests_on_changed_labels_is_counted_and_warned_of(reported, adjudicator):
    (run, admin), second = reported(), adjudicator()
    before = findings(run)["judges"]["scripted"]
    assert before["verdict"]["status"] != "pass" and "before_doubts" not in before
    for number in (*MISLABELLED, 0, 20, 21):
        sent = doubt(admin, number).json
    assert "Sent to adjudication" in sent["button"]
    assert "10 doubted labels" in sent["status"] and "second" in sent["status"]
    for address in ("/annotate", "/annotate/1"):
        assert "/annotate/1/adjudicate?queue=1" in second.get(address).text
    page = second.get(page_of(run, 0)).text
    assert "second look" in page and "VERDICT-MARKER" not in page and "scripted" not in page
    assert {decide(second, run, n, truth(n)) for n in (*MISLABELLED, 20)} == {302}
    assert "9 labels have arrived or changed" in admin.get("/runs/1").text

    after = findings(run)
    judge = after["judges"]["scripted"]
    assert after["doubts"] == {"sent": 10, "waiting": 1, "changed": 8, "changed_unblinded": 0}
    assert (judge["accuracy"]["value"], judge["verdict"]["status"]) == (1, "pass")
    assert judge["before_doubts"]["cohen_kappa"] == before["cohen_kappa"]
    assert "passes only because 8 human labels" in judge["verdict"]["warnings"][0]
    assert (
        "Labels doubted after a verdict"
        in consenting(admin, admin.get("/runs/1/report").location).text
    )
    for kind in ("delivered", "labels"):
        fates = {row["item_id"]: row.get("doubt") for row in exported(admin, run, kind)}
        assert [fates[f"i{n}"] for n in (0, 20, 21, 22)] == ["changed", "kept", "waiting", None]
    assert state(run).since_report == 0


def test_someone_who_saw_the_verdict_changes_the_final_label_and_no_figure(reported, adjudicator):
    run, admin = reported()
    before = findings(run)["judges"]["scripted"]
    assert "Nobody can do that yet" in doubt(admin, 0).json["status"]
    assert "not into the judge’s figures" in admin.get(page_of(run, 0)).text
    assert decide(admin, run, 0, truth(0)) == 302
    after = findings(run)
    assert after["doubts"] == {"sent": 1, "waiting": 0, "changed": 0, "changed_unblinded": 1}
    assert after["judges"]["scripted"]["cohen_kappa"] == before["cohen_kappa"]
    final = exported(admin, run, "delivered")[0]
    assert (final["label"], final["doubt"]) == (truth(0), "changed_unblinded")
    own = [row for row in exported(admin, run, "labels") if row["rater"] == "admin"]
    assert [(row["status"], row["blindness"]) for row in own] == [("revision", "unblinded")]

    assert decide(adjudicator(), run, 0, truth(1)) == 302
    assert decide(admin, run, 0, truth(0)) == 400
    final = exported(admin, run, "delivered")[0]
    assert (final["label"], final["doubt"]) == (truth(1), "kept")


def test_a_label_can_be_withdrawn_until_it_is_decided(reported, adjudicator):
    (run, admin), second = reported(), adjudicator()
    for action in ("send", "send", "withdraw", "withdraw"):
        assert doubt(admin, 0, action).status_code == 200
    assert decide(second, run, 0, truth(0)) == 400
    assert "doubts" not in findings(run) and "doubt" not in exported(admin, run, "delivered")[0]
    doubt(admin, 0)
    decide(second, run, 0, truth(1))
    assert "cannot be withdrawn" in doubt(admin, 0, "withdraw").json["problem"]


def test_a_held_out_item_is_refused_like_one_that_does_not_exist(reported):
    run, admin = reported(test_share=0.5)
    numbers = {item_id: int(key[1:]) for key, item_id in run.item_ids.items()}
    held_out = run.read(lambda session: holdout.items_for_opening(session, 1, numbers))
    for number in (min(held_out.values()), 999):
        assert "has no human label for the item" in doubt(admin, number).json["problem"]
    assert state(run).states == {}


def test_a_finished_run_is_reported_again_only_for_a_decided_label(reported, adjudicator):
    run, admin = reported()
    finish(run.services, run.id, "admin")
    doubt(admin, 0)
    with pytest.raises(InputError, match="before the run is completed"):
        findings(run)
    decide(adjudicator(), run, 0, truth(0))
    assert "Build the report again" in admin.get("/runs/1").text
    assert admin.post("/runs/1/report").status_code == 302
    assert run.report["schemes"]["sentiment"]["doubts"]["changed"] == 1


def test_a_double_click_sends_once_without_a_new_page(reported, sign_in_page, live_server):
    run, _ = reported()
    page = sign_in_page("admin", "boss")
    page.goto(f"{live_server.url}/runs/1/improve?judge=scripted")
    page.evaluate("window.isSamePage = true")
    page.get_by_role("button", name="Doubt the human label").first.dblclick(delay=200)
    expect(page.locator("#doubts")).to_contain_text("1 doubted label is waiting")
    assert list(state(run).states.values()) == ["sent"]
    page.get_by_role("button", name="Withdraw").click()
    expect(page.locator("#doubts")).to_be_empty()
    assert state(run).states == {} and page.evaluate("window.isSamePage")
