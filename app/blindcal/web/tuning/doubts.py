"""The button on an error card that sends its human label to adjudication."""

from flask import Blueprint, g, get_template_attribute, request
from flask.typing import ResponseReturnValue

from blindcal.accounts.access import allow, signed_in_user
from blindcal.accounts.models import Role
from blindcal.db.current import current_database
from blindcal.errors import InputError
from blindcal.runs.models import Run
from blindcal.tuning import doubts
from blindcal.web.context import load_run

blueprint = Blueprint("doubts", __name__, url_prefix="/runs/<int:run_id>")

MACROS = "web/tuning/doubt.html"


@blueprint.app_template_global()
def doubts_of(run: Run) -> doubts.Doubts:
    """Read once for all the cards of a page."""
    known: dict[int, doubts.Doubts] = g.setdefault("doubts", {})
    if run.id not in known:
        with current_database().read() as session:
            known[run.id] = doubts.doubts_of(session, session.get_one(Run, run.id))
    return known[run.id]


@blueprint.post("/doubts")
@allow(Role.ADMIN)
def change(run_id: int) -> ResponseReturnValue:
    run, scheme, item = load_run(run_id), request.args["scheme"], request.args["item"]
    try:
        with current_database().write() as session:
            if request.form.get("action") == "withdraw":
                doubts.withdraw(session, run, scheme, item)
            else:
                doubts.send(session, run, scheme, item, signed_in_user().name)
    except InputError as error:
        return {"problem": str(error.message)}, 400
    return {
        "button": get_template_attribute(MACROS, "button")(run, scheme, item),
        "status": get_template_attribute(MACROS, "status")(run),
    }
