from pathlib import Path

import click

from blindcal.cli.paths import FOLDER
from blindcal.errors import InputError
from blindcal.exposure import sights
from blindcal.messages import verbatim

KINDS = ("delivered", "labels", "verdicts", "replies", "disagreements")


@click.command()
@click.argument("study")
@click.option(
    "--what",
    "kinds",
    multiple=True,
    type=click.Choice(KINDS),
    help="What to export; delivered is the final labels. Repeatable. Default: all.",
)
@click.option(
    "--format",
    "suffix",
    type=click.Choice(["csv", "jsonl"]),
    default="csv",
    show_default=True,
    help="CSV opens in Excel.",
)
@click.option("--run", "number", type=int, help="The run's number. Default: the latest.")
@click.option("--batch", metavar="NAME", help="Export this batch in place of a run.")
@click.option(
    "--judge", help="The judge whose verdicts go into the final labels. Default: the best."
)
@click.option(
    "--out",
    type=FOLDER,
    default="export",
    show_default=True,
    metavar="DIR",
    help="Where to write the files.",
)
@click.option("--yes", is_flag=True, help="Do not ask for confirmation if labelling is still open.")
def export(
    study: str,
    kinds: tuple[str, ...],
    suffix: str,
    number: int | None,
    batch: str | None,
    judge: str | None,
    out: Path,
    yes: bool,
) -> None:
    """Export a study's final labels and other data.

    STUDY is the study's name, its id (written as id:3) or its config file.
    """
    from blindcal.cli.spinner import spinner
    from blindcal.config.loading import load_config
    from blindcal.environment import Environment
    from blindcal.exports.tables import Exporter
    from blindcal.exposure.record import record_exposure
    from blindcal.files.writing import write_whole
    from blindcal.labelling.queue import is_labelling_open
    from blindcal.languages import in_language
    from blindcal.overview.runs import find_run
    from blindcal.runs.batches.listing import find_batch
    from blindcal.runs.services import Services
    from blindcal.studies.lookup import find_study, study_of_config

    is_config = Path(study).is_file()
    name = load_config(Path(study), needs_keys=False).annotation_task_name if is_config else study
    database = Services.open(Environment.read()).database
    with database.read() as session:
        own = study_of_config(session, name) if is_config else None
        run = find_run(session, own or find_study(session, name), number)
        run = find_batch(session, run.study_id, batch).run if batch else run
        is_open = is_labelling_open(session, run.study_id)
    if (
        is_open
        and not yes
        and not click.confirm(
            "Labelling is still open. Anyone who reads these files is no longer blind. Write them?"
        )
    ):
        raise InputError(verbatim("Nothing was written."))
    with database.write() as session:
        what = sights.EXPORT_FILES
        record_exposure(session, study_id=run.study_id, run_id=run.id, person=None, what=what)
    with database.read() as session, in_language(run.settings.language):
        exporter = Exporter(session, run, judge)
        for kind in kinds or KINDS:
            with spinner(f"Writing {kind}.{suffix}"):
                write_whole(out / f"{kind}.{suffix}", exporter.written(kind, suffix))
            click.echo(out / f"{kind}.{suffix}")
