import re

import pytest
from sqlalchemy import select, update

from blindcal.accounts.models import Invitation, Membership, Token, User
from blindcal.db.base import now
from tests.support.web import PASSWORD


@pytest.fixture
def admin(sign_in, make_run):
    """Of a server with two studies."""
    for name in ("Older", "Newer"):
        make_run(annotation_task_name=name)
    return sign_in("admin")


@pytest.fixture
def memberships(database):
    def read():
        with database.read() as session:
            found = session.scalars(select(Membership).join(User).filter_by(name="Bo"))
            return {each.study_id: each.adjudicates for each in found}

    return read


def ticked(page):
    return re.findall(r'name="studies" value="(\d+)" checked', page.text)


def test_only_the_study_that_the_admin_came_from_is_ticked(admin):
    link = re.search(r'href="([^"]+)">Invite annotators', admin.get("/runs/1/team").text)[1]
    assert ticked(admin.get(link)) == ["1"]
    assert ticked(admin.get("/people")) == []
    form = {"name": "Bo", "role": "annotator", "studies": 1}
    assert ticked(admin.post("/people", data=form, follow_redirects=True)) == ["1"]


def test_inviting_again_replaces_the_studies_but_a_new_link_keeps_them(admin, memberships):
    form = {"name": "Bo", "role": "annotator"}
    admin.post("/people", data=form | {"studies": 2})
    admin.post("/people/2", data=form | {"adjudicates": [1, 2]})
    admin.post("/people", data=form | {"studies": 1})
    assert memberships() == {1: True}
    admin.post("/people/2/link")
    assert memberships() == {1: True}


def test_a_new_link_from_the_command_opens_no_further_study(admin, invoke, memberships):
    add = ("user", "add", "Bo", "--role", "annotator")
    invoke(*add, "--study", "Older")
    assert "Bo can enter: Older.\n" in invoke(*add).output
    assert memberships() == {1: False}


def test_a_reload_keeps_the_copied_link_and_makes_no_second_token(
    sign_in_page, live_server, client, database
):
    page = sign_in_page("admin")
    page.goto(f"{live_server.url}/people")
    page.get_by_label("Name").fill("Bo")
    for button in ("Create invitation link", "New link"):
        page.get_by_role("button", name=button).click()
        link = re.search(r"/join/.+", page.get_by_label("Send this link to Bo").input_value())[0]
        page.reload()
        assert client.get(link).status_code == 200
    assert client.post(link, data={"password": PASSWORD}).location == "/"

    page.goto(f"{live_server.url}/people/1")
    page.get_by_role("button", name="Make a token").click()
    token = page.get_by_label("The new API token").input_value()
    page.reload()
    assert token not in page.content()
    with database.read() as session:
        assert len(session.scalars(select(Token)).all()) == 1


def test_a_link_and_a_token_are_copied_with_one_click(sign_in_page, new_page, live_server):
    page = sign_in_page("admin", page=new_page(permissions=["clipboard-read"]))
    for path, button, start in (
        ("/people", "Password link", "http"),
        ("/people/1", "Make a token", "blindcal_"),
    ):
        page.goto(live_server.url + path)
        page.get_by_role("button", name=button).click()
        page.get_by_role("button", name="Copy").click()
        copied = page.evaluate("navigator.clipboard.readText()")
        assert copied.startswith(start) and copied == page.input_value("[readonly]")


def test_long_names_fit_a_phone(make_run, add_user, sign_in_page, new_page, live_server):
    make_run(annotation_task_name="S" * 80)
    add_user("annotator", "W" * 80)
    page = sign_in_page("admin", page=new_page(viewport={"width": 375, "height": 800}))
    for path in ("/people", "/people/1"):
        page.goto(live_server.url + path)
        overflows = "all => all.filter(each => each.scrollWidth > each.clientWidth).length"
        assert page.eval_on_selector_all("html, .scroll, .card", overflows) == 0


def test_an_invitation_that_has_expired_is_marked(admin, database):
    admin.post("/people", data={"name": "Bo", "role": "annotator"})
    assert "Invited<" in admin.get("/people").text
    with database.write() as session:
        session.execute(update(Invitation).values(expires_at=now()))
    assert "Link expired" in admin.get("/people").text
