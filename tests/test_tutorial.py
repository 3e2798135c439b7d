"""Follows the tutorial in each language. `python -m tests.test_tutorial` remakes docs/images."""

import csv
import os
import re
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import pytest
from babel.messages.pofile import read_po
from playwright.sync_api import Page, expect, sync_playwright

from blindcal.languages import CATALOGUES
from tests.support.browser import OFFLINE, PATIENCE_MS, find_chromium
from tests.support.commands import BLINDCAL, run
from tests.support.llm import Reply, ScriptedLLM, first_label
from tests.support.processes import Server, free_port, wait_until
from tests.support.studies import ROOT
from tests.support.web import PASSWORD


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))[1:]


@dataclass(frozen=True)
class Tutorial:
    language: str
    folder: Path
    example: str
    study_name: str
    slice_column: str
    question: str
    labels: tuple[str, str]
    guidelines: str
    positive_ids: set[str]
    misses: int
    """The count in the confusion matrix that the reader clicks."""

    @cached_property
    def text(self):
        return (self.folder / "first-calibration.md").read_text("utf-8")

    @cached_property
    def translations(self):
        found = {}
        for path in CATALOGUES.glob(f"{self.language}/LC_MESSAGES/messages.po"):
            with path.open("rb") as file:
                # An entry with a context is a form's field, and wins over a column's heading.
                for entry in sorted(read_po(file), key=lambda entry: bool(entry.context)):
                    is_plural = entry.pluralizable
                    english = entry.id[1] if is_plural else entry.id
                    found[english] = entry.string[0] if is_plural else entry.string
        return found

    def says(self, english, **params):
        return self.translations.get(english, english).format(**params)

    def names(self, english):
        name = self.says(english)
        assert f"**{name}**" in self.text, f"The tutorial does not mention {name}"
        return name

    def types(self, text):
        assert all(f"`{line}`" in self.text for line in text.splitlines())
        return text


# Model-labelled: the numbers of the demo's positive reviews.
POSITIVE = {1, 3, 8, 9, 10, 11, 12, 13, 14, 17, 19, 21, 23, 29, 30, 35, 36, 41, 43, 44, 45, 46}
POSITIVE |= {47, 51, 52, 55, 56, 58, 59, 60}
ENGLISH = Tutorial(
    language="en",
    folder=ROOT / "docs",
    example="demo",
    study_name="Product reviews",
    slice_column="style",
    question="Is this review positive or negative overall?",
    labels=("positive", "negative"),
    guidelines="Go by what the writer means. "
    "If a review is mixed, choose the side that it ends up on.",
    positive_ids={f"r{number:02}" for number in POSITIVE},
    misses=17,
)
CHINESE = Tutorial(
    language="zh",
    folder=ROOT / "docs" / "zh",
    example="demo-zh",
    study_name="商品评论",
    slice_column="写法",
    question="这条评论总体上是正面还是负面？",
    labels=("正面", "负面"),
    guidelines="以作者的真实意思为准。如果有褒有贬，看最后落在哪一边。",
    positive_ids={
        row[0] for row in rows(ROOT / "examples/demo-zh/model-labelled.csv") if row[-1] == "正面"
    },
    misses=11,
)
TUTORIALS = {each.language: each for each in (ENGLISH, CHINESE)}


@dataclass(frozen=True)
class Reader:
    tutorial: Tutorial
    page: Page
    server: Server
    folder: Path
    picture: Callable[[str, int], None] = lambda name, height: None

    @property
    def reviews(self):
        return self.folder / "reviews"

    def press(self, name):
        named = self.page.get_by_text(self.tutorial.names(name), exact=True)
        named.filter(visible=True).first.click()

    def fill(self, label, text):
        self.page.get_by_label(self.tutorial.names(label), exact=True).fill(text)

    def sees(self, heading, **params):
        name = self.tutorial.says(heading, **params)
        expect(self.page.get_by_role("heading", name=name).first).to_be_visible()

    def download(self, name, folder):
        with self.page.expect_download() as started:
            self.press(name)
        started.value.save_as(path := folder / started.value.suggested_filename)
        return path

    def create_the_account(self):
        self.page.goto(wait_until(lambda: re.search(r"http://\S+/join/\S+", self.server.output))[0])
        self.fill("Name", "admin")
        self.fill("Password", PASSWORD)
        self.picture("account", 520)
        self.press("Create account")

    def describe_the_study(self):
        page, tutorial = self.page, self.tutorial
        self.press("New study")
        page.wait_for_url("**/judge_calibration/**")  # until the script that uploads has loaded
        page.locator("input[type=file]").first.set_input_files(self.reviews / "items.csv")
        self.fill("Study name", tutorial.types(tutorial.study_name))
        slices = page.get_by_role("group", name=tutorial.names("Break the results down by"))
        slices.get_by_label(tutorial.types(tutorial.slice_column)).check()
        self.picture("file", 660)
        self.press("Continue")

        self.fill("Question", tutorial.types(tutorial.question))
        self.fill("Labels", tutorial.types("\n".join(tutorial.labels)))
        self.press("Guidelines and more")
        self.fill("Guidelines", tutorial.types(tutorial.guidelines))
        expect(page.locator("#preview")).to_contain_text(tutorial.labels[1])
        self.picture("question", 1040)
        self.press("Continue")

    def add_the_recorded_judges(self):
        self.press("I already have its verdicts")
        drop = self.page.get_by_label(self.tutorial.names("Recorded verdicts"))
        drop.set_input_files(self.reviews / "replies.jsonl")
        self.sees("{count:,} judges found", count=2)
        self.picture("judge", 800)
        self.press("Continue")
        self.sees("Ready to start")
        self.picture("start", 1090)
        self.press("Start the study")

    def label_everything(self):
        page, ids = self.page, {text: id for id, text, _ in rows(self.reviews / "items.csv")}
        self.press("Label items")
        page.wait_for_selector("#desk[data-ready]")
        for done in range(len(ids)):
            if done == 12:
                expect(page.locator("#saved")).to_have_text(self.tutorial.says("Saved"))
                self.picture("labelling", 400)
            text = page.locator(".item-text").text_content()
            page.keyboard.press("1" if ids[text] in self.tutorial.positive_ids else "2")
            expect(page.get_by_text(text, exact=True)).to_be_hidden()
        self.press("Go to the overview")
        self.sees("The sample is labelled")
        self.picture("labelled", 304)

    def read_the_report(self):
        self.press("Close labelling and see the report")
        self.sees("Watch out for")
        self.picture("report", 783)
        self.page.get_by_role("link", name=str(self.tutorial.misses), exact=True).first.click()
        self.sees("{count:,} items", count=self.tutorial.misses)
        self.picture("items", 557)

    def follow(self):
        """Gives the config that the reader has downloaded by the end."""
        example = self.tutorial.example
        run(BLINDCAL, "init", "reviews", "--example", example, cwd=self.folder, check=True)
        self.create_the_account()
        self.describe_the_study()
        self.add_the_recorded_judges()
        self.label_everything()
        self.read_the_report()
        self.press("Export")
        self.press("Download CSV")
        self.download("Download it", self.folder)
        self.page.goto(f"{self.server.url}/studies/1")
        self.press("Settings")
        return self.download("Download the config", self.reviews).relative_to(self.folder)

    def watch_a_live_judge(self, llm):
        """Recorded verdicts take no time, so a second study calls a slow stand-in for a model."""
        llm.answer = lambda request: Reply(first_label(request), delay=0.8)
        self.page.goto(self.server.url)
        replace(self, picture=lambda name, height: None).describe_the_study()
        self.fill("Model", "your-model")
        self.fill("Address", llm.base_url())
        self.press("Continue")
        expect(self.page.get_by_text(self.tutorial.says("Reply read"))).to_have_count(3)
        self.press("Start the study")
        expect(
            self.page.get_by_role("cell", name=re.compile(r"^\D*1\d\d\D+[23]00"))
        ).to_be_visible()
        self.picture("judging", 500)


@pytest.mark.parametrize("tutorial", TUTORIALS.values(), ids=TUTORIALS)
def test_the_tutorial_can_be_followed(tutorial, new_page, serve, blindcal, tmp_path):
    config = Reader(tutorial, new_page(locale=tutorial.language), serve(), tmp_path).follow()
    gate = blindcal("gate", config)
    assert gate.returncode == 1
    output = "\n".join(line.rstrip() for line in gate.output.splitlines())
    assert f"$ blindcal gate {config}\n{output}" in tutorial.text


def make_images(tutorial, folder, stack):
    port = free_port()
    server = Server([BLINDCAL, "serve", "--port", port], port, folder / "log", cwd=folder)
    stack.callback(server.kill)
    server.wait_for("/healthz")
    chromium = stack.enter_context(sync_playwright()).chromium
    smooth_text = ["--font-render-hinting=none", "--disable-lcd-text"]
    browser = chromium.launch(executable_path=find_chromium(), args=OFFLINE + smooth_text)
    page = browser.new_page(color_scheme="light", locale=tutorial.language)
    expect.set_options(timeout=PATIENCE_MS)

    def picture(name, height):
        page.set_viewport_size({"width": 1280, "height": height})
        page.mouse.move(0, 0)
        page.evaluate("document.activeElement.blur(); scrollTo(0, 0)")
        page.wait_for_timeout(800)  # for previews and progress bars to settle
        path = tutorial.folder / "images" / f"{name}.png"
        page.screenshot(path=path, animations="disabled")
        run("pngquant", "--force", "--nofs", "--speed", 1, "--output", path, path, check=True)
        page.set_viewport_size({"width": 1280, "height": 800})

    reader = Reader(tutorial, page, server, folder, picture)
    reader.follow()
    reader.watch_a_live_judge(stack.enter_context(ScriptedLLM()))


if __name__ == "__main__":
    for variable in [name for name in os.environ if name.startswith("BLINDCAL_")]:
        del os.environ[variable]  # or the server could open a real data folder
    for language in sys.argv[1:] or TUTORIALS:
        with ExitStack() as stack:
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            make_images(TUTORIALS[language], scratch, stack)
