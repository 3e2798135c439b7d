"""Prompt searches: started, cancelled, continued and restarted through the pages."""

import re
import threading

from hypothesis import strategies as st

from tests.support.processes import wait_until
from tests.support.standing import consenting
from tests.whole_studies.machine import ITEMS, StudyMachine, picks, step
from tests.whole_studies.world import SentSearch


class SearchSteps(StudyMachine):
    @step(
        pick=picks,
        spare_calls=st.sampled_from([200, 0, 30]),
        interruption=st.sampled_from([None, "cancel", "restart"]),
    )
    def search(self, pick, spare_calls, interruption):
        """`spare_calls` is how far the cap is above the lowest that the page takes."""
        study, run = self._reported(pick)
        if run and self._has_room(study) and "Label more items" in self._plan_of(run):
            run = self._top_up(study, run)
        if not (run and self._has_room(study)):
            return
        self._post(
            f"/runs/{run.id}/search/writer?judge=scripted",
            do="save",
            **{"optimizer-model": "writer"},
        )
        page = self._plan_of(run)
        if not (found := re.search(r'name="destinations" value="(\w+)"', page)):
            return  # the product may refuse, as when the judge is stale
        cap = int(re.search(r"Give (\d+) or more", page)[1]) + spare_calls
        world, before = self.world, len(self.world.llm.requests)
        if interruption:
            world.may_answer.clear()
        form = {"do": "start", "destinations": found[1], "max_calls": cap}
        address = self._post(f"/runs/{run.id}/search?judge=scripted", **form).location
        study.has_looked.add("boss")
        if interruption:
            wait_until(lambda: world.llm.in_flight or not world.is_searching)
        if interruption == "restart":
            self.restart()
        elif interruption and world.is_searching:
            threading.Timer(0.3, world.may_answer.set).start()  # a cancel waits for the calls
            self._post(f"{address}/cancel")
            self._did("cancel a search")
        world.may_answer.set()
        world.settle()
        sent = study.searches.setdefault(address, SentSearch())
        calls = sum(each.model != "writer" for each in world.llm.requests[before:])
        if calls:  # a search that is continued under a lower cap cannot take calls back
            sent.cap, sent.calls = cap, sent.calls + calls
        page = consenting(self.boss, address).text
        assert "bug in Blindcal" not in page
        self._did("find a better prompt" if "A new prompt is saved" in page else "search")

    def _plan_of(self, run):
        return self.boss.get(f"/runs/{run.id}/search?judge=scripted").text

    def _top_up(self, study, run):
        """The usual sample is too small for a search."""
        if self.boss.post(f"/runs/{run.id}/top-up", data={"more": ITEMS}).status_code != 302:
            return None
        larger = self.world.runs(study)[-1]
        self._post(f"/runs/{larger.id}/start")
        self.world.settle()
        for name in sorted(study.members & {"ann", "bo", "cy"}):
            self._label(study, name, 2 * ITEMS, slips=False)
        self._post(f"/runs/{larger.id}/close")
        self._did("top up")
        return larger if larger.has_report else None
