"""How labelling is going, and topping the sample up."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from blindcal.accounts.access import allow, signed_in_user
from blindcal.accounts.models import Role
from blindcal.db.current import current_database
from blindcal.labelling.team import AGREEMENT_STEP
from blindcal.messages import message
from blindcal.tuning.successors import can_top_up, top_up
from blindcal.web.context import load_run, services

blueprint = Blueprint("team", __name__, url_prefix="/runs/<int:run_id>")

blueprint.add_app_template_global(can_top_up)


@blueprint.get("/team")
@allow(Role.ADMIN)
def show(run_id: int) -> str:
    from blindcal.overview.team import team_of  # SciPy is slow to load

    run = load_run(run_id)
    with current_database().read() as session:
        team = team_of(session, run, signed_in_user().name)
    return render_template("web/runs/team.html", run=run, team=team, step=AGREEMENT_STEP)


@blueprint.post("/top-up")
@allow(Role.ADMIN)
def enlarge(run_id: int) -> ResponseReturnValue:
    more = request.form.get("more", 0, int)
    larger = top_up(services(), load_run(run_id), more, signed_in_user().name)
    flash(
        message(
            "sample_topped_up",
            "This run has the larger sample. Every reply and label so far counts in it.",
        ),
        "success",
    )
    return redirect(url_for("runs.show", run_id=larger))
