"""People who label a run through its pages."""

import re
from itertools import count

from blindcal.runs.results.reports import make_report

clock = count(1_000)


class Person:
    def __init__(self, client, run, query=""):
        self.client, self.run, self.query = client, run, query
        self.url = f"/annotate/{run.row.study_id}"

    def send(self, *answers):
        address = f"{self.url}/answers{self.query}"
        return self.client.post(address, json={"answers": list(answers)}).json

    def answer(self, key, value, **more):
        values = {self.run.row.scheme_ids[0]: value}
        item = self.run.item_ids[key]
        return self.send({"item": item, "values": values, "answered_at": next(clock), **more})

    def label(self, opinion, limit=None):
        """Answers what is served with `opinion(number)`, and gives the keys in that order."""
        keys, served = {item: key for key, item in self.run.item_ids.items()}, []
        state = self.send()
        while state["held"] and len(served) != limit:
            served.append(keys[state["held"][0]])
            state = self.answer(served[-1], opinion(int(served[-1][1:])))
        return served

    def first_dispute(self):
        found = re.search(r'href="([^"]+)">Start', self.client.get(f"{self.url}/adjudicate").text)
        return found and found[1]


def findings(run, close=False):
    make_report(run.services, run.id, "tester", close=close)
    return run.report["schemes"]["sentiment"]
