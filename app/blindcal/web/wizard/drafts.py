"""Stores drafts, so that an older tab never undoes a newer one."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Self

from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.db.base import ROW_LOCK
from blindcal.digest import digest
from blindcal.generation import trial_calls
from blindcal.studies.models import Study
from blindcal.web.wizard.document import Document
from blindcal.web.wizard.models import Draft


@dataclass
class Edit:
    """A working copy of a draft, for the form of one page."""

    draft: Draft
    settings: Document
    set_aside: Document
    study_id: int | None
    is_stale: bool
    """Whether something other than that page has changed the draft since the page was drawn."""

    @classmethod
    def of(cls, draft: Draft, version: str | None, page: str | None) -> Self:
        is_current = version in (None, draft.version) or (page and page == draft.autosaved_by)
        copies = deepcopy(draft.settings), deepcopy(draft.set_aside)
        return cls(draft, *copies, draft.study_id, is_stale=not is_current)

    def store(self, session: Session, autosaved_by: str | None) -> bool:
        """False for a conflict. A form that changes nothing, as after a double click, is none."""
        stored = session.get(Draft, self.draft.id, with_for_update=ROW_LOCK)
        if stored is None or stored.run_id is not None:
            return False
        if digest(self.settings, self.study_id) == stored.version:
            stored.set_aside = self.set_aside
            return True
        if self.is_stale or stored.version != self.draft.version:
            return False
        stored.settings, stored.set_aside = self.settings, self.set_aside
        stored.study_id, stored.autosaved_by = self.study_id, autosaved_by
        return True


def same_draft(session: Session, new: Draft) -> Draft | None:
    """An open draft with these settings, as after Back and the same button again."""
    alike = select(Draft).filter_by(run_id=None, study_id=new.study_id, output_dir=new.output_dir)
    return next((each for each in session.scalars(alike) if each.version == new.version), None)


def study_joined_by(session: Session, draft: Draft) -> Study | None:
    """The study that it began with. Giving it another name asks for a new study."""
    study = session.get(Study, draft.study_id) if draft.study_id else None
    name = str(draft.settings.get("annotation_task_name")).strip()
    return study if study and study.name == name else None


def forget_trials(session: Session) -> None:
    """Of the drafts that are gone. A reply can quote its item, so none is left behind."""
    trial_calls.forget_all_but(session, select(Draft.id))
