"""The `blindcal` command. Each command imports what it needs when run, so `--help` is quick.

May import anything.
"""

import gc
from typing import Any

import click

from app.cli.audit import audit
from app.cli.backup import backup, restore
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
            message, is_bad_input = str(error), isinstance(error, InputError)
        except (click.ClickException, click.exceptions.Exit, click.Abort):
            raise
        except Exception as error:
            from sqlalchemy.exc import OperationalError

            from app.db.database import explain

            if not isinstance(error, OperationalError):
                raise
            message, is_bad_input = explain(error), False
        click.echo(f"Error: {message}", err=True)
        # From the gate, 1 would say that the judge fails.
        raise SystemExit(2 if is_bad_input or ctx.invoked_subcommand == gate.name else 1)


@click.group(
    cls=_Commands,
    commands=[audit, backup, check, export, gate, init, restore, run, serve, user, worker],
)
@click.version_option(package_name="blindcal")
def main() -> None:
    """Find out whether an LLM judge can be trusted on your data.

    Start with `blindcal init demo`, then `blindcal serve demo/config.yaml`.
    """
    gc.set_threshold(20_000)  # at Python's default, a quarter of start-up goes on collecting
