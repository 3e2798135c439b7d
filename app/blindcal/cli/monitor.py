import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import click

from blindcal.cli.paths import FILE, FOLDER
from blindcal.cli.run import INTERRUPTED
from blindcal.cli.signals import sigterm_as_interrupt
from blindcal.errors import BlindcalError

if TYPE_CHECKING:
    from blindcal.analysis.batches.result import BatchJudge, BatchResult, ErrorShift

ERROR_RATES = {
    "sensitivity": "Sensitivity for {}",
    "false_alarm_rate": "False-alarm rate for {}",
    "rated_too_high": "Rated too high",
    "rated_too_low": "Rated too low",
}


@click.command()
@click.argument("config", type=Path)
@click.argument("file", type=Path)
@click.option("--name", required=True, help="The batch's name, such as 2026-W12.")
@click.option("--recorded", type=FILE, help="The judge's verdicts on FILE, in place of calls.")
@click.option(
    "--labels", type=FILE, help="Human labels on a random sample of FILE, in place of the queue."
)
@click.option(
    "--label-budget",
    type=click.IntRange(min=0),
    metavar="N",
    help="How many random items join the labelling queue; 0 for none. Default: 50.",
)
@click.option("--images", type=FILE, help="A zip of the images that FILE names.")
@click.option(
    "--out",
    type=FOLDER,
    metavar="DIR",
    help="Where to write batch.json. Default: the config's output.dir.",
)
@click.option(
    "--without-missing", is_flag=True, help="If some calls keep failing, continue without them."
)
@click.option(
    "--ask-again", is_flag=True, help="If unreadable replies paused the batch, ask for them again."
)
@click.option(
    "--show-unreadable",
    is_flag=True,
    help="If unreadable replies paused the batch, print examples. They could give a verdict away.",
)
@click.option(
    "--show-results",
    is_flag=True,
    help="Print the rates even while the batch is being labelled. They could bias your labels.",
)
@click.option(
    "--study", help="The calibrated study, by name or as id:3. Default: the config's own study."
)
def monitor(
    config: Path,
    file: Path,
    name: str,
    recorded: Path | None,
    labels: Path | None,
    label_budget: int | None,
    images: Path | None,
    out: Path | None,
    study: str | None,
    **flags: bool,
) -> None:
    """Add FILE as a batch of CONFIG's calibrated study, judge it, and write batch.json.

    It does not wait for people. The same name resumes the batch, and takes in the labels given
    since. The exit status is 0 once batch.json is written, 1 if the calls could not be finished,
    and 2 for bad input. To act on a stale calibration, run `blindcal gate` next.
    """
    from blindcal.cli.terminal import Terminal
    from blindcal.library.monitoring import monitor_config
    from blindcal.runs.batches.inputs import NewBatch

    others = (str(each.absolute()) if each else None for each in (recorded, labels, images))
    files = dict(zip(("recorded", "labels", "images"), others, strict=True))
    new = NewBatch(name, str(file.absolute()), **files, label_budget=label_budget)
    try:
        with sigterm_as_interrupt():
            result, written, may_be_shown = monitor_config(
                config, new, Terminal(), out, study, **flags
            )
    except KeyboardInterrupt:
        raise BlindcalError(INTERRUPTED) from None
    _show(result, config, may_be_shown)
    click.echo(f"Result: {written}")


def _show(result: "BatchResult", config: Path, with_rates: bool) -> None:
    click.echo(
        f"Batch {result.name}: {result.items:,} items"
        + (f", a repeat of {result.repeats}" if result.repeats else "")
    )
    if not with_rates:
        click.echo("Rates are hidden while labelling is open. To print them, add --show-results.")
    for scheme, question in result.schemes.items() if with_rates else ():
        for name, judge in question.judges.items():
            click.echo(f"{name}, on “{scheme}”:")
            _show_judge(judge)
    if not result.is_final:
        click.echo(
            f"People have labelled {result.labelled:,} of {result.sample_size:,} sampled items. "
            f"To label, run\n  blindcal serve {shlex.quote(str(config))}\nand open /annotate."
        )


def _show_judge(judge: "BatchJudge") -> None:
    from blindcal.analysis.phrases import estimate
    from blindcal.cli.terminal import show_table

    rates = [(label, rate, True) for label, rate in judge.rates.items()]
    if judge.mean_rating:
        rates.append(("Mean rating", judge.mean_rating, False))
    corrected = "Carried over" if judge.corrected_from == "calibration" else "Corrected"
    show_table(
        [
            {
                "Label": label,
                "Judge only": str(estimate(rate.judge_only, is_share=is_share)),
                corrected: str(estimate(rate.corrected, is_share=is_share)),
            }
            for label, rate, is_share in rates
        ]
    )
    notes = [each.note for _, rate, _ in rates for each in (rate.judge_only, rate.corrected)]
    for note in dict.fromkeys(map(str, filter(None, [*notes, judge.note]))):
        click.echo(note)
    if judge.carry_over == "changed":
        show_table([_shift_row(each) for each in judge.errors])
    elif judge.stale and judge.stale not in "".join(filter(None, notes)):
        click.echo(f"The calibration is stale for this judge. {judge.stale}")


def _shift_row(shift: "ErrorShift") -> dict[str, str]:
    from blindcal.analysis.phrases import estimate

    name = ERROR_RATES[shift.measure].format(shift.label)
    return {"Error rate": name} | {
        title: f"{estimate(figure, is_share=True)} of {figure.n:,}" if figure.n else "no items"
        for title, figure in (("In calibration", shift.then), ("In this batch", shift.now))
    }
