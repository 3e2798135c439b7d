import re
from datetime import timedelta

import pytest
from playwright.sync_api import expect
from sqlalchemy import event, select, update

from blindcal.accounts.models import Token
from blindcal.accounts.tokens import USE_RECORDED_EVERY, issue_token
from blindcal.db.base import now

API = "/api/v1/studies"


@pytest.fixture
def admin(sign_in):
    return sign_in("admin")


@pytest.fixture
def token(admin, database):
    with database.write() as session:
        return issue_token(session, admin.user, "Nightly gate")


def call(client, token):
    return client.get(API, headers={"X-API-Key": token}).status_code


def row_of(admin):
    row = re.search("<tbody>(.*?)<button", admin.get("/people/1").text, re.S)[1]
    return " ".join(re.sub("<.*?>", "", row).split())


def test_a_token_is_listed_with_its_name_prefix_and_last_use(admin, client, token):
    today = now().date()
    assert row_of(admin) == f"Nightly gate {token[:13]} {today} Never"
    assert call(client, token) == 200
    assert re.fullmatch(rf"Nightly gate {token[:13]} {today} {today} \d\d:\d\d UTC", row_of(admin))
    assert token[:14] not in admin.get("/people/1").text


def test_most_requests_with_a_token_write_nothing(client, token, database):
    commits = []
    event.listen(database.engine, "commit", commits.append)
    assert [call(client, token) for _ in range(5)] == [200] * 5
    assert len(commits) == 1

    earlier = now() - USE_RECORDED_EVERY - timedelta(seconds=1)
    with database.write() as session:
        session.execute(update(Token).values(last_used_at=earlier))
    call(client, token)
    with database.read() as session:
        assert session.scalar(select(Token.last_used_at)) > earlier + USE_RECORDED_EVERY


def test_the_command_names_a_token(admin, invoke, client):
    token = invoke("user", "token", "admin", "--name", "CI").output.split()[-1]
    assert row_of(admin).startswith(f"CI {token[:13]}")
    assert call(client, token) == 200


def test_a_name_that_is_too_long_is_kept_for_correction(admin):
    page = admin.post("/people/1/tokens", data={"name": "n" * 81})
    assert page.status_code == 400
    assert "1 to 80 visible characters" in page.text and "n" * 81 in page.text


def test_a_token_of_an_earlier_role_is_marked_and_can_be_revoked(admin, add_user):
    add_user("researcher")
    admin.post("/people/2/tokens")
    admin.post("/people/2", data={"role": "annotator"})
    page = admin.get("/people/2").text
    assert "Role has changed" in page and "/people/2/tokens/1/revoke" in page


def test_revoking_asks_first(token, sign_in_page, live_server, client):
    page = sign_in_page("admin")
    page.goto(f"{live_server.url}/people/1")
    page.get_by_role("button", name="Revoke…").click()
    expect(page.get_by_role("dialog")).to_contain_text("Revoke “Nightly gate”?")
    assert call(client, token) == 200
    page.get_by_role("button", name="Revoke", exact=True).click()
    expect(page.get_by_role("status")).to_contain_text("The token is revoked.")
    assert call(client, token) == 401
