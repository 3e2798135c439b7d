"""The prompt editor, and the comparison of two versions."""

import json
import re

import pytest

from blindcal.exposure.record import exposures_in
from blindcal.sampling import holdout
from tests.runs.team import Person, findings
from tests.support.runs import RunHandle, truth
from tests.support.standing import consenting

EDITOR = "/runs/1/improve?judge=scripted"


def answer(request):
    """The first prompt is wrong on multiples of 2, and the second on multiples of 3."""
    number = int(re.findall(r"Order (\d+)", request.prompt)[-1])
    is_wrong = number % (3 if "Second" in request.prompt else 2) == 0
    return json.dumps({"reason": f"Because <{number}>", "label": truth(number + is_wrong)})


@pytest.fixture
def judged(worker, make_run, llm, sign_in):
    def start(**sampling):
        llm.answer = answer
        judge, sampling = llm.judge(prompt="First {item}"), {"sample_size": 24, **sampling}
        run = make_run(items=24, models=[judge], k_samples=1, sampling=sampling).wait()
        Person(sign_in("annotator"), run).label(truth)
        findings(run, close=True)
        return run

    return start


def listed(admin, address):
    return {int(each) for each in re.findall(r"Order (\d+)", consenting(admin, address).text)}


def test_a_comparison_lists_broken_still_wrong_and_fixed_items(judged, sign_in, services):
    judged()
    admin = sign_in("admin")
    admin.post(EDITOR, data={"prompt": "Second {item}"})
    RunHandle(services, 2).wait()
    assert listed(admin, "/runs/2/compare") == {3, 9, 15, 21}
    assert listed(admin, "/runs/2/compare?show=still_wrong") == {0, 6, 12, 18}
    assert listed(admin, "/runs/2/compare?show=fixed") == {2, 4, 8, 10, 14, 16, 20, 22}
    assert "Because &lt;9&gt;" in admin.get("/runs/2/compare?show=x&question=y").text


def test_neither_page_lists_a_held_out_item(judged, sign_in, services):
    run, admin = judged(test_share=0.5), sign_in("admin")
    admin.post(EDITOR, data={"prompt": "Second {item}"})
    RunHandle(services, 2).wait()
    pages = [EDITOR, *(f"/runs/2/compare?show={g}" for g in ("broken", "still_wrong", "fixed"))]
    shown = {f"i{number}" for page in pages for number in listed(admin, page)}
    keys = {item_id: key for key, item_id in run.item_ids.items()}
    held_out = run.read(lambda session: holdout.items_for_opening(session, 1, keys)).values()
    assert (len(held_out), bool(shown), shown & set(held_out)) == (12, True, set())


def test_a_refused_prompt_shows_the_mistakes_and_records_that(judged, sign_in):
    run = judged()
    page = sign_in("admin").post(EDITOR, data={"prompt": "First {item}"})
    assert page.status_code == 400
    assert "The prompt is unchanged" in page.text and "12 mistakes" in page.text
    seen = run.read(lambda session: exposures_in(session, 1))
    assert ("admin", "the disagreements") in [(each.person, each.what) for each in seen]
