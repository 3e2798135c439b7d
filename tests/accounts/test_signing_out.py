from datetime import timedelta

import pytest

from blindcal.accounts import sign_ins
from blindcal.accounts.models import User
from tests.support.web import PASSWORD

COOKIE = "blindcal_session"


@pytest.fixture
def copy_of(app):
    def copy(client):
        other = app.test_client()
        other.set_cookie(COOKIE, client.get_cookie(COOKIE).value)
        return other

    return copy


@pytest.mark.parametrize(("role", "page"), [("admin", "/people"), ("annotator", "/annotate")])
def test_signing_out_ends_that_session_on_the_server_and_no_other(sign_in, copy_of, role, page):
    here, elsewhere = sign_in(role), sign_in(role)
    copied = copy_of(here)
    assert copied.get(page).status_code == 200
    here.post("/logout")
    assert copied.get(page).location.startswith("/login")
    assert elsewhere.get(page).status_code == 200

    sign_in(role)
    assert copied.get(page).location.startswith("/login")


def test_signing_in_over_a_session_ends_it(sign_in, add_user, copy_of):
    browser = sign_in("admin")
    copied = copy_of(browser)
    browser.post("/login", data={"name": add_user("annotator").name, "password": PASSWORD})
    assert copied.get("/people").location.startswith("/login")


def test_a_cookie_without_an_id_can_be_ended_too(sign_in, copy_of, database):
    browser = sign_in("admin")
    with browser.session_transaction() as cookie, database.write() as session:
        user = session.get_one(User, browser.user.id)
        user.sign_ins = {sign_ins.UNNAMED: user.sign_ins[cookie.pop("sign_in")]}
    copied = copy_of(browser)
    assert copied.get("/people").status_code == 200
    browser.post("/logout")
    assert copied.get("/people").location.startswith("/login")


def test_a_session_expires_whatever_its_cookie_says(sign_in, monkeypatch):
    admin = sign_in("admin")
    monkeypatch.setattr(sign_ins, "LIFETIME", timedelta(0))
    assert admin.get("/people").location.startswith("/login")
