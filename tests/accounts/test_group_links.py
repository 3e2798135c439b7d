import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select, update

from blindcal.accounts import group_links
from blindcal.accounts.models import GroupLink, Membership, User
from blindcal.db.base import now
from tests.support.runs import label_rows
from tests.support.team import group_link, join
from tests.support.web import PASSWORD

LINKS = "/api/v1/studies/1/group-links"


@pytest.fixture
def admin(make_run, sign_in):
    make_run(labels=label_rows(2, rater="Straße"), sampling={"sample_size": 6})
    make_run(annotation_task_name="Other")
    return sign_in("admin")


def joined(admin):
    return admin.get(LINKS).json["results"][0]["joined"]


def test_each_person_becomes_an_annotator_of_that_study_alone(admin, app, database):
    link = group_link(admin, max_uses=2)
    assert app.test_client().get(link).status_code == 200
    for name in ("Ada", "Bo"):
        person = app.test_client()
        form = {"name": name, "password": PASSWORD, "role": "admin"}
        assert "Order " in person.post(link, data=form, follow_redirects=True).text
        assert [person.get(path).status_code for path in ("/annotate/2", "/people")] == [404, 403]
    assert person.get(link).location == "/annotate/1", "the link still leads a member there"

    assert joined(admin) == ["Ada", "Bo"]
    page, token = admin.get("/studies/1/team").text, link.rpartition("/")[2]
    assert "2 of 2" in page and "two accounts" in page and token not in page
    with database.read() as session:
        assert token not in str(session.execute(select(GroupLink.__table__)).all())


@pytest.mark.parametrize(
    "change",
    [
        {"password": "short"},
        {"name": " "},
        {"name": "ADMIN"},
        {"name": " strasse"},
        {"name": "eve"},
    ],
)
def test_a_refused_form_uses_nothing_and_takes_no_name(admin, client, change):
    admin.post("/people", data={"name": "Eve", "role": "admin"})
    link, form = group_link(admin, max_uses=1), {"name": "Ada", "password": PASSWORD} | change
    response = client.post(link, data=form)
    assert response.status_code == 400 and f'value="{form["name"]}"' in response.text
    assert joined(admin) == []
    assert client.get("/annotate/1").location.startswith("/login")


def test_the_limit_holds_when_people_join_at_once(admin, app):
    link = group_link(admin, max_uses=3)
    with ThreadPoolExecutor(8) as pool:
        statuses = pool.map(
            lambda name: join(app.test_client(), link, name).status_code, "abcdefgh"
        )
    assert sorted(statuses) == [302] * 3 + [410] * 5
    assert len(joined(admin)) == 3


def test_one_name_is_given_once_through_links_that_race(admin, app):
    tries = [(group_link(admin), name) for name in ("ada", "Ada", "ADA", "aDa")]
    with ThreadPoolExecutor(4) as pool:
        statuses = pool.map(lambda each: join(app.test_client(), *each).status_code, tries)
    assert sorted(statuses) == [302, 400, 400, 400]


def test_someone_who_is_signed_in_joins_once(admin, sign_in, database):
    annotator, researcher = sign_in("annotator"), sign_in("researcher")
    for person in (annotator, researcher):
        admin.post(f"/people/{person.user.id}", data={"role": person.user.role})
    link = group_link(admin)
    assert "Join with this account" in annotator.get(link).text
    assert joined(admin) == []
    assert [annotator.post(link).location for _ in range(2)] == ["/annotate/1"] * 2
    assert admin.post(link).location == "/annotate/1"
    assert researcher.post(link).status_code == 400
    assert joined(admin) == ["annotator"]

    admin.post(f"/people/{annotator.user.id}", data={"role": "annotator"})
    assert "removed you" in annotator.post(link).text
    with database.read() as session:
        assert not session.scalars(select(Membership).join(User).filter_by(name="annotator")).all()


def test_a_link_that_no_longer_works_says_why(admin, app, client, database):
    expired = group_link(admin)
    with database.write() as session:
        session.execute(update(GroupLink).values(expires_at=now()))
    revoked, used_up = group_link(admin), group_link(admin, max_uses=1)
    assert admin.post("/studies/2/group-links/2/revoke").status_code == 404
    admin.post("/studies/1/group-links/2/revoke")
    join(app.test_client(), used_up, "Ada")
    deleted = group_link(admin, study_id=2)
    admin.post("/studies/2/delete", data={"name": "Other"})

    causes = {expired: "has expired", revoked: "revoked", used_up: "As many", deleted: "deleted"}
    for link, cause in causes.items():
        for response in (client.get(link), join(client, link, "Bo")):
            assert response.status_code == 410
            assert cause in response.text and "for a new link" in response.text
    statuses = [each["status"] for each in admin.get(LINKS).json["results"]]
    assert statuses == ["used_up", "revoked", "expired"]


def test_a_script_makes_and_revokes_a_link(admin, app, client):
    page = admin.post(f"/people/{admin.user.id}/tokens", follow_redirects=True).text
    script = app.test_client()
    script.environ_base["HTTP_X_API_KEY"] = re.search(r'value="(blindcal_[^"]+)', page)[1]
    assert script.post(LINKS, json={"max_uses": 0}, csrf=False).status_code == 400
    made = script.post(LINKS, json={"max_uses": 4, "days": 1}, csrf=False).json
    assert join(client, re.search("/join/.*", made["url"])[0], "Ada").status_code == 302
    revoked = script.post(f"{LINKS}/{made['id']}/revoke", csrf=False).json
    assert revoked == made | {"status": "revoked", "uses": 1, "joined": ["Ada"], "url": None}


@pytest.mark.parametrize("terms", [{"max_uses": ""}, {"days": "0"}, {"days": "9" * 30}])
def test_terms_out_of_range_make_no_link(admin, terms):
    form = {"max_uses": 5, "days": 7} | terms
    page = admin.post("/studies/1/group-links", data=form, follow_redirects=True)
    assert "No link was made" in page.text and admin.get(LINKS).json["results"] == []


def test_a_failure_keeps_the_token_out_of_the_log(admin, app, client, caplog, monkeypatch):
    link = group_link(admin)
    monkeypatch.setattr(group_links, "require_open", None)
    app.testing = False
    assert client.get(link).status_code == 500
    assert "/join/" in caplog.text and link.rpartition("/")[2] not in caplog.text
