"""What an import found and left out. It gives counts, and never how the judge decided."""

from collections.abc import Iterator

from blindcal.formats.results.metrics import Metric
from blindcal.formats.results.reading import Results
from blindcal.formats.results.study import ImportedStudy
from blindcal.messages import Message, message, plural, sentences

FOUND = plural(
    "results_found",
    "Found {count:,} output in the results of {tool}.",
    "Found {count:,} outputs in the results of {tool}.",
)
SYSTEMS = plural(
    "results_systems",
    "The system that was judged is {names:commas}.",
    "{count:,} systems were judged: {names:commas}. Annotators will not see which wrote what.",
)
FROM_JUDGES = plural(
    "metric_verdicts_from",
    "{count:,} verdict from {names:commas}.",
    "{count:,} verdicts from {names:commas}.",
)
FROM_A_JUDGE = plural(
    "metric_verdicts_of_a_judge",
    "{count:,} verdict from a judge.",
    "{count:,} verdicts from a judge.",
)
FROM_CODE = plural(
    "metric_verdicts_of_code",
    "{count:,} verdict from code, not from a judge.",
    "{count:,} verdicts from code, not from a judge.",
)
FAILED = plural(
    "metric_failed",
    "{count:,} failed call, which is no verdict.",
    "{count:,} failed calls, which are no verdicts.",
)
BY_PEOPLE = plural(
    "metric_human_labels", "{count:,} grade by a person.", "{count:,} grades by people."
)
READ_AS = message("metric_read_as", "Read as {kind}.")
UNUSABLE = message("metric_unusable", "It cannot be a question, because {problem}.")
UNATTRIBUTED = plural(
    "left_out_unattributed",
    "{count:,} score was sent through the tool's API, which does not record whether a judge or a "
    "person gave it.",
    "{count:,} scores were sent through the tool's API, which does not record whether a judge or "
    "a person gave them.",
)
MAX_NAMES = 8


def found_in(results: Results) -> Message:
    systems = list(results.systems)
    judged = SYSTEMS(count=len(systems), names=_first_few(systems)) if systems else None
    return sentences(FOUND(count=results.count, tool=results.tool.name), judged)


def about(metric: Metric) -> Message:
    names = _first_few(list(filter(None, metric.graders)))
    source = FROM_CODE if not metric.is_judged else FROM_JUDGES if names else FROM_A_JUDGE
    return sentences(
        source(count=metric.verdicts, names=names) if metric.verdicts else None,
        FAILED(count=metric.failed) if metric.failed else None,
        BY_PEOPLE(count=metric.human_labels) if metric.human_labels else None,
        UNUSABLE(problem=metric.problem) if metric.problem else READ_AS(kind=metric.read_as),
    )


def left_out_of(source: Results | ImportedStudy) -> Iterator[Message]:
    return (why(count=count) for why, count in source.left_out.items() if count)


def _first_few(names: list[str]) -> list[str]:
    return names[:MAX_NAMES] + ["…"] * (len(names) > MAX_NAMES)
