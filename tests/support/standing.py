"""Asks each place that shows a judge's standing. The run must have one judge and one question."""

import json
import re

from blindcal.accounts.tokens import issue_token
from blindcal.overview.standings import gate
from tests.support.llm import Reply


def served_by(model, text):
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
    return Reply(body={"model": model, "choices": [choice]})


def consenting(client, address):
    """What the address gives, once any question about blindness is answered with yes."""
    return client.post(address, follow_redirects=True)


def exported(client, run, kind):
    text = consenting(client, f"/runs/{run.id}/export/{kind}.jsonl").text
    return [json.loads(line) for line in text.splitlines()]


def gate_of(run):
    judges = {job.name: job.fingerprint for job in run.jobs}
    return gate(run.services, run.row.study_id, run.row.settings, judges)


def from_the_api(client, run):
    with run.services.database.write() as session:
        token = issue_token(session, client.user)
    address = f"/api/v1/runs/{run.id}/report?unblind=true"
    return client.application.test_client().get(address, headers={"X-API-Key": token}).json


def standings_shown(client, run, final_labels=None):
    """By place. The export shows one only beside a verdict, and the gate only for its own run."""

    def verdict_in(report):
        (question,) = report["schemes"].values()
        (judge,) = question["judges"].values()
        return judge["verdict"]["standing"]

    def marked(address, before=""):
        return re.search(f'{before}data-standing="(\\w+)"', consenting(client, address).text)[1]

    report = client.get(f"/runs/{run.id}/report").location
    fetched = from_the_api(client, run)
    has_gold = any(each["counts"]["gold"] for each in fetched["schemes"].values())
    found = {
        "API": verdict_in(fetched),
        "report.json": verdict_in(consenting(client, f"{report}/report.json").json),
    }
    if has_gold:  # without any, the page says so and gives no verdict
        found |= {"report.html": marked(f"{report}/report.html"), "report page": marked(report)}
    for row in final_labels or exported(client, run, "delivered"):
        if row["standing"]:
            found["export"] = row["standing"]
    found["study page"] = marked(f"/studies/{run.row.study_id}", f'data-run="{run.id}" ')
    runs_tab = marked(f"/studies/{run.row.study_id}/runs", f'data-run="{run.id}" ')
    assert runs_tab == found["study page"]
    (decision,) = gate_of(run)
    return found | ({"gate": decision.status} if decision.run == run.row.number else {})
