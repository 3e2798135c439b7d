import json
import re
from collections.abc import Iterable
from pathlib import Path

import click

from blindcal.cli.paths import FILE
from blindcal.messages import message

EXIT_STATUS = {"pass": 0, "fail": 1, "inconclusive": 3, "stale": 4}
TITLE = message("gate_title", "Judge gate: {status}")
COLUMNS = (
    message("gate_column_judge", "Judge"),
    message("gate_column_question", "Question"),
    message("gate_column_status", "Status"),
    message("gate_column_why", "Why"),
)
STATUS_WORDS = {
    "pass": message("gate_status_pass", "pass"),
    "fail": message("gate_status_fail", "fail"),
    "inconclusive": message("gate_status_inconclusive", "inconclusive"),
    "stale": message("gate_status_stale", "stale"),
}
MARKDOWN_SIGNS = re.compile(r"[\\|<>\[\]*_`]")


@click.command()
@click.argument("config", type=Path)
@click.option("--judge", help="Test only this judge. Default: all of them.")
@click.option("--report", type=FILE, help="Read this report.json instead of the database.")
@click.option("--json", "json_file", type=FILE, help="Also write the result to this file, as JSON.")
@click.option("--markdown", type=FILE, help="Also append a Markdown summary to this file.")
@click.option(
    "--study", help="The study to read, by name or as id:3. Default: the config's own study."
)
def gate(
    config: Path,
    judge: str | None,
    report: Path | None,
    json_file: Path | None,
    markdown: Path | None,
    study: str | None,
) -> None:
    """Test whether CONFIG's judges meet its requirements, for use in CI.

    No judge is called. The exit status is 0 for pass, 1 for fail, 3 for inconclusive and 4 for
    stale.
    """
    from blindcal.cli.terminal import Terminal, show_table
    from blindcal.decisions.standing import worst
    from blindcal.languages import in_language
    from blindcal.library.gating import gate_config

    settings, found = gate_config(config, Terminal(), judge, report, study)
    status = worst(each.status for each in found)
    show_table([dict(zip(map(str, COLUMNS), map(str, each[:4]), strict=True)) for each in found])
    with in_language(settings.language):
        if json_file:
            decisions = [
                each._asdict()
                | {"reason": str(each.reason), "warnings": [*map(str, each.warnings)]}
                for each in found
            ]
            result = {"status": status, "decisions": decisions}
            json_file.write_text(json.dumps(result, indent=1) + "\n")
        if markdown:
            rows = [(*each[:2], STATUS_WORDS[each.status], each.reason) for each in found]
            with markdown.open("a", encoding="utf-8") as file:
                file.write(_as_markdown(status, rows))
    click.get_current_context().exit(EXIT_STATUS[status])


def _as_markdown(status: str, rows: Iterable[Iterable[object]]) -> str:
    def line(cells: Iterable[object]) -> str:
        escaped = (MARKDOWN_SIGNS.sub(r"\\\g<0>", " ".join(str(cell).split())) for cell in cells)
        return f"| {' | '.join(escaped)} |"

    head = [f"### {TITLE(status=STATUS_WORDS[status])!s}", "", line(COLUMNS), "|---|---|---|---|"]
    return "\n".join([*head, *map(line, rows), ""])
