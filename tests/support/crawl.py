"""Visits every route that the app has, so that a new one is covered without being listed."""

from itertools import product

from werkzeug.routing import AnyConverter, IntegerConverter

from blindcal.web.wizard.steps.order import STEPS


def addresses(app, method):
    """Every rule that takes this method, filled with the ids and names that exist in tests."""
    adapter = app.url_map.bind("localhost")
    for rule in app.url_map.iter_rules():
        if method not in rule.methods or rule.endpoint in ("static", "accounts.sign_out"):
            continue
        choices = {name: _values(name, kind) for name, kind in rule._converters.items()}
        for values in product(*choices.values()):
            yield adapter.build(rule.endpoint, dict(zip(choices, values, strict=True)), method)


def crawl(client, methods=("GET", "POST")):
    """By method and address, each response's headers and body."""
    return {
        (method, address): f"{response.status}\n{response.headers}{response.text}"
        for method in methods
        for address in addresses(client.application, method)
        for response in [client.open(address, method=method, json={}, follow_redirects=True)]
    }


def _values(name, converter):
    if isinstance(converter, AnyConverter):
        return sorted(converter.items)
    if isinstance(converter, IntegerConverter):
        return [1]
    return {"slug": list(STEPS), "hash": ["0" * 64]}.get(name, ["x"])
