"""Juries in a draft, and in a study that the API builds up."""

import pytest
import yaml

from tests.support.drafts import run_of_draft
from tests.support.jurors import JURY, NAMES, Jurors, members_of, recorded
from tests.support.runs import label_rows
from tests.support.studies import SCHEME, make_items
from tests.web.test_wizard import WIZARD, upload

DRAFT = f"{WIZARD}/drafts/1"
PAIR = {"name": "pair", "members": ["a", "b"]}


@pytest.fixture
def admin(sign_in):
    return sign_in("admin")


@pytest.fixture
def open_config(write_config, admin, llm):
    def send(juries):
        config = write_config(models=Jurors(llm).models, juries=juries)
        files = {"config": upload(config.read_text(), "config.yaml")}
        admin.post(f"{WIZARD}/from-yaml", data=files)
        items = upload((config.parent / "items.jsonl").read_text(), "items.jsonl")
        admin.post(f"{DRAFT}/data", data={"data_files": items})

    return send


def juries_in(admin):
    return yaml.safe_load(admin.get(f"{DRAFT}/config.yaml").text)["judge_calibration"].get("juries")


def test_an_uploaded_configs_juries_reach_the_run(open_config, admin, services):
    open_config([PAIR])
    for step in ("questions", "judges"):
        admin.post(f"{DRAFT}/{step}")
    assert "Members: a, b" in admin.get(f"{DRAFT}/judges").text
    assert "a jury of a and b" in admin.get(f"{DRAFT}/review").text
    assert juries_in(admin) == [PAIR]
    admin.post(f"{DRAFT}/review", data={"do": "start"})
    assert members_of(run_of_draft(services, DRAFT))["pair"] == ["a", "b"]


def test_a_jury_follows_a_renamed_member_and_goes_with_a_removed_one(open_config, admin):
    open_config([PAIR])
    admin.post(f"{DRAFT}/judges", data={"models-0-model": "newer"})
    assert juries_in(admin) == [PAIR | {"members": ["newer", "b"]}]
    page = admin.post(f"{DRAFT}/judges", data={"do": "remove 1"}, follow_redirects=True).text
    assert "“pair” is removed too" in page and juries_in(admin) is None
    admin.post(f"{DRAFT}/judges", data={"do": "add-jury"})
    assert "a jury of newer and c" in admin.get(f"{DRAFT}/review").text


def test_a_jury_with_an_unknown_member_leads_to_its_card(open_config, admin):
    open_config([{"name": "my jury", "members": ["a", "gone"]}])
    page = admin.get(f"{DRAFT}/review").text
    assert "no judge has that name" in page and "judges?check=1#juries" in page
    assert "no judge has that name" in admin.get(f"{DRAFT}/judges?check=1").text
    admin.post(f"{DRAFT}/judges", data={"do": "remove-jury my jury"})
    assert "Ready to start" in admin.get(f"{DRAFT}/review").text


def test_the_api_takes_a_jury_before_its_members_verdicts(admin):
    study = {"annotation_task_name": "Orders", "annotation_schemes": [SCHEME]}
    admin.post("/api/v1/studies", json=study | {"judge_calibration": {"juries": JURY}})
    rows = {"items": make_items(44), "verdicts": recorded(44), "labels": label_rows(44)}
    for kind, own in rows.items():
        assert admin.post(f"/api/v1/studies/1/{kind}", json={"rows": own}).status_code == 200
    run = admin.post("/api/v1/studies/1/runs", json={}).json
    assert [each["name"] for each in run["judges"]] == [*NAMES, "jury"]
