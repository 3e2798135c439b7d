import pytest


@pytest.mark.parametrize(
    ("referrer", "leads_back"),
    [
        ("http://localhost/people", True),
        ("http://localhost.a.test/people", False),
        ("http://localhost/nowhere", False),
    ],
)
def test_an_error_leads_back_to_another_page_of_this_app(sign_in, referrer, leads_back):
    page = sign_in("admin").get("/nowhere", headers={"Referer": referrer})
    assert page.status_code == 404
    assert (f'href="{referrer}">Go back' in page.text) == leads_back
