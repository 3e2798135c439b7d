"""The last step's controls: which items people label, and what a judge must achieve."""

from dataclasses import dataclass

from blindcal.config.rules import RuleSet
from blindcal.config.sampling import Sampling
from blindcal.config.settings import (
    CalibrationSettings,
    Human,
    JudgeCalibration,
    Requirements,
)
from blindcal.messages import message
from blindcal.web.wizard.controls import Choice, Control, Lines, Pairs, Switch, bind, column_choice
from blindcal.web.wizard.document import CALIBRATION, Document, get
from blindcal.web.wizard.steps.base import NO_COLUMN, Card
from blindcal.web.wizard.uploads import LABELS
from blindcal.web.wizard.wording import HUMAN, REQUIREMENTS, SAMPLING

ALREADY_LABELLED = "labelled"

STRATEGIES = {
    "random": message("option_random", "A random sample"),
    "stratified": message("option_stratified", "A stratified sample"),
    "all": message("option_all", "Every item"),
    "spot_check": message(
        "option_spot_check", "A spot check: flagged items, and a share of the rest"
    ),
}
SAMPLE_ONLY = Switch(
    "sample_only",
    message("field_sample_only", "Judge only the sample"),
    message(
        "hint_sample_only",
        "Costs far less, and measures agreement just as well. The other items get no verdict.",
    ),
)
OVERSAMPLE = Switch(
    "oversample",
    message("field_oversample", "Oversample rare verdicts"),
    message(
        "hint_oversample",
        "Draws as many items from each stratum, so that a rare label is measured too. Figures are "
        "weighted back, but no confidence threshold can then be verified.",
    ),
)
EARLY_STOPPING = Switch(
    "early_stopping",
    message("field_early_stopping", "Tell me when I can stop labelling"),
    message(
        "hint_early_stopping",
        "A clearly good or bad judge then needs far fewer labels, but the intervals are wider.",
    ),
)
AUTO_ACCEPT = (
    Control("threshold", message("field_threshold", "Auto-accept verdicts from this confidence")),
    Control(
        "max_error",
        message("field_max_error", "Error rate to verify"),
        message("hint_max_error", "The report finds a confidence that stays below this rate."),
    ),
)
DRAWING = (
    Control(
        "test_share",
        message("field_test_share", "Share for a held-out test set"),
        message(
            "hint_test_share",
            "If you plan to improve the prompt, enter a share such as 0.3, to keep that part of "
            "the sample unseen for a fair final test.",
        ),
    ),
    Control(
        "spot_share",
        message("field_spot_share", "Share of unflagged items"),
        message("hint_spot_share", "For a spot check. From 0 to 1."),
    ),
    Control(
        "seed",
        message("field_seed", "Seed"),
        message("hint_seed", "The same seed draws the same sample."),
    ),
    Control(
        "from_run",
        message("field_from_run", "Keep the sample of an earlier run"),
        message("hint_from_run", "The number of that run in this study."),
    ),
    OVERSAMPLE,
    Switch("fresh", message("field_fresh", "Leave out the items of this study's earlier samples")),
)
PEOPLE = (
    Control(
        "num_raters",
        message("field_num_raters", "People per item"),
        message("hint_num_raters", "Two or more show human–human agreement."),
    ),
    Control(
        "overlap",
        message("field_overlap", "Share of items that all of those people label"),
        message("hint_overlap", "From 0 to 1. One person labels the other items."),
    ),
    Choice(
        "gold",
        message("field_gold", "Human label"),
        options={
            "single": message("option_single", "One person's label"),
            "majority": message("option_majority", "The majority label"),
        },
    ),
    Control(
        "gold_rater",
        message("field_gold_rater", "Whose label counts"),
        message("hint_gold_rater", "Leave it empty for whoever labels the item first."),
    ),
    Switch(
        "carry_over",
        message("field_carry_over", "Count labels that were given before a question was reworded"),
    ),
)
SUBSET = (
    Control(
        "max_items",
        message("field_max_items", "Use at most this many items"),
        message("hint_max_items", "A random subset. Leave it empty for all."),
    ),
    Control(
        "fraction",
        message("field_fraction", "Use this share of the items"),
        message("hint_fraction", "From 0 to 1. Leave it empty for all."),
    ),
)
KAPPA = Control(
    "min_kappa",
    message("field_min_kappa", "Minimum kappa"),
    message("hint_min_kappa", "Agreement with people: 0 is chance and 1 is perfect."),
)
OTHER_REQUIREMENTS = (
    Control(
        "min_f1",
        message("field_min_f1", "Minimum F1"),
        message("hint_min_f1", "Used instead of kappa, for several labels or for spans."),
    ),
    Control(
        "min_coverage",
        message("field_min_coverage", "Minimum coverage"),
        message("hint_min_coverage", "The share of items with a verdict, from 0 to 1."),
    ),
    Control("max_let_through", message("field_max_let_through", "Maximum share of false passes")),
    Control(
        "max_flip_rate",
        message("field_max_flip_rate", "Maximum share of pairs that change on a swap"),
    ),
    Control("min_accuracy", message("field_min_accuracy", "Minimum accuracy")),
    Control(
        "min_auroc",
        message("field_min_auroc", "Minimum AUROC"),
        message(
            "hint_min_auroc", "For a judge that gives a score: 0.5 is chance and 1 is perfect."
        ),
    ),
    Pairs(
        "min_recall",
        message("field_min_recall", "Minimum recall"),
        message("hint_min_recall", "One label on each line, such as rude = 0.8."),
        rows=2,
    ),
)


class Strategy(Choice):
    """Also offers the absence of a design, under which uploaded labels are the sample."""

    def shown(self, document: Document) -> str:
        design = get(document, SAMPLING)
        if LABELS.paths(document) and (design is None or [*design] == [EARLY_STOPPING.key]):
            return ALREADY_LABELLED
        return str(super().shown(document))


@dataclass(frozen=True)
class SampleSize(Control):
    """The default is shown as the number that it comes to, which is less in a small file."""

    available: int = 0

    def shown(self, document: Document) -> str:
        shown = str(super().shown(document))
        is_cut = shown == str(self.default) and 0 < self.available < self.default
        return str(self.available) if is_cut else shown


def sample_card(document: Document, columns: dict[str, str], row_count: int) -> Card:
    labelled = {ALREADY_LABELLED: message("option_labelled", "The items that have labels")}
    strategies = (labelled if LABELS.paths(document) else {}) | STRATEGIES
    size, strategy, stratify_by, held_out, *drawing = bind(
        Sampling,
        SAMPLING,
        SampleSize(
            "sample_size",
            message("field_sample_size", "Items for people to label"),
            message("hint_sample_size", "More items give a more precise result."),
            available=row_count,
        ),
        Strategy("strategy", message("field_strategy", "Kind of sample"), options=strategies),
        column_choice(
            "stratify_by",
            message("field_stratify_by", "Stratify by"),
            {"": message("option_first_verdict", "The first judge's verdict")} | columns,
            message("hint_stratify_by", "For a stratified sample."),
        ),
        *DRAWING,
    )
    sample_only, *subset = bind(JudgeCalibration, CALIBRATION, SAMPLE_ONLY, *SUBSET)
    raters, *people = bind(Human, HUMAN, *PEOPLE)
    early = bind(Sampling, SAMPLING, EARLY_STOPPING)
    folded = [strategy, stratify_by, *drawing, *people, *subset]
    return Card([size, raters, held_out, sample_only, *early], folded)


def requirement_controls() -> list[Control]:
    auto_accept = bind(CalibrationSettings, (*CALIBRATION, "calibration"), *AUTO_ACCEPT)
    return bind(Requirements, REQUIREMENTS, KAPPA, *OTHER_REQUIREMENTS) + auto_accept


def rule_controls(columns: dict[str, str]) -> list[Control]:
    columns = NO_COLUMN | columns
    return bind(
        RuleSet,
        (*CALIBRATION, "rules"),
        Lines(
            "required",
            message("field_required", "Required points"),
            message("hint_required", "One on each line. Put | between different ways to say it."),
        ),
        Lines(
            "forbidden",
            message("field_forbidden", "Forbidden phrases"),
            message("hint_forbidden", "One on each line. Letter case is ignored."),
        ),
        Control("max_length", message("field_max_length", "Longest answer, in characters")),
        column_choice(
            "required_key",
            message("field_required_key", "Each item's required points"),
            columns,
            message("hint_required_key", "A column whose cells look like “a|b; c”."),
        ),
        column_choice(
            "forbidden_key",
            message("field_forbidden_key", "Each item's forbidden phrases"),
            columns,
        ),
        column_choice(
            "max_length_key", message("field_max_length_key", "Each item's length limit"), columns
        ),
    )
