"""Whether a draft can start. The last page and its Start button make the same checks."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from typing import Generic, NamedTuple, TypeVar

from blindcal.config.loading import parse_settings
from blindcal.config.problems import Location
from blindcal.db.memo import Memo
from blindcal.digest import digest
from blindcal.errors import InputError
from blindcal.messages import Message, message
from blindcal.runs.creation.inputs import Inputs
from blindcal.runs.creation.kept_inputs import read_kept_inputs
from blindcal.runs.creation.rehearsal import rehearse, rehearse_carry_over
from blindcal.runs.creation.summary import InputSummary, stored_state
from blindcal.runs.services import Services
from blindcal.web.kept_files import files_of
from blindcal.web.wizard.document import CALIBRATION, Document, get, problems_in, put, within
from blindcal.web.wizard.judges.scoring import SCORES, names_of
from blindcal.web.wizard.limits import MODELS
from blindcal.web.wizard.question_names import unknown_name
from blindcal.web.wizard.steps.base import Step
from blindcal.web.wizard.steps.judges import JudgesStep
from blindcal.web.wizard.steps.order import STEPS
from blindcal.web.wizard.uploads import ITEMS, LABELS, RECORDED
from blindcal.web.wizard.wording import PLACES, in_the_form

QUESTIONS: Location = ("annotation_schemes",)
NAMED_ROWS = {
    "question_name_repeated": QUESTIONS,
    "judge_name_repeated": MODELS,
    "judge_name_taken": MODELS,
}
JURIES = message("field_juries", "Juries")

Read = TypeVar("Read")
_SUMMARIES = Memo[InputSummary](16)


class Problem(NamedTuple):
    slug: str
    """The step at which it is fixed."""
    control: str
    """The name of the control that fixes it, or empty if there is none."""
    label: str
    message: Message


class Checked(NamedTuple, Generic[Read]):
    problems: list[Problem]
    inputs: Read | None
    """What the run would be made of, if there is no problem."""


def check(document: Document, services: Services, study_id: int | None) -> Checked[Inputs]:
    """Reads every file afresh."""
    return _checked(document, services, lambda: _rehearsed(document, services, study_id))


def check_for_page(
    document: Document, services: Services, study_id: int | None
) -> Checked[InputSummary]:
    """The same answer, but the files are read again only if something has changed."""

    def summarise() -> InputSummary:
        inputs = _rehearsed(document, services, study_id)
        with services.database.read() as session:
            return InputSummary.of(session, inputs)

    def recall() -> InputSummary:
        today = parse_settings(document).with_models(lambda own: own.as_of_today())
        # A kept file's path holds the hash of its content.
        paths = (services.files.folder / each for each in files_of(document))
        files = frozenset(path for path in paths if path.exists())
        with services.database.read() as session:
            stored = stored_state(session, study_id)
        summary = _SUMMARIES.get((digest(document, today.to_json()), files, stored), summarise)
        rehearse_carry_over(services, summary.settings, study_id)
        return summary

    return _checked(document, services, recall)


def _rehearsed(document: Document, services: Services, study_id: int | None) -> Inputs:
    inputs = _read(document, services, study_id)
    rehearse(services, inputs, study_id)
    return inputs


def _checked(document: Document, services: Services, read: Callable[[], Read]) -> Checked[Read]:
    steps = _steps(document, services)
    found = _in_the_forms(steps)
    if not found:
        try:
            inputs = read()
        except InputError as error:
            found = [
                unknown_name(document, services.files, error.message)
                or (_file_at_fault(document, services, error.message), error.message)
            ]
        else:
            return Checked([], inputs)
    return Checked(placed(found, steps), None)


def unfinished(document: Document, services: Services) -> set[str]:
    """The slugs of the steps that have a problem which can be found quickly."""
    steps = _steps(document, services)
    return {problem.slug for problem in placed(_in_the_forms(steps), steps)}


def placed(found: list[tuple[Location, Message]], steps: list[Step]) -> list[Problem]:
    """In the order of the steps, with the first problem of each control."""
    # Of two steps that share a control, the later has more ways to fix it.
    fields = [(step, each) for step in reversed(steps) for each in step.fields()]
    problems: dict[object, Problem] = {}
    for at, said in found:
        places = list(_places(steps[0].document, at, said))
        fits = ((step, each) for place in places for step, each in fields if within(place, each.at))
        if said.code.startswith("jury_"):
            problem = Problem(JudgesStep.slug, "juries", JURIES, in_the_form(said))
        elif match := next(fits, None):
            step, field = match
            problem = Problem(step.slug, field.name, field.label, in_the_form(said))
        else:
            step = next((each for each in steps if at[:1] and at[0] in each.owns), steps[-1])
            problem = Problem(step.slug, "", step.title, in_the_form(said))
        problems.setdefault(problem.control or said, problem)
    return sorted(problems.values(), key=lambda problem: list(STEPS).index(problem.slug))


def _steps(document: Document, services: Services) -> list[Step]:
    return [step(document, services) for step in STEPS.values()]


def _in_the_forms(steps: list[Step]) -> list[tuple[Location, Message]]:
    own = [each for step in steps for each in step.problems().items()]
    return [*own, *problems_in(steps[0].document).items()]


def _places(document: Document, at: Location, said: Message) -> Iterator[Location]:
    """Where its control may be, the likeliest first."""
    if said.code in PLACES:
        yield PLACES[said.code]
    if rows_at := NAMED_ROWS.get(said.code):
        for number, row in reversed(list(enumerate(get(document, rows_at)))):
            if (row.get("name") or row.get("model", "")).strip() == said.params["name"]:
                yield (*rows_at, number, "name")
    if said.code == "item_rules_invalid":
        rules = get(document, (*CALIBRATION, "rules"))
        yield from ((*CALIBRATION, "rules", key) for key in rules if "_key" in key and rules[key])
    if said.code.startswith("scores_") and "judge" in said.params:
        yield (*SCORES, said.params["judge"], "positive")
    if said.code.startswith("template_"):
        rows = get(document, MODELS)
        for number, name in enumerate(names_of(rows)):
            if name == said.params["judge"]:
                yield (*MODELS, number, "body" if rows[number].get("body") else "messages")
    if said.code == "messages_with_prompt":
        yield (*at, "prompt")
    yield at
    if at[:1] == QUESTIONS and said.code == "label_not_offered":
        yield (*at, "failing_label")
    if at[:1] == QUESTIONS:
        yield (*at, "labels")


def _read(document: Document, services: Services, study_id: int | None = None) -> Inputs:
    return read_kept_inputs(services, parse_settings(document), study_id)


def _file_at_fault(document: Document, services: Services, said: Message) -> Location:
    """Errors in files do not say which kind of file, so each kind is taken away in turn."""
    for files in (LABELS, RECORDED):
        if files.paths(document) and said.code not in PLACES:
            put(without := deepcopy(document), files.at, [])
            try:
                _read(without, services)
            except InputError as error:
                if error.message == said:
                    continue
            return files.at
    return ITEMS.at
