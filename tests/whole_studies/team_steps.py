"""Group links and practice."""

from hypothesis import strategies as st

from tests.support.team import group_link, practise
from tests.whole_studies.machine import StudyMachine, labellers, one_of, picks, step


class TeamSteps(StudyMachine):
    @step(name=st.sampled_from(["ann", "bo", "cy"]), pick=picks)
    def join_by_a_group_link(self, name, pick):
        if study := one_of([each for each in self.studies if name not in each.members], pick):
            joined = self.world.people[name].post(group_link(self.boss, study.id, max_uses=1))
            assert joined.location == f"/annotate/{study.id}"
            study.members.add(name)
            self._did("join by a group link")

    @step(name=labellers, pick=picks)
    def add_an_item_and_practise(self, name, pick):
        study = self._study_of(name, pick)
        picked = study and self.boss.get(f"/studies/{study.id}/practice/from-data").location
        if picked:
            study.practice_keys.add(key := picked.rpartition("=")[2])
            entry = {"id": key, "answers": {"sentiment": "negative"}}
            assert self.boss.post(f"/api/v1/studies/{study.id}/practice", json=entry).json["items"]
            list(practise(self.world.people[name], study_id=study.id))
            self._did("practise")
