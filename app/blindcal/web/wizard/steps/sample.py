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
from blindcal.web.wizard.controls import Choice, Control, Lines, Switch, bind
from blindcal.web.wizard.document import CALIBRATION, Document, get, put
from blindcal.web.wizard.steps.base import Card, Step
from blindcal.web.wizard.steps.data import DataStep
from blindcal.web.wizard.uploads import LABELS

SAMPLING = (*CALIBRATION, "sampling")
ALREADY_LABELLED = "labelled"

STRATEGIES = {
    "random": "A random sample",
    "stratified": "A stratified sample",
    "all": "Every item",
    "spot_check": "A spot check: flagged items, and a share of the rest",
}
SAMPLE_ONLY = Switch(
    "sample_only",
    "Judge only the sample",
    "Costs far less, and measures agreement just as well. The other items get no verdict.",
)
OVERSAMPLE = Switch(
    "oversample",
    "Oversample rare verdicts",
    "Draws as many items from each stratum, so that a rare label is measured too. Figures are "
    "weighted back, but no confidence threshold can then be certified.",
)
ACTING_ALONE = (
    Control("threshold", "Accept verdicts from this confidence", "From 0 to 1."),
    Control(
        "max_error", "Error rate to certify", "The report finds the confidence that keeps to it."
    ),
)
USUAL_SIZES = (50, 100, 200, 400)
PEOPLE = (
    Control("num_raters", "Labels per item", "Two or more show how well people agree."),
    Control("overlap", "Share of items that get them all", "Up to 1. The other items get one."),
    Choice(
        "gold",
        "Reference answer",
        options={"single": "One person's label", "majority": "The most-voted label"},
    ),
    Control("gold_rater", "Whose label counts", "Empty: whoever labels the item first."),
)
SUBSET = (
    Control("max_items", "Use at most this many items", "A random subset. Empty: all."),
    Control("fraction", "Use this share of the items", "From 0 to 1. Empty: all."),
)
KAPPA = Control(
    "min_kappa", "Least kappa", "Agreement with people: 0 is chance and 1 is perfect. Empty: any."
)
OTHER_REQUIREMENTS = (
    Control("min_f1", "Least F1", "In kappa's place, for several labels or spans. Empty: any."),
    Control("min_coverage", "Least coverage", "The share of items with a verdict. Empty: any."),
    Control("max_let_through", "Most failures let through", "From 0 to 1. Empty: any."),
    Control("max_flip_rate", "Most pairs that flip on a swap", "From 0 to 1. Empty: any."),
    Control("min_accuracy", "Least accuracy", "From 0 to 1. Empty: any."),
)


class Strategy(Choice):
    """Also offers the absence of a design, under which uploaded labels are the sample."""

    def shown(self, document: Document) -> str:
        if LABELS.paths(document) and get(document, SAMPLING) is None:
            return ALREADY_LABELLED
        return str(super().shown(document))


class SampleStep(Step):
    slug = "sample"
    title = "Sample"
    files = (LABELS,)
    rules = (CALIBRATION, SAMPLING, (*CALIBRATION, "human"))

    def sections(self) -> list[Card]:
        strata = {"": "The first judge's verdict"} | DataStep(self.document, self.services).columns
        labelled = {ALREADY_LABELLED: "The items that have labels"}
        strategies = (labelled if LABELS.paths(self.document) else {}) | STRATEGIES
        strategy, size, *drawing = bind(
            Sampling,
            SAMPLING,
            Strategy("strategy", "People label", options=strategies),
            Control("sample_size", "Sample size", "More items give narrower intervals."),
            Choice("stratify_by", "Stratify by", "For a stratified sample.", options=strata),
            OVERSAMPLE,
            Control(
                "test_share",
                "Share to seal",
                "A test set, for when you will tune the prompt. 0 is none.",
            ),
            Control("spot_share", "Share of unflagged items", "For a spot check. Up to 1."),
            Control("seed", "Seed", "The same seed draws the same sample."),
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
                [*others, *bind(CalibrationSettings, (*CALIBRATION, "calibration"), *ACTING_ALONE)],
            ),
            Card([], self._rule_controls()),
        ]

    def mapping(self) -> list[Control]:
        return LABELS.mapping(
            self.document, self.services.files, (*CALIBRATION, "human", "columns")
        )

    def _rule_controls(self) -> list[Control]:
        columns = {"": "None"} | DataStep(self.document, self.services).columns
        return bind(
            RuleSet,
            (*CALIBRATION, "rules"),
            Lines("required", "Required points", "One a line, with | between its phrasings."),
            Lines("forbidden", "Forbidden phrases", "One a line. Letter case is ignored."),
            Control("max_length", "Longest answer, in characters", "Empty: any."),
            Choice(
                "required_key",
                "Each item's required points",
                "A column of “a|b; c”.",
                options=columns,
            ),
            Choice("forbidden_key", "Each item's forbidden phrases", options=columns),
            Choice("max_length_key", "Each item's length cap", options=columns),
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
