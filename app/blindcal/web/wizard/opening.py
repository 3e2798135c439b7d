"""Makes a draft, and leads to one of its steps."""

from collections.abc import Sequence

from flask import flash, redirect, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import update
from werkzeug.datastructures import FileStorage, MultiDict

from blindcal.db.current import current_database
from blindcal.studies.models import Study
from blindcal.web.context import services
from blindcal.web.kept_files import files_of, tidying_files, uploads_of_draft
from blindcal.web.wizard import origins
from blindcal.web.wizard.document import Document
from blindcal.web.wizard.drafts import same_draft
from blindcal.web.wizard.models import Draft
from blindcal.web.wizard.steps.data import NAME, DataStep


def open_table(
    form: MultiDict[str, str], uploads: MultiDict[str, FileStorage], made_from: Sequence[str] = ()
) -> ResponseReturnValue:
    with tidying_files(services()) as tidy:
        step = DataStep(origins.blank(), tidy)
        step.read(form, uploads)
        for refusal in step.refusals:
            flash(refusal, "error")
        if step.refusals and not files_of(step.document):
            return redirect(url_for("wizard.start"))
        return open_draft(step.document, made_from=made_from)


def open_draft(
    document: Document,
    study: Study | None = None,
    output_dir: str | None = None,
    slug: str = DataStep.slug,
    made_from: Sequence[str] = (),
) -> ResponseReturnValue:
    """`made_from` are files that an earlier page kept. From now on they go with the draft."""
    draft = Draft(settings=document, output_dir=output_dir)
    if study:
        draft.study_id, document[NAME.key] = study.id, study.name
    with current_database().write() as session:
        draft = (study and same_draft(session, draft)) or draft
        session.add(draft)
    services().files.hand_over(made_from, uploads_of_draft(services(), draft.id))
    return go_to(draft.id, slug)


def go_to(draft_id: int, slug: str, *, check: bool = False) -> ResponseReturnValue:
    with current_database().write() as session:
        moved = update(Draft).filter_by(id=draft_id).where(Draft.step.is_distinct_from(slug))
        session.execute(moved.values(step=slug))
    return redirect(
        url_for("wizard.show", draft_id=draft_id, slug=slug, check=1 if check else None)
    )
