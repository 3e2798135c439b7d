"""What people do to two studies of the same name, through the pages."""

import io
import json
import re

from hypothesis import strategies as st
from hypothesis.stateful import initialize

from blindcal.config.loading import load_config
from blindcal.runs.creation.inputs import read_inputs
from blindcal.runs.creation.setup import create_run
from blindcal.runs.models import Phase
from blindcal.studies.models import new_origin
from tests.support.drafts import run_of_draft
from tests.support.processes import wait_until
from tests.support.runs import RunHandle, truth
from tests.support.standing import consenting, exported, gate_of
from tests.whole_studies.invariants import JUDGED
from tests.whole_studies.machine import (
    ITEMS,
    LOOKS,
    NAME,
    StudyMachine,
    designs,
    labellers,
    one_of,
    picks,
    step,
)
from tests.whole_studies.world import Study, items_of


class WholeStudies(StudyMachine):
    @initialize(first=designs, second=designs)
    def begin(self, first, second):
        for design, members in ((first, ["ann", "bo"]), (second, ["bo", "cy"])):
            self.create(design)
            for name in members:
                self.invite(name, 0, True)
            self.start(0, None)
        self.label_the_sample(1, slips=True)

    # Studies and people

    @step(design=designs)
    def create(self, design):
        if len(self.studies) == 2:
            return
        world, shop = self.world, next(self.world.clock)
        sampling = {"sample_size": 12, "test_share": design["test_share"]}
        if stops_early := design["early_stopping"]:
            sampling = {"sample_size": LOOKS[-1], "early_stopping": True}
        path = self.write_config(
            items=items_of(shop, range(ITEMS * (2 if stops_early else 1))),
            models=[world.llm.judge(max_concurrency=4)],
            k_samples=2,
            sample_only=design["sample_only"],
            sampling=sampling,
            human={"num_raters": design["raters"]},
            requirements={"min_kappa": None, "min_accuracy": 0.3},
        )
        inputs = read_inputs(load_config(path), path.parent)
        run_id = create_run(world.services, inputs, "boss", into=new_origin())
        study = Study(RunHandle(world.services, run_id).row.study_id, shop)
        self.deleted = [each for each in self.deleted if each.id != study.id]
        assert study.id not in [each.id for each in self.studies]
        world.shops[shop] = study
        self.studies.append(study)
        self._save_memberships("auditor")
        self._did("create")

    @step(name=st.sampled_from(["ann", "bo", "cy", "rae"]), pick=picks, keeps_others=st.booleans())
    def invite(self, name, pick, keeps_others):
        if chosen := one_of(self.studies, pick):
            for study in () if keeps_others else self.studies:
                study.members.discard(name)
            chosen.members.add(name)
            self._save_memberships(name)
            self._did("invite")

    @step(pick=picks)
    def delete(self, pick):
        if len(self.studies) == 2:
            study = one_of(self.studies, pick)
            self._post(f"/studies/{study.id}/delete", name=NAME)
            study.is_deleted = True
            self.studies.remove(study)
            self.deleted.append(study)
            self._did("delete")

    # Judging

    @step(pick=picks, interruption=st.sampled_from([None, "pause", "cancel", "restart"]))
    def start(self, pick, interruption):
        _, run = self._run(pick, Phase.SETUP, Phase.GENERATING)
        if run:
            action = "start" if run.row.phase == Phase.SETUP else "resume"
            self._judging(lambda: self._post(f"/runs/{run.id}/{action}") and run, interruption)
            self._did("start")

    @step(pick=picks, interruption=st.sampled_from(["pause", "cancel", None, "restart"]))
    def edit_the_prompt(self, pick, interruption):
        study, run = self._reported(pick)
        if run and self._has_room(study):
            form = {"prompt": f"Read it closely, take {next(self.world.clock)}. {{item}}"}
            address = f"/runs/{run.id}/improve?judge=scripted"
            self._judging(lambda: self._run_at(self._post(address, do="try", **form)), interruption)
            self._did("edit the prompt")

    @step(pick=picks)
    def restore_a_version(self, pick):
        study, run = self._reported(pick)
        if run and self._has_room(study):
            address = f"/runs/{run.id}/improve?judge=scripted"
            self._judging(lambda: self._run_at(self._post(address, do="restore")), None)
            self._did("restore a version")

    @step(pick=picks, behaves_alike=st.booleans(), keeps_its_name=st.booleans())
    def change_the_served_model(self, pick, behaves_alike, keeps_its_name):
        if study := one_of(self.studies, pick):
            study.errs_on_every = study.errs_on_every if behaves_alike else 1
            study.model = study.model if keeps_its_name else f"model-{next(self.world.clock)}"
            self._did("change the served model")

    @step(pick=picks)
    def check_drift(self, pick):
        study, run = self._reported(pick)
        if not run:
            return
        self.world.is_checking_drift = True
        response = self.boss.post(f"/runs/{run.id}/drift", data={"judge": "scripted"})
        self.world.settle()
        self.world.is_checking_drift = False
        if response.status_code == 302:
            wait_until(lambda: run.has_concluded_its_drift_checks)
            if study.model not in run.report["run"]["judges"]["scripted"]["served_models"]:
                page = consenting(self.world.auditor, f"/studies/{study.id}").text
                assert f'data-run="{run.id}" data-standing="stale"' in page
            self._did("check drift")

    # Labelling

    @step(pick=picks, name=labellers, count=st.integers(1, 6), slips=st.booleans())
    def label(self, pick, name, count, slips):
        if study := self._study_of(name, pick):
            self._label(study, name, count, slips)

    @step(pick=picks, slips=st.booleans())
    def label_the_sample(self, pick, slips):
        if study := one_of(self.studies, pick):
            for name in sorted(study.members & {"ann", "bo", "cy"}):
                self._label(study, name, 2 * ITEMS, slips and name == "bo")

    @step(pick=picks, name=labellers, which=picks)
    def revise(self, pick, name, which):
        study = self._study_of(name, pick)
        own = [each for each in study.answers if each.rater == name] if study else []
        if earlier := one_of(own, which):
            other = "negative" if earlier.value == "positive" else "positive"
            if self._answer(study, name, earlier.item_id, other):
                self._did("revise")

    @step(pick=picks, name=labellers)
    def skip(self, pick, name):
        study = self._study_of(name, pick)
        held = study and self._send(study, name).get("held")
        if held and self._answer(study, name, held[0], None):
            self._did("skip")

    @step(pick=picks, name=st.sampled_from(["boss", "cy"]), value=st.sampled_from([0, 1]))
    def adjudicate(self, pick, name, value):
        study, client = self._study_of(name, pick), self.world.people[name]
        if not study:
            return
        page = client.get(f"/annotate/{study.id}/adjudicate").text
        study.has_looked.add(name)
        if found := re.search(r'href="(/annotate/\d+/adjudicate/(\d+)/[^"]+)"', page):
            assert f"of shop {study.shop}." in client.get(found[1]).text
            assert (
                client.post(found[1], data={"value": json.dumps(truth(value))}).status_code == 302
            )
            study.adjudicated_at[int(found[2])] = next(self.world.clock)
            self._did("adjudicate")
        self.has_changed = True

    # Results

    @step(pick=picks, action=st.sampled_from(["close", "report", "reopen", "finish"]))
    def move_on(self, pick, action):
        _, run = self._run(pick, *JUDGED)
        if run:
            self._post(f"/runs/{run.id}/{action}")
            self._did("build a report" if run.has_report else "move on")

    @step(pick=picks)
    def view_the_report(self, pick):
        study, run = self._reported(pick, closed=False)
        if run:
            address = self.boss.get(f"/runs/{run.id}/report").location
            (question,) = consenting(self.boss, f"{address}/report.json").json["schemes"].values()
            self._saw(study, run, [each["item"] for each in question["disagreements"]["shown"]])
            self._did("view the report")

    @step(pick=picks, kind=st.sampled_from(["verdicts", "delivered", "replies"]))
    def export(self, pick, kind):
        study, run = self._run(pick, *JUDGED)
        if run:
            rows = exported(self.boss, run, kind)
            shown = [row for row in rows if row.get("source", "judge").startswith("judge")]
            self._saw(study, run, [row["item_id"] for row in shown])
            self._did("export")

    @step(pick=picks)
    def draw_a_fresh_sample(self, pick):
        study, run = self._reported(pick)
        if run and self._has_room(study):
            self._follow(f"/runs/{run.id}/fresh-sample", "draw a fresh sample")

    @step(pick=picks)
    def spot_check(self, pick):
        study, run = self._reported(pick)
        if run and self._has_room(study):
            lines = map(json.dumps, study.new_items(15))
            file = io.BytesIO("\n".join(lines).encode()), "batch.jsonl"
            review = self._post(f"/judge_calibration/admin/new-batch/{run.id}", items=file)
            self._post(review.location, do="start")
            check = run_of_draft(self.world.services, review.location)
            self.world.settle()
            assert check.row.study_id == study.id
            if not check.has_report:
                before = gate_of(run)
                assert [each.status for each in gate_of(check)] == [each.status for each in before]
            self._did("spot check")

    @step(pick=picks)
    def open_the_holdout(self, pick):
        study, run = self._reported(pick)
        address = run and f"/runs/{run.id}/seal/open"
        if run and self.boss.post(address, data={"judge": "scripted"}).status_code == 302:
            study.is_opened = True
            study.has_looked.add("boss")
            self._did("open the holdout")

    @step(pick=picks)
    def retire_the_holdout(self, pick):
        study, run = self._reported(pick)
        can = run and self._has_room(study)
        if can and self._follow(f"/runs/{run.id}/seal/replace", "retire the holdout"):
            study.is_opened = False
