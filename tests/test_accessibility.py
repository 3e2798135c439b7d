"""Every page, on a phone and on a desk, as axe and a ruler see it."""

import json

import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.runs.team import Person, findings
from tests.support.crawl import addresses
from tests.support.runs import truth, verdict_rows


@pytest.mark.parametrize(("width", "colours"), [(375, "dark"), (1280, "light")])
def test_no_page_has_a_fault_or_scrolls_sideways(
    app, live_server, make_run, sign_in, sign_in_page, new_page, width, colours
):
    run = make_run(verdicts=verdict_rows(), human={"num_raters": 2}, sampling={"sample_size": 10})
    Person(sign_in("annotator", "first"), run).label(lambda number: "positive")
    Person(sign_in("annotator", "second"), run).label(truth)
    findings(run)
    admin = Person(sign_in("admin"), run)
    admin.client.post(f"/judge_calibration/admin/from-run/{run.id}")
    options = {"viewport": {"width": width, "height": 800}, "color_scheme": colours}
    page = sign_in_page("admin", page=new_page(bypass_csp=True, **options))

    faults = {}
    for address in [admin.first_dispute(), *addresses(app, "GET")]:
        if address == "/reports/1":
            faults["consent"] = faults_at(page, live_server.url + address)
            admin.client.post(address)
        response = admin.client.get(address)
        is_page = response.mimetype == "text/html" and not response.location
        if is_page and "Content-Disposition" not in response.headers:
            faults[address] = faults_at(page, live_server.url + address)
    assert len(faults) > 15
    assert not any(faults.values()), json.dumps({at: each for at, each in faults.items() if each})


def faults_at(page, url):
    page.goto(url)
    violations = Axe().run(page).response["violations"]
    found = [f"{each['id']}: {each['nodes'][0]['html']}" for each in violations]
    too_wide = page.evaluate("document.documentElement.scrollWidth > innerWidth")
    return found + ["too wide"] * too_wide
