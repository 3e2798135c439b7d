"""Takes a batch as far as it can go without a person."""

from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from blindcal.analysis.batches.result import BatchResult
from blindcal.environment import Environment
from blindcal.errors import BlindcalError, InputError
from blindcal.exposure import sights
from blindcal.exposure.record import record_exposure
from blindcal.library.configs import default_output_dir, load_inputs
from blindcal.library.observer import Observer
from blindcal.library.running import ask_again_if_unreadable
from blindcal.runs.batches.adding import add_batch
from blindcal.runs.batches.calibration import NOT_CALIBRATED
from blindcal.runs.batches.inputs import NewBatch
from blindcal.runs.batches.results import update_batch, write_batch_file
from blindcal.runs.creation.prompt_language import as_in_study
from blindcal.runs.headless import CANCELLED, generate
from blindcal.runs.models import Phase
from blindcal.runs.services import Services
from blindcal.studies.lookup import find_study, study_to_read


class BatchOutcome(NamedTuple):
    result: BatchResult
    file: Path
    may_be_shown: bool
    """Rates could influence labels, so while its labelling is open they have to be asked for."""


def monitor_config(
    config: Path,
    new: NewBatch,
    observer: Observer,
    out: Path | None = None,
    study: str | None = None,
    *,
    without_missing: bool = False,
    ask_again: bool = False,
    show_unreadable: bool = False,
    show_results: bool = False,
) -> BatchOutcome:
    inputs, actor = load_inputs(config, observer), observer.actor
    services, folder = Services.open(Environment.read()), out or default_output_dir(inputs)
    with closing(services.database):
        with services.database.read() as session:
            name = inputs.settings.annotation_task_name
            own = find_study(session, study) if study else study_to_read(session, name)
        if own is None:
            raise InputError(NOT_CALIBRATED)
        inputs = as_in_study(services, inputs, own.id)
        with observer.working("Storing the batch"):
            batch = add_batch(services, own.id, new, actor, inputs, folder, observer.warn)
        del inputs  # the calibration's items need not stay in memory while judges work
        if ask_again and batch.run.phase == Phase.GENERATING:
            ask_again_if_unreadable(services, batch.run_id, observer)
        options = {"without_missing": without_missing, "show": show_unreadable}
        observer.watch(generate(services, batch.run_id, actor, **options))
        with observer.working("Working out the result"):
            result = update_batch(services, batch.id, actor)
        if result is None:
            raise BlindcalError(CANCELLED)
        written = write_batch_file(services, batch, result, folder)
        if may_be_shown := result.is_final or show_results:
            with services.database.write() as session:
                record_exposure(
                    session, study_id=own.id, run_id=batch.run_id, person=None, what=sights.RESULTS
                )
        return BatchOutcome(result, written, may_be_shown)
