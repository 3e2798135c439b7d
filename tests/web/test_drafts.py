"""What is typed into a draft stays there."""

import json
import re

import pytest
from playwright.sync_api import expect

from blindcal.runs.models import Run
from blindcal.web.wizard.models import Draft
from tests.web.test_wizard import ITEMS, LABELS, WIZARD, rows, upload

DRAFT = f"{WIZARD}/drafts/1"
TYPE = "annotation_schemes-0-annotation_type"


@pytest.fixture
def admin(sign_in):
    admin = sign_in("admin")
    admin.post(f"{WIZARD}/drafts", data={"data_files": upload(ITEMS, "orders.csv")})
    admin.post(f"{DRAFT}/questions", data=LABELS)
    return admin


@pytest.fixture
def stored(database):
    return lambda: rows(database, Draft)[0].settings


@pytest.fixture
def tab(admin):
    """Opens a step, and gives a function that sends its form."""

    def open_step(slug):
        page = admin.get(f"{DRAFT}/{slug}", follow_redirects=True).text
        hidden = dict(re.findall(r'name="(version|page)" value="([^"]*)"', page))

        def send(fields, *, autosave=False):
            headers = {"Accept": "application/json"} if autosave else {}
            address, data = f"{DRAFT}/{slug}", hidden | fields
            return admin.post(address, data=data, headers=headers, follow_redirects=True)

        return send

    return open_step


@pytest.fixture
def page(admin, sign_in_page):
    return sign_in_page("admin")


def test_a_key_typed_before_its_address_is_kept_encrypted(page, live_server, llm, stored):
    page.goto(f"{live_server.url}{DRAFT}/judges")
    for label, text in (("API key", "sk-hush"), ("Model", "scripted"), ("Address", llm.base_url())):
        page.get_by_label(label, exact=True).fill(text)
        page.get_by_text("Draft saved").wait_for()
    expect(page.get_by_role("button", name="Forget the key")).to_be_visible()
    page.reload()
    assert "sk-hush" not in page.content() + json.dumps(stored())
    page.get_by_text("Actions").click()
    page.get_by_role("button", name="Test the connection").click()
    page.get_by_text("Connected.").wait_for()
    assert llm.requests[0].headers["Authorization"] == "Bearer sk-hush"


def test_a_key_that_cannot_be_kept_is_not_called_saved(tab, stored):
    fields = {"models-0-api_key": "sk-hush", "models-0-base_url": "half an address"}
    assert "The key was not kept" in tab("judges")(fields, autosave=True).json["error"]
    assert "sk-hush" not in json.dumps(stored())


def test_the_older_tab_shows_a_conflict_and_keeps_its_text(page, live_server, stored):
    older, newer = page, page.context.new_page()
    for each in (older, newer):
        each.goto(f"{live_server.url}{DRAFT}/questions")
    for labels in ("yes, no", "yes, no, maybe"):
        newer.get_by_label("Labels").fill(labels)
        newer.get_by_text("Draft saved").wait_for()
    older.get_by_label("Question", exact=True).fill("tone")
    expect(older.get_by_role("alert")).to_contain_text("changed in another tab")
    older.get_by_role("button", name="Continue").click()
    assert older.get_by_label("Question", exact=True).input_value() == "tone"
    older.get_by_role("link", name="Load the newer draft").click()
    expect(older.get_by_label("Labels")).to_have_value("yes\nno\nmaybe")
    assert "description" not in stored()["annotation_schemes"][0]


@pytest.mark.parametrize(
    ("slug", "field"),
    [
        ("data", "task_description"),
        ("questions", "annotation_schemes-0-name"),
        ("judges", "models-0-model"),
        ("sample", "sampling-sample_size"),
    ],
)
def test_no_step_undoes_a_newer_change(tab, stored, slug, field):
    first = tab(slug)
    first({field: "7001"}, autosave=True)
    second = tab(slug)
    first({field: "7002"}, autosave=True)
    assert second({field: "7003"}, autosave=True).status_code == 409
    assert "had changed" in second({field: "7003", "do": "go review"}).text
    assert '"7002"' in json.dumps(stored())


def test_a_double_click_is_no_conflict_and_removes_one_card(tab, stored):
    send = tab("judges")
    for _ in range(2):
        landed = send({"models-0-api_key": "sk-hush", "do": "go sample"})
        assert landed.request.path.endswith("/review")
    tab("questions")({"do": "add"})
    send = tab("questions")
    for _ in range(2):
        send({"do": "remove 0"})
    assert len(stored()["annotation_schemes"]) == 1


def test_start_refuses_a_draft_that_has_since_joined_a_study(sign_in, make_run, database):
    admin = sign_in("admin")
    admin.post(f"{WIZARD}/from-run/{make_run().id}")
    admin.post(f"{DRAFT}/data", data={"annotation_task_name": "Mine"})
    version = re.search(r'name="version" value="(\w+)"', admin.get(f"{DRAFT}/review").text)[1]
    admin.post(f"{DRAFT}/data", data={"annotation_task_name": "Orders"})
    refused = admin.post(f"{DRAFT}/review", data={"do": "start", "version": version})
    assert refused.location.endswith("/review")


def test_a_draft_that_left_its_study_does_not_write_over_its_reports(
    sign_in, invoke, write_config, database
):
    invoke("run", write_config())
    admin = sign_in("admin")
    admin.post(f"{WIZARD}/from-run/1")
    admin.post(f"{DRAFT}/data", data={"annotation_task_name": "Mine"})
    admin.post(f"{DRAFT}/review", data={"do": "start"})
    assert [bool(run.output_dir) for run in rows(database, Run)] == [True, False]


@pytest.mark.parametrize("other", ["likert", "pairwise", "span", "multiselect"])
def test_labels_come_back_with_the_type(tab, stored, other):
    tab("questions")({"annotation_schemes-0-failing_label": "negative"})
    before = stored()
    for kind in (other, "likert", "radio"):
        tab("questions")({TYPE: kind})
    assert stored() == before


def test_what_is_set_aside_follows_its_question(tab, stored):
    answers = ["id", "prior_llm_label"]
    second = "annotation_schemes-1-"
    for fields in (
        {"do": "add"},
        {f"{second}annotation_type": "likert"},
        {f"{second}size": "7", TYPE: "pairwise"},
        {"item_properties-response_keys": answers},
        {f"{second}annotation_type": "radio"},
        {"do": "remove 0"},
        {TYPE: "likert"},
    ):
        tab("questions")(fields)
    assert stored()["annotation_schemes"] == [{"annotation_type": "likert", "size": "7"}]
    tab("questions")({TYPE: "pairwise"})
    assert stored()["item_properties"]["response_keys"] == answers


def test_a_draft_reopens_where_it_was_left(admin, tab):
    assert admin.get(DRAFT).location == f"{DRAFT}/questions"
    tab("questions")({"do": "next judges"})
    assert admin.get(DRAFT).location == f"{DRAFT}/judges"
    assert f'href="{DRAFT}"' in admin.get(WIZARD).text
