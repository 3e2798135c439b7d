"""Seeded walks through whole studies. `--walk-minutes 20` keeps walking with new seeds."""

import secrets
import time
from collections import Counter

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis.stateful import run_state_machine_as_test

from tests.support.batches import BatchHandle
from tests.whole_studies.batch_steps import BatchSteps
from tests.whole_studies.jury_steps import JurySteps
from tests.whole_studies.search_steps import SearchSteps
from tests.whole_studies.steps import WholeStudies
from tests.whole_studies.stopping_steps import StoppingSteps
from tests.whole_studies.team_steps import TeamSteps
from tests.whole_studies.world import World

pytestmark = pytest.mark.slow

# A walk takes seconds, which rules out shrinking. Hypothesis's first example is its simplest.
WALKS = settings(
    max_examples=3,
    stateful_step_count=25,
    phases=[Phase.generate],
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)


class Walk(WholeStudies, JurySteps, TeamSteps, BatchSteps, SearchSteps, StoppingSteps):
    pass


@pytest.fixture
def new_machine(services, llm, compiled_templates, write_config):
    """`.done` counts the steps that took effect, in all of its machines."""
    world, done = World(services, llm, compiled_templates), Counter()

    def new():
        return Walk(world, write_config, done)

    new.done = done
    yield new
    world.stop()


@pytest.mark.timeout(0)
def test_the_invariants_hold_on_random_walks(new_machine, request):
    option = request.config.getoption
    number, ends = option("--walk-seed"), time.monotonic() + 60 * option("--walk-minutes")
    while True:
        print(f"Seed {number}", flush=True)
        run_state_machine_as_test(seed(number)(lambda: new_machine()), settings=WALKS)
        if time.monotonic() >= ends:
            break
        number = secrets.randbelow(10**6)
    print(dict(new_machine.done))


def take(machine, steps):
    for act, *given in steps:
        before = machine.done.total()
        print(act.__name__, given)
        act(*given)
        assert machine.done.total() > before, act.__name__
        machine.check()


def test_the_invariants_hold_on_a_walk_in_which_every_step_takes_effect(new_machine):
    """A pick of 1 is the first study, or the last run but one."""
    machine = new_machine()
    design = {"raters": 2, "test_share": 0.4, "sample_only": True, "early_stopping": False}
    machine.begin(design | {"test_share": 0}, design)
    steps = [
        (machine.adjudicate, 1, "boss", 0),
        (machine.revise, 0, "ann", 0),
        (machine.delete, 1),
        (machine.skip, 0, "cy"),
        (machine.label, 0, "boss", 3, False),
        (machine.label, 0, "bo", 6, True),
        (machine.export, 0, "verdicts"),
        (machine.label, 0, "boss", 12, True),
        (machine.join_by_a_group_link, "ann", 0),
        (machine.add_an_item_and_practise, "ann", 0),
        (machine.invite, "ann", 0, False),
        (machine.label_the_sample, 0, False),
        (machine.move_on, 0, "close"),
        (machine.view_the_report, 0),
        (machine.open_the_holdout, 0),
        (machine.edit_the_prompt, 0, "pause"),
        (machine.start, 0, "cancel"),
        (machine.start, 0, "restart"),
        (machine.restore_a_version, 0),
        (machine.change_the_served_model, 0, False, False),
        (machine.check_drift, 0),
        (machine.retire_the_holdout, 0),
        (machine.draw_a_fresh_sample, 0),
        (machine.spot_check, 0),
        (machine.label_the_sample, 0, False),
        (machine.create, design),
    ]
    take(machine, steps)
    assert {"pause", "cancel", "restart"} <= new_machine.done.keys()


def test_the_invariants_hold_on_a_walk_with_searches(new_machine):
    machine = new_machine()
    machine.create({"raters": 1, "test_share": 0.4, "sample_only": True, "early_stopping": False})
    (study,) = machine.studies
    study.errs_on_every = 3
    steps = [
        (machine.invite, "ann", 0, True),
        (machine.start, 0, None),
        (machine.label_the_sample, 0, False),
        (machine.search, 0, 0, "cancel"),
        (machine.search, 0, 30, "restart"),
        (machine.open_the_holdout, 0),
        (machine.search, 1, 30, None),
    ]
    take(machine, steps)
    assert {"cancel a search", "restart", "find a better prompt"} <= new_machine.done.keys()
    assert study.sent_to_writer and [each.calls > 0 for each in study.searches.values()] == [True]


def test_the_invariants_hold_on_a_walk_with_early_stops_and_batches(new_machine):
    machine = new_machine()
    design = {"raters": 1, "test_share": 0, "sample_only": False, "early_stopping": True}
    machine.begin(design | {"early_stopping": False}, design | {"raters": 2})
    steps = [
        (machine.label_until_told_to_stop, 0, False),
        (machine.restart,),
        (machine.label, 0, "boss", 3, False),
        (machine.label_until_told_to_stop, 0, True),
        (machine.send_a_batch, 0, 0, True, None),
        (machine.send_a_batch_again, 0, False),
        (machine.send_a_batch, 0, 8, True, "pause"),
        (machine.send_a_batch_again, 0, False),
        (machine.label_the_sample, 0, False),
        (machine.send_a_batch_again, 0, True),
        (machine.change_the_served_model, 0, False, True),
        (machine.send_a_batch, 0, 8, False, None),
        (machine.label_the_sample, 0, False),
        (machine.send_a_batch, 0, 0, False, None),
        (machine.move_on, 0, "reopen"),
        (machine.label_the_sample, 0, False),
        (machine.move_on, 0, "close"),
    ]
    take(machine, steps)
    assert {"go on labelling", "stop early"} <= new_machine.done.keys()
    sent = machine.studies[-1].batches
    results = [BatchHandle(machine.world.services, each.id).row.result for each in sent]
    judged = [each.schemes["sentiment"].judges["scripted"] for each in results]
    assert [(each.corrected_from, each.carry_over) for each in judged] == [
        ("calibration", "untested"),
        ("new_labels", "no_change_seen"),
        ("new_labels", "untested"),  # a repeat is no new evidence
        ("new_labels", "changed"),
        (None, "untested"),
    ]
    assert [each.repeats for each in results] == [None, None, sent[1].name, None, None]
    take(machine, [(machine.delete, 0)])


def test_the_invariants_hold_on_a_walk_with_a_jury(new_machine):
    machine = new_machine()
    machine.create({"raters": 1, "test_share": 0, "sample_only": True, "early_stopping": True})
    steps = [
        (machine.invite, "ann", 0, True),
        (machine.start, 0, None),
        (machine.label_the_sample, 0, False),
        (machine.fit_a_jury, 0),
        (machine.send_a_batch, 0, 0, False, None),
        (machine.use_a_jury, 0, 1),
        (machine.change_the_served_model, 0, True, False),
        (machine.check_drift, 0),
    ]
    take(machine, steps)
    run = machine.world.runs(machine.studies[0])[1]
    assert run.report["schemes"]["sentiment"]["judges"]["jury"]["jury"]["fitted_on"] == 50
