import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import func, select, update

from blindcal.db.base import now
from blindcal.labelling.models import Assignment, AssignmentState, Label


def lapse_leases(database):
    with database.write() as session:
        held = update(Assignment).filter_by(state=AssignmentState.HELD)
        session.execute(held.values(lease_ends=now() - timedelta(seconds=1)))


def test_each_person_gets_every_item_once_in_an_order_of_their_own(open_study, sign_in):
    study = open_study(12, raters=2)
    first, second = (study.label_all(sign_in("annotator", name)) for name in ("ann", "bo"))
    assert sorted(first) == sorted(second) == study.items
    assert len({tuple(first), tuple(second), tuple(study.items)}) == 3
    assert study.progress().complete
    assert study.progress().by_rater == {"ann": 12, "bo": 12}


def test_simultaneous_people_neither_overfill_nor_starve_an_item(open_study, sign_in):
    study = open_study(25, raters=2)
    people = [sign_in("annotator", f"person {n}") for n in range(5)]
    with ThreadPoolExecutor(5) as pool:
        list(pool.map(study.label_all, people))
    assert Counter(label.item_id for label in study.labels()) == dict.fromkeys(study.items, 2)


def test_only_the_sample_is_served_or_saved(open_study, sign_in):
    study, other = open_study(6), open_study(1, name="Other")
    outside = study.items.pop()
    study.open()
    ann = sign_in("annotator")
    assert sorted(study.label_all(ann)) == study.items
    state = study.send(ann, study.answer(outside), study.answer(other.items[0]))
    assert len(state["refused"]) == 2
    assert len(study.labels()) == 5


def test_an_abandoned_item_returns_to_the_pool_and_a_late_answer_is_kept(
    open_study, sign_in, database
):
    study = open_study(1)
    ann, bo = sign_in("annotator", "ann"), sign_in("annotator", "bo")
    [item] = study.send(ann)["held"]
    assert study.send(bo)["held"] == []
    lapse_leases(database)
    assert study.label_all(bo) == [item]
    assert study.send(ann, study.answer(item, "neg"))["refused"] == []
    assert [label.rater for label in study.labels()] == ["bo", "ann"]
    assert (study.progress().done, study.progress().labels) == (1, 2)


def test_a_skip_goes_to_someone_else_and_survives_a_rebuild(open_study, sign_in):
    study = open_study(1)
    [item] = study.items
    ann = sign_in("annotator", "ann")
    study.send(ann, study.answer(item, skipped=True, note="Not my language"))
    study.raters = 2
    study.open()
    study.raters = 1
    study.open()
    assert study.send(ann)["held"] == study.labels() == []
    [card] = ann.get(f"{study.url}/skipped").json["cards"]
    assert card["note"] == "Not my language"
    assert study.label_all(sign_in("annotator", "bo")) == [item]
    assert ann.get(f"{study.url}/skipped").json["cards"] == []


def test_answering_after_a_skip_takes_the_offered_assignment_back(open_study, sign_in):
    study = open_study(1)
    [item] = study.items
    study.send(sign_in("annotator", "ann"), study.answer(item, skipped=True), study.answer(item))
    assert study.send(sign_in("annotator", "bo"))["held"] == []


def test_an_older_save_that_arrives_late_loses_and_a_retry_adds_nothing(
    open_study, sign_in, database
):
    study = open_study(1)
    ann = sign_in("annotator")
    older, newer = study.answer(study.items[0], "neg"), study.answer(study.items[0], "pos")
    for answer in (newer, older, newer, older):
        study.send(ann, answer)
    assert [label.value for label in study.labels()] == ["pos"]
    with database.read() as session:
        assert session.scalar(select(func.count(Label.id))) == 2


def test_an_undone_label_is_no_label(open_study, sign_in):
    study = open_study(1)
    [item] = study.items
    state = study.send(sign_in("annotator"), study.answer(item), study.answer(item, None))
    assert study.labels() == []
    assert (state["held"], state["done"], state["unfilled"]) == ([item], 0, 1)


def test_a_new_note_does_not_make_an_old_label_look_new(open_study, sign_in):
    study = open_study(1)
    ann = sign_in("annotator")
    study.send(ann, study.answer(study.items[0], seconds=4))
    [before] = study.labels()
    study.send(ann, study.answer(study.items[0], note="Sarcasm?"))
    [after] = study.labels()
    assert (after.note, after.seconds, after.saved_at) == ("Sarcasm?", 4, before.saved_at)


def test_a_closed_queue_serves_nothing_but_keeps_an_answer_on_its_way(open_study, sign_in):
    study = open_study(3)
    study.close()
    state = study.send(sign_in("annotator"), study.answer(study.items[0]))
    assert (state["open"], state["cards"], len(study.labels())) == (False, [], 1)


def test_a_bad_answer_is_refused_without_losing_those_sent_with_it(open_study, sign_in):
    study = open_study(2)
    good, bad = study.answer(study.items[0]), study.answer(study.items[1], "maybe")
    [refusal] = study.send(sign_in("annotator"), bad, good)["refused"]
    assert "“maybe” is not one of pos, neg" in refusal["reason"]
    assert [label.item_id for label in study.labels()] == [study.items[0]]


@pytest.mark.parametrize("body", ["", "[]", '{"answers": [{"item": 1e99, "answered_at": 1}]}'])
def test_a_malformed_request_gets_a_reason(open_study, sign_in, body):
    study = open_study(1)
    response = sign_in("annotator").post(f"{study.url}/answers", data=body)
    assert response.status_code == 422
    assert response.json["error"]


def test_answers_are_never_filed_under_whoever_signed_in_next(open_study, sign_in):
    study = open_study(1)
    sent = {"answers": [study.answer(study.items[0])], "rater": "ann"}
    assert sign_in("annotator", "bo").post(f"{study.url}/answers", json=sent).status_code == 401
    assert study.labels() == []


def test_people_find_only_their_own_studies(open_study, sign_in):
    admin = sign_in("admin")
    assert "Nothing to label yet" in admin.get("/annotate").text
    mine = open_study(name="Mine")
    ann = sign_in("annotator")
    other = open_study(name="Other")
    assert ann.get("/annotate").location == mine.url
    assert "Text " in ann.get(mine.url).text
    for path in ("", "/earlier", "/skipped"):
        assert ann.get(other.url + path).status_code == 404
    assert ann.post(f"{other.url}/answers", json={}).status_code == 404
    assert sign_in("researcher").get(mine.url).status_code == 403
    assert all(name in admin.get("/annotate").text for name in ("Mine", "Other"))


@pytest.mark.parametrize("seed", range(3))
def test_the_queue_agrees_with_the_labels_whatever_people_do(open_study, sign_in, database, seed):
    chance = random.Random(seed)
    study = open_study(5, raters=2)
    people = [sign_in("annotator", f"person {n}") for n in range(3)]
    for _ in range(40):
        if chance.random() < 0.2:
            lapse_leases(database)
        if chance.random() < 0.1:
            study.raters = chance.choice([1, 2, 3])
            study.open()
        value, skipped = chance.choice(["pos", "neg", None]), chance.random() < 0.25
        answer = study.answer(chance.choice(study.items), value, skipped=skipped)
        state = study.send(chance.choice(people), answer)
        assert state["unfilled"] == 5 * study.raters - study.progress().done
    lapse_leases(database)
    for name in ("late", "later", "last"):
        study.label_all(sign_in("annotator", name))
    assert study.progress().finished_items == set(study.items)
