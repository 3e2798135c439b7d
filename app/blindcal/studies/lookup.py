"""Finds the study that a person or a config means. Names need not be unique."""

import re
from collections import Counter
from collections.abc import Iterable

from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.digest import digest
from blindcal.errors import InputError
from blindcal.messages import message
from blindcal.studies.models import DeletedConfig, Study, config_origin

BY_ID = re.compile(r"id:([0-9]{1,9})")

MADE_ON = message("study_made_on", "id:{id} (made on {date})")


def find_study(session: Session, reference: str) -> Study:
    """`reference` is a name that only one study has, or an id such as `id:3`."""
    by_id = BY_ID.fullmatch(reference)
    study = (by_id and session.get(Study, int(by_id[1]))) or _only_one_named(session, reference)
    if study:
        return study
    if known := session.scalars(select(Study).order_by(Study.id)).all():
        raise InputError(
            message(
                "no_such_study",
                "There is no study named “{name}”. Studies: {studies:commas}.",
                name=reference,
                studies=_with_ids(known),
            )
        )
    raise InputError(
        message(
            "no_study_yet",
            "There is no study named “{name}”. No study has been created yet.",
            name=reference,
        )
    )


def study_of_config(session: Session, name: str) -> Study | None:
    """The study that configs with this name add their runs to, if one has been run."""
    return session.scalar(select(Study).filter_by(origin=config_origin(name)))


def was_deleted(session: Session, config_name: str) -> bool:
    """Whether the study of configs with this name was deleted, and has not been made again."""
    has_record = session.get(DeletedConfig, digest(config_origin(config_name))) is not None
    return has_record and study_of_config(session, config_name) is None


def study_to_read(session: Session, config_name: str) -> Study | None:
    """A config that was downloaded and never run may still read the only study of its name."""
    return study_of_config(session, config_name) or _only_one_named(session, config_name)


def studies_named(session: Session, name: str) -> list[Study]:
    return list(session.scalars(select(Study).filter_by(name=name).order_by(Study.id)))


def titles(session: Session) -> dict[int, str]:
    """Every study's name by its id, oldest first. Where names are the same, the id is added."""
    studies = session.scalars(select(Study).order_by(Study.id)).all()
    uses = Counter(study.name for study in studies)
    return {
        study.id: study.name if uses[study.name] == 1 else with_id
        for study, with_id in zip(studies, _with_ids(studies), strict=True)
    }


def _only_one_named(session: Session, name: str) -> Study | None:
    found = studies_named(session, name)
    if len(found) > 1:
        raise InputError(
            message(
                "study_name_ambiguous",
                "Several studies are named “{name}”: {studies:and}. Choose one by its id: write "
                "id:{example} instead of the name, or pass --study id:{example}.",
                name=name,
                studies=[
                    MADE_ON(
                        id=study.id,
                        date=study.created_at.date().isoformat(),
                    )
                    for study in found
                ],
                example=found[-1].id,
            )
        )
    return found[0] if found else None


def _with_ids(studies: Iterable[Study]) -> list[str]:
    return [f"{study.name} (id:{study.id})" for study in studies]
