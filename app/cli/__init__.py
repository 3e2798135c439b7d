"""The `blindcal` command. Each command imports what it needs when run, so `--help` is quick."""

from typing import Any

import click

from app.cli.audit import audit
from app.cli.check import check
from app.cli.export import export
from app.cli.gate import gate
from app.cli.init import init
from app.cli.run import run
from app.cli.serve import serve
from app.cli.user import user
from app.cli.worker import worker
from app.errors import BlindcalError, InputError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (BlindcalError, OSError) as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(2 if isinstance(error, InputError) else 1)


@click.group(cls=_Commands, commands=[audit, check, export, gate, init, run, serve, user, worker])
@click.version_option(package_name="blindcal")
def main() -> None:
    """Find out whether an LLM judge can be trusted on your data.

    Start with `blindcal init demo`, then `blindcal serve demo/config.yaml`.
    """
