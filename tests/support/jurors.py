"""Three judges that err on different items, so that their jury is always right."""

import json
import re

from tests.runs.team import findings
from tests.support.runs import RunHandle, label_rows, truth, verdict_rows
from tests.support.standing import from_the_api, served_by

NAMES = ["a", "b", "c"]
JURY = [{"name": "jury"}]
EASY = {"min_kappa": 0.3}


def opinion(name, number):
    return truth(number + (number % 11 == NAMES.index(name)))


def recorded(count, names=NAMES, opinion=opinion):
    return [
        row
        for name in names
        for row in verdict_rows(count, name, lambda number, name=name: opinion(name, number))
    ]


class Jurors:
    """Serves them. A test may change `opinion`, or the model that `served` names."""

    def __init__(self, llm):
        self.opinion, self.served = opinion, {}
        self.models = [llm.judge(model=name, max_concurrency=4) for name in NAMES]
        llm.answer = self._answer

    def _answer(self, request):
        number = int(re.findall(r"rder (\d+)", request.prompt)[-1])
        text = json.dumps({"label": self.opinion(request.model, number)})
        return served_by(self.served.get(request.model, request.model), text)


def calibrated(make_run, **config):
    """A closed run with 66 labels. Its judges are recorded, unless it is given models."""
    judges = {"k_samples": 1} if "models" in config else {"verdicts": recorded(88)}
    usual = {"items": 88, "labels": label_rows(66), "requirements": EASY, "juries": JURY}
    run = make_run(**usual | judges | config).wait()
    findings(run, close=True)
    return run


def judges_today(admin, run):
    return from_the_api(admin, run)["schemes"]["sentiment"]["judges"]


def standings(admin, run):
    return {name: each["verdict"]["standing"] for name, each in judges_today(admin, run).items()}


def members_of(run):
    return {job.name: list(job.judge.members) for job in run.jobs}


def run_at(services, response):
    assert response.status_code == 302, response.text
    return RunHandle(services, int(response.location.rpartition("/")[2]))
