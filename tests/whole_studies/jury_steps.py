"""Juries. The walk's one judge is the only member, and later steps then meet a run with a jury."""

from tests.support.jurors import members_of
from tests.support.runs import RunHandle
from tests.whole_studies.machine import StudyMachine, picks, step


class JurySteps(StudyMachine):
    @step(pick=picks)
    def fit_a_jury(self, pick):
        study, run = self._reported(pick)
        if not (run and self._has_room(study)):
            return
        calls = len(self.world.llm.requests)
        response = self.boss.post(f"/api/v1/runs/{run.id}/jury", json={})
        self.has_changed = True
        if response.status_code == 400:
            assert "is stale" in response.text or "spot check" in response.text
            return
        fitted = RunHandle(self.world.services, response.json["id"])
        assert members_of(fitted) == {"scripted": [], "jury": ["scripted"]}
        assert fitted.has_report and fitted.sample == run.sample
        assert len(self.world.llm.requests) == calls
        self._did("fit a jury")

    @step(pick=picks, action=picks)
    def use_a_jury(self, pick, action):
        study, run = self._reported(pick)
        if not (run and "jury" in members_of(run) and self._has_room(study)):
            return
        address = ("seal/open", "label-the-rest")[action % 2]
        response = self.boss.post(f"/runs/{run.id}/{address}", data={"judge": "jury"})
        assert response.status_code in (302, 400)
        if response.status_code == 400:  # as when it has no held-out set, or is stale
            return
        if address == "seal/open":
            study.is_opened = True
            study.has_looked.add("boss")
        else:
            rest = self._run_at(response)
            assert members_of(rest) == members_of(run)
            self._post(f"/runs/{rest.id}/start")
            self.world.settle()
        self._did("use a jury")
