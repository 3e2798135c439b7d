"""What a reader is told of a held-out test, and what can be done after one."""

import pytest

from blindcal.sampling import holdout
from tests.runs.team import Person, findings
from tests.support.runs import RunHandle, truth, verdict_rows
from tests.support.standing import consenting, gate_of
from tests.tuning.test_tab import TAB, suggested


@pytest.fixture
def admin(sign_in):
    return sign_in("admin")


def opened(admin, run):
    admin.post(f"/runs/{run.id}/seal/open", data={"judge": "recorded"})
    return run.report["schemes"]["sentiment"]["judges"]["recorded"]


def held_out_numbers(run):
    ids = run.read(
        lambda session: holdout.items_for_opening(
            session, 1, {item: key for key, item in run.item_ids.items()}
        )
    )
    return sorted(int(key[1:]) for key in ids.values())


@pytest.mark.parametrize(
    ("gold", "used", "compared"),
    [("single", "first person’s label was used", 20), ("majority", "evenly split: 3.", 17)],
)
def test_disputed_held_out_labels_are_counted(make_run, sign_in, admin, gold, used, compared):
    run = make_run(
        items=40,
        verdicts=verdict_rows(40),
        sampling={"sample_size": 40, "test_share": 0.5},
        human={"num_raters": 2, "gold": gold},
    )
    slips = held_out_numbers(run)[:3]
    Person(sign_in("annotator", "one"), run).label(lambda n: truth(n + (n in slips)))
    other = sign_in("annotator", "two")
    Person(other, run).label(truth)
    queue = admin.get("/annotate/1/adjudicate").text
    assert "never shown disagreements on held-out items" in queue and ">Start<" not in queue

    findings(run, close=True)
    assert "People disagree on" not in str(run.report)
    judge = opened(admin, run)
    (warning,) = [each for each in judge["verdict"]["warnings"] if "held-out" in each]
    assert "on 3 of the 20 labelled held-out items" in warning and used in warning
    assert judge["sealed"]["accuracy"]["n"] == compared
    assert warning in str(gate_of(run)[0].reason)
    tab = consenting(admin, TAB).text
    assert "Reopen labelling" in tab and "Test on the held-out set" in tab


@pytest.fixture
def inconclusive(make_run, sign_in, admin):
    verdicts = verdict_rows(400, label=lambda n: truth(n + (n % 9 == 0)))
    run = make_run(items=400, verdicts=verdicts, sampling={"sample_size": 60, "test_share": 0.5})
    Person(sign_in("annotator"), run).label(truth)
    findings(run, close=True)
    verdict = opened(admin, run)["verdict"]
    assert verdict["status"] == "inconclusive"
    return verdict


def test_an_inconclusive_test_leads_to_a_larger_one(inconclusive, admin, services):
    assert "Only more held-out items can decide it" in inconclusive["reasons"][0]
    more = min(2 * inconclusive["labels_needed"], 340)
    assert suggested(admin) == [f"Add {more} items to the sample"]

    admin.post("/runs/1/top-up", data={"more": 20})
    larger = RunHandle(services, 2)
    Person(admin, larger).label(truth)
    assert findings(larger, close=True)["judges"]["recorded"]["sealed"] is None
    assert "Test on the held-out set" in consenting(admin, TAB).text
    assert opened(admin, larger)["sealed"]["accuracy"]["n"] == 40
    assert larger.report["run"]["seal"]["openings"] == 2


def test_an_old_test_does_not_decide_a_fresh_sample(inconclusive, admin, services):
    admin.post("/runs/1/fresh-sample")
    fresh = RunHandle(services, 2)
    Person(admin, fresh).label(lambda n: truth(n + 1))
    judge = findings(fresh, close=True)["judges"]["recorded"]
    assert (judge["sealed"], judge["verdict"]["status"]) == (None, "fail")


def test_the_buttons_after_an_inconclusive_test_do_not_overlap(
    inconclusive, sign_in_page, live_server
):
    page = sign_in_page("admin", "boss")
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto(live_server.url + TAB)
    left, right = (
        page.get_by_role("button", name=name).bounding_box()
        for name in ("Replace the set…", "items to the sample")
    )
    assert left["x"] + left["width"] <= right["x"]
