"""Where a report came from. It names each setting that it takes, so no key or address gets in."""

from collections import Counter
from importlib.metadata import version
from typing import Any, Literal

from blindcal.analysis.base import Finding
from blindcal.analysis.caveats import run_caveats
from blindcal.analysis.evidence import Evidence, JudgeProvenance
from blindcal.analysis.phrases import ITEMS
from blindcal.config.settings import Requirements
from blindcal.messages import Message, message, verbatim
from blindcal.sampling.design import TopUp
from blindcal.sampling.inputs import InputGroups

SAMPLES = {
    "random": message(
        "sample_random", "a simple random sample of {size:,} of the {items} (seed {seed})"
    ),
    "stratified": message(
        "sample_stratified",
        "a random sample of {size:,} of the {items}, stratified by {by} (seed {seed})",
    ),
    "all": message("sample_all", "all {items}"),
    "spot_check": message(
        "sample_spot_check",
        "a spot check of {size:,} of the {items}: those flagged, and others at random",
    ),
    "imported": message(
        "sample_imported", "the {size:,} of the {items} that imported labels cover"
    ),
}
SAMPLES_OF_INPUTS = {
    "random": message(
        "sample_random_inputs",
        "a random sample of {drawn:,} of the {inputs:,} inputs, each with all its answers, which "
        "gave {size:,} of the {items} (seed {seed})",
    ),
    "stratified": message(
        "sample_stratified_inputs",
        "a random sample of {drawn:,} of the {inputs:,} inputs, stratified by {by}, each input "
        "with all its answers, which gave {size:,} of the {items} (seed {seed})",
    ),
}
BY_VERDICT = message("strata_by_verdict", "a judge's verdict")
OVERSAMPLED = message("strata_oversampled", "{by}, with rare strata oversampled")
TOPPED_UP_BEFORE = message(
    "sample_topped_up_before", "{sample}, enlarged from {sizes:and} items before results were seen"
)
TOPPED_UP_AFTER = message(
    "sample_topped_up_after", "{sample}, enlarged from {sizes:and} items after results were seen"
)
GOLD_RULES = {
    "single": message("gold_first_label", "each item's first label"),
    "majority": message("gold_majority", "each item's most-voted label, with ties left out"),
}
GOLD_RATER = message("gold_one_rater", "the labels of {rater}")
BUT_SPANS = message("gold_of_spans", "{rule} (spans have no majority, and take the first answer)")
ADJUDICATED = message(
    "gold_adjudicated", "the adjudicated label where there is one, and otherwise {rule}"
)
ENFORCED = [
    message(
        "blinding_by_connection",
        "Labelling and adjudication ran on a database connection that cannot read replies, "
        "verdicts, hidden columns, or why an item was sampled.",
    ),
    message(
        "blinding_by_seeds",
        "The order of items, and the sides of pairs, were random and independent of the verdicts.",
    ),
    message(
        "blinding_by_record",
        "Blindcal recorded everyone who saw a judge's output, and nobody could adjudicate an item "
        "whose verdict they had seen.",
    ),
]
IMPORTED_IN_SIGHT = message(
    "leak_by_import", "Whoever made the imported labels may have seen the judge's answers."
)
NOT_RULED_OUT = [
    message(
        "leak_by_operator",
        "An operator reads the database file, the output folder or a file of recorded verdicts.",
    ),
    message("leak_by_telling", "Someone is told a verdict, or asks the same model themselves."),
    message("leak_by_text", "The shown text gives the judge's answer away."),
]


class JudgeIdentity(JudgeProvenance):
    fingerprint: str
    recorded: bool
    missing_calls: int


class SampleDescription(Finding):
    strategy: str
    size: int
    strata: int
    seed: int | None
    sample_only: bool
    overlap: float
    top_ups: list[TopUp]
    description: Message


class GoldDescription(Finding):
    rule: str
    rater: str | None
    description: Message


class HoldoutUse(Finding):
    items: int
    openings: int
    retired: bool = False
    """It was retired after the report was built, so its figures no longer count."""


class PracticeUse(Finding):
    items: int
    left_out: int
    """The items of the data that are in no figure, because they are practice items."""
    raters: int
    """Those with a label in this report who have answered a practice item."""


class Blinding(Finding):
    status: Literal["enforced", "partly", "unverified"] | None = None
    """Whether the labels were made in Blindcal, or some or all of them were imported."""
    enforced: list[Message]
    not_ruled_out: list[Message]


class Disclosed(Finding):
    """Judge output that a person, or the operator, has seen."""

    person: str | None
    what: Message
    first_at: str


class RunFacts(Finding):
    study: str
    description: str
    number: int
    version: str
    started_at: str
    built_at: str
    interim: bool
    data_hash: str
    canary: str = ""
    item_count: int
    group_key: str | None
    response_keys: list[str]
    sample: SampleDescription
    gold: GoldDescription
    inconsistent_pairs: str
    epsilon: float
    requirements: Requirements
    judges: dict[str, JudgeIdentity]
    seal: HoldoutUse
    tuned_judges: list[str]
    dropped_judges: list[str]
    blinding: Blinding
    exposures: list[Disclosed]
    warnings: list[Message]
    practice: PracticeUse | None = None
    searched_judges: list[str] = []
    """The tuned judges whose prompt a search wrote from labels of this sample."""


def describe_run(evidence: Evidence) -> RunFacts:
    settings, config = evidence.settings, evidence.settings.judge_calibration
    origins = Counter(
        answer.blindness
        for by_item in evidence.answers.values()
        for answers in by_item.values()
        for answer in answers
    )
    searched: dict[str, Any] = {"searched_judges": evidence.searched_judges}
    return RunFacts(
        study=settings.annotation_task_name,
        description=settings.task_description,
        number=evidence.run_number,
        version=version("blindcal"),
        started_at=evidence.started_at.isoformat(timespec="seconds"),
        built_at=evidence.built_at.isoformat(timespec="seconds"),
        interim=evidence.interim,
        data_hash=evidence.data_hash,
        canary=evidence.canary,
        item_count=len(evidence.items),
        group_key=settings.item_properties.group_key,
        response_keys=settings.item_properties.response_keys,
        sample=_describe_sample(evidence),
        gold=_describe_gold(evidence),
        inconsistent_pairs=config.pairwise.inconsistent,
        epsilon=config.alt_test.epsilon,
        # Each is given again, so that those left at their default are in the JSON too.
        requirements=Requirements(**dict(config.requirements)),
        judges={
            judge.name: JudgeIdentity(
                **judge.provenance.set_fields,
                fingerprint=judge.fingerprint,
                recorded=judge.recorded,
                missing_calls=judge.missing_calls,
            )
            for judge in evidence.judges
        },
        seal=HoldoutUse(items=evidence.holdout.items, openings=evidence.holdout.openings),
        tuned_judges=evidence.tuned_judges,
        dropped_judges=evidence.dropped_judges,
        blinding=describe_blinding(blind=origins["blind"], imported=origins["imported"]),
        exposures=[
            Disclosed(
                person=seen.person,
                what=seen.what,
                first_at=seen.first_at.isoformat(timespec="seconds"),
            )
            for seen in evidence.exposures
        ],
        warnings=list(run_caveats(evidence)),
        practice=_describe_practice(evidence),
        **(searched if evidence.searched_judges else {}),
    )


def _describe_practice(evidence: Evidence) -> PracticeUse | None:
    practice = evidence.practice
    if not (practice.items or practice.left_out):
        return None
    given = (answers for by_item in evidence.answers.values() for answers in by_item.values())
    raters = {each.rater for answers in given for each in answers if each.blindness == "blind"}
    return PracticeUse(
        items=practice.items, left_out=practice.left_out, raters=len(raters & practice.raters)
    )


def describe_blinding(*, blind: int, imported: int) -> Blinding:
    """From the number of labels of each origin."""
    if imported and not blind:
        return Blinding(status="unverified", enforced=[], not_ruled_out=[IMPORTED_IN_SIGHT])
    if imported:
        doubts = [IMPORTED_IN_SIGHT, *NOT_RULED_OUT]
        return Blinding(status="partly", enforced=ENFORCED, not_ruled_out=doubts)
    return Blinding(status="enforced", enforced=ENFORCED, not_ruled_out=NOT_RULED_OUT)


def _describe_sample(evidence: Evidence) -> SampleDescription:
    config, sample = evidence.settings.judge_calibration, evidence.sample
    design, size = config.design, sum(item.stratum is not None for item in evidence.items)
    by = verbatim(design.stratify_by) if design.stratify_by else BY_VERDICT
    strategy = "all" if size == len(evidence.items) else sample.strategy
    inputs = _count_whole_inputs(evidence) if strategy in SAMPLES_OF_INPUTS else {}
    description = (SAMPLES_OF_INPUTS if inputs else SAMPLES)[strategy](
        **inputs,
        size=size,
        items=ITEMS(count=len(evidence.items)),
        seed=design.seed,
        by=OVERSAMPLED(by=by) if design.oversample else by,
    )
    if sample.top_ups:
        is_late = any(each.after_results for each in sample.top_ups)
        description = (TOPPED_UP_AFTER if is_late else TOPPED_UP_BEFORE)(
            sample=description, sizes=[f"{each.before:,}" for each in sample.top_ups]
        )
    return SampleDescription(
        strategy=sample.strategy,
        size=size,
        strata=len(sample.strata),
        seed=design.seed if sample.strategy not in ("all", "imported") else None,
        sample_only=config.sample_only,
        overlap=config.human.overlap,
        top_ups=sample.top_ups,
        description=description,
    )


def _count_whole_inputs(evidence: Evidence) -> dict[str, int]:
    """Empty if items were drawn one by one, as earlier releases drew even shared inputs."""
    items = evidence.items
    groups = InputGroups.of(evidence.settings.item_properties, ((i.key, i.fields) for i in items))
    if not groups.are_shared:
        return {}
    drawn, left = set[str](), set[str]()
    for item in items:
        is_drawn = item.stratum is not None or item.is_example
        (drawn if is_drawn else left).add(groups.input_of[item.key])
    return {} if drawn & left else {"drawn": len(drawn), "inputs": len(drawn | left)}


def _describe_gold(evidence: Evidence) -> GoldDescription:
    human = evidence.settings.judge_calibration.human
    rule = GOLD_RATER(rater=human.gold_rater) if human.gold_rater else GOLD_RULES[human.gold]
    if human.gold == "majority" and not all(s.has_majority for s in evidence.settings.schemes):
        rule = BUT_SPANS(rule=rule)
    if any(evidence.adjudications.values()):
        rule = ADJUDICATED(rule=rule)
    return GoldDescription(rule=human.gold, rater=human.gold_rater, description=rule)
