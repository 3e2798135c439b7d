"""A judge's standing on one question. Reports, pages, the API, exports and the gate all use it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from blindcal.analysis.findings import Performance
from blindcal.analysis.provenance import RunFacts
from blindcal.analysis.sections import Section
from blindcal.config.settings import Requirements
from blindcal.decisions.requirements import WORST_FIRST, RequirementsResult, Result, hold_against
from blindcal.messages import Message, message

Doubt = Literal["stale", "sealed", "examples"]
StandingStatus = Result | Literal["stale"]

ON_HOLDOUT = message("reason_on_holdout", "On the sealed items: {reason}")
WITHHELD: dict[Doubt, Message] = {
    "stale": message(
        "pass_withheld_stale",
        "It passes on these replies, but the model that gave them has changed since.",
    ),
    "sealed": message(
        "pass_withheld_holdout",
        "It passes on the open items. Open the seal for this version to confirm it.",
    ),
    "examples": message(
        "pass_withheld_examples",
        "It passes once the items picked as its examples are left out, and those are the hard "
        "ones. Confirm it on a fresh blind sample.",
    ),
}


class JudgeVerdict(RequirementsResult):
    withheld: Doubt | None = None
    """Why figures that meet the requirements are no pass."""


@dataclass(frozen=True)
class Standing:
    verdict: JudgeVerdict
    """What the figures say. `report.json` holds this, and has no status for stale."""
    change: Message | None
    """How the judge's model has changed since it gave those replies."""

    @property
    def status(self) -> StandingStatus:
        return "stale" if self.change else self.verdict.status

    @property
    def reason(self) -> Message:
        return self.change or self.verdict.reasons[0]


Standings = dict[tuple[str, str], Standing]
"""By the names of the question and the judge."""


def standing_of(
    judge: Performance,
    holdout: Performance | None,
    section: Section,
    run: RunFacts,
    required: Requirements | None = None,
    change: Message | None = None,
) -> Standing:
    """The holdout decides once it is opened. A pass that the figures cannot vouch for is withheld.

    `required` replaces the run's own requirements. `change` is one found since the report.
    """
    required, change = required or run.requirements, change or judge.basis.stale
    doubts: dict[Doubt, object] = {"stale": change}
    if holdout and not run.interim:
        result = hold_against(required, section, holdout)
        reasons = [ON_HOLDOUT(reason=each) for each in result.reasons]
    else:
        result = hold_against(required, section, judge)
        reasons = result.reasons
        doubts |= {"sealed": run.seal.items, "examples": judge.basis.examples}
    doubt = next((each for each in doubts if doubts[each] and result.status == "pass"), None)
    verdict = JudgeVerdict(
        status="inconclusive" if doubt else result.status,
        reasons=[WITHHELD[doubt], *reasons] if doubt else reasons,
        labels_needed=result.labels_needed,
        withheld=doubt,
    )
    return Standing(verdict, change)


def worst(statuses: Iterable[StandingStatus]) -> StandingStatus:
    return min(statuses, key=("stale", *WORST_FIRST).index, default="inconclusive")
