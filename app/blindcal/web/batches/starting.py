"""Adds a batch and starts its judges, for the browser and the API alike."""

from blindcal.accounts.access import signed_in_user
from blindcal.runs import lifecycle
from blindcal.runs.batches.adding import add_batch
from blindcal.runs.batches.inputs import NewBatch
from blindcal.runs.batches.results import update_batch
from blindcal.runs.models import Batch, Phase
from blindcal.web.context import services


def start_batch(study_id: int, new: NewBatch) -> Batch:
    """Sent again, it resumes nothing that someone has paused since."""
    actor = signed_in_user().name
    batch = add_batch(services(), study_id, new, actor)
    if batch.run.phase == Phase.SETUP:
        lifecycle.start(services(), batch.run_id, actor)
        update_batch(services(), batch.id, actor)  # recorded verdicts have a result at once
    return batch
