"""Makes `report.html` from `report.json` alone."""

from datetime import datetime
from functools import cache
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from app.bundled import bundled
from app.report import charts, summary, wording


def render_html(report: dict[str, Any]) -> str:
    """One file that needs no script and no network."""
    style = Markup((bundled("static") / "report.css").read_text(encoding="utf-8"))
    template = _environment().get_template("report/report.html")
    return template.render(run=report["run"], schemes=report["schemes"], style=style)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(bundled("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        number=wording.number,
        interval=wording.interval,
        counted=wording.counted,
        thousands="{:,}".format,
        moment=lambda text: f"{datetime.fromisoformat(text):%Y-%m-%d %H:%M %Z}",
    )
    environment.globals.update(
        answer=summary.answer,
        confidence_notes=summary.confidence_notes,
        confidence_varies=summary.confidence_varies,
        headlines=summary.headlines,
        ranked_judges=summary.ranked_judges,
        required_of=summary.required_of,
        shaded_rows=summary.shaded_rows,
        summarise_pairs=summary.summarise_pairs,
        interval_chart=charts.interval_chart,
        reliability_chart=charts.reliability_chart,
    )
    return environment
