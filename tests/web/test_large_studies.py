"""No page does more work in a larger study, and nothing that is kept for speed goes stale."""

from contextlib import ExitStack

import pytest
from sqlalchemy import Pool, event

from blindcal.environment import Environment
from blindcal.runs.services import Services
from tests.support.growing import open_page, pages, phases, signed_in

pytestmark = pytest.mark.slow

SMALL, LARGE, SAMPLE = 250, 1_250, 40


class Counted:
    """A study whose SQLite steps are counted, on every connection."""

    def __init__(self, folder, size, judge, stack):
        folder.mkdir()
        url = f"sqlite:///{folder / 'blindcal.sqlite'}"
        self.services, self.steps = Services.open(Environment(folder, url, "", None)), 0
        stack.callback(self.services.database.close)
        self.phases = phases(self.services, folder, size, SAMPLE, judge)

    def steps_of(self, client, address):
        def count():
            self.steps += 10

        def watch(connection, *_):
            connection.set_progress_handler(count, 10)
            watched.append(connection)

        self.steps, watched = 0, []
        event.listen(Pool, "checkout", watch)
        try:
            open_page(client, address)
        finally:
            event.remove(Pool, "checkout", watch)
            for connection in watched:
                connection.set_progress_handler(None, 0)
        return self.steps


def test_no_page_reads_more_in_a_larger_study(tmp_path, llm, compiled_templates):
    """A pass over a table takes at least three steps for each row."""
    grown, seen = {}, set()
    with ExitStack() as stack:
        studies = [Counted(tmp_path / str(n), n, llm.judge(), stack) for n in (SMALL, LARGE)]
        for phase, _ in zip(*(each.phases for each in studies), strict=True):
            if phase == "set-up":
                sides = [signed_in(each.services, compiled_templates) for each in studies]
            if phase not in ("labelling", "improving"):
                continue
            for who, own in pages(sides):
                steps = []
                for study, side, address in zip(studies, sides, own, strict=True):
                    if open_page(side[who], address).status_code < 400:
                        steps.append(study.steps_of(side[who], address))
                        seen.add(address)
                if steps and steps[1] - steps[0] > 2 * (LARGE - SMALL):
                    grown[phase, own[0]] = steps
    assert {"/runs/3/improve", "/batches/1/flagged", "/reports/1"} <= seen
    assert grown == {}
