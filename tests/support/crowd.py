"""Annotators who label as fast as a real server lets them, and resend as the page does."""

import json
import re
import time
from http.client import HTTPConnection, HTTPException
from itertools import count

import httpx

from blindcal.accounts.models import Membership, Role, User
from tests.support.web import CHEAP_HASH, PASSWORD


def enrol(database, study_id, size):
    names = [f"annotator {number}" for number in range(size)]
    with database.write() as session:
        users = [User(name=name, role=Role.ANNOTATOR, password_hash=CHEAP_HASH) for name in names]
        session.add_all(users)
        session.flush()
        session.add_all(Membership(user_id=user.id, study_id=study_id) for user in users)
    return names


class Annotator:
    def __init__(self, url, study_id, name):
        self.name, self.acknowledged, self.waits = name, [], []
        with httpx.Client(base_url=url, timeout=60, verify=False) as client:
            token = re.search(r'name="csrf-token" content="([^"]+)', client.get("/login").text)[1]
            client.post("/login", data={"name": name, "password": PASSWORD, "csrf_token": token})
            token = client.get("/annotate/token").json()["token"]
            cookie = f"blindcal_session={client.cookies['blindcal_session']}"
        self._headers = {"X-CSRFToken": token, "Cookie": cookie, "Content-Type": "application/json"}
        self._path = f"/annotate/{study_id}/answers"
        # The lightest client there is, as it shares the machine with the server.
        self._connection = HTTPConnection(url.removeprefix("http://"), timeout=60)

    def label(self, value, limit=None):
        state, clock = self._send([], []), count(1)
        while state["held"] and len(self.acknowledged) != limit:
            item, *loaded = state["held"]
            values = {state["schemes"][0]: value}
            began = time.perf_counter()
            state = self._send(
                [{"item": item, "values": values, "answered_at": next(clock)}], loaded
            )
            self.waits.append(time.perf_counter() - began)
            self.acknowledged.append(item)

    def _send(self, answers, loaded):
        body = json.dumps({"answers": answers, "loaded": loaded}).encode()
        while True:
            try:
                self._connection.request("POST", self._path, body, self._headers)
                reply = self._connection.getresponse()
                assert reply.status == 200, reply.read()
                return json.load(reply)
            except (OSError, HTTPException):
                self._connection.close()
                time.sleep(0.2)
