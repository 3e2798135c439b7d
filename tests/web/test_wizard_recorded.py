"""The wizard with files of verdicts and labels, and with a small file of items."""

import re

import pytest

from blindcal.runs.models import Run
from blindcal.web.wizard.models import Draft
from tests.support.runs import verdict_rows
from tests.web.test_wizard import ITEMS, LABELS, WIZARD, rows, upload

DRAFT = f"{WIZARD}/drafts/1"


def answers(giver, *questions):
    lines = [f"i{n},old,{question},positive" for n in range(12) for question in questions]
    return upload("\n".join([f"item_id,{giver},scheme,label", *lines]), f"{giver}.csv")


def short_name(database):
    return rows(database, Draft)[-1].settings["annotation_schemes"][0]["name"]


@pytest.fixture
def admin(sign_in):
    return sign_in("admin")


@pytest.fixture
def send(admin):
    def post(step, fields=None, **more):
        return admin.post(f"{DRAFT}/{step}", data=(fields or {}) | more, follow_redirects=True).text

    admin.post(f"{WIZARD}/drafts", data={"data_files": upload(ITEMS, "orders.csv")})
    post("questions", LABELS)
    return post


@pytest.mark.parametrize(
    ("step", "field", "giver"),
    [("judges", "recorded", "judge"), ("review", "human-labels", "rater")],
)
def test_an_unnamed_question_takes_the_files_name(send, database, step, field, giver):
    send("judges", do="remove 0")
    send(step, {field: answers(giver, "tone")})
    send("review", do="start")
    assert rows(database, Run)[0].settings.schemes[0].name == "tone"


@pytest.mark.parametrize(("typed", "in_file"), [("mood", ["tone"]), ("label", ["tone", "topic"])])
def test_another_name_is_one_line_that_links_to_the_short_name(send, database, typed, in_file):
    send("questions", {"annotation_schemes-0-name": typed})
    for page in (send("judges", recorded=answers("judge", *in_file)), send("review")):
        assert page.count("names the question “tone”") == 1 and "is not one of" not in page
        assert "/questions?check=1#annotation_schemes-0-name" in page
    assert short_name(database) == typed


def test_a_name_that_another_file_uses_is_kept(send, database):
    send("judges", recorded=answers("judge", "label"))
    assert "names the question “tone”" in send("review", {"human-labels": answers("rater", "tone")})
    assert short_name(database) == "label"


def test_an_existing_studys_question_is_not_renamed(admin, send, database):
    send("judges", recorded=answers("judge", "label"))
    send("review", do="start")
    admin.post(f"{WIZARD}/from-run/1")
    admin.post(f"{WIZARD}/drafts/2/judges", data={"recorded": answers("judge", "tone")})
    assert short_name(database) == "label"


def test_recorded_judges_are_listed_without_the_settings_for_calls(send):
    for_calls = ("tried on three", "Votes per item", "Prompt, votes and budget")
    assert all(text in send("judges") for text in for_calls)
    page = send("judges", recorded=answers("judge", "label"))
    assert "1 judge found" in page and "<bdi>old</bdi>" in page and "12 recorded replies" in page
    assert not any(text in page for text in for_calls)


def test_the_last_step_fits_a_small_file_of_recorded_verdicts(send, database):
    assert "Judge only the sample" in send("review")
    send("judges", recorded=answers("judge", "label"))
    page = send("review", {"sampling-sample_size": "12"})
    assert re.search(r'name="sampling-sample_size"[^>]* value="12"', send("review"))
    assert "sampling" not in rows(database, Draft)[0].settings["judge_calibration"]
    assert "Judge only the sample" not in page
    assert page.index("<dt>Judge</dt>") < page.index("judge.csv: 12 rows")


def test_the_file_step_offers_a_breakdown_and_previews_unnamed_labels(admin):
    file = {"data_files": upload(ITEMS, "orders.csv")}
    page = admin.post(f"{WIZARD}/drafts", data=file, follow_redirects=True).text
    assert page.index("Break the results down by") < page.index("More settings")
    assert "Your first label" in page and "Your second label" in page


def test_a_share_of_readable_replies_from_a_sample_says_so(make_run, admin):
    run = make_run(items=250, verdicts=verdict_rows(250))
    assert "in a sample of 200 replies" in admin.get(f"/runs/{run.id}", follow_redirects=True).text
