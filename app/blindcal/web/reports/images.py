"""Items' images on the report's pages and the tuning pages."""

from flask import Blueprint, Response, abort, request, url_for
from flask.typing import ResponseReturnValue

from blindcal.accounts.access import allow
from blindcal.accounts.models import Role
from blindcal.db.current import current_database
from blindcal.files.small_copies import small_copy
from blindcal.rendering.display import ItemDisplay
from blindcal.runs.models import Run
from blindcal.studies.models import StoredImage
from blindcal.web.context import load_run

blueprint = Blueprint("item_images", __name__)


def display_for(run: Run) -> ItemDisplay:
    return ItemDisplay(
        run.settings.item_properties.part_formats,
        lambda image: url_for("item_images.small", run_id=run.id, hash=image.hash),
    )


@blueprint.get("/runs/<int:run_id>/images/<string(length=64):hash>")
@allow(Role.ADMIN, Role.RESEARCHER)
def small(run_id: int, hash: str) -> ResponseReturnValue:
    """A list shows many at once, so these are small copies."""
    study_id = load_run(run_id).study_id
    with current_database().read() as session:
        stored = session.get(StoredImage, (hash, study_id)) if hash.isalnum() else None
        data = stored.data if stored else abort(404)
    return small_image(hash, data)


def small_image(hash: str, data: bytes) -> Response:
    """A browser keeps its copy, but asks each time whether this person may still see it."""
    is_cached = request.if_none_match.contains_weak(hash)
    response = Response(
        None if is_cached else small_copy(data),
        304 if is_cached else 200,
        mimetype="image/webp",
    )
    response.set_etag(hash)
    response.headers["Cache-Control"] = "private, no-cache"
    response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
    return response
