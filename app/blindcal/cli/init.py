import shlex
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from blindcal.bundled import bundled
from blindcal.errors import InputError
from blindcal.messages import verbatim

if TYPE_CHECKING:
    from blindcal.formats.results.reading import UnknownGraders
    from blindcal.formats.results.study import ImportedStudy

USUAL_EXAMPLE = "demo"


@click.command()
@click.argument("places", metavar="[DIR]", type=Path, nargs=-1)
@click.option("--example", help=f"Which example to copy. Default: {USUAL_EXAMPLE}.")
@click.option(
    "--from",
    "sources",
    metavar="FILE...",
    type=Path,
    multiple=True,
    help="Start from the results of Inspect, promptfoo, DeepEval, Ragas, MLflow or Langfuse, or "
    "from OpenAI chat JSONL.",
)
@click.option(
    "--metric",
    "metrics",
    metavar="NAME",
    multiple=True,
    help="With --from: keep this metric as a question. Repeat it for more. Default: every metric "
    "that a judge graded.",
)
@click.option(
    "--api-scores",
    type=click.Choice(["judge", "people"]),
    help="With --from: who gave the Langfuse scores that came through its API.",
)
def init(
    places: tuple[Path, ...],
    example: str | None,
    sources: tuple[Path, ...],
    metrics: tuple[str, ...],
    api_scores: "UnknownGraders | None",
) -> None:
    """Write a config and its data into DIR, from an example or from another tool's results."""
    # Click gives an option one value, so the further files arrive as arguments.
    files = [each for each in places if sources and each.is_file()]
    folder, *unknown = [each for each in places if each not in files] or [Path()]
    if not sources and (unknown or metrics or api_scores):
        raise click.UsageError("Give one folder. --metric and --api-scores need --from.")
    if sources and example:
        raise click.UsageError("Give --example or --from, not both.")
    if sources:
        written = _from_results(folder, [*sources, *files, *unknown], metrics, api_scores)
    else:
        written = _from_example(folder, example or USUAL_EXAMPLE)
    click.echo(f"Wrote {', '.join(written)}.")
    click.echo(f"Next: blindcal serve {shlex.quote(str(folder / 'config.yaml'))}")


def _from_example(folder: Path, example: str) -> list[str]:
    examples = {path.parent.name: path.parent for path in bundled("examples").glob("*/config.yaml")}
    if example not in examples:
        raise InputError(
            verbatim(f"There is no example “{example}”. Use {', '.join(sorted(examples))}.")
        )
    # Python leaves a folder of compiled code beside an example's judge.
    return _copy_into(folder, filter(Path.is_file, examples[example].iterdir()))


def _from_results(
    folder: Path, paths: list[Path], metrics: tuple[str, ...], unknown: "UnknownGraders | None"
) -> list[str]:
    import yaml

    from blindcal.cli.terminal import Terminal
    from blindcal.config.loading import parse_settings
    from blindcal.files.scratch import scratch_folder
    from blindcal.formats.results.reading import Results, without_variables
    from blindcal.formats.results.study import ImportedStudy, usual_metrics

    _refuse_taken(folder, ["config.yaml"])
    with scratch_folder() as scratch, Terminal().working("Reading the results"):
        results = Results(paths, scratch, unknown)
        study = ImportedStudy(results, metrics or usual_metrics(results))
        config = study.write(made := scratch / "study")
        parse_settings(config)
        text = without_variables(yaml.safe_dump(config, sort_keys=False, allow_unicode=True))
        (made / "config.yaml").write_text(text, encoding="utf-8")
        written = _copy_into(folder, made.iterdir())
    _describe(study, asks_who=not unknown)
    return written


def _describe(study: "ImportedStudy", *, asks_who: bool) -> None:
    from blindcal.formats.results import summary

    results = study.results
    left_out: list[str] = list(summary.left_out_of(study))
    for name, metric in results.metrics.items():
        if name not in study.metrics:
            advice = "" if metric.problem else f" To keep it, add --metric {shlex.quote(name)}."
            left_out.append(f"{name}: {summary.about(metric)}{advice}")
    if asks_who and results.unattributed:
        advice = "Say which with --api-scores judge or --api-scores people."
        left_out.append(f"{summary.UNATTRIBUTED(count=results.unattributed)} {advice}")
    sections: dict[str, list[str]] = {
        "Questions": [f"{name}: {summary.about(each)}" for name, each in study.metrics.items()],
        "Left out": left_out,
        "Notes": [*study.notes],
    }
    click.echo(summary.found_in(results))
    for heading, lines in sections.items():
        if lines:
            click.echo("\n  ".join([f"{heading}:", *lines]))


def _copy_into(folder: Path, files: Iterable[Path]) -> list[str]:
    by_name = {file.name: file for file in sorted(files)}
    _refuse_taken(folder, by_name)
    folder.mkdir(parents=True, exist_ok=True)
    for name, file in by_name.items():
        shutil.copyfile(file, folder / name)
    return list(by_name)


def _refuse_taken(folder: Path, names: Iterable[str]) -> None:
    if taken := [name for name in names if (folder / name).exists()]:
        raise InputError(
            verbatim(f"{folder} already has {', '.join(taken)}. Choose another folder.")
        )
