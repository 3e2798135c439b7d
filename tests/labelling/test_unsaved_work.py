"""Work in the browser is stored, or the page says that it is not."""

import pytest
from playwright.sync_api import expect
from sqlalchemy import delete

from blindcal.accounts.models import Membership
from blindcal.exposure import sights
from blindcal.exposure.record import record_exposure
from blindcal.labelling.disputes import adjudicated_labels
from tests.labelling.conftest import RUN_ID, TONE
from tests.labelling.test_page import press, saved, text
from tests.support.browser import submit_sign_in

TOPICS = {"annotation_type": "multiselect", "name": "topics", "labels": ["a", "b", "c"]}
SPANS = {"annotation_type": "span", "name": "marks", "labels": ["word"]}


def scale(*points):
    return {"annotation_type": "likert", "name": "score", "labels": [*map(str, points)]}


def adjudicated(study):
    with study.database.read() as session:
        return [each.value for each in adjudicated_labels(session, study.scope).values()]


def show_to_admin(study, item_ids=()):
    with study.database.write() as session:
        seen = {"study_id": study.id, "run_id": RUN_ID, "person": "admin", "what": sights.REPORT}
        record_exposure(session, **seen, item_ids=item_ids)


@pytest.fixture
def disputed(open_study, sign_in):
    study = open_study(1, raters=2)
    for name, value in (("first", "pos"), ("second", "neg")):
        study.send(sign_in("annotator", name), study.answer(study.items[0], value))
    return study


@pytest.fixture
def adjudicating(disputed, start):
    page = start(disputed, "admin")
    page.get_by_role("link", name="Go to the disagreements").click()
    page.get_by_role("link", name="Start").click()
    page.wait_for_selector("#desk[data-ready]")
    return page


@pytest.fixture
def left_offline(open_study, start, new_page):
    """A study, and a browser that holds two of its answers and has no page open on it."""
    study = open_study()
    page = new_page()
    # Chromium's offline mode ends as a page is left, which lets a last retry through.
    page.context.route("**/answers?*", lambda route: route.abort())
    first = text(start(study, page=page))
    press(page, "2", "1")
    expect(page.locator("#saved")).to_have_text("2 not saved yet")
    page.close()
    return study, page.context.new_page(), first


@pytest.mark.parametrize("leave", [["ArrowRight"], ["n", "x", "Escape"]])
def test_a_changed_set_of_labels_is_stored_without_confirming(open_study, start, leave):
    study = open_study(schemes=[TOPICS])
    page = start(study)
    press(page, "1", "Enter", "ArrowLeft", "1", "2", "3", *leave)
    assert saved(page, study) == [["b", "c"]]


def test_a_changed_span_is_stored_without_confirming(open_study, start):
    study = open_study(schemes=[SPANS])
    page = start(study)
    press(page, ".", "1", "Enter", "ArrowLeft", ".", ".", "1", "ArrowRight")
    assert [len(spans) for spans in saved(page, study)] == [2]


def test_a_first_answer_shows_as_unsaved_and_outlives_another_question(open_study, start):
    study = open_study(schemes=[TOPICS, TONE])
    page = start(study)
    press(page, "2", "ArrowDown", "1")
    expect(page.locator("#saved")).to_contain_text("Not saved yet")
    press(page, "Enter")
    assert saved(page, study) == ["pos", ["b"]]


@pytest.mark.parametrize(
    ("points", "keys", "labels"),
    [
        (range(1, 11), ["1", "0", "2"], ["10", "2"]),
        (range(11), ["1", "0", "0", "1", "Enter"], ["10", "0", "1"]),
        (range(1, 11), ["1"], ["1"]),
        (range(-2, 3), ["-", "1", "1"], ["-1", "1"]),
    ],
)
def test_a_number_is_typed_as_it_is_written(open_study, start, points, keys, labels):
    study = open_study(schemes=[scale(*points)])
    page = start(study)
    press(page, *keys)
    assert saved(page, study) == labels


@pytest.mark.parametrize("another_is_open", [False, True])
def test_answers_given_offline_arrive_after_labelling_closed(
    left_offline, open_study, add_user, live_server, another_is_open
):
    study, page, _ = left_offline
    study.close()
    if another_is_open:
        open_study(name="Other")
        add_user("annotator")
    page.goto(f"{live_server.url}/annotate")
    expect(page.get_by_text("2 answers that you gave earlier are now saved")).to_be_visible()
    assert [label.value for label in study.labels()] == ["neg", "pos"]


def test_answers_given_offline_arrive_on_the_page_of_the_closed_study(left_offline, live_server):
    study, page, _ = left_offline
    study.close()
    page.goto(live_server.url + study.url)
    expect(page.get_by_text("2 answers that you gave earlier are now saved")).to_be_visible()
    assert [label.value for label in study.labels()] == ["neg", "pos"]


def test_answers_that_cannot_arrive_are_listed_until_discarded(left_offline, live_server):
    study, page, first = left_offline
    with study.database.write() as session:
        session.execute(delete(Membership))
    for _ in range(2):
        page.goto(f"{live_server.url}/annotate")
        expect(page.get_by_role("listitem").filter(has_text=first)).to_contain_text("neg")
    page.get_by_role("button", name="Discard").click()
    assert page.evaluate("localStorage.length") == 2
    page.get_by_role("dialog").get_by_role("button", name="Discard").click()
    assert (page.evaluate("localStorage.length"), study.labels()) == (0, [])


def test_an_adjudicated_label_outlives_the_session(disputed, adjudicating, live_server):
    page = adjudicating
    page.context.clear_cookies()
    press(page, "2")
    page.get_by_role("link", name="Sign in again").click()
    disputed.close()
    submit_sign_in(page, live_server.url, "admin")
    page.goto(f"{live_server.url}/annotate")
    expect(page.get_by_text("An answer that you gave earlier is now saved")).to_be_visible()
    assert adjudicated(disputed) == ["neg"]


def test_an_adjudicated_label_waits_for_the_network(disputed, adjudicating):
    adjudicating.context.set_offline(True)
    press(adjudicating, "1", "2")
    expect(adjudicating.get_by_text("cannot be reached")).to_be_visible()
    adjudicating.context.set_offline(False)
    expect(adjudicating.get_by_text("Nothing is left for you to decide")).to_be_visible()
    assert adjudicated(disputed) == ["neg"]


def test_an_adjudicator_is_told_if_the_labels_changed_meanwhile(disputed, adjudicating, sign_in):
    disputed.send(sign_in("annotator", "third"), disputed.answer(disputed.items[0]))
    press(adjudicating, "2")
    expect(adjudicating.get_by_text("labels changed after you opened it")).to_be_visible()
    assert adjudicated(disputed) == []


def test_the_page_warns_before_a_label_that_will_not_count(open_study, start):
    study = open_study()
    show_to_admin(study, study.items)
    page = start(study, "admin")
    expect(page.get_by_text("Your label on this item will not count")).to_be_visible()
    press(page, "1")
    expect(page.locator("#saved")).to_have_text("Saved, but not counted")


def test_the_warning_is_on_screen_after_a_long_item(open_study, start):
    study = open_study([f"{n}\n" * 200 for n in range(3)])
    show_to_admin(study, study.items)
    page = start(study, "admin")
    page.evaluate("scrollTo(0, 2000)")
    press(page, "1")
    expect(page.get_by_text("Your label on this item will not count")).to_be_in_viewport(ratio=1)


def test_an_open_page_learns_that_the_report_was_read_in_another_tab(open_study, start):
    study = open_study()
    page = start(study, "admin")
    press(page, "1")
    assert saved(page, study) == ["pos"]
    press(page, "ArrowLeft")
    show_to_admin(study)
    page.evaluate("dispatchEvent(new Event('focus'))")
    warning = page.get_by_text("A change to this label will not count")
    expect(warning).to_be_visible()
    press(page, "ArrowRight")
    expect(warning).to_be_hidden()
