"""Builds the Flask app. Everything that must hold for every route is set here."""

from datetime import timedelta

from flask import Flask, Response, g, request
from flask_login import LoginManager
from flask_wtf import CSRFProtect

from blindcal import templating
from blindcal.accounts.access import enforce_access
from blindcal.bundled import bundled
from blindcal.db.current import use_database
from blindcal.labelling import adjudication as adjudicating
from blindcal.labelling import views as labelling
from blindcal.labelling.practice import views as practising
from blindcal.labelling.wall import restricted
from blindcal.rendering.helpers import prepare_for_parts
from blindcal.runs.services import Services, Watched
from blindcal.sampling import holdout
from blindcal.web import long_work
from blindcal.web.accounts import group_links, language_switch, people
from blindcal.web.accounts import sessions as accounts
from blindcal.web.api import aliases, openapi
from blindcal.web.api import batches as batch_api
from blindcal.web.api import doubts as doubts_api
from blindcal.web.api import searches as search_api
from blindcal.web.api import team as team_api
from blindcal.web.api import versions as version_api
from blindcal.web.api import views as api
from blindcal.web.batches import adding as new_batches
from blindcal.web.batches import pages as batches
from blindcal.web.errors import register_error_pages
from blindcal.web.headers import SECURITY_HEADERS
from blindcal.web.health import register_health_check
from blindcal.web.languages import translate_requests
from blindcal.web.lean_flask import LeanFlask
from blindcal.web.navigation import app_links, study_links
from blindcal.web.reports import exports
from blindcal.web.reports import images as item_images
from blindcal.web.reports import pages as reports
from blindcal.web.runs import limits, reader, team
from blindcal.web.runs import pages as runs
from blindcal.web.studies import audits, practice, settings
from blindcal.web.studies import pages as studies
from blindcal.web.tuning import doubts, juries
from blindcal.web.tuning import pages as improving
from blindcal.web.tuning import search as searches
from blindcal.web.tuning import tab as improve_tab
from blindcal.web.upload_limits import MAX_FORM_BYTES, allow_uploads
from blindcal.web.wizard import results
from blindcal.web.wizard import views as wizard

PAGES = (
    accounts,
    people,
    group_links,
    language_switch,
    wizard,
    results,
    audits,
    studies,
    batches,
    new_batches,
    settings,
    runs,
    limits,
    reader,
    team,
    practice,
    improving,
    improve_tab,
    doubts,
    juries,
    searches,
    reports,
    item_images,
    exports,
    long_work,
)
WALLED_OFF = (labelling, practising, adjudicating)


def create_app(services: Services, worker: Watched | None = None) -> Flask:
    """`worker` is the server's own, without which the app is unhealthy."""
    app = LeanFlask(
        "blindcal", template_folder=bundled("templates"), static_folder=bundled("static")
    )
    app.extensions["blindcal"] = services
    app.config.update(
        SECRET_KEY=services.environment.secret,
        SESSION_COOKIE_NAME="blindcal_session",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=services.environment.base_url.startswith("https://"),
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=timedelta(days=30),
        MAX_CONTENT_LENGTH=MAX_FORM_BYTES,
        MAX_FORM_MEMORY_SIZE=MAX_FORM_BYTES,
        # A labelling page may stay open for days; its token lasts as long as the session.
        WTF_CSRF_TIME_LIMIT=None,
        WTF_CSRF_CHECK_DEFAULT=False,
    )
    templating.prepare(app.jinja_env)
    app.jinja_env.bytecode_cache = templating.CompiledTemplates(bundled("templates"), "app")
    prepare_for_parts(app.jinja_env)
    app.jinja_env.globals.update(app_links=app_links, study_links=study_links)

    _guard_requests(app, services)
    adjudicating.init_app(app, holdout.open_rows)
    register_error_pages(app)
    register_health_check(app, services.database, worker)
    for views in (
        *PAGES,
        *WALLED_OFF,
        api,
        team_api,
        batch_api,
        doubts_api,
        search_api,
        version_api,
        aliases,
        openapi,
    ):
        app.register_blueprint(views.blueprint)
    return app


def _guard_requests(app: Flask, services: Services) -> None:
    """The order matters: no body is read until its sender is known to be allowed."""
    behind_the_wall = restricted(services.database)
    walled_off = {views.blueprint.name for views in WALLED_OFF}

    @app.before_request
    def choose_database() -> None:
        use_database(behind_the_wall if request.blueprint in walled_off else services.database)

    logins = LoginManager(app)
    logins.session_protection = None  # it only marks a session as unfresh, which no page asks
    logins.user_loader(accounts.load_user)
    logins.request_loader(accounts.load_token_owner)
    logins.unauthorized_handler(accounts.ask_to_sign_in)
    translate_requests(app)
    app.before_request(enforce_access)
    app.before_request(allow_uploads)

    csrf = CSRFProtect(app)

    @app.before_request
    def check_form() -> None:
        # No browser sends an API token by itself.
        if request.endpoint and not g.get("token_owner"):
            csrf.protect()

    @app.after_request
    def add_security_headers(response: Response) -> Response:
        own = set(response.headers.keys(lower=True))
        for name, value in SECURITY_HEADERS.items():
            if name.lower() not in own:
                response.headers.add(name, value)
        return response
