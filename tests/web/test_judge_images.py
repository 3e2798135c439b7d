"""The pages that call a judge send it images, and say where they cannot."""

import json
import re

import pytest

from blindcal.runs.results.reports import make_report
from tests.support.colours import GREEN, RED, from_the_image, photo_study, plain
from tests.support.llm import Reply
from tests.support.pictures import data_address
from tests.support.runs import label_rows
from tests.web.test_wizard import LABELS, WIZARD, upload
from tests.web.test_wizard_trial import DRAFT, end_of_trials

FILES = [plain(RED if at % 2 else GREEN, (40 + at, 30)) for at in range(4)]


@pytest.fixture
def admin(sign_in):
    return sign_in("admin")


@pytest.fixture
def send(admin):
    def post(step, fields=None, **more):
        return admin.post(f"{DRAFT}/{step}", data=(fields or {}) | more, follow_redirects=True)

    return post


@pytest.fixture
def draft(admin, send, llm):
    llm.answer = from_the_image
    rows = [{"id": f"i{at}", "text": data_address(file)} for at, file in enumerate(FILES)]
    items = "\n".join(map(json.dumps, rows))
    admin.post(f"{WIZARD}/drafts", data={"data_files": upload(items, "photos.jsonl")})
    send("questions", LABELS)
    send("judges", {"models-0-model": "scripted", "models-0-base_url": llm.base_url()})


def test_the_wizard_tests_and_tries_a_judge_with_images(draft, admin, send, llm):
    assert "Connected." in send("judges", do="test 0").text
    assert "answered your first item" in send("judges", do="try 0").text
    send("judges", do="next review")
    end_of_trials()
    assert admin.get(f"{DRAFT}/review").text.count("Reply read") == 3
    (made_up,), *real = (each.images for each in llm.requests)
    assert made_up not in FILES
    assert len(real) == 4 and all(image in FILES for (image,) in real)


def test_a_mistake_with_an_image_cannot_become_an_example(
    make_run, admin, llm, worker, services, tmp_path
):
    photos = photo_study(tmp_path / "study")
    run = make_run(models=[llm.judge()], labels=label_rows(), k_samples=1, **photos).wait()
    make_report(services, run.id, "tester", close=True)
    address = f"/runs/{run.id}/improve?judge=scripted"
    page = admin.get(address).text
    assert "cannot be an example" in page and 'name="examples"' not in page


def test_the_prompts_preview_gives_an_images_size_and_not_its_hash(draft, admin):
    page = admin.get(f"{DRAFT}/judges").text
    assert "[image, 40 × 30]" in page
    assert not re.search("image:[0-9a-f]{64}", page)


@pytest.mark.parametrize(
    ("said", "advice"),
    [
        ("image_url is only supported by certain models.", "Choose a vision model"),
        ("At most 1 image(s) may be provided in one prompt.", "Choose another model"),
    ],
)
def test_a_trial_that_refuses_images_leads_to_the_model(draft, admin, send, llm, said, advice):
    llm.answer = lambda request: Reply(said, 400)
    send("judges", do="next review")
    end_of_trials()
    page = admin.get(f"{DRAFT}/review").text
    assert advice in page and "resume" not in page
    links = re.findall(r'#([\w-]+)">(?:Go to the setting|Fix the judge)', page)
    assert links == ["models-0-model"] * 2
