import re

import pytest

PUBLIC = {"static", "healthz", "accounts.sign_in", "accounts.sign_out", "accounts.join"}


def routes(app, keep):
    found = [
        (method.lower(), re.sub(r"<[^>]+>", "1", rule.rule))
        for rule in app.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
        if keep(rule.endpoint) and "<any" not in rule.rule
    ]
    assert found
    return found


def test_every_route_but_a_short_list_asks_for_sign_in(app, client):
    for method, path in routes(app, lambda endpoint: endpoint not in PUBLIC):
        assert getattr(client, method)(path).location.startswith("/login"), path
    assert client.get("/healthz").status_code == 200


@pytest.mark.parametrize("role", ["annotator", "researcher"])
def test_only_admins_reach_the_wizard_and_people(app, sign_in, role):
    client = sign_in(role)
    for method, path in routes(app, lambda endpoint: endpoint.startswith(("wizard.", "people."))):
        assert getattr(client, method)(path).status_code == 403, path


def test_a_post_without_its_csrf_token_is_refused(sign_in):
    admin, form = sign_in("admin"), {"name": "Ada", "role": "admin"}
    assert admin.post("/people", data=form, csrf=False).status_code == 400
    assert admin.post("/people", data=form).status_code == 200


@pytest.mark.parametrize("path", ["/login", "/missing"])
def test_pages_carry_a_strict_policy(client, path):
    policy = client.get(path).headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
