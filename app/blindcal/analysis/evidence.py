"""Everything that a report is computed from, as plain values."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Any, Literal

from pydantic import ConfigDict, JsonValue

from blindcal.analysis.base import Finding
from blindcal.analysis.juries.fit import JuryFit
from blindcal.config.judges import Price
from blindcal.config.scores import Scoring
from blindcal.config.settings import Settings
from blindcal.exposure.sights import Seen
from blindcal.files.table import as_number
from blindcal.items.content import Content
from blindcal.messages import Message
from blindcal.sampling.design import TopUp
from blindcal.sampling.holdout_state import HoldoutState
from blindcal.schemes.votes import Verdict, Vote
from blindcal.stats.figure import Figure

Blindness = Literal["blind", "unblinded", "imported"]
NOT_LOADED = Content("")
SMALL_SAMPLE = 30
FEWEST_TO_TEST = 5
"""Below this, an interval is mostly pseudo-items: one wrong verdict could fail a good judge."""


@dataclass(frozen=True, slots=True, eq=False)
class ItemFacts:
    key: str
    fields: dict[str, str] = field(default_factory=dict)
    """The item's group, slice and system fields, under the names that the settings use."""
    stratum: str | None = None
    """None for an item outside the sample."""
    content: Content = field(default_factory=lambda: NOT_LOADED)
    """Loaded for sampled items, and for all where there are pairs or rules."""
    in_overlap: bool = True
    """False for a sampled item that wants one label, whatever `num_raters` is."""
    is_example: bool = False
    """It was sampled, and then left the sample to be an example in a prompt."""

    def number(self, column: str) -> float:
        return as_number(self.fields[column])


@dataclass(frozen=True, slots=True)
class HumanAnswer:
    """The label that counts for one person, item and question."""

    rater: str
    value: Any
    blindness: Blindness = "blind"
    seconds: float | None = None
    revised: bool = False
    """Its author changed it once no longer blind. `value` is the blind one."""
    carried: bool = False
    """It was given under an earlier wording."""
    order: str = ""
    """How a pair was shown to them, if that was here: `ab` or `ba`."""


@dataclass(frozen=True, slots=True)
class DoubtFacts:
    """A human label that was sent to adjudication after someone had seen a verdict on it."""

    earlier: HumanAnswer | None = None
    """The adjudicated label from before it was sent."""
    is_decided: bool = False
    """By a blind adjudicator, whose label is among the evidence's adjudications."""
    unblinded: HumanAnswer | None = None
    """The decision of someone who had seen the verdict. No figure may use it."""


class JudgeProvenance(Finding):
    """How a judge was called and what served it. No key and no address."""

    model_config = ConfigDict(extra="allow")  # a kind of judge may add facts of its own

    k: int | None = None
    endpoint_type: str | None = None
    model: str | None = None
    prompt: str | None = None
    messages: list[dict[str, JsonValue]] | None = None
    extra_body_keys: list[str] = []
    function: str | None = None
    members: list[str] = []
    """The judges of a jury."""
    extra_columns: list[str] = []
    """Those that the judge is given, and people do not see."""
    withheld_columns: list[str] = []
    """Those that people see, and the judge is not given."""
    items_with_images_sent: int = 0
    """Items with images, of which the judge is sent every one."""
    items_with_images_withheld: int = 0
    """Items with an image that people see, and the judge is not sent."""
    temperature: float | None = None
    max_tokens: int | None = None
    think: bool | str | None = None
    served_models: dict[str, int] = {}
    """How many replies each model gave."""
    input_tokens: int | None = None
    output_tokens: int | None = None
    first_reply_at: str | None = None
    last_reply_at: str | None = None
    replies_without_schema: int = 0
    replies_after_move: int = 0
    """From a new address, which was said to serve the same model."""


@dataclass(frozen=True)
class QuestionUsage:
    """What a judge's stored replies to one question took. A vote takes one call, or more."""

    votes: int
    calls: int
    metered_votes: int
    """Those whose every call has token counts. The tokens are theirs."""
    input_tokens: int
    output_tokens: int
    median_seconds: float | None


@dataclass(frozen=True, eq=False)
class JudgeFacts:
    name: str
    fingerprint: str
    verdicts: dict[str, dict[str, Verdict]]
    """By scheme name, then item key. An item with no reply at all has no entry."""
    recorded: bool = False
    missing_calls: int = 0
    """Calls that the admin chose to go on without."""
    replies: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    """For sampled items only, keyed as `verdicts`: the text behind each vote."""
    provenance: JudgeProvenance = field(default_factory=JudgeProvenance)
    stale: Message | None = None
    """How its model is known to have changed since it gave these replies."""
    scoring: Scoring | None = None
    frozen_thresholds: dict[str, float | None] = field(default_factory=dict)
    """By scheme name: what `auto` gave on other labels, to be used here and not fitted again."""
    members: tuple["JudgeFacts", ...] = ()
    """A jury's, less any that were dropped. A jury has no `verdicts` of its own."""
    frozen_fits: dict[str, JuryFit | None] = field(default_factory=dict)
    """Like `frozen_thresholds`, for a jury's weights."""
    usage: dict[str, QuestionUsage] = field(default_factory=dict)
    """By scheme name. Like `price` and `reduce`, it is there only for a report."""
    price: Price | None = None
    reduce: Callable[[str, str, list[Vote]], Verdict] | None = None
    """Its verdict from other votes, given the scheme's name and the item's key."""

    @property
    def is_jury(self) -> bool:
        return bool(self.provenance.members)

    @property
    def may_be_partial(self) -> bool:
        """Files of verdicts may cover only a part of the data."""
        return self.recorded or (bool(self.members) and all(m.recorded for m in self.members))

    def frozen_at(
        self, scheme: str, threshold: float | None, fit: JuryFit | None = None
    ) -> "JudgeFacts":
        return replace(self, frozen_thresholds={scheme: threshold}, frozen_fits={scheme: fit})


def with_members(judges: list[JudgeFacts]) -> list[JudgeFacts]:
    """Gives each jury its members."""
    return [
        replace(judge, members=tuple(j for j in judges if j.name in judge.provenance.members))
        if judge.is_jury
        else judge
        for judge in judges
    ]


@dataclass(frozen=True)
class SampleFacts:
    strategy: Literal["random", "stratified", "all", "spot_check", "imported"]
    strata: dict[str, int]
    """How many of all the items each stratum holds. An unstratified sample has one stratum."""
    stratified_on: tuple[str, str] | None = None
    """The fingerprint and scheme name of the verdicts that form the strata, if verdicts do."""
    frame: dict[str, str] = field(default_factory=dict)
    """The stratum of every item, sampled or not, by its key."""
    top_ups: list[TopUp] = field(default_factory=list)


@dataclass(frozen=True)
class PracticeFacts:
    items: int = 0
    left_out: int = 0
    """The items of the data that the evidence lacks, because they are practice items."""
    raters: frozenset[str] = frozenset()
    """Those who have answered a practice item."""


@dataclass(frozen=True)
class Baseline:
    """A judge's accuracy at the study's last full calibration."""

    run_number: int
    accuracy: Figure
    threshold: float | None = None
    """The one that its scores were cut at, with `positive` at or above it."""
    positive: str | None = None
    fit: JuryFit | None = None
    """A jury's."""


@dataclass(frozen=True)
class Evidence:
    settings: Settings
    run_number: int
    data_hash: str
    started_at: datetime
    built_at: datetime
    interim: bool
    """Labelling is still open."""
    items: list[ItemFacts]
    """Every item of the run, in file order. With `sample_only`, judges saw only the sample."""
    sample: SampleFacts
    answers: dict[str, dict[str, list[HumanAnswer]]]
    """By scheme name, then the key of a sampled item; the earliest rater comes first."""
    judges: list[JudgeFacts]
    exposures: list[Seen] = field(default_factory=list)
    dropped_judges: list[str] = field(default_factory=list)
    adjudications: dict[str, dict[str, HumanAnswer]] = field(default_factory=dict)
    """By scheme name, then item key."""
    doubts: dict[str, dict[str, DoubtFacts]] = field(default_factory=dict)
    """By scheme name, then item key."""
    skips: Counter[str] = field(default_factory=Counter)
    """How many people skipped each sampled item, by its key."""
    imported_unblinded: Counter[str] = field(default_factory=Counter)
    """By question: how many imported labels were made beside a verdict, and so are left out."""
    earlier: dict[tuple[str, str], Baseline] = field(default_factory=dict)
    """Like `baselines`, but in any run that has a score. No figure rests on it."""
    baselines: dict[tuple[str, str], Baseline] = field(default_factory=dict)
    """For a spot check, by scheme and judge name."""
    canary: str = ""
    holdout: HoldoutState = field(default_factory=HoldoutState)
    """The evidence holds nothing else of the held-out items."""
    tuned_judges: list[str] = field(default_factory=list)
    """Those that were written after someone had seen results on items of this sample."""
    searched_judges: list[str] = field(default_factory=list)
    """Those of the tuned judges whose prompt a search wrote."""
    practice: PracticeFacts = field(default_factory=PracticeFacts)

    @property
    def single_judges(self) -> list[JudgeFacts]:
        """Without the juries, which are no independent raters."""
        return [judge for judge in self.judges if not judge.is_jury]

    @cached_property
    def example_count(self) -> int:
        return sum(item.is_example for item in self.items)

    @cached_property
    def broken_rules(self) -> dict[str, list[list[Message]]]:
        """By item key, what is wrong with each of its texts. Empty where there are no rules."""
        rules = self.settings.judge_calibration.rules
        formats = self.settings.item_properties.part_formats
        checked = self.items if rules.is_set else []
        return {item.key: rules.broken_by(item.content, item.fields, formats) for item in checked}
