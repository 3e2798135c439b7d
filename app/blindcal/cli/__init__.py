"""The `blindcal` command. Each command imports what it needs when run, so `--help` is quick."""

import gc
import os
import traceback
from typing import Any

import click

from blindcal.cli.audit import audit
from blindcal.cli.backup import backup, restore
from blindcal.cli.check import check
from blindcal.cli.export import export
from blindcal.cli.gate import gate
from blindcal.cli.improve import improve
from blindcal.cli.init import init
from blindcal.cli.monitor import monitor
from blindcal.cli.run import run
from blindcal.cli.serve import serve
from blindcal.cli.user import user
from blindcal.cli.worker import worker
from blindcal.errors import BlindcalError, InputError
from blindcal.messages import message


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, click.Abort):
            raise
        except Exception as error:
            click.echo(f"Error: {_explain(error)}", err=True)
            # From the gate, 1 would say that the judge fails.
            is_gate = ctx.invoked_subcommand == gate.name
            raise SystemExit(2 if is_gate or isinstance(error, InputError) else 1) from error


def _explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return message(
            "path_unusable",
            "{path} could not be used: {cause}.",
            path=str(error.filename),
            cause=error.strerror,
        )
    if isinstance(error, BlindcalError | OSError):
        return str(error)

    from sqlalchemy.exc import OperationalError

    from blindcal.db.database import explain

    if isinstance(error, OperationalError):
        return explain(error)
    return "This is a bug in Blindcal.\n" + "".join(traceback.format_exception(error))


@click.group(
    cls=_Commands,
    commands=[
        audit,
        backup,
        check,
        export,
        gate,
        improve,
        init,
        monitor,
        restore,
        run,
        serve,
        user,
        worker,
    ],
)
@click.version_option(package_name="blindcal")
def main() -> None:
    """Find out whether an LLM judge can be trusted on your data.

    Start with `blindcal init demo`, then `blindcal serve demo/config.yaml`.
    """
    gc.set_threshold(20_000)  # at Python's default, a quarter of start-up goes on collecting
    # Once it has freed a block this large, glibc reuses arrays' memory instead of mapping it anew.
    bytes(4 << 20)
    # Our matrices are small, so more threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Looking for plugins reads the metadata of every installed package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
