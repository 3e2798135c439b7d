"""Draws a report: as one offline file, or as the inside of the app's page."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from markupsafe import Markup

from blindcal import templating
from blindcal.analysis.bias.audits import TITLES
from blindcal.analysis.findings import JudgeFindings, QuestionFindings
from blindcal.analysis.provenance import RunFacts
from blindcal.bundled import bundled
from blindcal.decisions.results import JudgeResult
from blindcal.decisions.watch_outs import watch_outs
from blindcal.items.formats import BY_SHAPE, Formats
from blindcal.items.images import ReadImage
from blindcal.judges.estimate import money
from blindcal.rendering.display import ItemDisplay
from blindcal.rendering.helpers import prepare_for_parts
from blindcal.report import charts
from blindcal.report.browsing import Filters, ItemIndex
from blindcal.report.cost_chart import CostChart
from blindcal.report.document import ItemsByQuestion, QuestionReport, ReportDocument
from blindcal.report.file_images import FileImages
from blindcal.report.file_items import FileItems, for_the_file
from blindcal.schemes.unreadable import describe_unreadable

ItemLinks = Callable[[str, Filters], str]
"""The address of a question's items that meet some filters."""

FIRST_VIEWS, LAST_VIEWS = ("summary", "holdout", "errors"), ("ranking", "humans")


@dataclass(frozen=True)
class Place:
    """A question of a report and one of its judges: all that a view's template is given."""

    report: ReportDocument
    key: str
    id: str
    links: ItemLinks
    name: str | None = None

    @property
    def run(self) -> RunFacts:
        return self.report.run

    @property
    def question(self) -> QuestionReport:
        return self.report.schemes[self.key]

    @property
    def judge(self) -> JudgeResult:
        return self.question.judges[str(self.name)]

    @property
    def judges(self) -> list["Place"]:
        """The judge to use comes first. There are none until there is a label to compare with."""
        named = self.question.by_merit if self.question.counts.gold else []
        return [replace(self, name=name) for name, _ in named]

    @property
    def kind(self) -> Any:
        """The macros of this type of question."""
        return _template(f"sections/{self.question.kind}").module

    def items(self, **filters: str) -> str:
        judge = {"judge": self.name} if self.name else {}
        return self.links(self.key, {**judge, "show": "all", **filters})

    def view(self, name: str) -> str:
        return f"#{self.id}-{name}"


@dataclass(frozen=True)
class View:
    name: str
    title: Markup
    body: Markup


def render_html(
    report: ReportDocument,
    items: ItemsByQuestion,
    formats: Formats = BY_SHAPE,
    read_image: ReadImage | None = None,
    *,
    with_text: bool = True,
    is_whole: bool = True,
) -> str:
    """One file that needs no script and no network. Unless `is_whole`, `items` are only errors."""
    images = FileImages(read_image) if read_image else None
    display, files = ItemDisplay(formats, images.address if images else None), {}
    for number, (key, listed) in enumerate(for_the_file(items).items(), 1):
        shown = listed if with_text else [each.without_text() for each in listed]
        files[key] = FileItems(f"q{number}", ItemIndex(items[key]), shown, display)

    def link(key: str, filters: Filters) -> str:
        return f"#{files[key].select(filters).id}"

    inside = render_inside(report, link, files=files, is_whole=is_whole)
    sheets = ["app.css", *(["parts.css"] if 'class="rendered' in inside else []), "report.css"]
    style = Markup("".join(map(_static, sheets)) + (images.style if images else ""))
    script = Markup(_static("ime.js") + _static("report-items.js"))
    return str(render_part("file", run=report.run, inside=inside, style=style, script=script))


def render_inside(
    report: ReportDocument,
    links: ItemLinks,
    *,
    files: Mapping[str, FileItems] | None = None,
    is_whole: bool = True,
    chosen: str | None = None,
    tools: str = "",
) -> Markup:
    """The navigation and every view. It opens on the judge named `chosen`, with `tools` below."""
    places = [Place(report, key, f"q{n}", links) for n, key in enumerate(report.schemes, 1)]
    return render_part(
        "report",
        report=report,
        questions=[(at, _views(at)) for at in places],
        files=files,
        is_whole=is_whole,
        chosen=chosen,
        tools=tools,
    )


def render_part(name: str, **context: object) -> Markup:
    return Markup(_template(name).render(**context))


def _views(at: Place) -> list[View]:
    """A view with nothing to show is left out."""
    analyses = (JudgeFindings.analyses() | QuestionFindings.analyses()).values()
    names = [*FIRST_VIEWS, *(each.template for each in analyses if each.template), *LAST_VIEWS]
    modules: dict[str, Any] = {name: _template(f"views/{name}").module for name in names}
    bodies = {name: module.body(at) for name, module in modules.items()}
    return [
        View(name, modules[name].title(), body) for name, body in bodies.items() if body.strip()
    ]


def _template(name: str) -> Template:
    return _environment().get_template(f"report/{name}.html")


def _static(name: str) -> str:
    return (bundled("static") / name).read_text(encoding="utf-8")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(bundled("templates")),
        bytecode_cache=templating.CompiledTemplates(bundled("templates"), "report"),
        autoescape=True,
        undefined=StrictUndefined,
    )
    templating.prepare(environment)
    prepare_for_parts(environment)
    environment.filters.update(
        capitalised=lambda text: str(text)[:1].upper() + str(text)[1:],
        money=money,
        moment=lambda text: f"{datetime.fromisoformat(text):%Y-%m-%d %H:%M %Z}",
    )
    environment.globals.update(
        bias_titles=TITLES,
        charts=charts,
        CostChart=CostChart,
        describe_unreadable=describe_unreadable,
        watch_outs=watch_outs,
    )
    return environment
