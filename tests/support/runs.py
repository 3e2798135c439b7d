"""Runs made through the product's own services."""

import json

import pytest
from sqlalchemy import select

from blindcal.config.loading import load_config
from blindcal.generation.jobs import jobs_of
from blindcal.generation.models import Status
from blindcal.generation.progress import judge_progress
from blindcal.generation.verdicts import verdicts_of
from blindcal.report.models import latest_report
from blindcal.runs import lifecycle
from blindcal.runs.creation.inputs import read_inputs
from blindcal.runs.creation.setup import create_run
from blindcal.runs.models import DriftCheck, Phase, Run
from blindcal.runs.results.version_reports import will_be_reported
from blindcal.sampling.samples import sampled_ids
from blindcal.studies.storage import item_ids_by_key
from tests.support.processes import wait_until


class RunHandle:
    """Each property reads the database afresh."""

    def __init__(self, services, run_id):
        self.services, self.id = services, run_id

    def read(self, query):
        with self.services.database.read() as session:
            return query(session)

    @property
    def row(self):
        return self.read(lambda session: session.get_one(Run, self.id))

    @property
    def jobs(self):
        return self.read(lambda session: jobs_of(session, self.id))

    @property
    def progress(self):
        return self.read(lambda session: judge_progress(session, self.id))

    @property
    def item_ids(self):
        return self.read(lambda session: item_ids_by_key(session, self.row.dataset_id))

    @property
    def sample(self):
        sampled = set(self.read(lambda session: sampled_ids(session, self.row.sample_id)))
        return {key for key, item_id in self.item_ids.items() if item_id in sampled}

    @property
    def report(self):
        return self.read(lambda session: latest_report(session, self.id).to_json())

    @property
    def has_report(self):
        return self.read(lambda session: latest_report(session, self.id)) is not None

    @property
    def has_concluded_its_drift_checks(self):
        waiting = select(DriftCheck).filter_by(run_id=self.id).where(DriftCheck.result.is_(None))
        return not self.read(lambda session: session.scalar(waiting))

    def verdicts(self, judge=0, scheme=0):
        job, scheme_id = self.jobs[judge], self.row.scheme_ids[scheme]
        found = self.read(lambda session: verdicts_of(session, job.id, scheme_id))
        return {key: found[item_id] for key, item_id in self.item_ids.items() if item_id in found}

    def wait(self):
        """Until labelling opens or a new version has its report, or no judge can go on."""

        def is_stuck(jobs):
            at_rest = all(job.status not in (Status.WAITING, Status.RUNNING) for job in jobs)
            unfinished = any(job.status != Status.DONE for job in jobs)
            return at_rest and unfinished and not any(job.busy_with for job in jobs)

        wait_until(lambda: self.row.phase != Phase.GENERATING or is_stuck(self.jobs), pause=0.1)
        wait_until(lambda: not self.read(lambda s: will_be_reported(s, s.get_one(Run, self.id))))
        return self

    def resume(self):
        lifecycle.resume(self.services, self.id, "tester")
        return self.wait()


@pytest.fixture
def make_run(services, write_config):
    """`make_run(**config)`: a started run. Live judges need the `worker` fixture and `.wait()`."""

    def make(start=True, **config):
        path = write_config(**config)
        run_id = create_run(services, read_inputs(load_config(path), path.parent), "tester")
        if start:
            lifecycle.start(services, run_id, "tester")
        return RunHandle(services, run_id)

    return make


def truth(number):
    return "negative" if number % 2 else "positive"


def verdict_rows(count=12, judge="recorded", label=truth, **more):
    return [{"item_id": f"i{n}", "judge": judge, "label": label(n), **more} for n in range(count)]


def label_rows(count=12, rater="sheet", label=truth):
    return [{"item_id": f"i{n}", "rater": rater, "label": label(n)} for n in range(count)]


def right_answer(request):
    return json.dumps({"label": "negative" if "awful" in request.prompt else "positive"})
