from datetime import timedelta

import httpx
import pytest

from blindcal.accounts import throttling
from tests.support.web import PASSWORD


def try_password(client, password, address="192.0.2.1"):
    form = {"name": "Annotator", "password": password}
    return client.post("/login", data=form, environ_base={"REMOTE_ADDR": address}).status_code


def test_guessing_is_throttled_for_a_while_and_only_for_the_guesser(app, add_user, monkeypatch):
    add_user("annotator")
    guesser = app.test_client()
    assert [try_password(guesser, "guess") for _ in range(6)] == [400] * 5 + [429]
    assert try_password(guesser, PASSWORD) == 429
    assert try_password(app.test_client(), "slip", "192.0.2.2") == 400
    monkeypatch.setattr(throttling, "WINDOW", timedelta(0))
    assert try_password(guesser, PASSWORD) == 302


def test_deactivation_ends_sessions_and_links_until_it_is_undone(sign_in, client):
    admin, person = sign_in("admin"), sign_in("annotator")
    page = admin.post(f"/people/{person.user.id}/link", follow_redirects=True)
    link = page.text.split("/join/")[1].split('"')[0]
    admin.post(f"/people/{person.user.id}/deactivate")
    assert person.get("/annotate").location.startswith("/login")
    assert client.get(f"/join/{link}").status_code == 410
    assert try_password(client, PASSWORD) == 400
    admin.post(f"/people/{person.user.id}/reactivate")
    assert person.get("/annotate").status_code == 302
    assert try_password(client, PASSWORD) == 302


def test_a_new_password_ends_the_other_sessions(sign_in):
    here, there = sign_in("annotator"), sign_in("annotator")
    assert (
        here.post("/password", data={"current": "no", "password": "a new one"}).status_code == 400
    )
    here.post("/password", data={"current": PASSWORD, "password": "a new one"})
    assert (here.get("/annotate").status_code, there.get("/annotate").status_code) == (200, 302)


def test_a_new_role_applies_at_once_but_the_last_admin_stays(sign_in):
    admin, person = sign_in("admin"), sign_in("annotator")
    admin.post(f"/people/{person.user.id}", data={"role": "researcher"})
    assert person.get("/annotate").status_code == 403
    for action in ("", "/deactivate"):
        response = admin.post(f"/people/{admin.user.id}{action}", data={"role": "annotator"})
        assert "is the only admin" in response.text


@pytest.mark.parametrize(("address", "is_secure"), [("https://a.invalid", True), ("", False)])
def test_the_cookie_is_secure_behind_https(serve, monkeypatch, address, is_secure):
    monkeypatch.setenv("BLINDCAL_BASE_URL", address)
    monkeypatch.setenv("BLINDCAL_TRUSTED_PROXY", "127.0.0.1")
    cookie = httpx.get(f"{serve().url}/login").headers["Set-Cookie"]
    assert ("Secure" in cookie, "HttpOnly" in cookie) == (is_secure, True)


def test_only_the_right_password_learns_that_an_account_is_deactivated(sign_in, client):
    admin, person = sign_in("admin"), sign_in("annotator")
    admin.post(f"/people/{person.user.id}/deactivate")
    right, wrong = (
        client.post("/login", data={"name": "annotator", "password": each}).text
        for each in (PASSWORD, "a guess")
    )
    assert "this account is deactivated" in right and "do not match" not in right
    assert "deactivated" not in wrong and "do not match" in wrong
    assert client.get("/annotate").location.startswith("/login")
