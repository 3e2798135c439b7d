"""The pages where an admin sets the practice round up."""

from collections.abc import Mapping
from typing import Any

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import BaseModel
from sqlalchemy.orm import Session

from blindcal.accounts.access import allow
from blindcal.accounts.models import Role
from blindcal.config.loading import parse
from blindcal.config.practice import MAX_EXPLANATION_LENGTH, Explanation
from blindcal.db.current import current_database
from blindcal.errors import InputError
from blindcal.formats.images.checking import MAX_IMAGE_BYTES
from blindcal.items.content import Content
from blindcal.labelling.cards import render_card
from blindcal.labelling.practice.models import PracticeItem
from blindcal.labelling.practice.rounds import PracticeRound
from blindcal.labelling.practice.views import CHANGED
from blindcal.messages import message
from blindcal.overview.runs import find_run
from blindcal.runs import practice, written_items
from blindcal.runs.models import Run
from blindcal.runs.written_items import WrittenImages
from blindcal.sampling.practice import Known
from blindcal.studies.models import SchemeVersion
from blindcal.web.context import load_study
from blindcal.web.upload_limits import takes_files

blueprint = Blueprint("practice_setup", __name__, url_prefix="/studies/<int:study_id>/practice")

SAVED = message("practice_saved", "The practice item is saved.")
REMOVED = message("practice_removed", "The practice item is removed.")


class ChosenItem(BaseModel):
    """Which item the admin answers: a stored one, one of the data, or one that they wrote."""

    practice_id: int | None = None
    id: str | None = None
    cells: dict[str, str] = {}


class AnsweredItem(ChosenItem):
    values: dict[int, Any]
    explanation: Explanation


@blueprint.get("")
@allow(Role.ADMIN)
def show(study_id: int) -> str:
    return _list_page(_latest_run(study_id))


@blueprint.get("/from-data")
@allow(Role.ADMIN)
def from_data(study_id: int) -> ResponseReturnValue:
    """Without `?id=`, it picks an item. Nothing is stored until the admin saves."""
    run, key = _latest_run(study_id), request.args.get("id", "").strip()
    try:
        if key:
            return _answer_page(run, ChosenItem(id=key))
        with current_database().read() as session:
            picked = practice.pick_unsampled(session, run)
        return redirect(url_for(".from_data", study_id=study_id, id=picked))
    except InputError as error:
        flash(error.message, "error")
        return _list_page(run, key), 400


@blueprint.route("/write", methods=["GET", "POST"])
@allow(Role.ADMIN)
@takes_files
def write(study_id: int) -> ResponseReturnValue:
    run, problem = _latest_run(study_id), None
    cells = {
        column: request.form.get(f"cell-{at}", "").replace("\r\n", "\n")
        for at, column in enumerate(run.settings.item_properties.shown_keys)
    }
    if request.method == "POST":
        try:
            return _answer_page(run, ChosenItem(cells=_with_images_stored(run, cells)))
        except InputError as error:
            problem = error.message
    with current_database().read() as session:
        columns = written_items.image_columns(session, run)
    page = render_template(
        "practice/write.html", run=run, cells=cells, image_columns=columns, problem=problem
    )
    return page, 400 if problem else 200


@blueprint.get("/<int:practice_id>")
@allow(Role.ADMIN)
def edit(study_id: int, practice_id: int) -> str:
    return _answer_page(_latest_run(study_id), ChosenItem(practice_id=practice_id))


@blueprint.post("")
@allow(Role.ADMIN)
def save(study_id: int) -> ResponseReturnValue:
    run = _latest_run(study_id)
    sent = parse(AnsweredItem, request.get_json(), written_items.THIS_ITEM)
    if sent.values.keys() != run.schemes.keys():
        abort(409, CHANGED)
    answers = {scheme.name: sent.values[at] for at, scheme in run.schemes.items()}
    with current_database().write() as session:
        item = practice.worked(run.settings, *_known(session, run, sent), answers, sent.explanation)
        practice.store_item(session, study_id, run.schemes, item)
    flash(SAVED, "success")
    return {}


@blueprint.post("/<int:practice_id>/remove")
@allow(Role.ADMIN)
def remove(study_id: int, practice_id: int) -> ResponseReturnValue:
    study = load_study(study_id)
    with current_database().write() as session:
        practice.remove_item(session, study.id, practice_id)
    flash(REMOVED, "success")
    return redirect(url_for(".show", study_id=study_id))


def _latest_run(study_id: int) -> Run:
    study = load_study(study_id)
    with current_database().read() as session:
        return find_run(session, study)


def _with_images_stored(run: Run, typed: Mapping[str, str]) -> dict[str, str]:
    """The next page shows the images, and sends only their references back."""
    with current_database().read() as session:
        images, cells = WrittenImages.of_study(session, run), {}
        for at, (column, text) in enumerate(typed.items()):
            chosen = filter(None, request.files.getlist(f"images-{at}"))
            uploads = [each.read(MAX_IMAGE_BYTES + 1) for each in chosen]
            cells[column] = written_items.with_uploads(column, text, uploads, images)
        content = written_items.written(run.settings, cells, images)
        practice.require_unsampled(session, run.study_id, None, content)
    with current_database().write() as session:
        written_items.store_files(session, run, images.files)
    return run.settings.item_properties.cells_of(content)


def _list_page(run: Run, key: str = "") -> str:
    with current_database().read() as session:
        current = PracticeRound(session, run.study_id, run.schemes)
        return render_template("practice/list.html", run=run, practice=current, key=key)


def _answer_page(run: Run, chosen: ChosenItem) -> str:
    with current_database().read() as session:
        key, content = _known(session, run, chosen)
        practice.require_unsampled(session, run.study_id, key, content)
        listed = PracticeRound(session, run.study_id, run.schemes).listed
        stored = next((e for e in listed if e.identity == practice.identity_of(content)), None)
        values = _answers_so_far(session, run, stored) if stored else {}
    return render_template(
        "practice/answer.html",
        study=run.study,
        schemes=run.schemes,
        card=_card(run, practice.as_asked(run.settings, content)),
        chosen=chosen,
        explanation=stored.explanation if stored else "",
        is_reworded=stored and any(stored.answer_to(at) is None for at in run.schemes),
        max_length=MAX_EXPLANATION_LENGTH,
        state={"values": values, "chosen": chosen.model_dump()},
    )


def _card(run: Run, content: Content) -> str:
    return render_card(
        content,
        run.schemes,
        run.settings.item_properties.part_formats,
        lambda image: url_for("labelling.image", study_id=run.study_id, hash=image.hash),
    )


def _known(session: Session, run: Run, chosen: ChosenItem) -> Known:
    if chosen.practice_id is not None:
        listed = PracticeRound(session, run.study_id, run.schemes).listed
        stored = next((each for each in listed if each.id == chosen.practice_id), None)
        return (stored.item_key, stored.content) if stored else abort(404)
    if chosen.id is None:
        images = WrittenImages.of_study(session, run)
        return None, written_items.written(run.settings, chosen.cells, images)
    if content := practice.content_in_data(session, run, chosen.id):
        return chosen.id, content
    raise InputError(practice.NO_SUCH_ID(key=chosen.id))


def _answers_so_far(session: Session, run: Run, item: PracticeItem) -> Mapping[int, Any]:
    """With those given under an earlier wording that are still possible, for the admin to check."""
    earlier = [
        (session.get_one(SchemeVersion, int(at)).scheme, v) for at, v in item.answers.items()
    ]
    return {
        at: answer
        for at, scheme in run.schemes.items()
        for before, answer in earlier
        if before.name == scheme.name and scheme.offers_every_answer_of(before)
    }
