from pathlib import Path

import click

from blindcal.cli.paths import FILE
from blindcal.cli.signals import sigterm_as_interrupt


@click.command()
@click.argument("file", type=FILE)
def backup(file: Path) -> None:
    """Copy the data folder into FILE, a new zip file. The server may keep running."""
    from blindcal.cli.spinner import spinner
    from blindcal.environment import Environment
    from blindcal.maintenance.backups import back_up

    with sigterm_as_interrupt(), spinner("Writing the backup"):
        back_up(Environment.read(), file)
    click.echo(
        f"Wrote {file}. Keep it private: it holds verdicts, and the secret that decrypts API keys."
    )


@click.command()
@click.argument("file", type=FILE)
def restore(file: Path) -> None:
    """Restore the backup FILE into a data folder that has no database yet."""
    from blindcal.cli.spinner import spinner
    from blindcal.environment import Environment
    from blindcal.maintenance.backups import restore_from

    environment = Environment.read()
    with sigterm_as_interrupt(), spinner("Restoring the backup"):
        restore_from(environment, file)
    click.echo(f"Restored the backup into {environment.data_dir}.")
