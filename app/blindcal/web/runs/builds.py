"""The reports that pages have asked for. A double click or a reload finds the same one again."""

import threading
import time
from concurrent.futures import Future, wait
from dataclasses import dataclass, field

from flask import current_app

from blindcal.runs.results.reports import make_report
from blindcal.runs.services import Services
from blindcal.web.context import services

_beginning = threading.Lock()


@dataclass(frozen=True)
class Build:
    run_id: int
    action: str
    outcome: Future[None] = field(default_factory=Future)
    began: float = field(default_factory=time.monotonic)

    @property
    def seconds(self) -> int:
        return int(time.monotonic() - self.began)

    def wait(self, seconds: float | None) -> bool:
        """Whether it is over."""
        return bool(wait([self.outcome], seconds).done)

    def make(self, services: Services, actor: str) -> None:
        try:
            make_report(services, self.run_id, actor, close=self.action == "close")
        except Exception as error:  # noqa: BLE001 (whoever waits for it raises it)
            self.outcome.set_exception(error)
        else:
            self.outcome.set_result(None)


def builds() -> dict[tuple[int, str], Build]:
    """The latest, by run and action."""
    found: dict[tuple[int, str], Build] = current_app.extensions.setdefault("builds", {})
    return found


def build_under_way(run_id: int) -> Build | None:
    own = (builds().get((run_id, action)) for action in ("close", "report"))
    return next((each for each in own if each and not each.outcome.done()), None)


def begin_build(run_id: int, action: str, actor: str) -> Build:
    with _beginning:
        if (begun := builds().get((run_id, action))) and not begun.outcome.done():
            return begun
        builds()[run_id, action] = build = Build(run_id, action)
    if services().worker_process:
        threading.Thread(target=build.make, args=[services(), actor], daemon=True).start()
    else:  # a WSGI host may have several processes, or allow no threads
        build.make(services(), actor)
    return build
