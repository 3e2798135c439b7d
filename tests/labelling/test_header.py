"""What stands above the item on the labelling page."""

from urllib.parse import urljoin

from tests.support.runs import verdict_rows

IS_WHOLE = "it => it.scrollWidth <= it.clientWidth && it.scrollHeight <= it.clientHeight"


def test_an_admin_on_a_laptop_reads_the_whole_name_and_description(make_run, sign_in_page):
    about = "Say whether the customer who wrote the review is happy with the product. " * 3
    make_run(
        verdicts=verdict_rows(), annotation_task_name="Product reviews", task_description=about
    )
    page = sign_in_page("admin")
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto(urljoin(page.url, "/annotate/1"))
    assert page.get_by_role("link", name="Product reviews").evaluate(IS_WHOLE)
    assert page.locator("#about").evaluate(IS_WHOLE)
