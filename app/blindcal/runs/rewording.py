"""Questions whose wording has changed since people labelled them."""

from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.config.settings import Settings
from blindcal.errors import InputError
from blindcal.labelling.labels import current_labels
from blindcal.labelling.models import Scope
from blindcal.runs.models import Run
from blindcal.schemes.base import Scheme
from blindcal.studies.models import Study


@dataclass(frozen=True)
class Rewording:
    name: str
    earlier_ids: list[int]
    """The last other wording, and those that had been carried over to it."""
    labels: int
    can_carry: bool
    """Whether every earlier answer is still a possible one."""


def rewordings(session: Session, settings: Settings) -> list[Rewording]:
    runs = select(Run).join(Study).where(Study.name == settings.annotation_task_name)
    newest_first = session.scalars(runs.order_by(Run.id.desc())).all()
    found = (_rewording(session, scheme, list(newest_first)) for scheme in settings.schemes)
    return [each for each in found if each]


def carried_over(session: Session, run: Run) -> list[list[int]]:
    """Pairs of an earlier wording and the run's own."""
    own = {scheme.name: scheme_id for scheme_id, scheme in run.schemes.items()}
    found = rewordings(session, run.settings)
    if changed := [each.name for each in found if not each.can_carry]:
        raise InputError(
            f"Labels cannot carry over, because {changed[0]} no longer offers the same answers. "
            "Turn carry_over off, or put the answers back."
        )
    pairs = ([old, own[each.name]] for each in found for old in each.earlier_ids)
    return [[old, new] for old, new in pairs if old != new]


def _rewording(session: Session, scheme: Scheme, runs: list[Run]) -> Rewording | None:
    for run in runs:
        for scheme_id, earlier in run.schemes.items():
            if earlier.name == scheme.name and earlier.wording != scheme.wording:
                carried = [pair for pair in run.carried if pair[1] == scheme_id]
                scope = Scope([scheme_id], None, carried)
                if labels := current_labels(session, scope):
                    fits = earlier.kind == scheme.kind and {*earlier.label_names} <= {
                        *scheme.label_names
                    }
                    return Rewording(scheme.name, list(scope.counts_for), len(labels), fits)
    return None
