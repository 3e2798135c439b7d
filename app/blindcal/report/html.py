"""Makes `report.html` from `report.json` alone."""

from datetime import datetime
from functools import cache
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from blindcal import wording
from blindcal.analysis import disagreements
from blindcal.bundled import bundled
from blindcal.items.content import conversation
from blindcal.report import charts, summary


def render_html(report: dict[str, Any]) -> str:
    """One file that needs no script and no network."""
    return render_page("report/report.html", run=report["run"], schemes=report["schemes"])


def render_page(template: str, **context: Any) -> str:
    style = Markup((bundled("static") / "report.css").read_text(encoding="utf-8"))
    return _environment().get_template(template).render(style=style, **context)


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
        listed=wording.listed,
        percent=wording.percent,
        with_interval=wording.with_interval,
        thousands="{:,}".format,
        moment=lambda text: f"{datetime.fromisoformat(text):%Y-%m-%d %H:%M %Z}",
    )
    environment.globals.update(
        answer=summary.answer,
        best_first=summary.best_first,
        biases_of=summary.biases_of,
        bias_titles=summary.BIASES,
        too_many_flips=summary.too_many_flips,
        by_merit=summary.by_merit,
        chart_rows=summary.chart_rows,
        conversation=conversation,
        facets=disagreements.facets,
        facet_options=disagreements.facet_options,
        grouped=summary.grouped,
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
