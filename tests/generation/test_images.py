"""Whole runs on items with images."""

import base64
import json

import pytest

from blindcal.generation.models import Status
from blindcal.runs.repairs.asking_again import ask_again
from blindcal.runs.results.reports import make_report
from blindcal.tuning import successors
from blindcal.tuning.drift import start_drift_check
from tests.support.colours import GREEN, RED, from_the_image, label_of, photo_study, plain
from tests.support.llm import Reply
from tests.support.processes import wait_until
from tests.support.runs import RunHandle, label_rows, truth

RIGHT = {f"i{n}": truth(n) for n in range(12)}
GRADER = """
from urllib.request import urlopen
from PIL import Image
def grade(item):
    red, green, _ = Image.open(urlopen(item["photo"])).getpixel((0, 0))
    return "positive" if green > red else "negative"
"""


@pytest.fixture
def photos(tmp_path, llm):
    llm.answer = from_the_image
    return photo_study(tmp_path / "study") | {"k_samples": 1}


def labels(run):
    return {key: verdict.label for key, verdict in run.wait().verdicts().items()}


def build_report(run):
    make_report(run.services, run.wait().id, "tester", close=True)


def test_only_a_changed_image_is_paid_for_again(make_run, photos, llm, worker, tmp_path):
    assert labels(make_run(models=[llm.judge()], **photos)) == RIGHT
    (tmp_path / "study" / "0.png").write_bytes(plain(RED))
    assert labels(make_run(models=[llm.judge()], **photos)) == RIGHT | {"i0": "negative"}
    assert len(llm.requests) == 13


def test_killed_workers_go_on_from_the_stored_images(
    start_workers, make_run, photos, llm, tmp_path
):
    llm.answer = lambda request: Reply(from_the_image(request), delay=0.3)
    run = make_run(models=[llm.judge("anthropic", max_concurrency=2)], **photos | {"k_samples": 3})
    for file in (tmp_path / "study").glob("*.png"):
        file.unlink()
    (first,) = start_workers(1)
    wait_until(lambda: len(llm.requests) >= 10)
    first.kill()
    assert run.jobs[0].pending

    (second,) = start_workers(1)
    assert labels(run) == RIGHT
    assert 36 <= len(llm.requests) <= 36 + 2 * 2
    assert base64.b64encode(plain(GREEN)).decode()[:40] not in first.output + second.output


@pytest.mark.parametrize("provider", ["vllm", "ollama"])
def test_a_judge_without_vision_stops_the_run_until_it_is_fixed(
    make_run, photos, llm, worker, provider
):
    llm.capabilities = ["completion"]
    llm.answer = lambda request: Reply("scripted is not a multimodal model", 400)
    run = make_run(models=[llm.judge(provider, max_concurrency=1)], **photos).wait()
    (job,) = run.jobs
    assert (run.row.phase, job.status, job.answered) == ("GENERATING", Status.PAUSED, 0)
    assert "cannot take images" in str(job.problem)
    assert len(llm.requests) <= 2

    llm.capabilities, llm.answer = ["completion", "vision"], from_the_image
    assert labels(run.resume()) == RIGHT
    assert all(each.images for each in llm.requests)


def test_asking_again_a_drift_check_and_a_new_prompt_send_images(
    make_run, photos, llm, worker, services
):
    llm.answer = lambda request: (
        "Hm." if request.images == [plain(GREEN)] else from_the_image(request)
    )
    run = make_run(models=[llm.judge()], labels=label_rows(), **photos)
    build_report(run)
    llm.answer = from_the_image
    again = RunHandle(services, ask_again(services, run.id, "tester"))
    assert labels(again) == RIGHT
    build_report(again)

    before = len(llm.requests)
    start_drift_check(services, again.row, "scripted")
    wait_until(lambda: again.has_concluded_its_drift_checks)
    assert len(llm.requests) >= before + 12

    version = successors.improve(services, again.row, "scripted", "Look: {item}", {}, "tester")
    assert labels(RunHandle(services, version)) == RIGHT
    assert llm.requests[-1].prompt.startswith("Look:")
    assert all(len(each.images) == 1 for each in llm.requests)


def test_the_report_says_which_judge_was_sent_the_images(
    blindcal, write_config, photos, llm, service, tmp_path
):
    part = {"type": "image_url", "image_url": {"url": "{photo}"}}
    llm.answer = lambda request: from_the_image(request) if request.images else "positive"
    service.answer = lambda request: {"label": label_of(request.body["photo"])}
    (tmp_path / "study" / "grader.py").write_text(GRADER)
    models = [
        llm.judge(name="part", messages=[{"role": "user", "content": [part]}]),
        llm.judge(name="blind", messages=[{"role": "user", "content": "{text}"}]),
        service.judge(),
        {"endpoint_type": "python", "function": "grader.py:grade"},
    ]
    config = write_config(models=models, labels=label_rows(), **photos)
    result = blindcal("run", config, "--out", tmp_path / "out")

    assert result.returncode == 0, result.output
    report = json.loads((tmp_path / "out" / "report.json").read_text())
    found = {
        name: (
            report["schemes"]["sentiment"]["judges"][name]["accuracy"]["value"],
            judge["items_with_images_sent"],
            judge["items_with_images_withheld"],
        )
        for name, judge in report["run"]["judges"].items()
    }
    assert found == dict.fromkeys(["part", "service", "grade"], (1, 12, 0)) | {
        "blind": (0.5, 0, 12)
    }
    page = (tmp_path / "out" / "report.html").read_text()
    assert page.count("It was sent the images of 12 items.") == 3
    for said in (page, result.output):
        assert "blind judges 12 items without images that people see" in said


def test_check_counts_shows_and_probes_with_an_image(invoke, write_config, photos, llm):
    config = write_config(models=[llm.judge("ollama")], **photos)
    shown = invoke("check", config, "--show-request", "--probe")
    assert shown.exit_code == 0, shown.output
    assert "(40×30 image " in shown.output and "Connected." in shown.output
    assert "12 calls, roughly 4," in shown.output  # 256 tokens an image, and about 100 of text
    assert [len(each.images) for each in llm.requests] == [1]

    llm.capabilities = ["completion"]
    refused = invoke("check", config, "--probe")
    assert refused.exit_code == 1 and "cannot take images" in refused.output
