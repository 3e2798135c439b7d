import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import update

from blindcal.accounts.invitations import first_admin_token, invite
from blindcal.accounts.models import Invitation
from blindcal.db.base import now
from tests.support.web import PASSWORD

FORM = {"name": "Ada", "password": PASSWORD}


@pytest.fixture
def first_link(database):
    with database.write() as session:
        return f"/join/{first_admin_token(session)}"


def test_looking_or_a_short_password_does_not_use_a_link_up(client, first_link, database):
    assert client.get(first_link).status_code == 200
    assert client.post(first_link, data=FORM | {"password": "short"}).status_code == 400
    assert client.post(first_link, data=FORM).location == "/"
    assert client.get("/people").status_code == 200
    assert client.get(first_link).status_code == 410
    with database.write() as session:
        assert first_admin_token(session) is None


def test_one_of_several_racing_requests_gets_the_link(app, first_link):
    def join(name):
        return app.test_client().post(first_link, data=FORM | {"name": name}).status_code

    with ThreadPoolExecutor(3) as pool:
        assert sorted(pool.map(join, "abc")) == [302, 410, 410]


def test_an_expired_link_is_refused(client, first_link, database):
    with database.write() as session:
        session.execute(update(Invitation).values(expires_at=now()))
    assert client.post(first_link, data=FORM).status_code == 410


def test_an_invited_person_joins_in_the_role_that_the_admin_chose(sign_in, client):
    form = {"name": "Bo", "role": "annotator"}
    page = sign_in("admin").post("/people", data=form, follow_redirects=True)
    assert client.post("/login", data={"name": "Bo", "password": ""}).status_code == 400
    client.post(re.search(r"/join/[\w-]+", page.text)[0], data=FORM)
    assert client.get("/people").status_code == 403


def test_a_new_password_ends_older_sessions(sign_in, client, database):
    older = sign_in("admin", "Ada")
    with database.write() as session:
        token = invite(session, "ada", "admin", [])
    client.post(f"/join/{token}", data=FORM)
    assert older.get("/people").location.startswith("/login")


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [("/people", "/people"), ("//a.test", "/"), ("/\\a.test", "/"), ("https://a.test", "/")],
)
def test_sign_in_leads_only_to_this_site(client, add_user, wanted, reached):
    add_user("admin", "Ada")
    assert client.post("/login", data=FORM | {"next": wanted}).location == reached


def test_a_password_link_does_not_say_join(add_user, client, database):
    add_user("annotator", "Ada")
    with database.write() as session:
        tokens = [invite(session, name, "annotator", []) for name in ("Ada", "Bo")]
    reset, first = (client.get(f"/join/{token}").text for token in tokens)
    assert "Reset your password" in reset and not re.search("Join|Welcome", reset)
    assert ">Join<" in first
