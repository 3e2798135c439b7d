"""A study's overview and its other tabs."""

import html
import json
import re

import pytest
from playwright.sync_api import expect
from sqlalchemy import select

from blindcal.exposure.models import Exposure
from tests.runs.team import Person, findings
from tests.support.llm import Reply
from tests.support.processes import wait_until
from tests.support.runs import label_rows, right_answer, truth, verdict_rows
from tests.support.studies import SCHEME

ITEMS = 60
PAGES = ("/", "/studies/1", "/studies/1/runs", "/runs/1")


@pytest.fixture
def admin(sign_in):
    return sign_in("admin")


@pytest.fixture
def reported(make_run):
    """`reported(judge, label)`: a run on imported labels, with its final report."""

    def make(judge="good", label=truth, **config):
        verdicts = verdict_rows(ITEMS, judge, label)
        run = make_run(items=ITEMS, verdicts=verdicts, labels=label_rows(ITEMS), **config)
        findings(run, close=True)
        return run

    return make


def standings(page):
    return {int(run): it for run, it in re.findall(r'run="(\d+)" data-standing="(\w+)"', page.text)}


def primary_buttons(page):
    outside_dialogs = re.sub(r"(?s)<dialog.*?</dialog>", "", page.text)
    return re.findall(r'class="button primary"[^>]*>([^<]+)', outside_dialogs)


def link_to(text, page):
    return html.unescape(re.search(f'href="([^"]+)">{text}<', page.text)[1])


def looks_of(run, person):
    seen = select(Exposure.run_id).filter_by(person=person).order_by(Exposure.run_id)
    return run.read(lambda session: session.scalars(seen).all())


class TestWhileLabellingIsOpen:
    @pytest.fixture
    def boss(self, make_run, admin):
        """An admin who has labelled some items, in a run with an interim report."""
        person = Person(admin, make_run(verdicts=verdict_rows()))
        person.labelled = person.label(truth, limit=4)
        findings(person.run)
        return person

    def test_progress_shows_and_results_stay_hidden(self, boss, admin):
        for address in PAGES:
            page = admin.get(address)
            assert "4 of 12 labels" in page.text, address
            assert not standings(page) and "Kappa" not in page.text, address
        assert primary_buttons(admin.get("/studies/1")) == ["Continue labelling"]
        assert looks_of(boss.run, "admin") == []

    def test_revealing_is_recorded_once_so_a_later_label_can_still_be_changed(self, boss, admin):
        assert standings(admin.post("/studies/1", follow_redirects=True)) == {1: "inconclusive"}
        (key,) = boss.label(lambda number: truth(number + 1), limit=1)
        assert all(standings(admin.get(address)) for address in PAGES)
        boss.answer(key, truth(int(key[1:])))
        assert looks_of(boss.run, "admin") == [1]
        assert findings(boss.run)["judges"]["recorded"]["accuracy"]["value"] == 1

    def test_a_newer_report_is_hidden_again(self, boss, admin):
        admin.post("/reports/1")
        assert standings(admin.get("/studies/1"))
        findings(boss.run)
        assert not standings(admin.get("/studies/1"))

    def test_a_researcher_sees_results_and_can_change_nothing(self, boss, sign_in):
        researcher = sign_in("researcher")
        researcher.get("/")
        assert looks_of(boss.run, "researcher") == [1]
        for address in ("/", "/studies/1", "/studies/1/runs"):
            page = researcher.get(address)
            assert standings(page) == {1: "inconclusive"}
            main = page.text.partition("<main")[2]
            assert 'method="post"' not in main
            for link in re.findall(r'href="(/[^"]+)"', main):
                assert researcher.get(link, follow_redirects=True).status_code == 200, link


def test_a_finished_study_opens_on_its_verdict_with_one_next_step(reported, admin, tmp_path):
    run = reported()
    for address in ("/studies/1", "/runs/1"):
        page = admin.get(address)
        assert "<bdi>good</bdi> meets the requirements" in page.text
        assert primary_buttons(page) == ["Read the report"]
        assert str(tmp_path) not in page.text
    assert looks_of(run, "admin") == [1]


def test_runs_are_listed_by_their_judges_with_their_verdicts(reported, admin):
    reported("constant", lambda _: "positive")
    reported("good")
    for address in ("/studies/1", "/studies/1/runs"):
        page = admin.get(address)
        assert standings(page) == {1: "fail", 2: "pass"}
        assert link_to("<bdi>constant</bdi>", page) == "/runs/1"


def test_the_report_tab_prefers_a_final_calibration(reported, make_run, admin):
    make_run(annotation_task_name="Other")
    assert "There is no report yet" in admin.get("/studies/1/report").text
    reported()
    later = {"items": ITEMS, "verdicts": verdict_rows(ITEMS, "good")}
    findings(make_run(labels=label_rows(30), **later))
    check = make_run(sampling={"strategy": "spot_check"}, **later)
    Person(admin, check).label(truth)
    findings(check, close=True)
    assert admin.get("/studies/2/report").location == "/reports/1"
    overview = admin.post("/studies/2", follow_redirects=True)
    assert "The spot check is finished" in overview.text
    assert set(standings(overview)) == {2, 3, 4}


def test_two_runs_that_are_being_labelled_both_show_their_progress(make_run, admin):
    make_run(sampling={"sample_size": 4})
    make_run(sampling={"sample_size": 3, "seed": 1, "fresh": True})
    page = admin.get("/studies/1").text
    assert "0 of 3 labels" in page and "0 of 4 labels" in page


def test_an_action_leads_to_the_overview_unless_it_follows_another_run(make_run, llm, admin):
    make_run(verdicts=verdict_rows())
    make_run(models=[llm.judge()], start=False)
    assert admin.post("/runs/2/start").location == "/studies/1"
    assert primary_buttons(admin.post("/runs/2/pause", follow_redirects=True)) == ["Resume"]

    cancelled = admin.post("/runs/2/cancel", follow_redirects=True)
    assert (cancelled.request.path, primary_buttons(cancelled)) == ("/runs/2", ["Start again"])
    overview = admin.get("/studies/1")
    assert "Cancelled" in overview.text and primary_buttons(overview) == ["Label items"]


def test_the_share_of_readable_replies_is_shown_for_new_and_reused_replies(
    worker, make_run, llm, admin
):
    def answer(request):
        return "Hm" if re.search("Order [012] ", request.prompt) else right_answer(request)

    llm.answer = answer
    for seed in (1, 2):
        make_run(models=[llm.judge()], k_samples=1, sampling={"seed": seed}).wait()
        page = admin.get("/studies/1")
        assert "25% unreadable" in page.text and "/reader" in page.text
    assert len(llm.requests) == 12 + 3


def test_a_researcher_is_not_shown_a_judges_address_or_error(worker, make_run, llm, sign_in):
    llm.answer = lambda _: Reply("Private words", status=401)
    make_run(models=[llm.judge()]).wait()
    shown = {role: sign_in(role).get("/studies/1").text for role in ("admin", "researcher")}
    assert all("Needs attention" in page for page in shown.values())
    for secret in (llm.url, "Private words"):
        assert [role for role, page in shown.items() if secret in page] == ["admin"]


def test_every_tab_opens_for_a_study_without_a_run(admin):
    body = {"annotation_task_name": "Empty", "annotation_schemes": [SCHEME]}
    assert admin.post("/api/v1/studies", json=body).status_code == 200
    for tab in ("", "/report", "/runs", "/team", "/export", "/settings"):
        assert admin.get(f"/studies/1{tab}").status_code == 200
    assert "No run yet" in admin.get("/").text


def test_the_team_tab_lists_members_and_invites_to_its_own_study(make_run, add_user, admin):
    make_run(annotation_task_name="Older")
    add_user("annotator", "ann")
    make_run(annotation_task_name="Newer")
    assert ["<bdi>ann<" in admin.get(f"/studies/{n}/team").text for n in (1, 2)] == [True, False]
    add_user("researcher", "reader")
    overview = admin.get("/studies/1").text
    assert "<bdi>ann<" in overview and "<bdi>reader<" not in overview
    for address in ("/studies/1", "/studies/1/team"):
        people = admin.get(link_to("Invite annotators", admin.get(address)))
        assert re.findall(r'name="studies" value="(\d+)" checked', people.text) == ["1"]


def test_the_settings_tab_leads_to_the_config_and_to_deletion(make_run, admin):
    run = make_run()
    page = admin.get("/studies/1/settings")
    assert run.row.study.canary in page.text
    assert "annotation_task_name" in admin.get(re.search('/runs/[^"]+yaml', page.text)[0]).text
    admin.post(link_to("Delete the study…", page), data={"name": "Orders"})
    assert admin.get("/studies/1").status_code == 404


def test_the_final_labels_come_from_the_chosen_run_and_judge(make_run, live_server, sign_in_page):
    make_run(verdicts=verdict_rows(judge="first") + verdict_rows(judge="second"))
    make_run(verdicts=verdict_rows(judge="third"))
    page = sign_in_page("researcher")
    page.goto(f"{live_server.url}/studies/1/export")
    page.get_by_label("Run to export").select_option("1")
    page.get_by_label("Judge", exact=True).select_option("second")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download JSON Lines").click()
    rows = map(json.loads, download.value.path().read_text().splitlines())
    assert {row["source"] for row in rows} == {"judge: second"}


def test_labelling_the_rest_ends_with_the_download(worker, make_run, llm, admin):
    llm.answer = right_answer
    config = {"models": [llm.judge()], "k_samples": 1, "sample_only": True}
    findings(make_run(items=20, labels=label_rows(8), **config).wait(), close=True)
    assert "Label the rest with scripted" in admin.get("/studies/1/export").text
    admin.post("/runs/1/label-the-rest", data={"judge": "scripted"})
    admin.post("/runs/2/start")
    wait_until(lambda: primary_buttons(admin.get("/studies/1")) == ["Download the final labels"])

    address = admin.post("/runs/2/close", data={"then": "download"}).location
    assert admin.post(address, follow_redirects=True).text.count("judge: scripted") == 12
    assert link_to("Download the final labels", admin.get("/studies/1")) == address


def test_the_overview_updates_itself_and_keeps_the_focus(
    make_run, sign_in, live_server, sign_in_page
):
    run = make_run(verdicts=verdict_rows())
    page = sign_in_page("admin")
    page.goto(f"{live_server.url}/studies/1")
    page.get_by_role("link", name="Label items").focus()
    Person(sign_in("annotator"), run).label(truth, limit=3)
    expect(page.locator("#next")).to_contain_text("3 of 12 labels")
    expect(page.get_by_role("link", name="Label items")).to_be_focused()


def test_the_scale_of_the_intervals_reaches_below_zero(admin, make_run):
    verdicts = verdict_rows(ITEMS, "good") + verdict_rows(ITEMS, "poor", lambda n: truth(n // 2))
    findings(make_run(items=ITEMS, verdicts=verdicts, labels=label_rows(ITEMS)), close=True)
    admin.post("/runs/1")
    assert re.search(r"on a scale from −0\.\d to 1", admin.get("/studies/1").text)


def test_the_export_tab_says_what_a_download_means_for_labelling(admin, sign_in, reported):
    reported()
    assert "ends your own blind labelling" in admin.get("/studies/1/export").text
    assert "Before you look" in admin.get("/runs/1/export/delivered.csv").text


def test_one_judge_at_work_is_not_called_several(admin, make_run, llm):
    make_run(models=[llm.judge()])
    assert "The judge is at work" in admin.get("/studies/1").text


@pytest.mark.parametrize(
    ("name", "file_name"),
    [
        ("Product reviews", "product-reviews.yaml"),
        ('../"a"; b\\c', "a-b-c.yaml"),
        ("评论 2", "config.yaml; filename*=UTF-8''%E8%AF%84%E8%AE%BA-2.yaml"),
        ("???", "config.yaml"),
    ],
)
def test_a_downloaded_config_is_named_after_its_study(admin, reported, name, file_name):
    reported(annotation_task_name=name)
    sent = admin.get("/runs/1/config.yaml").headers["Content-Disposition"]
    assert sent == f"attachment; filename={file_name}"


def test_adjudicating_says_beforehand_that_it_makes_ones_labels_final(make_run, admin, sign_in):
    run = make_run(verdicts=verdict_rows(), human={"num_raters": 2})
    Person(admin, run).label(truth)
    Person(sign_in("annotator"), run).label(lambda number: truth(number + 1))
    for address in ("/studies/1", "/runs/1/team"):
        assert "makes your own labels on finished items final" in admin.get(address).text


def test_inviting_annotators_offers_the_group_link(make_run, sign_in):
    make_run(verdicts=verdict_rows())
    admin = sign_in("admin")
    assert 'href="/studies/1/team#group-links"' in admin.get("/people?study=1").text
    assert 'id="group-links"' in admin.get("/studies/1/team").text
