"""Who labels a study and how it is going, and topping the sample up."""

from flask import Blueprint, flash, redirect, render_template, request
from flask.typing import ResponseReturnValue

from blindcal.accounts.access import allow, signed_in_user
from blindcal.accounts.models import Role
from blindcal.db.current import current_database
from blindcal.labelling.team import AGREEMENT_STEP
from blindcal.messages import message
from blindcal.overview.listing import ListedRun, ListedStudy
from blindcal.overview.runs import overview_of
from blindcal.runs.creation.setup import newest_first
from blindcal.tuning.successors import can_top_up, top_up
from blindcal.web.accounts.group_links import links_context
from blindcal.web.context import load_run, services
from blindcal.web.runs.parts import load_listed, page_of

blueprint = Blueprint("team", __name__)

blueprint.add_app_template_global(can_top_up)


@blueprint.get("/studies/<int:study_id>/team")
@allow(Role.ADMIN)
def of_study(study_id: int) -> str:
    listed = load_listed(study_id)
    return _page(listed, min(listed.judged, key=lambda each: not each.is_in_progress, default=None))


@blueprint.get("/runs/<int:run_id>/team")
@allow(Role.ADMIN)
def show(run_id: int) -> str:
    listed = load_listed(load_run(run_id).study_id)
    return _page(listed, listed.run(run_id))


@blueprint.post("/runs/<int:run_id>/top-up")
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
    return redirect(page_of(larger))


def _page(listed: ListedStudy, row: ListedRun | None) -> str:
    from blindcal.overview.team import practice_of, team_of  # NumPy is slow to load

    run = row.run if row and row.is_judged else None
    with current_database().read() as session:
        team = team_of(session, listed.study.id, run, signed_in_user().name)
        now = overview_of(session, run) if run else None
        asking = [run] if run else newest_first(session, listed.study.id)
        practice = practice_of(session, asking[0], team) if asking else None
    context: dict[str, object] = {
        "listed": listed,
        "row": row,
        "now": now,
        "team": team,
        "step": AGREEMENT_STEP,
    }
    context |= links_context(listed.study.id) | {"practice": practice}
    return render_template("web/studies/team.html", study=listed.study, **context)
