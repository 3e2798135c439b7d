"""Which items people label, and what a judge must achieve."""

from werkzeug.datastructures import FileStorage, MultiDict

from blindcal.config.rules import RuleSet
from blindcal.config.settings import (
    CalibrationSettings,
    Human,
    JudgeCalibration,
    Requirements,
    Sampling,
)
from blindcal.messages import message
from blindcal.web.wizard.controls import Choice, Control, Lines, Switch, bind
from blindcal.web.wizard.document import CALIBRATION, Document, get, put
from blindcal.web.wizard.steps.base import Card, Step
from blindcal.web.wizard.steps.data import NO_COLUMN, DataStep
from blindcal.web.wizard.uploads import LABELS

SAMPLING = (*CALIBRATION, "sampling")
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
AUTO_ACCEPT = (
    Control("threshold", message("field_threshold", "Accept verdicts from this confidence")),
    Control(
        "max_error",
        message("field_max_error", "Error rate to verify"),
        message("hint_max_error", "The report finds the confidence that keeps to it."),
    ),
)
USUAL_SIZES = (50, 100, 200, 400)
PEOPLE = (
    Control(
        "num_raters",
        message("field_num_raters", "Labels per item"),
        message("hint_num_raters", "Two or more show how well people agree."),
    ),
    Control(
        "overlap",
        message("field_overlap", "Share of items that get them all"),
        message("hint_overlap", "Up to 1. The other items get one."),
    ),
    Choice(
        "gold",
        message("field_gold", "Reference answer"),
        options={
            "single": message("option_single", "One person's label"),
            "majority": message("option_majority", "The most-voted label"),
        },
    ),
    Control(
        "gold_rater",
        message("field_gold_rater", "Whose label counts"),
        message("hint_gold_rater", "Empty: whoever labels the item first."),
    ),
)
SUBSET = (
    Control(
        "max_items",
        message("field_max_items", "Use at most this many items"),
        message("hint_max_items", "A random subset. Empty: all."),
    ),
    Control(
        "fraction",
        message("field_fraction", "Use this share of the items"),
        message("hint_fraction", "From 0 to 1. Empty: all."),
    ),
)
KAPPA = Control(
    "min_kappa",
    message("field_min_kappa", "Least kappa"),
    message("hint_min_kappa", "Agreement with people: 0 is chance and 1 is perfect. Empty: any."),
)
OTHER_REQUIREMENTS = (
    Control(
        "min_f1",
        message("field_min_f1", "Least F1"),
        message("hint_min_f1", "In kappa's place, for several labels or spans. Empty: any."),
    ),
    Control(
        "min_coverage",
        message("field_min_coverage", "Least coverage"),
        message("hint_min_coverage", "The share of items with a verdict. Empty: any."),
    ),
    Control("max_let_through", message("field_max_let_through", "Most false passes")),
    Control("max_flip_rate", message("field_max_flip_rate", "Most pairs that flip on a swap")),
    Control("min_accuracy", message("field_min_accuracy", "Least accuracy")),
)


class Strategy(Choice):
    """Also offers the absence of a design, under which uploaded labels are the sample."""

    def shown(self, document: Document) -> str:
        if LABELS.paths(document) and get(document, SAMPLING) is None:
            return ALREADY_LABELLED
        return str(super().shown(document))


class SampleStep(Step):
    slug = "sample"
    title = message("step_sample", "Sample")
    files = (LABELS,)
    rules = (CALIBRATION, SAMPLING, (*CALIBRATION, "human"))

    def sections(self) -> list[Card]:
        strata = {"": message("option_first_verdict", "The first judge's verdict")} | DataStep(
            self.document, self.services
        ).columns
        labelled = {ALREADY_LABELLED: message("option_labelled", "The items that have labels")}
        strategies = (labelled if LABELS.paths(self.document) else {}) | STRATEGIES
        strategy, size, *drawing = bind(
            Sampling,
            SAMPLING,
            Strategy("strategy", message("field_strategy", "People label"), options=strategies),
            Control(
                "sample_size",
                message("field_sample_size", "Sample size"),
                message("hint_sample_size", "More items give narrower intervals."),
            ),
            Choice(
                "stratify_by",
                message("field_stratify_by", "Stratify by"),
                message("hint_stratify_by", "For a stratified sample."),
                options=strata,
            ),
            OVERSAMPLE,
            Control(
                "test_share",
                message("field_test_share", "Share to hold out"),
                message(
                    "hint_test_share", "A test set, for when you will tune the prompt. 0 is none."
                ),
            ),
            Control(
                "spot_share",
                message("field_spot_share", "Share of unflagged items"),
                message("hint_spot_share", "For a spot check. Up to 1."),
            ),
            Control(
                "seed",
                message("field_seed", "Seed"),
                message("hint_seed", "The same seed draws the same sample."),
            ),
        )
        sample_only, *subset = bind(JudgeCalibration, CALIBRATION, SAMPLE_ONLY, *SUBSET)
        raters, *people = bind(Human, (*CALIBRATION, "human"), *PEOPLE)
        kappa, *others = bind(
            Requirements, (*CALIBRATION, "requirements"), KAPPA, *OTHER_REQUIREMENTS
        )
        return [
            Card([strategy, size, raters, sample_only], [*people, *drawing, *subset]),
            Card(
                [kappa],
                [*others, *bind(CalibrationSettings, (*CALIBRATION, "calibration"), *AUTO_ACCEPT)],
            ),
            Card([], self._rule_controls()),
        ]

    def mapping(self) -> list[Control]:
        return LABELS.mapping(
            self.document, self.services.files, (*CALIBRATION, "human", "columns")
        )

    def _rule_controls(self) -> list[Control]:
        columns = NO_COLUMN | DataStep(self.document, self.services).columns
        return bind(
            RuleSet,
            (*CALIBRATION, "rules"),
            Lines(
                "required",
                message("field_required", "Required points"),
                message("hint_required", "One a line, with | between its phrasings."),
            ),
            Lines(
                "forbidden",
                message("field_forbidden", "Forbidden phrases"),
                message("hint_forbidden", "One a line. Letter case is ignored."),
            ),
            Control(
                "max_length",
                message("field_max_length", "Longest answer, in characters"),
                message("hint_max_length", "Empty: any."),
            ),
            Choice(
                "required_key",
                message("field_required_key", "Each item's required points"),
                message("hint_required_key", "A column of “a|b; c”."),
                options=columns,
            ),
            Choice(
                "forbidden_key",
                message("field_forbidden_key", "Each item's forbidden phrases"),
                options=columns,
            ),
            Choice(
                "max_length_key",
                message("field_max_length_key", "Each item's length cap"),
                options=columns,
            ),
        )

    def precision(self) -> dict[int, dict[str, float]]:
        """What the usual sizes buy, and the chosen one."""
        from blindcal.stats.planning import margins_at  # SciPy is slow to load

        typed = str(get(self.document, (*SAMPLING, "sample_size"), ""))
        chosen = [int(typed)] if typed.isdecimal() and 10 <= float(typed) <= 10**6 else []
        return {size: margins_at(size) for size in sorted({*USUAL_SIZES, *chosen})}

    def read(self, form: MultiDict[str, str], uploads: MultiDict[str, FileStorage]) -> None:
        super().read(form, uploads)
        # The size and the seed come along with this choice, and must not bring a design back.
        if form.get("sampling-strategy") == ALREADY_LABELLED:
            put(self.document, SAMPLING, None)
