"""Pages in the system's Chromium. A script error or a CSP violation fails the test."""

import asyncio
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.event_loop import running_loop
from tests.support.web import PASSWORD

# The shell comes first: it draws no toolbar, which is most of the cost of a new page.
PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]
PATIENCE_MS = 20_000


def find_chromium():
    return next(filter(None, map(shutil.which, PROGRAMS)), None)


@pytest.fixture(scope="session")
def chromium():
    """The one browser and Playwright's event loop, which stays hidden between browser tests."""
    if (program := find_chromium()) is None:
        pytest.skip("Needs Chromium on PATH: apt install chromium-headless-shell")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=OFFLINE)
        loop = asyncio.get_running_loop()
        with running_loop(None):
            yield browser, loop
        browser.close()


@pytest.fixture
def new_page(chromium):
    """`new_page(**context_options)`: a page with its own cookies, as for another person."""
    browser, loop = chromium
    problems = []

    def note_violation(message):
        if "Content Security Policy" in message.text.replace("-", " "):
            problems.append(message.text)

    def open_page(**options):
        context = browser.new_context(**options)
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda event: problems.append(str(event.error)))
        context.on("console", note_violation)
        return context.new_page()

    with running_loop(loop):
        yield open_page
        for context in browser.contexts:
            context.close()
    assert not problems, "\n".join(problems)


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def sign_in_page(live_server, add_user, new_page):
    """`sign_in_page(role, name=None, page=None)`: that page, or a new one, signed in."""

    def signed_in(role, name=None, page=None):
        page = page or new_page()
        submit_sign_in(page, live_server.url, add_user(role, name).name)
        return page

    return signed_in


def submit_sign_in(page, url, name, password=PASSWORD):
    page.goto(f"{url}/login")
    page.fill("[name=name]", name)
    page.fill("[name=password]", password)
    page.press("[name=password]", "Enter")
    page.wait_for_url(lambda address: "/login" not in address)
