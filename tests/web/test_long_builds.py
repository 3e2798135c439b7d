"""What a browser shows while a report is built, or any form is slow to answer."""

import re
import threading
from dataclasses import replace
from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect

from blindcal.web.runs import pages
from tests.support.processes import wait_until
from tests.support.runs import label_rows, verdict_rows

AS_A_BROWSER = {"Accept": "text/html,*/*;q=0.8"}


class HeldProcess:
    """Stands for the child of `serve`, and does its work only once it is let go."""

    is_alive = True

    def __init__(self, services):
        self.services, self.calls, self.let_go = services, 0, threading.Event()

    def call(self, work, *args, **options):
        self.calls += 1
        self.let_go.wait(60)
        return work(self.services, *args, **options)


@pytest.fixture
def held(app, services, monkeypatch):
    process = HeldProcess(services)
    app.extensions["blindcal"] = replace(services, worker_process=process)
    monkeypatch.setattr(pages, "PATIENCE_SECONDS", 0.1)
    yield process
    process.let_go.set()


def test_a_double_click_builds_once_and_a_late_refusal_is_shown(held, make_run, sign_in):
    make_run(verdicts=verdict_rows())
    admin = sign_in("admin")
    first, second = (admin.post("/runs/1/close", headers=AS_A_BROWSER) for _ in range(2))
    assert (first.location, second.location) == ("/runs/1/building/close",) * 2
    assert "The report is being built" in admin.get("/runs/1").text

    held.let_go.set()
    wait_until(lambda: admin.get(first.location, headers={"X-Refresh": "1"}).json["over"])
    page = admin.get(first.location, follow_redirects=True).text
    assert ("Nobody has labelled an item yet" in page, "being built" in page) == (True, False)
    assert held.calls == 1


def test_a_script_waits_for_the_report(held, make_run, sign_in):
    run, admin = make_run(verdicts=verdict_rows(), labels=label_rows()), sign_in("admin")
    threading.Timer(0.5, held.let_go.set).start()
    assert admin.post("/runs/1/close").location == "/runs/1/report"
    assert run.has_report


def test_progress_survives_a_reload_and_leads_to_the_report(held, make_run, sign_in_page):
    make_run(verdicts=verdict_rows(), labels=label_rows())
    page = sign_in_page("admin")
    page.goto(urljoin(page.url, "/runs/1"))
    page.get_by_role("button", name="Close labelling and see the report").click()
    expect(page.get_by_role("timer")).to_have_text(re.compile(r"Time so far: ([2-9]|\d\d) s"))
    page.reload()
    assert int(page.get_by_role("timer").get_attribute("data-seconds")) >= 1
    held.let_go.set()
    page.wait_for_url("**/reports/1")
    assert held.calls == 1


def test_a_button_counts_the_seconds_of_a_slow_form(held, make_run, sign_in_page, monkeypatch):
    monkeypatch.setattr(pages, "PATIENCE_SECONDS", 60)
    make_run(verdicts=verdict_rows(), labels=label_rows())
    page, shown = sign_in_page("admin"), []
    page.goto(urljoin(page.url, "/runs/1"))
    # A page that is being left cannot be asked, so it tells.
    page.on("console", lambda said: (shown.append(said.text), held.let_go.set()))
    button = page.get_by_role("button", name="Close labelling and see the report")
    button.evaluate(
        "it => new MutationObserver(() => console.log(it.textContent))"
        ".observe(it, {childList: true})"
    )
    button.click()
    page.wait_for_url("**/reports/1")
    assert re.fullmatch(r"Close labelling and see the report \d+ s", shown[0])
