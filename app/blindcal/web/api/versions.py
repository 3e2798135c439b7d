"""The routes for trying, comparing and restoring versions of a judge's prompt."""

from typing import TYPE_CHECKING, Literal

from flask import abort
from pydantic import BaseModel, Field

from blindcal.accounts.access import signed_in_user
from blindcal.accounts.models import Role
from blindcal.db.current import current_database
from blindcal.errors import InputError
from blindcal.messages import Message, message
from blindcal.overview.version_disclosure import VersionDisclosure
from blindcal.runs.models import Phase
from blindcal.strict import StrictModel
from blindcal.tuning import successors
from blindcal.tuning.edits import PromptEdit
from blindcal.tuning.lineage import Lineage, lineage_of
from blindcal.tuning.prompt_text import texts_of
from blindcal.web.api.bodies import Flag, RunView
from blindcal.web.api.consent import refuse_or_record
from blindcal.web.api.operations import Routes
from blindcal.web.api.views import PREFIX, RUN, watch_run
from blindcal.web.context import load_run, services

if TYPE_CHECKING:
    from blindcal.tuning.comparison import QuestionComparison

ADD_UNBLIND = message(
    "errors_add_unblind",
    "You could still label or adjudicate in this study, and this shows the judge’s errors. To "
    "fetch them anyway, add ?unblind=true.",
)
NOT_JUDGED = message("version_not_judged", "Wait until this run has judged the sample.")
HAS_WARNINGS = message(
    "version_has_warnings", "{warning} To try it anyway, set ignore_warnings to true."
)

routes = Routes("version_api", PREFIX)
blueprint, operation = routes.blueprint, routes.operation


class OfJudge(StrictModel):
    judge: str | None = Field(None, description="The default is the first judge with a prompt.")


class NewVersion(OfJudge):
    texts: dict[str, str] = Field(
        description="`prompt`, or `message_1` and so on. A text that you leave out is kept."
    )
    ignore_warnings: bool = Field(False, description="Try it even with a doubtful placeholder.")


class ErrorsQuery(OfJudge):
    against: int | None = Field(
        None,
        description="The run id of the version to compare with. The default is the version that "
        "this one was edited from.",
    )
    unblind: Flag = Field(
        False, description="Fetch them even if you could still label or adjudicate."
    )


class VersionView(BaseModel):
    number: int = Field(description="Its place in this list, from 1.")
    run_id: int
    run_number: int = Field(description="The number that the pages show for it.")
    edited_from: int | None = Field(description="A run id.")
    phase: Phase
    texts: dict[str, str]


class VersionsView(BaseModel):
    judge: str
    versions: list[VersionView]


class ErrorView(BaseModel):
    item_id: str
    state: Literal["wrong", "waiting", "broken", "still_wrong", "fixed"]
    kind: Message | None
    human_label: str
    notes: list[str]
    before: str | None = Field(description="The other version's verdict, if it gave one.")
    verdict: str | None
    reason: str | None


class ChangeView(BaseModel):
    value: float | None
    low: float | None
    high: float | None
    n: int
    note: Message | None


class QuestionErrors(BaseModel):
    items: int = Field(description="The working items that have all their labels.")
    judged: int
    outcome: Literal["better", "worse", "mixed", "unclear"] | None
    accuracy_change: ChangeView | None = Field(
        description="Null until both versions have finished."
    )
    note: Message | None = Field(description="Why the judge gives no verdicts.")
    errors: list[ErrorView]


class ErrorsView(BaseModel):
    against: int | None
    tuned: bool
    model_change: Message | None
    questions: dict[str, QuestionErrors]


@operation(f"GET {RUN}/versions", Role.ADMIN)
def list_versions(run_id: int, query: OfJudge) -> VersionsView:
    """List the versions of a judge, each with its prompt or messages."""
    lineage = _lineage(run_id, query)
    views = [
        VersionView(
            number=number,
            run_id=each.run.id,
            run_number=each.run.number,
            edited_from=each.run.parent_id,
            phase=Phase(each.run.phase),
            texts=texts_of(each.job.judge),
        )
        for number, each in enumerate(lineage.versions.values(), 1)
    ]
    return VersionsView(judge=lineage.chosen.job.name, versions=views)


@operation(f"POST {RUN}/versions", Role.ADMIN)
def try_version(run_id: int, body: NewVersion) -> RunView:
    """Try an edited prompt on this run's sample, in a new run. No call is made twice."""
    edit = PromptEdit(_judged(run_id, body).chosen, body.texts, {})
    with current_database().read() as session:
        warnings = edit.warnings(session)
    if warnings and not body.ignore_warnings:
        raise InputError(HAS_WARNINGS(warning=warnings[0]))
    return watch_run(edit.start(services(), signed_in_user().name))


@operation(f"POST {RUN}/restore", Role.ADMIN)
def restore_version(run_id: int, body: OfJudge) -> RunView:
    """Make this version the latest, in a new run that reuses its replies."""
    return watch_run(successors.restore(services(), _lineage(run_id, body), signed_in_user().name))


@operation(f"GET {RUN}/errors", Role.ADMIN)
def fetch_errors(run_id: int, query: ErrorsQuery) -> ErrorsView:
    """List a version's errors beside another's. Blindcal records that you have seen them."""
    from blindcal.tuning.comparison import compare  # NumPy is slow to load

    lineage = _judged(run_id, query)
    version, against = lineage.chosen, lineage.against(query.against)
    with current_database().read() as session:
        found = compare(session, version, against)
    disclosure = VersionDisclosure.of(
        version.run, signed_in_user(), found.keys, lineage.versions, not version.is_judged
    )
    refuse_or_record(disclosure, ADD_UNBLIND, unblind=query.unblind)
    return ErrorsView(
        against=against.run.id if against else None,
        tuned=found.is_tuned,
        model_change=found.model_change,
        questions={name: _view_of(each) for name, each in found.questions.items()},
    )


def _lineage(run_id: int, of: OfJudge) -> Lineage:
    run = load_run(run_id)
    with current_database().read() as session:
        return lineage_of(session, run, of.judge)


def _judged(run_id: int, of: OfJudge) -> Lineage:
    """The first version must have finished, as its sample may be drawn from its verdicts."""
    lineage = _lineage(run_id, of)
    if not (lineage.chosen.is_judged or lineage.chosen.run.parent_id):
        abort(409, NOT_JUDGED)
    return lineage


def _view_of(question: "QuestionComparison") -> QuestionErrors:
    errors = [
        ErrorView(
            item_id=each.key,
            state=each.state,
            kind=each.first_error.error,
            human_label=each.human_label,
            notes=each.notes,
            before=each.before.label if each.before else None,
            verdict=each.after.label if each.after else None,
            reason=each.after.reason if each.after else None,
        )
        for each in question.items
    ]
    change = question.change
    return QuestionErrors(
        items=len(question.keys),
        judged=question.judged,
        outcome=change.outcome if change else None,
        accuracy_change=ChangeView.model_validate(change.change, from_attributes=True)
        if change
        else None,
        note=question.why_no_verdicts,
        errors=errors,
    )
