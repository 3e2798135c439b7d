"""The wizard, as someone with a mouse meets it."""

from playwright.sync_api import expect

from blindcal.accounts import invitations
from blindcal.runs.models import Run
from blindcal.web.wizard.models import Draft
from tests.support.llm import Reply
from tests.support.runs import RunHandle
from tests.support.web import PASSWORD
from tests.web.test_wizard import ITEMS, LABELS, WIZARD, rows, upload

DRAFT = f"{WIZARD}/drafts/1"
MOST_CLICKS = 12


class Mouse:
    """Counts clicks. Typing costs one, unless the field has the focus."""

    def __init__(self, page):
        self.page, self.clicks = page, 0

    def click(self, target):
        self.clicks += 1
        target.click()

    def press(self, name):
        with self.page.expect_navigation():
            self.click(self.page.get_by_role("button", name=name))

    def type(self, label, text):
        field = self.page.get_by_label(label, exact=True)
        self.page.evaluate("new Promise(requestAnimationFrame)")  # when autofocus takes effect
        if not field.evaluate("field => field === document.activeElement"):
            self.click(field)
        self.page.keyboard.insert_text(text)


def test_a_csv_becomes_a_running_study_in_twelve_clicks(
    page, live_server, services, llm, worker, tmp_path
):
    (tmp_path / "orders.csv").write_text(ITEMS)
    with services.database.write() as session:
        token = invitations.first_admin_token(session)
    page.goto(invitations.link(live_server.url, token))
    mouse = Mouse(page)
    mouse.type("Name", "Ada")
    mouse.type("Password", PASSWORD)
    mouse.press("Create account")
    mouse.click(page.locator(f"main a[href='{WIZARD}']").first)

    with page.expect_file_chooser() as chooser:
        mouse.click(page.get_by_label("File of items"))
    chooser.value.set_files(tmp_path / "orders.csv")
    expect(page.locator("#preview")).to_contain_text("Order 0")
    mouse.press("Continue")

    mouse.type("Question", "Is the customer glad?")
    mouse.type("Labels", "positive: glad\nnegative")
    expect(page.locator("#preview")).to_contain_text("Is the customer glad?")
    expect(page.locator("#preview").get_by_role("button", name="negative")).to_be_visible()
    mouse.press("Continue")

    mouse.type("Model", "scripted")
    mouse.type("Address", llm.base_url())
    expect(page.locator("#preview")).to_contain_text("- positive: glad")
    mouse.press("Continue")

    expect(page.get_by_text("Reply read")).to_have_count(3)
    mouse.press("Start the study")
    assert page.url == f"{live_server.url}/studies/1"
    RunHandle(services, 1).wait()
    assert len(llm.requests) == 60
    assert mouse.clicks == 10 <= MOST_CLICKS


def open_draft(sign_in, sign_in_page, live_server, llm, step):
    admin = sign_in("admin")
    admin.post(f"{WIZARD}/drafts", data={"data_files": upload(ITEMS, "orders.csv")})
    admin.post(f"{DRAFT}/questions", data=LABELS)
    admin.post(f"{DRAFT}/judges", data={"models-0-model": "m", "models-0-base_url": llm.base_url()})
    page = sign_in_page("admin")
    page.goto(f"{live_server.url}{DRAFT}/{step}")
    return page


def test_the_judge_step_is_calm_and_a_failed_trial_leads_to_the_control(
    sign_in, sign_in_page, live_server, llm
):
    llm.answer = lambda request: Reply("Well", truncated=True, delay=1)
    page = open_draft(sign_in, sign_in_page, live_server, llm, "judges")
    assert page.locator("main .fold:visible").count() == 3
    buttons = page.locator("#draft button:visible, .bar button:visible").all_inner_texts()
    assert buttons == ["Add a judge to compare", "Back", "Continue"]
    page.get_by_role("button", name="Continue").click()
    page.get_by_role("link", name="Fix the judge").click()
    expect(page.get_by_label("Longest reply, in tokens")).to_be_focused()


def test_a_problem_comes_and_goes_as_it_is_typed(sign_in, sign_in_page, live_server, llm, database):
    page = open_draft(sign_in, sign_in_page, live_server, llm, "review")
    size = page.get_by_label("Items for people to label")
    size.fill("many")
    expect(page.get_by_role("heading", level=1)).to_have_text("Not ready yet")
    page.locator("#problems a").click()
    expect(size).to_be_focused()
    size.fill("5")
    expect(page.get_by_role("heading", level=1)).to_have_text("Ready to start")
    with page.expect_navigation():
        size.press("Enter")
    assert size.input_value() == "5" and not rows(database, Run)


def test_discard_asks_first(sign_in, sign_in_page, live_server, llm, database):
    page = open_draft(sign_in, sign_in_page, live_server, llm, "data")
    page.goto(live_server.url + WIZARD)
    page.get_by_role("button", name="Discard…").click()
    page.get_by_role("button", name="Go back").click()
    assert rows(database, Draft)
    page.get_by_role("button", name="Discard…").click()
    with page.expect_navigation():
        page.get_by_role("button", name="Discard", exact=True).click()
    assert not rows(database, Draft)


def test_the_question_stays_in_view_below_a_long_item(sign_in_page, live_server):
    page = sign_in_page("admin")
    page.goto(live_server.url + WIZARD)
    long = {"name": "long.csv", "mimeType": "text/csv", "buffer": b"text\n" + b"word " * 3000}
    page.get_by_label("File of items").set_input_files(long)
    page.get_by_role("button", name="Continue").click()
    page.wait_for_url("**/questions")  # until the script that updates the preview has loaded
    page.get_by_label("Question", exact=True).fill("Is it too long?")
    expect(page.locator("#preview").get_by_text("Is it too long?")).to_be_in_viewport()
