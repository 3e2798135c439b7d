"""Tests each planned look once its labels are in, to tell the admin when labelling can stop.

A look is tested once, so nobody can change a label, watch the notice and learn a verdict.
"""

from collections import Counter

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from blindcal.labelling.labels import answers_while_blind, counted
from blindcal.labelling.models import Label
from blindcal.labelling.progress import assignments_filled
from blindcal.runs.models import Run
from blindcal.runs.results.evidence import gather
from blindcal.runs.services import Services
from blindcal.runs.wanted import wanted_by, waves_by_item

_UNDECIDED = select(Run).where(Run.looks_tested.is_not(None), Run.decided_at.is_(None))


class LookWatcher:
    """For the worker. It reads a run's labels only when there are new ones."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._label_counts: dict[int, int] = {}

    def check(self) -> None:
        with self._services.database.read() as session:
            counts = {run.id: _label_count(session, run) for run in session.scalars(_UNDECIDED)}
        for run_id, count in counts.items():
            if count != self._label_counts.get(run_id):
                take_due_looks(self._services, run_id)
        self._label_counts = counts


def take_due_looks(services: Services, run_id: int) -> None:
    with services.database.read() as session:
        run = session.scalar(_UNDECIDED.where(Run.id == run_id))
        if run is None or (due := _finished_waves(session, run)) <= (run.looks_tested or 0):
            return
        evidence = gather(session, run, interim=True)
    from blindcal.decisions.early_stopping import all_decided_at  # NumPy is slow to load

    found = {"looks_tested": due, "decided_at": all_decided_at(evidence)}
    with services.database.write() as session:
        session.execute(update(Run).filter_by(id=run_id, looks_tested=run.looks_tested), found)


def _label_count(session: Session, run: Run) -> int:
    """Labels are never changed or removed, so any change raises it."""
    asked = Label.scheme_id.in_(run.scope.counts_for)
    return session.scalars(select(func.count()).select_from(Label).where(asked)).one()


def _finished_waves(session: Session, run: Run) -> int:
    wanted, waves = wanted_by(session, run), waves_by_item(session, run)
    answers = list(answers_while_blind(session, run.scope, run.study_id))
    skips = {(answer.item_id, answer.rater) for answer, _ in answers if answer.skipped}
    turns = assignments_filled(counted(answers), run.scheme_ids, wanted)
    turns += Counter(item_id for item_id, _ in skips)
    waiting = (wave for item_id, wave in waves.items() if turns[item_id] < wanted[item_id])
    return min(waiting, default=max(waves.values(), default=-1) + 1)
