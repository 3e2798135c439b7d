"""Adjudicated labels whose raters' labels change, and the way to the disputes."""

import json

import pytest

from blindcal.exports.tables import Exporter
from tests.runs.team import Person, findings
from tests.support.runs import RunHandle, label_rows, truth, verdict_rows

HUMAN = {"num_raters": 2, "gold": "majority"}


def wrong_on_first(number):
    return truth(number + (number == 0))


@pytest.fixture
def join(sign_in):
    return lambda run, name, role="annotator": Person(sign_in(role, name), run)


@pytest.fixture
def run(make_run, join):
    """Two raters differ on i0, where the judge and the first say positive."""
    run = make_run(verdicts=verdict_rows(), human=HUMAN)
    join(run, "first").label(truth)
    join(run, "second").label(wrong_on_first)
    return run


def adjudicate(umpire, label):
    umpire.client.post(umpire.first_dispute(), data={"value": json.dumps(label)})


def outcome(run: RunHandle):
    found = findings(run)
    return found["counts"]["adjudicated"], found["judges"]["recorded"]["accuracy"]["value"] == 1


def exported(run, kind):
    rows = run.read(lambda session: list(getattr(Exporter(session, run.row), kind)()))
    return [row for row in rows if row["item_id"] == "i0"]


def appoint(person, sign_in):
    form = {"role": "annotator", "adjudicates": person.run.row.study_id}
    sign_in("admin").post(f"/people/{person.client.user.id}", data=form)
    return person


def test_an_adjudicated_label_goes_back_for_review_when_raters_come_to_agree(run, join):
    umpire = join(run, "umpire", "admin")
    adjudicate(umpire, "negative")
    assert outcome(run) == (1, False)

    join(run, "second").answer("i0", "positive")
    assert outcome(run) == (0, True)
    assert [row["label"] for row in exported(run, "delivered")] == ["positive"]
    theirs = [row for row in exported(run, "labels") if row["rater"] == "umpire"]
    assert [(row["label"], row["status"]) for row in theirs] == [("negative", "superseded")]
    assert (
        "changed after the item was adjudicated" in umpire.client.get(umpire.first_dispute()).text
    )

    adjudicate(umpire, "negative")
    assert (outcome(run), umpire.first_dispute()) == ((1, False), None)
    assert "Order 0 " in umpire.client.get(f"{umpire.url}/adjudicate").text


def test_a_note_or_a_change_taken_back_leaves_the_adjudicated_label(run, join):
    adjudicate(join(run, "umpire", "admin"), "negative")
    second = join(run, "second")
    second.answer("i0", None)
    assert outcome(run)[0] == 0
    second.answer("i0", "negative", note="Sarcasm")
    assert outcome(run) == (1, False)


def test_a_corrected_file_of_labels_sends_an_adjudicated_label_back(make_run, join):
    def imported(second):
        labels = label_rows(rater="a") + label_rows(rater="b", label=second)
        return make_run(verdicts=verdict_rows(), human=HUMAN, labels=labels)

    first = imported(wrong_on_first)
    adjudicate(join(first, "umpire", "admin"), "negative")
    assert (outcome(imported(truth)), outcome(first)) == ((0, True), (1, False))


def test_an_appointed_adjudicator_is_led_to_the_disputes(run, join, sign_in):
    umpire = join(run, "umpire")
    assert "adjudicate" not in umpire.send()
    address = appoint(umpire, sign_in).send()["adjudicate"]
    assert "1 disagreement to decide" in umpire.client.get(address).text
    adjudicate(umpire, "positive")
    assert "adjudicate" not in umpire.send()


def test_the_way_to_the_disputes_tells_a_rater_nothing_of_other_labels(run, join, sign_in):
    second = appoint(join(run, "second"), sign_in)
    assert second.send()["adjudicate"] == second.answer("i0", "positive")["adjudicate"]
    assert second.first_dispute() is None
    assert "adjudicate" not in second.send()
