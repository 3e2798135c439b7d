"""The editor: a judge's prompt beside its errors, which change as a new version is tried."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from flask import abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from blindcal.accounts.access import signed_in_user
from blindcal.db.current import current_database
from blindcal.errors import InputError
from blindcal.generation.jobs import BUDGET_SPENT
from blindcal.generation.progress import judge_progress
from blindcal.judges.calls import ShownRequest
from blindcal.messages import Message, message
from blindcal.overview.version_disclosure import VersionDisclosure
from blindcal.runs import lifecycle
from blindcal.runs.models import Phase
from blindcal.runs.results.current_report import current_report
from blindcal.runs.results.version_reports import needs_no_labels, will_be_reported
from blindcal.sampling import holdout
from blindcal.tuning import successors
from blindcal.tuning.edits import PromptEdit, examples_among
from blindcal.tuning.lineage import Lineage, PromptVersion, lineage_of
from blindcal.tuning.prompt_diff import diff
from blindcal.tuning.prompt_text import examples_of, roles_of, texts_of, whole_prompt
from blindcal.tuning.workload import workload_of_new_version
from blindcal.web.context import load_run, services
from blindcal.web.reports.consent import ask_or_record
from blindcal.web.reports.images import display_for
from blindcal.web.runs.parts import load_listed
from blindcal.web.tuning.shown_items import groups_of

if TYPE_CHECKING:
    from blindcal.tuning.comparison import VersionComparison

CONTROLS: dict[str, Callable[..., None]] = {"stop": lifecycle.cancel, "resume": lifecycle.carry_on}
NEEDS_REPORT = message(
    "improving_needs_report",
    "The prompt editor shows a judge’s mistakes, which a report finds. Build this run’s report "
    "first.",
)
NO_PARENT = message(
    "comparison_needs_parent",
    "There is nothing to compare yet. Edit a judge’s prompt on the Improve tab, and wait until "
    "the new version has judged the sample.",
)
TRIED_BEFORE = message(
    "version_tried_before", "You have tried this prompt before, so no call was made."
)
LOSES_READING = message(
    "version_loses_reading",
    "Run {number} has this prompt with another label map or fallback pattern. To keep that "
    "fix, edit the prompt of run {number} instead.",
)
RESTORED = message("version_restored", "The version of run {number} is restored, as run {new}.")


@dataclass
class Screen:
    lineage: Lineage
    against: PromptVersion | None
    problem: Message | None = None
    warnings: list[Message] = field(default_factory=list)
    preview: ShownRequest | None = None

    @property
    def version(self) -> PromptVersion:
        return self.lineage.chosen

    @cached_property
    def comparison(self) -> "VersionComparison":
        from blindcal.tuning.comparison import compare  # NumPy is slow to load

        with current_database().read() as session:
            return compare(session, self.version, self.against)

    @cached_property
    def typed(self) -> dict[str, str]:
        """Browsers send every line break as CRLF, so a text that differs only so is unchanged."""
        texts = texts_of(self.version.job.judge)
        sent = {name: request.form.get(name, "").replace("\r\n", "\n") for name in texts}
        return {
            name: sent[name]
            if name in request.form and sent[name] != text.replace("\r\n", "\n")
            else text
            for name, text in texts.items()
        }

    def ticked(self) -> list[tuple[str, str]]:
        """Each example's question and key. `anchors` gives places in the list instead."""
        names = {str(at): s.name for at, s in enumerate(self.version.run.settings.schemes)}
        given = (each.partition(":") for each in request.form.getlist("examples"))
        ticked = [(names.get(at, ""), key) for at, _, key in given]
        if places := request.form.getlist("anchors", int):
            listed = [(n, e) for n, some in self.comparison.questions.items() for e in some.items]
            chosen = (each for at, each in enumerate(listed) if at in places)
            ticked += [(name, each.key) for name, each in chosen if not each.content.images]
        return ticked


def improve(run_id: int) -> ResponseReturnValue:
    run = load_run(run_id)
    with current_database().read() as session:
        lineage = lineage_of(session, run, request.args.get("judge"))
    screen = Screen(lineage, lineage.against(request.args.get("against", type=int)))
    is_sent = bool(request.form.keys() & {"do", *screen.typed})
    if not (run.parent_id or lineage.chosen.is_judged):
        abort(404, NEEDS_REPORT)
    if is_sent:
        try:
            if address := _act(screen, request.form.get("do")):
                return redirect(address)
        except InputError as error:
            screen.problem = error.message
    return _page(screen, is_sent)


def compare(run_id: int) -> ResponseReturnValue:
    if load_run(run_id).parent_id is None:
        raise InputError(NO_PARENT)
    kept: dict[str, Any] = {name: request.args.get(name) for name in ("question", "show")}
    return redirect(url_for(".improve", run_id=run_id, **kept), 307)


def _act(screen: Screen, action: str | None) -> str | None:
    """Where to go next, unless the page is to be shown again."""
    version, actor = screen.version, signed_in_user().name
    if action in CONTROLS:
        with suppress(InputError):  # it has just finished, or the page says what is in the way
            CONTROLS[action](services(), version.run.id, actor)
        return _address(screen, version.run.id, request.args.get("against", type=int))
    if action == "restore":
        run_id = successors.restore(services(), screen.lineage, actor)
        flash(RESTORED(number=version.run.number, new=load_run(run_id).number), "success")
        return _address(screen, run_id)
    ticked = screen.ticked()
    examples = examples_among(screen.comparison, version, ticked) if ticked else {}
    edit = PromptEdit(version, screen.typed, examples)
    with current_database().read() as session:
        screen.warnings = edit.warnings(session)
        if later := screen.lineage.read_again:
            screen.warnings.append(LOSES_READING(number=later.run.number))
        screen.preview = edit.preview(session) if action == "preview" else None
    if screen.preview or (screen.warnings and action == "try"):
        return None
    run_id = edit.start(services(), actor)
    if action is None:  # a program that sends only the prompt goes on to the run
        return url_for("runs.show", run_id=run_id)
    known = screen.lineage.versions.get(run_id)
    if known and known.is_judged:
        flash(TRIED_BEFORE, "accent")
        is_comparable = version.is_judged and known is not version
        return _address(screen, run_id, version.run.id if is_comparable else None)
    return _address(screen, run_id)


def _address(screen: Screen, run_id: int, against: int | None = None) -> str:
    return url_for(".improve", run_id=run_id, judge=screen.version.job.name, against=against)


def _page(screen: Screen, is_sent: bool) -> ResponseReturnValue:
    run, job, against = screen.version.run, screen.version.job, screen.against
    with current_database().read() as session:
        report = current_report(session, run.id)
        if not (report or len(screen.lineage.versions) > 1):
            abort(404, NEEDS_REPORT)
        is_reporting = will_be_reported(session, run)
        is_live = is_reporting or run.phase == Phase.GENERATING
        context = {
            "is_labelled": needs_no_labels(session, run),
            "workload": workload_of_new_version(session, run, job),
            "held_out": holdout.state_of(session, run.study_id, run.sample_id),
        }
    found = screen.comparison
    with current_database().read() as session:  # last, or more items could be judged than called
        progress = next(e for e in judge_progress(session, run.id) if e.job.id == job.id)
    disclosure = VersionDisclosure.of(
        run,
        signed_in_user(),
        found.keys,
        screen.lineage.versions,
        is_repeat=is_live and "X-Refresh" in request.headers,
    )
    if question := ask_or_record(disclosure, is_a_form=is_sent):
        return question
    filters = (request.args.get(name, "") for name in ("question", "show", "kind"))
    page = render_template(
        "web/tuning/improve.html",
        screen=screen,
        run=run,
        job=job,
        restored=load_listed(run.study_id).restored,
        progress=progress,
        report=report and report.document,
        is_live=is_live,
        is_reporting=is_reporting,
        is_out_of_money=job.problem == BUDGET_SPENT,
        texts=texts_of(job.judge),
        earlier_texts=texts_of(against.job.judge) if against else {},
        roles=roles_of(job.judge),
        placeholders=[f"{{{key}}}" for key in run.settings.item_properties.shown_keys],
        examples=examples_of(job.judge),
        diff=diff(whole_prompt(against.job.judge), whole_prompt(job.judge)) if against else [],
        groups=groups_of(found, *filters),
        display=display_for(run),
        **context,
    )
    return page, 400 if screen.problem else 200
