"""Batches: with and without labels, with ids that repeat, and sent twice."""

from dataclasses import replace

from hypothesis import strategies as st

from tests.support.batches import BatchHandle, send_batch
from tests.whole_studies.machine import StudyMachine, one_of, picks, step
from tests.whole_studies.world import SentBatch

BATCH_ITEMS, MOST_BATCHES = 16, 5


class BatchSteps(StudyMachine):
    @step(
        pick=picks,
        budget=st.sampled_from([8, 0]),
        repeats_ids=st.booleans(),
        interruption=st.sampled_from([None, "pause", "restart"]),
    )
    def send_a_batch(self, pick, budget, repeats_ids, interruption):
        study, run = self._reported(pick)
        if not run or len(study.batches) == MOST_BATCHES:
            return
        items = study.new_items(BATCH_ITEMS)
        if repeats_ids:  # the calibration's, on other texts
            items = [item | {"id": f"i{at}"} for at, item in enumerate(items)]
        sent = SentBatch(f"Week {study.files_sent}", items, budget, study.errs_on_every)
        self._judging(lambda: self._send_batch(study, sent).run, interruption)
        self._did("send a batch")

    @step(pick=picks, renames=st.booleans())
    def send_a_batch_again(self, pick, renames):
        """Under its own name it resumes. Once it is judged, it costs nothing under any name."""
        study, sent = one_of([(s, b) for s in self.studies for b in s.batches], pick) or (
            None,
            None,
        )
        if not sent:
            return
        before, paid = BatchHandle(self.world.services, sent.id).row, self.world.paid.total()
        if renames and before.result and len(study.batches) < MOST_BATCHES:
            sent = replace(sent, name=f"Copy {next(self.world.clock)}", id=None)
        self._judging(lambda: self._send_batch(study, sent).run, None)
        assert not before.result or self.world.paid.total() == paid
        self._did("send a batch again")

    def _send_batch(self, study, sent):
        services = self.world.services
        batch = send_batch(services, sent.name, sent.items, budget=sent.budget, study_id=study.id)
        if sent.id is None:
            sent.id = batch.id
            study.batches.append(sent)
        assert batch.id == sent.id
        return batch
