import time

import click

from blindcal.cli.signals import sigterm_as_interrupt
from blindcal.errors import BlindcalError
from blindcal.messages import verbatim


@click.command()
@click.option("--check", is_flag=True, help="Only check whether a worker on this machine is alive.")
def worker(check: bool) -> None:
    """Start a worker, which calls the judges. Several workers can share one database.

    On Ctrl+C or SIGTERM it saves the replies that arrive within 3 seconds, and then stops.
    """
    from blindcal.db.database import Database
    from blindcal.environment import Environment
    from blindcal.generation.heartbeat import is_beating_here

    environment = Environment.read()
    if check:
        if not is_beating_here(Database(environment.database_url)):
            raise BlindcalError(verbatim("No worker on this machine is alive."))
        click.echo("A worker on this machine is alive.")
        return

    from blindcal.runs.services import Services
    from blindcal.runs.worker import Worker
    from blindcal.tuning.search.runner import SearchRunner

    try:
        services = Services.open(environment)
        with sigterm_as_interrupt(), Worker(services) as running, SearchRunner(services):
            click.echo("Waiting for calls to make.")
            while running.is_alive:
                time.sleep(1)
    except KeyboardInterrupt:
        return
    raise BlindcalError(verbatim("The worker stopped. Any other workers take over its work."))
