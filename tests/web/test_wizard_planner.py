"""The wizard turns a wanted margin of error into a sample size."""

import re

import pytest

from blindcal.runs.models import Run
from blindcal.stats.planning import RatePlan
from tests.web.test_wizard import LABELS, WIZARD, rows, upload

DRAFT = f"{WIZARD}/drafts/1"
ITEMS = "\n".join(["id,text", *(f"i{n},Order {n} came late." for n in range(1500))])
VERDICTS = "\n".join(["item_id,judge,label", *(f"i{n},old,positive" for n in range(1500))])


@pytest.fixture
def plan(sign_in):
    admin = sign_in("admin")
    admin.post(f"{WIZARD}/drafts", data={"data_files": upload(ITEMS, "orders.csv")})
    admin.post(f"{DRAFT}/questions", data=LABELS)
    admin.post(f"{DRAFT}/judges", data={"do": "remove 0"})
    admin.post(f"{DRAFT}/judges", data={"recorded": upload(VERDICTS, "v.csv")})

    def send(fields=None, **typed):
        form = (fields or {}) | {f"plan-{key}": value for key, value in typed.items()}
        page = admin.post(f"{DRAFT}/review", data=form, follow_redirects=True).text
        return "".join(re.findall(r'id="planner".*?</details>', page, re.S))

    return send


def test_one_click_uses_the_number(plan, database):
    size = RatePlan(1500, 0.2, 0.8, 0.95).size_for(0.035)
    offer = plan(margin="±3.5", rate="20 %", sensitivity="80", specificity="95,0")
    assert f"{size} of the 1,500 items" in offer and f'value="sample-size {size}"' in offer
    used = plan({"do": f"sample-size {size}"})
    assert f"Your sample of {size} gives" in used and "<button" not in used
    plan({"do": "start"})
    assert rows(database, Run)[0].settings.judge_calibration.design.sample_size == size


def test_a_margin_out_of_reach_gets_no_number(plan):
    answer = plan(margin="1")
    assert "cannot give ±1 points" in answer and "about ±2.5" in answer and "<button" not in answer


def test_a_judge_of_the_sample_alone_saves_nothing(plan):
    assert "Without a judge it would take 1,100" in plan()
    answer = plan({"sample_only": "true"})
    assert "1,100 of the 1,500 items" in answer and "saves no labels" in answer


def test_a_sample_that_has_no_size_to_set_is_offered_none(plan):
    answer = plan({"sampling-strategy": "all"})
    assert "draw a new random or stratified sample" in answer and "<button" not in answer


@pytest.mark.parametrize("typed", ["0", "many", "nan", "1e9", "-3"])
def test_a_bad_number_is_marked_and_does_not_stop_the_run(plan, database, typed):
    answer = plan(margin=typed)
    assert "Give a number from 0.1 to 25." in answer and "Label about" not in answer
    plan({"do": "start"})
    assert rows(database, Run)
