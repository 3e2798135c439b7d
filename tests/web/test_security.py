import pytest

from blindcal.accounts.models import Role
from tests.support.crawl import addresses

PUBLIC = {
    "static",
    "healthz",
    "accounts.sign_in",
    "accounts.sign_out",
    "accounts.join",
    "group_links.join",
    "language.choose",
    "openapi.description",
    "openapi.schema",
}
EVERYONE = ("runs.home", "accounts.password")
OPEN_TO = {
    None: (),
    Role.ANNOTATOR: (*EVERYONE, "labelling.", "practice.", "adjudication."),
    Role.RESEARCHER: (
        *EVERYONE,
        "labelling.image",
        "item_images.",
        "reports.",
        "exports.",
        "long_work.progress",
        "studies.show",
        "studies.report",
        "studies.runs",
        "batches.",
        "batch_api.list",
        "batch_api.fetch",
        "api.list",
        "api.watch",
        "api.fetch",
    ),
    Role.ADMIN: ("",),
}


def undeclared(app):
    views = app.view_functions
    return {
        name for name, view in views.items() if name != "static" and not hasattr(view, "access")
    }


def test_every_route_declares_who_may_use_it(app):
    assert undeclared(app) == set()


def test_a_route_without_a_rule_is_found_and_refused(app, sign_in):
    app.add_url_rule("/careless", "careless", lambda: "secret")
    assert undeclared(app) == {"careless"}
    assert sign_in("admin").get("/careless").status_code == 403


@pytest.mark.parametrize("role", OPEN_TO)
@pytest.mark.parametrize("method", ["GET", "POST"])
def test_each_role_reaches_its_own_routes_and_no_other(app, client, sign_in, role, method):
    client = sign_in(role) if role else client
    for address in addresses(app, method):
        endpoint, _ = app.url_map.bind("localhost").match(address, method)
        status = client.open(address, method=method, json={}).status_code
        is_open = endpoint in PUBLIC or endpoint.startswith(OPEN_TO[role])
        assert (status not in (401, 403)) == is_open, address


def test_a_post_without_its_csrf_token_is_refused(sign_in):
    admin, form = sign_in("admin"), {"name": "Ada", "role": "admin"}
    assert admin.post("/people", data=form, csrf=False).status_code == 400
    assert admin.post("/people", data=form, follow_redirects=True).status_code == 200


@pytest.mark.parametrize("path", ["/login", "/missing"])
def test_pages_carry_a_strict_policy(client, path):
    policy = client.get(path).headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
