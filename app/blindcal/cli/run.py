import gc
from pathlib import Path

import click

from blindcal import garbage
from blindcal.cli.paths import FOLDER
from blindcal.cli.signals import sigterm_as_interrupt
from blindcal.errors import BlindcalError
from blindcal.messages import message

INTERRUPTED = message(
    "run_interrupted",
    "The run was stopped. Every reply that arrived is kept. Run the same command to continue.",
)


@click.command()
@click.argument("config", type=Path)
@click.option(
    "--out",
    type=FOLDER,
    metavar="DIR",
    help="Where to write the report and the verdicts. Default: the config's output.dir.",
)
@click.option(
    "--without-missing",
    is_flag=True,
    help="If some calls keep failing, continue without them. The report counts them.",
)
@click.option(
    "--ask-again",
    is_flag=True,
    help="Make one more call for each reply that cannot be read. The report counts them.",
)
@click.option(
    "--show-unreadable",
    is_flag=True,
    help="Print an example of each kind of unreadable reply. It could give a verdict away.",
)
@click.option(
    "--study",
    help="The study to add the run to, by name or as id:3. Default: the config's own study.",
)
def run(
    config: Path,
    out: Path | None,
    without_missing: bool,
    ask_again: bool,
    show_unreadable: bool,
    study: str | None,
) -> None:
    """Run CONFIG without a browser.

    This calls the judges and draws the sample. If there are human labels, it writes the report.
    The same config resumes the same run. A changed config starts a new run in the same study.
    """
    with garbage.loading():
        from blindcal.cli.terminal import Terminal, show_outcome
        from blindcal.library.running import run_config

    try:
        with sigterm_as_interrupt():
            outcome = run_config(
                config, Terminal(), out, without_missing, study, ask_again, show_unreadable
            )
    except KeyboardInterrupt:
        gc.freeze()  # or Python spends most of a second collecting before it exits
        raise BlindcalError(INTERRUPTED) from None
    show_outcome(outcome, config)
    if not outcome.run.settings.judge_calibration.models:
        garbage.skip_at_exit()
