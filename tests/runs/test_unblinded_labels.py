"""People who label after they have seen the judge's answers."""

import pytest
from sqlalchemy import select

from blindcal.labelling.models import Queue
from blindcal.runs import lifecycle
from tests.runs.team import Person, findings
from tests.support.runs import truth, verdict_rows


@pytest.fixture
def join(sign_in):
    return lambda run, name, role="annotator": Person(sign_in(role, name), run)


@pytest.fixture
def run(make_run, join):
    """One of its twelve items has a label, and it has an interim report."""
    run = make_run(verdicts=verdict_rows())
    early = join(run, "early")
    answer = {"item": run.item_ids["i0"], "values": {run.row.scheme_ids[0]: truth(0)}}
    early.client.post(f"{early.url}/unsent", json={"answers": [answer | {"answered_at": 1}]})
    findings(run)
    return run


def download_verdicts(person):
    assert person.client.post("/reports/1/llm_labels.jsonl").status_code == 302


def progress(run):
    found = run.read(lambda session: lifecycle.labelling_progress(session, run.row))
    unfilled = select(Queue.unfilled).filter_by(id=run.row.queue_id)
    assert run.read(lambda session: session.scalar(unfilled)) == found.wanted - found.done
    return found.done, found.left_out


def test_unblinded_labels_take_no_place_in_the_queue(run, join):
    admin = join(run, "boss", "admin")
    download_verdicts(admin)
    assert {card["caveat"] for card in admin.send()["cards"]} == {"unblinded"}
    assert len(admin.label(truth)) == 11
    assert progress(run) == (1, 11)
    assert "Labels not counted: 11" in admin.client.get(f"/runs/{run.id}").text

    assert len(join(run, "ann").label(truth)) == 11
    assert progress(run) == (12, 11)
    counts = findings(run)["counts"]
    assert (counts["blind_labels"], counts["unblinded_labels"]) == (12, 11)


def test_items_held_before_the_download_go_to_others_too(run, join):
    admin = join(run, "boss", "admin")
    before = admin.send()
    download_verdicts(admin)
    sent = {"loaded": before["held"], "exposures": before["exposures"]}
    state = admin.client.post(f"{admin.url}/answers", json=sent).json
    assert state["caveats"] == {str(item): "unblinded" for item in before["held"]}
    assert len(join(run, "ann").label(truth)) == 11


@pytest.mark.parametrize(
    "later", [{"human": {"num_raters": 2}}, {"sampling": {"sample_size": 12, "seed": 5}}]
)
def test_unblinded_labels_take_no_place_for_a_later_run(run, make_run, join, later):
    admin = join(run, "boss", "admin")
    download_verdicts(admin)
    admin.label(truth, limit=5)
    second = make_run(**later)
    assert progress(second) == (1, 5)
    for name in ("ann", "bo"):
        join(second, name).label(truth)
    assert progress(second)[0] == 12 * second.row.settings.judge_calibration.human.num_raters


def test_a_label_that_the_report_fixed_is_announced_and_keeps_its_place(run, join):
    admin = join(run, "boss", "admin")
    (first,) = admin.label(truth, limit=1)
    admin.client.post("/reports/1")
    (card,) = admin.client.get(f"{admin.url}/earlier").json["cards"]
    assert card["caveat"] == "fixed"
    state = admin.answer(first, None)
    assert {card["caveat"] for card in state["cards"]} == {None}
    assert progress(run) == (2, 0)
