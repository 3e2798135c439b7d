import shlex
import shutil
from pathlib import Path

import click

from blindcal.bundled import bundled
from blindcal.errors import InputError
from blindcal.messages import verbatim


@click.command()
@click.argument("folder", metavar="[DIR]", type=Path, default=".")
@click.option("--example", default="demo", show_default=True, help="Which example to copy.")
def init(folder: Path, example: str) -> None:
    """Write a starter config and its data into DIR."""
    examples = {path.parent.name: path.parent for path in bundled("examples").glob("*/config.yaml")}
    if example not in examples:
        raise InputError(
            verbatim(f"There is no example “{example}”. Use {', '.join(sorted(examples))}.")
        )
    files = sorted(examples[example].iterdir())
    if taken := [file.name for file in files if (folder / file.name).exists()]:
        raise InputError(
            verbatim(f"{folder} already has {', '.join(taken)}. Choose another folder.")
        )
    folder.mkdir(parents=True, exist_ok=True)
    for file in files:
        shutil.copyfile(file, folder / file.name)
    click.echo(f"Wrote {', '.join(file.name for file in files)}.")
    click.echo(f"Next: blindcal serve {shlex.quote(str(folder / 'config.yaml'))}")
