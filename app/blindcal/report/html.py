"""Makes `report.html` from `report.json` alone."""

from datetime import datetime
from functools import cache

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from blindcal import number_formats
from blindcal.analysis.bias.audits import TITLES
from blindcal.analysis.disagreements import facet_options
from blindcal.analysis.findings import JudgeFindings, QuestionFindings
from blindcal.bundled import bundled
from blindcal.items.content import conversation
from blindcal.report import charts, summary
from blindcal.report.document import ReportDocument


def render_html(report: ReportDocument) -> str:
    """One file that needs no script and no network."""
    return render_page("report/report.html", run=report.run, schemes=report.schemes)


def render_page(template: str, **context: object) -> str:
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
        capitalised=lambda text: str(text)[:1].upper() + str(text)[1:],
        number=number_formats.number,
        interval=number_formats.interval,
        counted=number_formats.counted,
        listed=number_formats.listed,
        percent=number_formats.percent,
        with_interval=number_formats.with_interval,
        thousands="{:,}".format,
        moment=lambda text: f"{datetime.fromisoformat(text):%Y-%m-%d %H:%M %Z}",
    )
    analyses = JudgeFindings.analyses() | QuestionFindings.analyses()
    environment.globals.update(
        analysis_templates=[each.template for each in analyses.values() if each.template],
        answer=summary.answer,
        best_first=summary.best_first,
        bias_titles=TITLES,
        confidence_varies=summary.confidence_varies,
        conversation=conversation,
        facet_options=facet_options,
        grouped=summary.grouped,
        headline_chart=charts.headline_chart,
        shaded_rows=summary.shaded_rows,
        summarise_pairs=summary.summarise_pairs,
        ticks_for=charts.ticks_for,
    )
    return environment
