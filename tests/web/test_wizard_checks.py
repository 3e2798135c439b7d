"""The last step says Ready only where Start then starts, and each problem leads to its control."""

import html
import re

import pytest

from blindcal.messages import declared
from blindcal.runs.models import Run
from blindcal.web.wizard import checks, wording
from tests.runs.team import Person
from tests.support.runs import truth
from tests.web.test_wizard import ITEMS, WIZARD, rows, upload

DRAFT = f"{WIZARD}/drafts/1"
CONFIG_KEY = re.compile(r"\b[a-z]+_[a-z_]+\b")


def labels(*lines):
    return "\n".join(["item_id,rater,scheme,label", *lines]), "labels.csv"


def verdicts(line):
    return f"item_id,judge,scheme,sample,label\n{line}", "verdicts.csv"


@pytest.fixture
def admin(sign_in):
    return sign_in("admin")


@pytest.fixture
def send(admin):
    def post(step, fields):
        sent = {k: upload(*v) if isinstance(v, tuple) else v for k, v in fields.items()}
        return admin.post(f"{DRAFT}/{step}", data=sent, follow_redirects=True)

    return post


@pytest.fixture
def assert_refused_at(admin, send, database):
    def check(control):
        before, page = len(rows(database, Run)), admin.get(f"{DRAFT}/review").text
        assert "Not ready yet" in page and 'value="start"' not in page
        listed = re.search(r'id="problems">(.*?)</ul>', page, re.S)[1]
        [(address, target)] = re.findall(r'href="([^"#]*)#([^"]*)"', listed)
        assert target == control
        assert not CONFIG_KEY.search(re.sub(r"<[^>]*>", "", listed))
        there = admin.get(html.unescape(address)).text if address else page
        assert re.search(rf'id="{control}-remarks">\s*<p class="problem">', there)
        assert "Not ready yet" in send("review", {"do": "start"}).text
        assert len(rows(database, Run)) == before

    return check


CAUSES = {
    "models-0-api_key": [
        ("judges", {"models-0-api_key": "sk-hush"}),
        ("judges", {"models-0-base_url": "{llm}/other"}),
    ],
    "models-0-base_url": [("judges", {"models-0-base_url": "{llm}/v1?key=1"})],
    "models-0-name": [("judges", {"recorded": verdicts("i0,scripted,label,0,positive")})],
    "recorded": [("judges", {"recorded": verdicts("unknown,old,label,0,positive")})],
    "budget": [("judges", {"budget": "5"})],
    "sampling-from_run": [("review", {"sampling-from_run": "1"})],
    "sampling-oversample": [("review", {"sampling-oversample": "true"})],
    "sampling-stratify_by": [("review", {"sampling-stratify_by": "gone"})],
    "sample_only": [("review", {"sampling-strategy": "spot_check", "sample_only": "true"})],
    "human-labels": [("review", {"human-labels": labels("i0,ann,label,splendid")})],
    "human-gold_rater": [
        ("review", {"human-labels": labels("i0,ann,label,positive"), "human-gold_rater": "bo"})
    ],
    "requirements-max_let_through": [("review", {"requirements-max_let_through": "0.1"})],
    "requirements-min_recall": [("review", {"requirements-min_recall": "splendid = 0.5"})],
    "rules-max_length_key": [("review", {"rules-max_length_key": "text"})],
    "annotation_schemes-0-failing_label": [
        ("questions", {"annotation_schemes-0-failing_label": "splendid"})
    ],
    "annotation_schemes-1-name": [
        ("questions", {"do": "add"}),
        (
            "questions",
            {"annotation_schemes-1-name": "label", "annotation_schemes-1-labels": "a, b"},
        ),
    ],
    "item_properties-system_keys": [("data", {"item_properties-system_keys": "text"})],
}


@pytest.mark.parametrize("control", CAUSES)
def test_a_new_study_is_refused_before_start(admin, send, llm, assert_refused_at, control):
    admin.post(f"{WIZARD}/drafts", data={"data_files": upload(ITEMS, "orders.csv")})
    send("questions", {"annotation_schemes-0-labels": "positive, negative"})
    send("judges", {"models-0-model": "scripted", "models-0-base_url": llm.base_url()})
    assert "Ready to start" in admin.get(f"{DRAFT}/review").text
    for step, fields in CAUSES[control]:
        send(step, {k: v.format(llm=llm.url) if "{llm}" in v else v for k, v in fields.items()})
    assert_refused_at(control)


def test_a_fresh_sample_with_no_items_left_is_refused(admin, make_run, send, assert_refused_at):
    admin.post(f"{WIZARD}/from-run/{make_run().id}")
    send("review", {"sampling-fresh": "true"})
    assert_refused_at("sampling-fresh")


def test_labels_that_cannot_carry_over_are_refused(
    admin, sign_in, make_run, send, assert_refused_at
):
    run = make_run()
    Person(sign_in("annotator"), run).label(truth)
    admin.post(f"{WIZARD}/from-run/{run.id}")
    send("review", {"do": "carry-over yes"})
    send("questions", {"annotation_schemes-0-labels": "good, bad"})
    assert_refused_at("human-carry_over")


@pytest.mark.parametrize("field", [{"sampling-fresh": "true"}, {"sampling-from_run": "1"}])
def test_a_sample_that_can_be_had_is_ready_and_starts(admin, make_run, send, database, field):
    admin.post(f"{WIZARD}/from-run/{make_run(sampling={'sample_size': 4}).id}")
    assert "Ready to start" in send("review", field).text
    assert send("review", {"do": "start"}).request.path == "/studies/1"
    assert len(rows(database, Run)) == 2


def test_the_wizard_knows_only_messages_that_exist():
    codes = [*wording.PLACES, *wording.IN_THE_FORM, *wording.FIXED_BY, *checks.NAMED_ROWS]
    assert [code for code in codes if not declared(code)] == []
