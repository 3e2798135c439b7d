"""The last step: how much people label, and everything else that has a good default."""

from werkzeug.datastructures import FileStorage, MultiDict

from blindcal.messages import message
from blindcal.web.wizard import sample
from blindcal.web.wizard.controls import Control
from blindcal.web.wizard.document import CALIBRATION, get, put
from blindcal.web.wizard.limits import MODELS
from blindcal.web.wizard.planner import Planner
from blindcal.web.wizard.steps.base import Card, Step
from blindcal.web.wizard.uploads import LABELS
from blindcal.web.wizard.wording import HUMAN, SAMPLING

USUAL_SIZES = (50, 100, 200, 400)


class ReviewStep(Step):
    slug = "review"
    title = message("step_review", "Start")
    files = (LABELS,)

    def sections(self) -> list[Card]:
        return [
            sample.sample_card(self.document, self.columns, sum(p.row_count for p in self.peeks)),
            Card([], sample.requirement_controls()),
            Card([], sample.rule_controls(self.columns)),
        ]

    @property
    def idle_keys(self) -> list[str]:
        """Of the controls to leave out: without calls, judging only the sample saves nothing."""
        key = sample.SAMPLE_ONLY.key
        is_offered = get(self.document, MODELS) or get(self.document, (*CALIBRATION, key))
        return [] if is_offered else [key]

    def mapping(self) -> list[Control]:
        return LABELS.mapping(self.document, self.services.files, (*HUMAN, "columns"))

    def precision(self) -> dict[int, dict[str, float]]:
        """The margins that the usual sizes give, and the chosen one."""
        from blindcal.stats.planning import margins_at  # NumPy is slow to load

        typed = str(get(self.document, (*SAMPLING, "sample_size"), ""))
        chosen = [int(typed)] if typed.isdecimal() and 10 <= float(typed) <= 10**6 else []
        return {size: margins_at(size) for size in sorted({*USUAL_SIZES, *chosen})}

    @property
    def planner(self) -> Planner:
        return Planner(self.set_aside)

    def read(self, form: MultiDict[str, str], uploads: MultiDict[str, FileStorage]) -> None:
        super().read(form, uploads)
        self.planner.read(form)
        # The size and the seed come along with this choice, and must not bring a design back.
        if form.get("sampling-strategy") == sample.ALREADY_LABELLED:
            key = sample.EARLY_STOPPING.key
            stops_early = get(self.document, (*SAMPLING, key))
            put(self.document, SAMPLING, {key: True} if stops_early else None)

    def act(self, verb: str, subject: str) -> None:
        if verb == "sample-only":
            put(self.document, (*CALIBRATION, "sample_only"), True)
        elif verb == "sample-size":
            put(self.document, (*SAMPLING, "sample_size"), subject)
        elif verb == "majority":
            put(self.document, (*HUMAN, "gold"), "majority")
        elif verb == "carry-over":
            put(self.document, (*HUMAN, "carry_over"), subject == "yes")
        else:
            super().act(verb, subject)
