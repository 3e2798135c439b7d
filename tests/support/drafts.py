"""Finds the run that a draft became."""

import re

from blindcal.web.wizard.models import Draft
from tests.support.runs import RunHandle


def run_of_draft(services, address):
    """`address` is that of any of the draft's steps."""
    with services.database.read() as session:
        draft = session.get_one(Draft, int(re.search(r"/drafts/(\d+)", address)[1]))
    assert draft.run_id, "the draft has not started"
    return RunHandle(services, draft.run_id)
