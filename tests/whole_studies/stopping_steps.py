"""Early stopping: people label until the admin is told, and then stop or go on."""

from hypothesis import strategies as st

from blindcal.runs.models import Phase
from tests.whole_studies.machine import LOOKS, StudyMachine, one_of, picks, step

NOTICE = "You can stop labelling"


class StoppingSteps(StudyMachine):
    @step(pick=picks, stops=st.booleans())
    def label_until_told_to_stop(self, pick, stops):
        """The admin reads the notice, and must stay as blind as before."""
        open_runs = [
            (s, r) for s in self.studies for r in self.world.runs(s, Phase.HUMAN_CALIBRATION)
        ]
        early = [pair for pair in open_runs if pair[1].row.looks_tested is not None]
        study, run = one_of(early, pick) or (None, None)
        if not run:
            return
        annotators = sorted(study.members & {"ann", "bo", "cy"})
        for name in () if run.row.decided_at else annotators:
            self._label(study, name, LOOKS[0], slips=False)
        self.world.catch_up()
        if NOTICE not in self.boss.get(f"/runs/{run.id}").text:
            return
        assert run.row.decided_at
        for name in annotators:
            assert NOTICE not in self.world.people[name].get(f"/annotate/{study.id}").text
        if stops:
            self._post(f"/runs/{run.id}/close")
            assert run.has_report
        self._did("stop early" if stops else "go on labelling")
