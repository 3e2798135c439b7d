"""Each person reads in the language that they chose, with the catalogues that ship."""

import re
import shutil
from contextlib import closing

import pytest
import yaml
from playwright.sync_api import expect

from blindcal import languages
from blindcal.accounts.models import User
from blindcal.environment import Environment
from blindcal.runs.services import Services
from hatch_build import compile_catalogues
from tests.support.runs import label_rows, verdict_rows
from tests.support.studies import SCHEME
from tests.support.web import PASSWORD

CHINESE = {"Accept-Language": "zh-CN"}


def language_of(response):
    found = re.search(r'<html lang="(.+?)">', response.text)[1]
    assert response.headers["Content-Language"] == found
    assert {"Accept-Language", "Cookie"} <= set(response.vary)
    return found


def choose(client, code, **form):
    return client.post("/language", data={"language": code, **form})


def test_a_choice_beats_the_browser_and_follows_its_owner_alone(sign_in, make_run):
    make_run(verdicts=verdict_rows())
    mei, bob = sign_in("annotator", "mei"), sign_in("annotator", "bob")
    choose(mei, "zh")
    choose(bob, "en")
    elsewhere = sign_in("annotator", "mei")
    labelling = elsewhere.get("/annotate/1")
    assert (labelling.status_code, language_of(labelling)) == (200, "zh")
    assert language_of(bob.get("/annotate/1", headers=CHINESE)) == "en"
    assert language_of(mei.get("/missing")) == "zh"

    mei.post("/logout")
    assert language_of(mei.get("/login")) == "en"


def test_a_choice_before_signing_in_replaces_no_other(client, sign_in, add_user, database):
    choose(sign_in("annotator", "bob"), "en")
    for name, language in (("bob", "en"), ("mei", "zh")):
        choose(client, "zh")
        assert language_of(client.get("/login")) == "zh"
        user = add_user("annotator", name)
        client.post("/login", data={"name": name, "password": PASSWORD})
        assert language_of(client.get("/password")) == language
        with database.read() as session:
            assert session.get_one(User, user.id).language == language
        client.post("/logout")


def test_a_new_account_takes_the_language_chosen_on_its_invitation(client, sign_in):
    form = {"name": "mei", "role": "annotator"}
    people = sign_in("admin").post("/people", data=form, follow_redirects=True)
    link = re.search(r"/join/[\w-]+", people.text)[0]
    assert f'name="next" value="{link}"' in client.get(link).text
    assert choose(client, "zh", next=link).location == link
    client.post(link, data={"password": PASSWORD})
    assert language_of(sign_in("annotator", "mei").get("/password")) == "zh"


@pytest.mark.parametrize("wanted", ["//example.com", "https://example.com", "/\\example.com", ""])
def test_the_switch_leads_only_to_a_local_address(client, wanted):
    assert choose(client, "zh", next=wanted).location == "/"


def test_a_language_that_is_not_on_offer_is_refused(client):
    response = choose(client, "fr")
    assert response.status_code == 400 and "Use one of: en, zh." in response.text


def test_the_switch_returns_to_a_page_that_can_be_opened(sign_in):
    def way_back(response):
        return re.search(r'name="next" value="(.*?)"', response.text)[1]

    admin = sign_in("admin")
    assert way_back(admin.get("/没有?q=好")) == "/%E6%B2%A1%E6%9C%89?q=%E5%A5%BD"
    assert way_back(admin.post("/password")) == "/password"
    assert way_back(admin.post("/language", headers={"Referer": "http://localhost/a"})) == "/a"
    assert way_back(admin.post("/language", headers={"Referer": "http://example.com/a"})) == "/"


def test_adding_a_language_is_one_catalogue(tmp_path, monkeypatch, request, make_run):
    folder = shutil.copytree(languages.CATALOGUES, tmp_path / "translations")
    source = folder / "pt_BR/LC_MESSAGES/messages.po"
    source.parent.mkdir(parents=True)
    source.write_text('msgid "Skip to the content"\nmsgstr "Ir ao texto"\n\n', "utf-8")
    compile_catalogues(folder)
    monkeypatch.setattr(languages, "CATALOGUES", folder)

    client = request.getfixturevalue("sign_in")("admin")
    assert ">português (Brasil)</button>" in client.get("/password").text
    page = client.get("/password", headers={"Accept-Language": "pt-br"})
    assert language_of(page) == "pt-BR" and "Ir ao texto" in page.text
    choose(client, "pt_BR")
    run = make_run(verdicts=verdict_rows(), labels=label_rows(), language="pt_BR")
    client.post(f"/api/v1/runs/{run.id}/report", json={})
    assert language_of(client.get("/reports/1/report.html")) == "pt-BR"

    source.unlink()  # and removing it breaks nothing
    compile_catalogues(folder)
    assert language_of(client.get("/reports/1/report.html")) == "en"
    assert language_of(client.get("/reports/1")) == "en"


def switch(page, name):
    page.click("#language-switch summary")
    page.click(f"#language-switch button:text-is('{name}')")


def test_the_wizard_keeps_what_was_just_typed_and_its_makers_language(sign_in_page, live_server):
    page = sign_in_page("admin")
    page.goto(f"{live_server.url}/judge_calibration/admin")
    switch(page, "中文")
    expect(page.locator("html")).to_have_attribute("lang", "zh")
    file = {"name": "a.csv", "mimeType": "text/csv", "buffer": b"id,text\n1,Hello\n2,Bye\n"}
    page.set_input_files("[name=data_files]", file)
    expect(page.locator("select#language")).to_have_value("zh")

    page.clock.install()
    page.clock.pause_at("2100-01-01")  # so that the wizard's own timer saves nothing
    address = page.url
    page.fill("#annotation_task_name", "客服回复")
    with page.expect_response(lambda response: response.request.method == "POST"):
        switch(page, "English")
    page.clock.resume()
    expect(page.locator("html")).to_have_attribute("lang", "en")
    assert page.url == address
    expect(page.locator("#annotation_task_name")).to_have_value("客服回复")
    expect(page.locator("select#language")).to_have_value("zh")


def test_a_draft_keeps_its_language_in_the_downloaded_config(sign_in, write_config):
    path, admin = write_config(sampling={}), sign_in("admin")
    with path.open("rb") as config, path.with_name("items.jsonl").open("rb") as items:
        form = {"config": (config, "config.yaml"), "tables": (items, "items.jsonl")}
        step = admin.post("/judge_calibration/admin/from-yaml", data=form, headers=CHINESE).location

    def downloaded():
        return yaml.safe_load(admin.get(step.replace("/data", "/config.yaml")).text)

    assert downloaded()["language"] == "zh"
    version = re.search(r'name="version" value="(\w+)"', admin.get(step).text)[1]
    admin.post(step, data={"language": "en", "version": version})
    assert "language" not in downloaded()


def test_the_switch_waits_for_an_unconfirmed_label(make_run, sign_in_page, live_server):
    make_run(annotation_schemes=[SCHEME | {"annotation_type": "multiselect"}], sampling={})
    page = sign_in_page("annotator")
    page.goto(f"{live_server.url}/annotate/1")
    page.wait_for_selector("#desk[data-ready]")
    page.keyboard.press("1")
    switch(page, "中文")
    expect(page.get_by_text("This page has changes that are not saved.")).to_be_visible()

    page.click("#language-switch summary")
    page.evaluate("document.activeElement.blur()")
    with page.expect_response(lambda response: "positive" in (response.request.post_data or "")):
        page.keyboard.press("Enter")
    switch(page, "中文")
    expect(page.locator("html")).to_have_attribute("lang", "zh")
    assert page.url.endswith("/annotate/1")


def test_a_choice_is_backed_up_and_restored(sign_in, invoke, monkeypatch, tmp_path):
    mei = sign_in("annotator", "mei")
    choose(mei, "zh")
    assert invoke("backup", "copy.zip").exit_code == 0
    monkeypatch.setenv("BLINDCAL_DATA_DIR", str(tmp_path / "elsewhere"))
    assert invoke("restore", "copy.zip").exit_code == 0
    with (
        closing(Services.open(Environment.read()).database) as database,
        database.read() as session,
    ):
        assert session.get_one(User, mei.user.id).language == "zh"
