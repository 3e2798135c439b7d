"""A study's Improve tab: every version of its judges, and what can be done with one."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from blindcal.accounts.access import allow
from blindcal.accounts.models import Role
from blindcal.db.current import current_database
from blindcal.exposure import sights
from blindcal.overview.listing import with_runs
from blindcal.overview.runs import find_run
from blindcal.tuning.drift import checks_in
from blindcal.web.context import load_study
from blindcal.web.reports.consent import disclose
from blindcal.web.wizard.uploads import ITEMS

blueprint = Blueprint("improve_tab", __name__)


@blueprint.route("/studies/<int:study_id>/improve", methods=["GET", "POST"])
@allow(Role.ADMIN)
def show(study_id: int) -> ResponseReturnValue:
    from blindcal.tuning.choice import choose, unreported_versions  # NumPy is slow to load
    from blindcal.tuning.versions import still_stale, versions, without_repeats

    study = load_study(study_id)
    with current_database().read() as session:
        # Read first, so that a check that ends meanwhile cannot stand beside the pass that it ends.
        checks = checks_in(session, study_id)
        if not (found := versions(session, study_id)):
            return render_template("web/tuning/no_versions.html", study=study)
        latest = find_run(session, study)
        chosen = choose(
            session, found, request.args.get("run", type=int), request.args.get("judge")
        )
        stale, unreported = still_stale(session, found), unreported_versions(session, study_id)
        listed = with_runs(session, [study])[0]
    return disclose(latest, sights.VERSIONS, ()) or render_template(
        "web/tuning/tab.html",
        study=study,
        versions=without_repeats(found, chosen.run.id),
        chosen=chosen,
        in_use=listed.calibrated,
        restored=listed.restored,
        stale=stale,
        unreported=unreported,
        checks=checks,
        files=ITEMS,
    )
