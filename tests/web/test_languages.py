import io
import sqlite3
from contextlib import closing, suppress
from dataclasses import dataclass, replace

import pytest
from flask import jsonify, render_template_string
from werkzeug.exceptions import Unauthorized

from blindcal import languages
from blindcal.accounts.access import public
from blindcal.judges.diagnosis import AT_LIMIT
from blindcal.messages import Message
from blindcal.runs.services import Services
from blindcal.web.errors import EXPLANATIONS
from tests.support.llm import Reply
from tests.support.studies import ROOT, SCHEME

WIZARD = "/judge_calibration/admin"
NO_PAGE = "There is no such page"


@pytest.fixture(autouse=True)
def offer_the_pseudo_language(monkeypatch, pseudo_catalogues):
    monkeypatch.setattr(languages, "CATALOGUES", pseudo_catalogues)


@pytest.fixture
def admin(sign_in):
    client = sign_in("admin")
    client.environ_base["HTTP_ACCEPT_LANGUAGE"] = "zh-CN"
    return client


def upload(client, text):
    data = {"data_files": (io.BytesIO(text.encode()), "a.csv")}
    return client.post(f"{WIZARD}/drafts", data=data, follow_redirects=True)


@pytest.mark.parametrize(
    ("accepted", "language"),
    [
        ("zh-CN,en;q=0.5", "zh"),
        ("fr,zh;q=0.8,en;q=0.5", "zh"),
        ("en-GB,zh;q=0.9", "en"),
        ("fr,zh;q=0", "en"),
        ("*", "en"),
        ("", "en"),
    ],
)
def test_the_language_is_the_first_wanted_that_has_a_catalogue(admin, accepted, language):
    page = admin.get("/runs/99", headers={"Accept-Language": accepted}).text
    assert f'<html lang="{language}">' in page
    assert (f"<h1>⟦{NO_PAGE}⟧</h1>" if language == "zh" else f"<h1>{NO_PAGE}</h1>") in page
    assert str(EXPLANATIONS[404][0]) == NO_PAGE  # the language ends with the request


def test_a_flashed_input_error_is_translated_and_escaped(admin):
    page = upload(admin, "<b>,<b>\n1,2\n").text
    assert "⟦a.csv has two columns named &lt;b&gt;. Rename one.⟧" in page


def test_a_forms_labels_options_and_problems_are_translated(admin):
    data = upload(admin, "id,text\n1,Hello\n").request.path
    form = {"sampling-sample_size": "0", "requirements-min_f1": "2", "do": "next review"}
    page = admin.post(data.replace("/data", "/sample"), data=form, follow_redirects=True).text
    for text in (
        "Items for people to label",
        "A random sample",
        "This must be 1 or more.",
        "From 0 to 1.",
    ):
        assert f"⟦{text}⟧" in page


def test_an_api_error_is_translated_down_to_what_a_validator_said(admin):
    study = {
        "annotation_task_name": "Orders",
        "annotation_schemes": [SCHEME | {"labels": ["a", "A"]}],
        "judge_calibration": {"k_sample": 1},
    }
    response = admin.post("/api/v1/studies", json=study)
    assert response.status_code == 400
    for text in (
        "The label “a” is listed twice. Remove or rename one of the two.",
        "Unknown key. Did you mean k_samples?",
    ):
        assert f": ⟦{text}⟧⟧" in response.json["error"]


def test_a_form_that_lacks_a_field_gets_our_words_and_not_werkzeugs(admin):
    response = admin.post(f"{WIZARD}/from-yaml")
    assert response.status_code == 400
    assert "⟦Go back, reload the page and send it again.⟧" in response.text


def test_a_refusal_before_any_view_is_translated(client):
    response = client.get("/api/v1/studies", headers={"Accept-Language": "zh"})
    assert response.json == {"error": "⟦Sign in again or send a valid API token, then try again.⟧"}


def test_messages_are_translated_where_a_library_would_take_their_english(app, client):
    heading = EXPLANATIONS[404][0]

    @dataclass
    class Body:
        notes: tuple[Message, ...]

    def page():
        template = '{{ notes|join("/") }} {{ notes|tojson }} {{ pgettext("http_404", english) }}'
        return render_template_string(template, notes=[heading], english=NO_PAGE)

    app.add_url_rule("/page", "page", public(page))
    app.add_url_rule("/json", "json", public(lambda: jsonify(body=Body((heading,)))))
    client.environ_base["HTTP_ACCEPT_LANGUAGE"] = "zh"
    assert client.get("/page").text == f'⟦{NO_PAGE}⟧ ["\\u27e6{NO_PAGE}\\u27e7"] ⟦{NO_PAGE}⟧'
    assert client.get("/json").json == {"body": {"notes": [f"⟦{NO_PAGE}⟧"]}}


def test_a_problem_that_the_worker_stored_is_read_in_each_language(worker, make_run, llm, sign_in):
    # Without a delay, every call can be over before the budget is first checked.
    llm.answer = lambda request: Reply("positive", delay=0.5)
    judge = llm.judge(price={"input": 1000, "output": 1000}, max_concurrency=1)
    run, admin = make_run(models=[judge], budget=0.1).wait(), sign_in("admin")
    spent = "The budget is spent. Raise it to continue."
    for language, sentence in (("zh", f"⟦{spent}⟧"), ("en", spent)):
        admin.environ_base["HTTP_ACCEPT_LANGUAGE"] = language
        assert f"<p>{sentence}</p>" in admin.get(f"/runs/{run.id}").text
        assert admin.get(f"/api/v1/runs/{run.id}").json["judges"][0]["problem"] == sentence


class TestADatabaseOfTheRelease:
    SENTENCE = "The server said {no}. Check the key."

    @pytest.fixture
    def services(self, environment):
        path = environment.data_dir / "released.sqlite"
        with closing(sqlite3.connect(path)) as connection, connection:
            connection.executescript((ROOT / "tests/db/finished_study.sql").read_text("utf-8"))
            connection.execute("UPDATE jobs SET status = 'paused', problem = ?", [self.SENTENCE])
        services = Services.open(replace(environment, database_url=f"sqlite:///{path}"))
        with closing(services.database):
            yield services

    def test_its_plain_sentences_still_display(self, admin):
        assert self.SENTENCE in admin.get("/runs/1").text
        assert self.SENTENCE in admin.get("/api/v1/runs/1").json["judges"][0]["problem"]


@pytest.mark.parametrize(
    ("path", "named"),
    [("/api/v1/studies/1/batches", "max_concurrency"), ("/studies/1", "“Calls at once”")],
)
def test_every_part_of_the_api_names_a_setting_by_its_key(app, path, named):
    with app.test_request_context(path):
        with suppress(Unauthorized):  # nobody is signed in, but the language is set first
            app.preprocess_request()
        assert str(AT_LIMIT).endswith(f"Lower {named}.")
