"""What every step of a walk needs: its choices, the pages that it posts to, and the check.

A step that does not apply does nothing. The worker's timing decides some states, so Hypothesis
could not replay a choice that depended on them.
"""

import re
import threading
from collections import Counter
from functools import wraps

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from blindcal.runs.models import Phase
from tests.support.processes import wait_until
from tests.support.runs import RunHandle, truth
from tests.whole_studies.invariants import INVARIANTS, JUDGED, Inspection
from tests.whole_studies.world import Answer

NAME, ITEMS, MOST_RUNS = "Orders", 36, 5
LOOKS = (25, 50)
"""With early stopping, the sample is just large enough for one look before the last."""
CLOSED = (Phase.REPORT, Phase.COMPLETED)
LABELLERS = ["ann", "bo", "cy", "boss"]

picks = st.integers(0, 11)
labellers = st.sampled_from(LABELLERS)
designs = st.fixed_dictionaries(
    {
        "raters": st.sampled_from([2, 1]),
        "test_share": st.sampled_from([0.4, 0]),
        "sample_only": st.booleans(),
        "early_stopping": st.sampled_from([False, True, False]),
    }
)


def one_of(choices, pick):
    """Small picks are drawn most often, and give the newest."""
    return choices[-1 - pick % len(choices)] if choices else None


def step(**strategies):
    """A rule that skips an exact repeat, since Hypothesis pads its first examples with those."""

    def as_rule(act):
        @wraps(act)
        def unless_repeated(self, *args, **drawn):
            if args or self.last != (act, drawn):
                self.last = act, drawn
                act(self, *args, **drawn)

        return rule(**strategies)(unless_repeated)

    return as_rule


class StudyMachine(RuleBasedStateMachine):
    def __init__(self, world, write_config, done: Counter):
        super().__init__()
        self.world, self.write_config, self.done = world, write_config, done
        self.boss, self.studies, self.deleted = world.boss, [], []
        self.has_changed = self.has_restarted = False
        self.last = None

    @invariant()
    def check(self):
        if self.has_changed:
            self.world.catch_up()
        for study in [*self.studies, *self.deleted[-1:]] if self.has_changed else ():
            inspection = Inspection(self.world, study)
            for holds in INVARIANTS:
                holds(inspection)
        self.has_changed = False

    def teardown(self):
        self.world.may_answer.set()
        self.world.settle()
        for study in self.studies:
            self.boss.post(f"/studies/{study.id}/delete", data={"name": NAME})

    @step()
    def restart(self):
        if not self.has_restarted:  # it takes seconds
            self.has_restarted = True
            self.world.restart()
            self._did("restart")

    def _did(self, step):
        self.done[step] += 1
        self.has_changed = True

    def _post(self, address, **form):
        response = self.boss.post(address, data=form)
        assert response.status_code == 302, response.text
        return response

    def _run_at(self, response):
        return RunHandle(self.world.services, int(re.search(r"/runs/(\d+)", response.location)[1]))

    def _follow(self, address, step):
        """The product may refuse, as when too few items are left."""
        response = self.boss.post(address)
        assert response.status_code in (302, 400)
        self.has_changed = True
        if response.status_code == 302:
            self._post(f"/runs/{self._run_at(response).id}/start")
            self.world.settle()
            self._did(step)
        return response.status_code == 302

    def _judging(self, begin, interruption):
        """An interruption comes while calls are in flight, and their replies then arrive."""
        world = self.world
        if interruption:
            world.may_answer.clear()
        run = begin()
        if interruption:
            wait_until(lambda: world.llm.in_flight or run.row.phase != Phase.GENERATING)
        if interruption == "restart":
            self.restart()
        elif interruption and run.row.phase == Phase.GENERATING:
            world.is_overloaded = True  # or the rest might be answered before the worker stops
            threading.Timer(0.3, world.may_answer.set).start()  # a cancel waits for the calls
            self._post(f"/runs/{run.id}/{interruption}")
            self._did(interruption)
        world.may_answer.set()
        world.settle()
        world.is_overloaded = False

    def _has_room(self, study):
        return len(self.world.runs(study)) < MOST_RUNS

    def _run(self, pick, *phases):
        pairs = [(study, run) for study in self.studies for run in self.world.runs(study, *phases)]
        return one_of(pairs, pick) or (None, None)

    def _reported(self, pick, closed=True):
        """A run with a report, which is built now if none has one."""
        for study in self.studies:
            for run in (
                () if self.world.runs(study, *CLOSED) else self.world.runs(study, *JUDGED)[:1]
            ):
                self._post(f"/runs/{run.id}/{'close' if closed else 'report'}")
                self.has_changed = True
        phases = CLOSED if closed else JUDGED
        pairs = [(s, run) for s in self.studies for run in self.world.runs(s, *phases)]
        return one_of([pair for pair in pairs if pair[1].has_report], pick) or (None, None)

    def _study_of(self, name, pick):
        return one_of([each for each in self.studies if name in each.members], pick)

    def _save_memberships(self, name):
        user, ids = self.world.people[name].user, [s.id for s in self.studies if name in s.members]
        adjudicates = ids if name == "cy" else []
        self._post(f"/people/{user.id}", role=user.role, studies=ids, adjudicates=adjudicates)

    def _saw(self, study, run, keys):
        ids, now = run.item_ids, next(self.world.clock)
        study.has_looked.add("boss")
        for key in keys:
            study.saw_verdict_at.setdefault(("boss", ids[key]), now)

    def _send(self, study, name, *answers):
        address = f"/annotate/{study.id}/answers"
        state = self.world.people[name].post(address, json={"answers": answers}).json
        assert all(f"of shop {study.shop}." in card["html"] for card in state.get("cards", ()))
        return state

    def _label(self, study, name, count, slips):
        state = self._send(study, name)
        for _ in range(count):
            if not state.get("held"):
                return
            number = int(re.search(r"Order (\d+)", state["cards"][0]["html"])[1])
            value = truth(number + (slips and number % 3 == 0))
            state = self._answer(study, name, state["held"][0], value)
            assert state, "An answer to an item that was served was refused."
            self._did("label")

    def _answer(self, study, name, item_id, value):
        """The page's new state, if the answer was acknowledged."""
        answer = Answer(next(self.world.clock), name, item_id, value)
        scheme_id = self.world.runs(study)[0].row.scheme_ids[0]
        said = {"values": {scheme_id: value}} if value else {"skipped": True}
        sent = {"item": item_id, "answered_at": answer.at, "note": answer.note, **said}
        state = self._send(study, name, sent)
        if state["refused"]:
            return None
        study.answers.append(answer)
        return state
