"""The one table of allowed moves, and the one way to make a move."""

import logging
from enum import Enum

from sqlalchemy import update
from sqlalchemy.orm import Session

from blindcal.db.base import changed
from blindcal.runs.models import Phase, Run, Transition

log = logging.getLogger(__name__)


class Move(Enum):
    START = (Phase.SETUP, Phase.GENERATING)
    CANCEL = (Phase.GENERATING, Phase.SETUP)
    OPEN_LABELLING = (Phase.GENERATING, Phase.HUMAN_CALIBRATION)
    CLOSE_LABELLING = (Phase.HUMAN_CALIBRATION, Phase.REPORT)
    REOPEN_LABELLING = (Phase.REPORT, Phase.HUMAN_CALIBRATION)
    FINISH = (Phase.REPORT, Phase.COMPLETED)


def move(session: Session, run_id: int, step: Move, actor: str) -> bool:
    """Compare and set. False if the run is in another phase, as after a double click."""
    source, target = step.value
    if not changed(session, update(Run).filter_by(id=run_id, phase=source).values(phase=target)):
        return False
    session.add(Transition(run_id=run_id, phase=target, actor=actor))
    log.info("Run %d is now in %s, by %s", run_id, target, actor)
    return True
