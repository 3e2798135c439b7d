import gc
import logging
from dataclasses import replace
from pathlib import Path

import click

from blindcal.cli.signals import sigterm_as_interrupt
from blindcal.errors import BlindcalError
from blindcal.messages import message, verbatim

STAYS_DELETED = message(
    "config_study_deleted",
    "Note: the study “{name}” was deleted, so this config does not make it again. "
    "To make it again, pass --recreate.",
)


@click.command()
@click.argument("config", type=Path, required=False)
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="Use 0.0.0.0 to let other machines connect.",
)
@click.option("--port", default=8000, show_default=True, type=click.IntRange(1, 65535))
@click.option(
    "--study",
    help="The study to add the run to, by name or as id:3. Default: the config's own study.",
)
@click.option("--recreate", is_flag=True, help="Make CONFIG's study again after it was deleted.")
def serve(config: Path | None, host: str, port: int, study: str | None, recreate: bool) -> None:
    """Serve the web app, with CONFIG's study if one is given.

    If the run needs to call a judge, it waits for an admin to start it.
    """
    from waitress import create_server

    from blindcal.accounts.invitations import first_admin_token, link
    from blindcal.cli.terminal import Terminal
    from blindcal.cli.worker_process import WorkerProcess, log_to_terminal
    from blindcal.environment import Environment
    from blindcal.library.configs import default_output_dir, load_inputs, study_to_join
    from blindcal.runs.creation.setup import create_run
    from blindcal.runs.lifecycle import start_if_free
    from blindcal.runs.services import Services
    from blindcal.studies.lookup import was_deleted
    from blindcal.web.factory import create_app
    from blindcal.web.threads import Dispatcher
    from blindcal.web.upload_limits import MAX_BODY_BYTES

    terminal = Terminal()
    inputs = load_inputs(config, terminal) if config else None
    own_host = "127.0.0.1" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    services = Services.open(Environment.read(default_base_url=f"http://{own_host}:{port}"))
    worker = WorkerProcess(services.environment)
    try:
        options = _proxy_options(services.environment.trusted_proxy)
        server = create_server(
            create_app(replace(services, worker_process=worker), worker),
            host=host,
            port=port,
            _dispatcher=Dispatcher(is_sqlite=services.database.is_sqlite),
            max_request_body_size=MAX_BODY_BYTES,
            **options,
        )
    except (OSError, ValueError) as error:
        raise BlindcalError(
            verbatim(f"Cannot listen on {host}:{port} ({error}). Try --port.")
        ) from None
    if inputs and not (study or recreate):
        name = inputs.settings.annotation_task_name
        with services.database.read() as session:
            if was_deleted(session, name):
                terminal.aside(STAYS_DELETED(name=name))
                inputs = None
    if inputs:
        study_id = study_to_join(services, inputs.settings, study, terminal)
        run_id = create_run(
            services, inputs, terminal.actor, default_output_dir(inputs), into=study_id
        )
        start_if_free(services, run_id, terminal.actor)
    del inputs
    with services.database.write() as session:
        token = first_admin_token(session)
    click.echo(f"Blindcal is at {services.environment.base_url}")
    if token:
        click.echo("Create the admin account with this link. It works once:")
        click.echo(link(services.environment.base_url, token))
    log_to_terminal()
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns of every short wait
    gc.freeze()  # what is loaded by now stays, and scanning it would slow every request
    with sigterm_as_interrupt(), worker:
        server.run()


def _proxy_options(address: str | None) -> dict[str, str | set[str]]:
    headers = {"x-forwarded-for", "x-forwarded-proto"}
    return {"trusted_proxy": address, "trusted_proxy_headers": headers} if address else {}
