"""What a search would take and where it would send items, or why it cannot start."""

from dataclasses import dataclass, replace
from importlib.util import find_spec
from math import ceil
from typing import TYPE_CHECKING

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from blindcal.config.judges import JudgeSettings
from blindcal.generation.jobs import job_named, jobs_of
from blindcal.generation.models import Job, Reply, StoredRequest
from blindcal.generation.usage import tokens_to_go_by
from blindcal.generation.verdicts import replies_of
from blindcal.judges.estimate import Estimate
from blindcal.judges.kinds.model import ModelJudge
from blindcal.messages import Message, message
from blindcal.runs.coverage import has_unused_items
from blindcal.runs.models import Run
from blindcal.runs.results.current_report import current_report
from blindcal.runs.searches import Search, SearchStatus
from blindcal.sampling import holdout
from blindcal.sampling.samples import in_sample
from blindcal.tuning.search.writer import Writer

if TYPE_CHECKING:
    from blindcal.tuning.search.material import Material

MINIBATCH = 8
USUAL_CANDIDATES = 6
MOST_ROUNDS = 50
FEWEST_IN_A_PART = 10
RETRY_MARGIN = 0.05
MOST_CALLS = 10**9

NEEDS_GEPA = message(
    "search_needs_gepa",
    "A prompt search needs the gepa library. Install it with: pip install 'blindcal[improve]'",
)
NO_PROMPT = message(
    "search_needs_a_prompt",
    "{judge} has no prompt to improve. A search works only on a language model that Blindcal "
    "calls, not on a function, a service, recorded verdicts or a jury.",
)
NO_REPORT = message(
    "search_needs_a_report",
    "A search learns from human labels, and this run has no report yet. Label the sample and "
    "build the report first.",
)
IS_STALE = message(
    "search_judge_stale", "{judge} is stale, so recalibrate it before you search. {reason}"
)
TOO_FEW = message(
    "search_too_few_labels",
    "A search needs {fewest} labelled items for the writer, and {fewest} others to choose a prompt "
    "on. This run gives {writing:,} and {choosing:,}. Held-out items do not count, and items with "
    "the same text or group stay together. Label more items.",
)
ONE_LABEL = message(
    "search_one_label",
    "The items that would choose the prompt all have the same human label, so a judge that always "
    "gives that label would look perfect. Label more items of the other labels.",
)
NO_OPTIMIZER = message(
    "search_needs_optimizer",
    "No model is set to write prompts. Add one to the config as judge_calibration.optimizer, with "
    "the same keys as a judge.",
)
NEEDS_PRICE = message(
    "search_needs_price",
    "This run has a budget, so the optimizer needs a price. For a free model, give 0.",
)
CAP_TOO_LOW = message(
    "search_cap_too_low",
    "A cap of {cap:,} calls is too low. Trying one prompt and then judging the whole sample with "
    "it takes up to {fewest:,} calls.",
)
CAP_BELOW_USED = message(
    "search_cap_below_used",
    "A cap of {cap:,} calls is too low. This continues a search that has already made {used:,} "
    "calls, and they count against the cap.",
)
CAP_TOO_HIGH = message("search_cap_too_high", "Give a cap of at most {most:,} calls.")
NO_HOLDOUT = message(
    "search_without_holdout",
    "This study has no held-out test set. A prompt that the search finds can pass only on a fresh "
    "sample, which people must label. To avoid that, first draw a fresh sample with a share held "
    "out, and search from that run.",
)


@dataclass(frozen=True)
class SearchPlan:
    judge: str
    has_holdout: bool
    has_unused_items: bool
    """Whether a fresh sample can be drawn without adding items."""
    refusal: Message | None = None
    """Why it cannot start. The fields below are filled as far as they are known."""
    judge_address: str | None = None
    writer: str | None = None
    writer_address: str | None = None
    """Where the items for writing go, with their human labels and notes."""
    writing_items: int = 0
    choosing_items: int = 0
    max_calls: int = 0
    min_calls: int = 0
    reserved_calls: int = 0
    """The part of the cap that is kept for the best prompt to judge the rest of the sample."""
    candidates: int = 0
    """How many prompts the cap lets it judge on all the items for choosing."""
    estimate: Estimate | None = None
    """Of the judge's calls, if the whole cap is used."""
    writer_estimate: Estimate | None = None
    budget_left: float | None = None
    identity: str = ""

    @property
    def warning(self) -> Message | None:
        return None if self.has_holdout else NO_HOLDOUT


def plan_search(
    session: Session,
    run: Run,
    judge: str,
    max_calls: int | None = None,
    optimizer: JudgeSettings | None = None,
) -> SearchPlan:
    """It shows no judge output. `optimizer` stands in for the run's own."""
    plan = plan_with_material(session, run, judge, max_calls, optimizer)[0]
    own = select(Search).filter_by(run_id=run.id, judge=judge).order_by(Search.id.desc())
    last = session.scalar(own.limit(1))
    used = last.calls_used if last and last.status != SearchStatus.DONE else 0
    if not plan.refusal and plan.max_calls < used:
        plan = replace(plan, refusal=CAP_BELOW_USED(cap=plan.max_calls, used=used))
    return replace(plan, min_calls=max(plan.min_calls, used))


def plan_with_material(
    session: Session,
    run: Run,
    judge: str,
    max_calls: int | None = None,
    optimizer: JudgeSettings | None = None,
) -> "tuple[SearchPlan, Material | None]":
    from blindcal.tuning.search.material import gather_material  # NumPy is slow to load

    job = job_named(session, run.id, judge)
    held_out = holdout.state_of(session, run.study_id, run.sample_id).items
    plan = SearchPlan(judge, bool(held_out), has_unused_items(session, run))
    if not isinstance(live := job.judge, ModelJudge):
        return replace(plan, refusal=NO_PROMPT(judge=judge)), None
    if refusal := _why_not_this_judge(session, run, judge):
        return replace(plan, refusal=refusal), None
    material = gather_material(session, run, job)
    plan = _with_calls(session, plan, material, max_calls)
    plan = replace(plan, judge_address=live.settings.address, budget_left=budget_left(session, run))
    writer = None
    if optimizer := optimizer or run.settings.judge_calibration.optimizer:
        writer = Writer.of(optimizer)
        rounds = min((plan.max_calls - plan.reserved_calls) // _round(material, 0), MOST_ROUNDS)
        plan = replace(
            plan,
            writer=writer.settings.model,
            writer_address=writer.settings.address,
            writer_estimate=writer.estimate(max(rounds, 1), (MINIBATCH + 1) * job.prompt_tokens),
            identity=material.identity(writer),
        )
    refusal = _why_not_these_labels(material) or _why_not_these_limits(plan, writer)
    return replace(plan, refusal=refusal), material


def budget_left(session: Session, run: Run) -> float | None:
    """The run's judges and all its searches draw on one budget."""
    if (budget := run.settings.judge_calibration.budget) is None:
        return None
    searched = session.scalar(select(func.sum(Search.spent)).filter_by(run_id=run.id)) or 0
    return budget - searched - sum(job.spent or 0 for job in jobs_of(session, run.id))


def estimate_of(session: Session, job: Job, calls: int) -> Estimate:
    return job.judge.live().estimate(calls, job.prompt_tokens, tokens_to_go_by(session, job))


def _round(material: "Material", more_items: int) -> int:
    return (MINIBATCH + more_items) * material.calls_per_item


def _with_calls(
    session: Session, plan: SearchPlan, material: "Material", max_calls: int | None
) -> SearchPlan:
    choosing = len(material.for_choosing)
    rest = (len(material.sample) - choosing) * material.calls_per_item
    with_retries = 1 + RETRY_MARGIN + _retry_share(session, material.run, material.job)
    reserved, candidate = ceil(rest * with_retries), ceil(_round(material, choosing) * with_retries)
    usual = reserved + USUAL_CANDIDATES * _round(material, choosing + MINIBATCH)
    cap = usual if max_calls is None else max_calls
    return replace(
        plan,
        writing_items=len(material.for_writing),
        choosing_items=choosing,
        max_calls=cap,
        min_calls=reserved + candidate,
        reserved_calls=reserved,
        candidates=min(max(cap - reserved, 0) // candidate, MOST_ROUNDS),
        estimate=estimate_of(session, material.job, min(max(cap, 0), MOST_CALLS)),
    )


def _retry_share(session: Session, run: Run, job: Job) -> float:
    """How often this judge's first reply on the sample was unreadable, and so was repeated."""
    counts = func.count().filter(Reply.attempt == 1), func.count().filter(Reply.attempt == 0)
    replies = replies_of(job).where(StoredRequest.item_id.in_(in_sample(run.sample_id)))
    again, first = session.execute(replies.with_only_columns(*counts).order_by(None)).one()
    return again / first if first else 0


def _why_not_this_judge(session: Session, run: Run, judge: str) -> Message | None:
    if (report := current_report(session, run.id)) is None:
        return NO_REPORT
    for question in report.document.schemes.values():
        if stale := question.judges[judge].verdict.stale:
            return IS_STALE(judge=judge, reason=stale)
    return None


def _why_not_these_labels(material: "Material") -> Message | None:
    writing, choosing = len(material.for_writing), len(material.for_choosing)
    if min(writing, choosing) < FEWEST_IN_A_PART:
        return TOO_FEW(fewest=FEWEST_IN_A_PART, writing=writing, choosing=choosing)
    questions = material.choosing_questions
    if all(len(set(map(str, each.gold.values()))) < 2 for each in questions):
        return ONE_LABEL
    unfitted = (e.why_no_verdicts(material.facts) for e in questions if not e.scheme.ratings)
    return next(filter(None, unfitted), None)


def _why_not_these_limits(plan: SearchPlan, writer: Writer | None) -> Message | None:
    if find_spec("gepa") is None:
        return NEEDS_GEPA
    if writer is None:
        return NO_OPTIMIZER
    if plan.max_calls < plan.min_calls:
        return CAP_TOO_LOW(cap=plan.max_calls, fewest=plan.min_calls)
    if plan.max_calls > MOST_CALLS:
        return CAP_TOO_HIGH(most=MOST_CALLS)
    if plan.budget_left is not None and not writer.price:
        return NEEDS_PRICE
    return None
