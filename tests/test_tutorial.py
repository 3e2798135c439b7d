"""Follows docs/first-calibration.md. `python -m tests.test_tutorial` remakes docs/images."""

import csv
import os
import re
import tempfile
from contextlib import ExitStack
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.support.browser import OFFLINE, PATIENCE_MS, find_chromium
from tests.support.commands import BLINDCAL, run
from tests.support.llm import Reply, ScriptedLLM, first_label
from tests.support.processes import Server, free_port, wait_until
from tests.support.studies import ROOT
from tests.support.web import PASSWORD

TUTORIAL = (ROOT / "docs" / "first-calibration.md").read_text("utf-8")
# Model-labelled: the numbers of the demo's positive reviews.
POSITIVE = {1, 3, 8, 9, 10, 11, 12, 13, 14, 17, 19, 21, 23, 29, 30, 35, 36, 41, 43, 44, 45, 46}
POSITIVE |= {47, 51, 52, 55, 56, 58, 59, 60}


def named(name):
    assert f"**{name}**" in TUTORIAL, f"The tutorial does not mention {name}"
    return name


def press(page, name):
    page.get_by_text(named(name), exact=True).filter(visible=True).first.click()


def fill(page, label, text):
    page.get_by_label(named(label), exact=True).fill(text)


def describe_the_study(page, reviews, picture):
    press(page, "New study")
    page.locator("input[type=file]").first.set_input_files(reviews / "items.csv")
    fill(page, "Study name", "Product reviews")
    page.get_by_role("group", name=named("Break the results down by")).get_by_label("style").check()
    picture("file", 660)
    press(page, "Continue")

    fill(page, "Question", "Is this review positive or negative overall?")
    fill(page, "Labels", "positive\nnegative")
    press(page, "Guidelines and more")
    fill(page, "Guidelines", re.search("`(Go by what .*?)`", TUTORIAL)[1])
    expect(page.locator("#preview")).to_contain_text("negative")
    picture("question", 1040)
    press(page, "Continue")


def label_everything(page, reviews, picture):
    with (reviews / "items.csv").open(encoding="utf-8", newline="") as file:
        numbers = {row["text"]: int(row["id"][1:]) for row in csv.DictReader(file)}
    page.wait_for_selector("#desk[data-ready]")
    for done in range(len(numbers)):
        if done == 12:
            expect(page.locator("#saved")).to_have_text("Saved")
            picture("labelling", 400)
        text = page.locator(".item-text").text_content()
        page.keyboard.press("1" if numbers[text] in POSITIVE else "2")
        expect(page.get_by_text(text, exact=True)).to_be_hidden()


def download(page, name, folder):
    with page.expect_download() as started:
        press(page, name)
    started.value.save_as(folder / started.value.suggested_filename)


def follow(page, server, folder, picture=lambda name, height: None):
    reviews = folder / "reviews"
    run(BLINDCAL, "init", "reviews", cwd=folder, check=True)
    page.goto(wait_until(lambda: re.search(r"http://\S+/join/\S+", server.output))[0])
    fill(page, "Name", "admin")
    fill(page, "Password", PASSWORD)
    picture("account", 520)
    press(page, "Create account")

    describe_the_study(page, reviews, picture)
    press(page, "I already have its verdicts")
    page.get_by_label(named("Recorded verdicts")).set_input_files(reviews / "replies.jsonl")
    expect(page.get_by_role("heading", name="2 judges found")).to_be_visible()
    picture("judge", 800)
    press(page, "Continue")
    expect(page.get_by_role("heading", name="Ready to start")).to_be_visible()
    picture("start", 1090)
    press(page, "Start the study")

    press(page, "Label items")
    label_everything(page, reviews, picture)
    press(page, "Go to the overview")
    expect(page.get_by_role("heading", name="The sample is labelled")).to_be_visible()
    picture("labelled", 304)
    press(page, "Close labelling and see the report")

    expect(page.get_by_role("heading", name=named("Watch out for")).first).to_be_visible()
    picture("report", 783)
    page.get_by_role("link", name="17", exact=True).first.click()
    expect(page.get_by_role("heading", name="17 items")).to_be_visible()
    picture("items", 557)

    press(page, "Export")
    press(page, "Download CSV")
    download(page, "Download it", folder)
    page.goto(f"{server.url}/studies/1")
    press(page, "Settings")
    download(page, "Download the config", reviews)


def watch_a_live_judge(page, server, folder, llm, picture):
    """Recorded verdicts take no time, so a second study calls a slow stand-in for a model."""
    llm.answer = lambda request: Reply(first_label(request), delay=0.8)
    page.goto(server.url)
    describe_the_study(page, folder / "reviews", lambda name, height: None)
    fill(page, "Model", "your-model")
    fill(page, "Address", llm.base_url())
    press(page, "Continue")
    expect(page.get_by_text("Reply read")).to_have_count(3)
    press(page, "Start the study")
    expect(page.get_by_role("cell", name=re.compile(r"^1\d\d of 300 calls"))).to_be_visible()
    picture("judging", 500)


def test_the_tutorial_can_be_followed(page, serve, blindcal, tmp_path):
    follow(page, serve(), tmp_path)
    gate = blindcal("gate", "reviews/product-reviews.yaml")
    assert gate.returncode == 1
    assert "\n".join(line.rstrip() for line in gate.output.splitlines()) in TUTORIAL


def make_images(folder, stack):
    port = free_port()
    server = Server([BLINDCAL, "serve", "--port", port], port, folder / "log", cwd=folder)
    stack.callback(server.kill)
    server.wait_for("/healthz")
    chromium = stack.enter_context(sync_playwright()).chromium
    smooth_text = ["--font-render-hinting=none", "--disable-lcd-text"]
    browser = chromium.launch(executable_path=find_chromium(), args=OFFLINE + smooth_text)
    page = browser.new_page(color_scheme="light")
    expect.set_options(timeout=PATIENCE_MS)

    def picture(name, height):
        page.set_viewport_size({"width": 1280, "height": height})
        page.mouse.move(0, 0)
        page.evaluate("document.activeElement.blur(); scrollTo(0, 0)")
        page.wait_for_timeout(800)  # for previews and progress bars to settle
        path = ROOT / "docs" / "images" / f"{name}.png"
        page.screenshot(path=path, animations="disabled")
        run("pngquant", "--force", "--nofs", "--speed", 1, "--output", path, path, check=True)
        page.set_viewport_size({"width": 1280, "height": 800})

    follow(page, server, folder, picture)
    watch_a_live_judge(page, server, folder, stack.enter_context(ScriptedLLM()), picture)


if __name__ == "__main__":
    for variable in [name for name in os.environ if name.startswith("BLINDCAL_")]:
        del os.environ[variable]  # or the server could open a real data folder
    with ExitStack() as stack:
        make_images(Path(stack.enter_context(tempfile.TemporaryDirectory())), stack)
