from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select

from blindcal.config.loading import load_config
from blindcal.errors import InputError
from blindcal.runs import lifecycle
from blindcal.runs.creation.inputs import read_inputs
from blindcal.runs.creation.setup import create_run
from blindcal.runs.models import Transition
from blindcal.runs.results.reports import make_report
from tests.support.runs import RunHandle, label_rows, verdict_rows


def history(run):
    steps = select(Transition.phase, Transition.actor).filter_by(run_id=run.id)
    return run.read(lambda session: session.execute(steps.order_by(Transition.id)).all())


def test_a_run_passes_through_every_phase_and_logs_who_moved_it(make_run, services):
    run = make_run(verdicts=verdict_rows(), labels=label_rows())
    make_report(services, run.id, "closer", close=True)
    lifecycle.open_labelling(services, run.id, "reopener")
    make_report(services, run.id, "closer", close=True)
    lifecycle.finish(services, run.id, "finisher")
    assert history(run) == [
        ("SETUP", "tester"),
        ("GENERATING", "tester"),
        ("HUMAN_CALIBRATION", "Blindcal"),
        ("REPORT", "closer"),
        ("HUMAN_CALIBRATION", "reopener"),
        ("REPORT", "closer"),
        ("COMPLETED", "finisher"),
    ]


def test_no_phase_can_be_skipped(make_run, services):
    run = make_run(start=False, verdicts=verdict_rows(), labels=label_rows())
    lifecycle.finish(services, run.id, "tester")
    lifecycle.open_labelling(services, run.id, "tester")
    with pytest.raises(InputError):
        make_report(services, run.id, "tester", close=True)
    assert run.row.phase == "SETUP"


def test_simultaneous_starts_make_one_run(services, write_config):
    path = write_config(verdicts=verdict_rows())
    inputs = read_inputs(load_config(path), path.parent)

    def click(_):
        run_id = create_run(services, inputs, "tester")
        lifecycle.start(services, run_id, "tester")
        return run_id

    with ThreadPoolExecutor(4) as pool:
        (run_id,) = set(pool.map(click, range(4)))
    assert len(history(RunHandle(services, run_id))) == 3


def test_a_new_key_or_limit_keeps_the_run_and_a_new_measure_does_not(make_run, llm):
    first = make_run(start=False, models=[llm.judge(api_key="old")])
    same = make_run(start=False, models=[llm.judge(api_key="new", max_concurrency=2)])
    other = make_run(start=False, models=[llm.judge()], k_samples=2)
    assert same.id == first.id
    assert same.jobs[0].judge.settings.max_concurrency == 2
    assert (other.row.study_id, other.row.number) == (first.row.study_id, 2)


def test_studies_do_not_share_labels(make_run, services):
    make_run(labels=label_rows())
    other = make_run(annotation_task_name="Another")
    with pytest.raises(InputError, match="Nobody has labelled"):
        make_report(services, other.id, "tester")
