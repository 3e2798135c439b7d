"""Someone who uses a real server through its pages, whichever version it runs."""

import html
import re
from itertools import count

import httpx

from tests.support.web import PASSWORD

clock = count(1)


class Visitor:
    def __init__(self, server):
        self._client = httpx.Client(follow_redirects=True, timeout=120, trust_env=False)
        self.turn_to(server)

    def turn_to(self, server):
        """Cookies are kept, as by a browser that stays open through an upgrade."""
        self._client.base_url = server.url
        return self

    def get(self, path, **options):
        return self._client.get(path, **options).raise_for_status()

    def post(self, path, form=None, **options):
        token = re.search(r'name="csrf-token" content="([^"]+)', self.get("/login").text)[1]
        response = self._client.post(path, data=form, headers={"X-CSRFToken": token}, **options)
        return response.raise_for_status()

    def read(self, path):
        return html.unescape(self.get(path).text)

    def join(self, text, name):
        """Follows the invitation that `text` holds."""
        self.post(re.search(r"/join/[\w-]+", text)[0], {"name": name, "password": PASSWORD})
        return self

    def sign_in(self, name):
        self.post("/login", {"name": name, "password": PASSWORD})
        return self

    def progress(self, run_id=1):
        return self.get(f"/api/v1/runs/{run_id}").json()

    def queue(self, *answers):
        return self.post("/annotate/1/answers", json={"answers": list(answers)}).json()

    def label(self, limit=None):
        """Labels what is served, correctly, and gives those items' numbers."""
        state, served = self.queue(), []
        while state["cards"] and len(served) != limit:
            card = state["cards"][0]
            served.append(int(re.search(r"Order (\d+)", card["html"])[1]))
            values = {state["schemes"][0]: "negative" if served[-1] % 2 else "positive"}
            state = self.queue({"item": card["item"], "values": values, "answered_at": next(clock)})
        return served
