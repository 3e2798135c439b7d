"""Finds what `create_run` would refuse, without storing anything."""

from itertools import count

from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.config.settings import Settings
from blindcal.labelling.rewording import carried_over
from blindcal.runs.creation.inputs import Inputs
from blindcal.runs.creation.setup import (
    early_sample,
    input_groups,
    newest_first,
    with_encrypted_keys,
)
from blindcal.runs.services import Services
from blindcal.sampling.samples import Frame
from blindcal.studies.models import Item

NO_STUDY = 0


class _DryFrame(Frame):
    def _store(self, *_: object, **__: object) -> int:
        return 0


def rehearse(services: Services, inputs: Inputs, study_id: int | None) -> None:
    """Raises the InputError that making this run would. Without `study_id`, the study is new."""
    settings = inputs.settings
    design = settings.judge_calibration.design
    with_encrypted_keys(settings, services.keyring)
    if design.from_run or (design.fresh and study_id):
        with services.database.read() as session:
            frame = _frame(session, inputs, study_id or NO_STUDY)
        with services.database.write() as session:  # a draw locks its study
            if early_sample(session, frame, inputs) is None and design.by_verdict:
                frame.draw(session, design, inputs=input_groups(inputs))
    rehearse_carry_over(services, settings, study_id)


def rehearse_carry_over(services: Services, settings: Settings, study_id: int | None) -> None:
    """The part that depends on people's labels."""
    if study_id and settings.judge_calibration.human.carry_over:
        with services.database.read() as session:
            carried_over(
                session, dict(enumerate(settings.schemes)), newest_first(session, study_id)
            )


def _frame(session: Session, inputs: Inputs, study_id: int) -> Frame:
    """Items that the study does not have yet get ids that no row has."""
    known = dict(session.execute(select(Item.identity, Item.id).filter_by(study_id=study_id)).all())
    unused = count(-1, -1)
    ids = {item.key: known.get(item.identity) or next(unused) for item in inputs.items}
    return _DryFrame(study_id, ids)
