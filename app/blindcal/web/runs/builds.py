"""The reports that pages have asked for. A double click or a reload finds the same one again."""

import threading
from dataclasses import dataclass, field
from functools import partial

from flask import current_app

from blindcal.messages import Message, message
from blindcal.runs.results.reports import make_report
from blindcal.web.context import services
from blindcal.web.long_work import Work

BUILDING = message("building_the_report", "Building the report")

_beginning = threading.Lock()


@dataclass
class Build(Work):
    run_id: int
    action: str
    title: Message = field(default=BUILDING, kw_only=True)


def builds() -> dict[tuple[int, str], Build]:
    """The latest, by run and action."""
    found: dict[tuple[int, str], Build] = current_app.extensions.setdefault("builds", {})
    return found


def build_under_way(run_id: int) -> Build | None:
    own = (builds().get((run_id, action)) for action in ("close", "report"))
    return next((each for each in own if each and not each.outcome.done()), None)


def is_being_closed(run_id: int) -> bool:
    """Whether its final report is being built."""
    build = build_under_way(run_id)
    return build is not None and build.action == "close"


def count_as_build(work: Work, run_id: int) -> None:
    """For work that ends with the run's final report: pages then show it, and begin no other."""
    builds()[run_id, "close"] = Build(run_id, "close", outcome=work.outcome, began=work.began)


def begin_build(run_id: int, action: str, actor: str) -> Build:
    with _beginning:
        if (begun := builds().get((run_id, action))) and not begun.outcome.done():
            return begun
        builds()[run_id, action] = build = Build(run_id, action)
    build.begin(partial(make_report, services(), run_id, actor, close=action == "close"))
    return build
