"""A judge's standing on one question. Reports, pages, the API, exports and the gate all use it."""

from collections.abc import Iterable
from typing import Literal

from pydantic import computed_field

from blindcal.analysis.findings import HoldoutFindings, JudgeFindings, QuestionFindings, Remeasured
from blindcal.analysis.phrases import estimate
from blindcal.analysis.provenance import RunFacts
from blindcal.config.settings import Requirements
from blindcal.decisions.early_stopping import hold_at_looks
from blindcal.decisions.requirements import WORST_FIRST, RequirementsResult, Result, hold_against
from blindcal.messages import Message, message, plural

Doubt = Literal["stale", "retired", "sealed", "examples", "searched"]
Standing = Result | Literal["stale"]

ON_HOLDOUT = message("reason_on_holdout", "On the held-out test set: {reason}")
WITHHELD: dict[Doubt, Message] = {
    "stale": message(
        "pass_withheld_stale",
        "It passed on these labels, but that result is out of date.",
    ),
    "retired": message(
        "pass_withheld_retired",
        "It passes on the items that are not held out, but the held-out set that was to confirm "
        "it is retired. Test it on the new held-out set.",
    ),
    "sealed": message(
        "pass_withheld_holdout",
        "It passes on the items that are not held out. Test this version on the held-out set to "
        "confirm it.",
    ),
    "examples": message(
        "pass_withheld_examples",
        "Its examples come from its mistakes, so the remaining items are easier and overestimate "
        "its accuracy. It passes on those. Confirm it on a fresh blind sample.",
    ),
    "searched": message(
        "pass_withheld_searched",
        "It passes on these labels, but a search tuned its prompt on them, so they overestimate "
        "it. Confirm it on a fresh blind sample.",
    ),
}
ONLY_ON_HOLDOUT = message(
    "reason_only_on_holdout",
    "It can pass only on the held-out set. Improve it further, or test it on that set.",
)
ONLY_ON_FRESH_SAMPLE = message(
    "reason_only_on_fresh_sample",
    "It can pass only on a fresh blind sample. Improve it further, or draw that sample.",
)
HOLD_OUT_MORE = message(
    "reason_hold_out_more",
    "Only more held-out items can decide it. Add items to the sample, label them, and test again.",
)
NEXT_STEPS: dict[Doubt | None, Message] = {
    "retired": ONLY_ON_HOLDOUT,
    "sealed": ONLY_ON_HOLDOUT,
    "examples": ONLY_ON_FRESH_SAMPLE,
    "searched": ONLY_ON_FRESH_SAMPLE,
}

SHAKY = message(
    "warning_shaky_humans",
    "Human–human agreement is only {level}, so the human labels are too inconsistent to measure "
    "a judge against.",
)
TUNED = message(
    "warning_tuned", "It was tuned on these labels, so the figures may overestimate it."
)
RESTS_ON_DOUBTS = plural(
    "warning_rests_on_doubts",
    "It passes only because {count:,} human label was changed after someone saw the judge’s "
    "answer. That overestimates the judge, so confirm it on a fresh sample.",
    "It passes only because {count:,} human labels were changed after someone saw the judge’s "
    "answers. That overestimates the judge, so confirm it on a fresh sample.",
)
ONLY_ALT_TEST_PASSES = message(
    "only_alt_test_passes",
    "It passes the alternative annotator test and still fails: that test only asks whether it "
    "does about as well as one of your raters, while your requirements ask for a fixed level.",
)
ONLY_ALT_TEST_FAILS = message(
    "only_alt_test_fails",
    "It fails the alternative annotator test and still passes: that test asks for clear evidence "
    "that it does about as well as one of your raters, while your requirements ask for a fixed "
    "level.",
)
BESIDE_ALT_TEST = {("fail", "pass"): ONLY_ALT_TEST_PASSES, ("pass", "fail"): ONLY_ALT_TEST_FAILS}


class JudgeVerdict(RequirementsResult):
    withheld: Doubt | None = None
    """Why figures that meet the requirements are no pass."""
    stale: Message | None = None
    """Why these figures no longer describe the judge."""
    warnings: list[Message] = []
    """What must be read together with the status."""
    alt_test_note: Message | None = None
    """Why the alternative annotator test seems to say the opposite."""
    decided_at: int | None = None
    """With early stopping, the number of labelled items at the deciding check."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def standing(self) -> Standing:
        """The status, or stale. Pages, exports and the gate show this."""
        return "stale" if self.stale else self.status

    @property
    def reason(self) -> Message:
        return self.stale or self.reasons[0]


def verdict_on(
    name: str,
    question: QuestionFindings,
    holdout: HoldoutFindings | None,
    run: RunFacts,
    required: Requirements | None = None,
) -> JudgeVerdict:
    """The holdout decides once it is opened. A pass that the figures cannot vouch for is withheld.

    `required` replaces the run's own requirements.
    """
    judge, required = question.judges[name], required or run.requirements
    basis, is_confirmed = judge.basis, holdout and not run.interim
    obstacle = None if is_confirmed else why_labels_cannot_pass(name, judge, run)
    deciding = holdout if holdout and is_confirmed else judge
    next_step = HOLD_OUT_MORE if is_confirmed else NEXT_STEPS.get(obstacle)
    result = hold_against(required, question.section, deciding, next_step)
    early = None
    if plan := question.early_stopping:
        early = hold_at_looks(required, question.section, plan, judge.checks or [], next_step)
        result = result if is_confirmed else early.result
    reasons = [ON_HOLDOUT(reason=each) if is_confirmed else each for each in result.reasons]
    # A spot check is small, so it can take a pass away and change nothing else.
    stale = basis.stale or basis.changed or (basis.drop if result.status == "pass" else None)
    doubt: Doubt | None = None if result.status != "pass" else "stale" if stale else obstacle
    status = "inconclusive" if doubt else result.status
    warnings = [SHAKY(level=estimate(question.humans.level))] if question.humans.is_shaky else []
    if holdout and is_confirmed and holdout.disputes:
        warnings.append(holdout.disputes)
    if name in run.tuned_judges and not is_confirmed and not doubt:
        warnings.append(TUNED)
    doubted, before = question.doubts, judge.before_doubts
    is_at_risk = status == "pass" and not is_confirmed
    if (
        is_at_risk
        and doubted
        and before
        and hold_again(required, question, before).status != "pass"
    ):
        warnings.append(RESTS_ON_DOUBTS(count=doubted.changed))
    if early and early.warning and not is_confirmed:
        warnings.append(early.warning)
    verdict = JudgeVerdict(
        status=status,
        reasons=[WITHHELD[doubt], *reasons] if doubt else reasons,
        labels_needed=result.labels_needed,
        withheld=doubt,
        stale=stale,
        warnings=warnings,
        alt_test_note=BESIDE_ALT_TEST.get((status, judge.alt_test.status)),
    )
    return verdict.model_copy(update={"decided_at": early.decided_at}) if early else verdict


def why_labels_cannot_pass(name: str, judge: JudgeFindings, run: RunFacts) -> Doubt | None:
    """Why no number of labels on the items that are not held out would give this judge a pass."""
    doubts: dict[Doubt, object] = {
        "retired": run.seal.retired,
        "sealed": run.seal.items,
        "examples": judge.basis.examples,
        "searched": name in run.searched_judges,
    }
    return next((each for each in doubts if doubts[each]), None)


def hold_again(
    required: Requirements, question: QuestionFindings, figures: Remeasured
) -> RequirementsResult:
    """What the requirements would have said of these figures, at the same checks."""
    if plan := question.early_stopping:
        return hold_at_looks(required, question.section, plan, figures.checks or []).result
    return hold_against(required, question.section, figures)


def worst(statuses: Iterable[Standing]) -> Standing:
    return min(statuses, key=("stale", *WORST_FIRST).index, default="inconclusive")
