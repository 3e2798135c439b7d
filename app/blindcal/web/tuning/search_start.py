"""Plans and starts a search for the pages and the API, where a run may have no optimizer yet."""

from dataclasses import dataclass, replace

from blindcal.accounts.access import signed_in_user
from blindcal.config.judges import JudgeSettings
from blindcal.db.current import current_database
from blindcal.digest import digest
from blindcal.errors import InputError
from blindcal.judges.kinds.model import ModelSettings
from blindcal.judges.remote import RemoteSettings
from blindcal.messages import Message, message
from blindcal.runs.models import Run
from blindcal.runs.searches import active_search
from blindcal.tuning.search.control import set_optimizer, start_search
from blindcal.tuning.search.plan import SearchPlan, plan_search
from blindcal.web.context import services
from blindcal.web.wizard.judges.providers import preset_name

OF_THE_CONNECTION = {"endpoint_type", "model", "base_url", "think", *ModelSettings.adjustable}
SHAPES_A_VERDICT = (
    "response_format",
    "format",
    "guided_",
    "tool",
    "stop",
    "max_",
    "logit_bias",
    "logprobs",
    "top_logprobs",
    "seed",
)
"""How the extra request fields begin that would keep a model from writing a whole prompt."""

NO_KEY = message(
    "search_needs_key",
    "No API key is saved for {address}. Add one in the study’s settings, or set {variable} on the "
    "server.",
)
NO_PRESET_KEY = message(
    "search_needs_saved_key", "No API key is saved for {address}. Add one in the study’s settings."
)
WRITER_IN_USE = message(
    "search_writer_in_use", "A search is using this run’s writer. Cancel it to change the writer."
)


@dataclass(frozen=True)
class Proposal:
    run: Run
    plan: SearchPlan
    writer: JudgeSettings | None
    lacks_key: bool = False

    @property
    def destinations(self) -> str:
        """A page sends this back, so that items go only where it said that they would."""
        return digest(self.plan.judge_address, self.plan.writer_address, self.plan.writer)

    def start(self) -> int:
        if self.plan.refusal:
            raise InputError(self.plan.refusal)
        if self.writer:
            save_writer(self.run, self.writer)
        actor, plan = signed_in_user().name, self.plan
        return start_search(services(), self.run.id, plan.judge, actor, plan.max_calls)


def propose(
    run: Run, judge: str, max_calls: int | None = None, writer: JudgeSettings | None = None
) -> Proposal:
    """The writer is the one given, or else the run's optimizer, or else the judge's own model."""
    writer = writer or run.settings.judge_calibration.optimizer or own_model(run, judge)
    with current_database().read() as session:
        plan = plan_search(session, run, judge, max_calls, writer)
    called = (
        each for each in (writer, _settings_of(run, judge)) if isinstance(each, ModelSettings)
    )
    if problem := None if plan.refusal else next(filter(None, map(key_problem, called)), None):
        return Proposal(run, replace(plan, refusal=problem), writer, lacks_key=True)
    return Proposal(run, plan, writer)


def own_model(run: Run, judge: str) -> ModelSettings | None:
    """The judge's model and connection, without what makes it answer as a judge."""
    if (own := _settings_of(run, judge)) is None:
        return None
    extra = {k: v for k, v in own.extra_body.items() if not k.startswith(SHAPES_A_VERDICT)}
    return ModelSettings(**own.model_dump(include=OF_THE_CONNECTION), extra_body=extra)


def save_writer(run: Run, writer: JudgeSettings) -> None:
    if writer == run.settings.judge_calibration.optimizer:
        return
    with current_database().read() as session:
        search = active_search(session, run.study_id)
        stored = session.get_one(Run, run.id).settings.judge_calibration.optimizer
    if not (search and search.run_id == run.id):
        set_optimizer(services(), run.id, writer)
    elif not (stored and _is_same_model(stored, writer)):  # as when a request is sent twice
        raise InputError(WRITER_IN_USE)


def key_problem(own: RemoteSettings) -> Message | None:
    """Only a hosted provider is known to need a key."""
    try:
        credentials = services().keyring.credentials_for(own)
    except InputError as error:
        return error.message
    if credentials.key or credentials.extra_headers or not own.address.startswith("https:"):
        return None
    if own.address == own.default_address:
        return NO_KEY(address=own.address, variable=own.key_variables[0])
    is_preset = preset_name({"endpoint_type": own.endpoint_type, "base_url": own.address})
    return NO_PRESET_KEY(address=own.address) if is_preset else None


def _is_same_model(one: JudgeSettings, other: JudgeSettings) -> bool:
    return one.reply_key() == other.reply_key()


def _settings_of(run: Run, judge: str) -> ModelSettings | None:
    models = run.settings.judge_calibration.models
    return next((e for e in models if e.name == judge and isinstance(e, ModelSettings)), None)
