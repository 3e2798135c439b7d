"""The version of a judge that an admin is working on, and what to do with it next."""

from dataclasses import dataclass
from math import ceil
from typing import Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.decisions.standing import Standing, worst
from blindcal.generation.jobs import job_named
from blindcal.generation.models import Job
from blindcal.messages import Message
from blindcal.report.models import StoredReport
from blindcal.runs.coverage import has_unused_items, unjudged_items
from blindcal.runs.models import Phase, Run
from blindcal.sampling import holdout
from blindcal.sampling.holdout_state import HoldoutState
from blindcal.tuning.lineage import lineage_of
from blindcal.tuning.prompt_text import has_texts
from blindcal.tuning.successors import can_top_up
from blindcal.tuning.versions import Version

Step = Literal["recalibrate", "finish", "edit", "confirm", "apply", "monitor"]


@dataclass(frozen=True)
class ChosenVersion:
    run: Run
    job: Job
    results: list[Version]
    """One for each question."""
    holdout: HoldoutState
    has_unused_items: bool
    unjudged_items: int
    run_to_edit: int
    """Its own, or the later one in which its replies were read again."""
    later_run: Run | None
    """The one whose judges have taken this version's place, if any."""

    @property
    def standing(self) -> Standing:
        return worst(each.verdict.standing for each in self.results)

    @property
    def is_tuned(self) -> bool:
        has_examples = any(each.result.basis.examples for each in self.results)
        return has_examples or self.job.name in self.results[0].run.tuned_judges

    @property
    def is_tested(self) -> bool:
        """On the held-out set."""
        return all(each.result.sealed for each in self.results)

    @property
    def holdout_disputes(self) -> list[Message]:
        tested = (each.result.sealed for each in self.results)
        return [each.disputes for each in tested if each and each.disputes]

    @property
    def items_to_add(self) -> int:
        """To the sample, so that its held-out share may decide an inconclusive test. Else 0."""
        if not self.is_tested or self.standing != "inconclusive":
            return 0
        design = self.run.settings.judge_calibration.design
        more = max(each.verdict.labels_needed or 0 for each in self.results)
        return ceil(more / design.test_share) if design.test_share else 0

    @property
    def can_replace_holdout(self) -> bool:
        return can_top_up(self.run)

    @property
    def has_items_to_judge(self) -> bool:
        return self.run.needs_calls_for(self.job.judge) and self.unjudged_items > 0

    @property
    def next_step(self) -> Step:
        if any(each.result.basis.stale for each in self.results):
            return "recalibrate"
        if not self.run.is_closed:
            return "finish"
        if self.items_to_add:
            return "confirm"
        verdicts = [each.verdict for each in self.results]
        if not all(each.status == "pass" or each.withheld for each in verdicts):
            return "edit"
        if self.standing != "pass" or (self.is_tuned and not self.is_tested):
            return "confirm"
        return "apply" if self.has_items_to_judge else "monitor"


def choose(
    session: Session, found: list[Version], run_id: int | None, judge: str | None
) -> ChosenVersion:
    """The one asked for, or else the best judge of the newest full calibration."""
    asked = [each for each in found if each.run_id == run_id and judge in (None, each.judge)]
    newest = max(asked or found, key=lambda each: (not each.result.spot_check, each.run_id))
    name = judge if asked and judge else newest.question.by_merit[0][0]
    run = session.get_one(Run, newest.run_id)
    job = job_named(session, run.id, name)
    lineage = lineage_of(session, run, name) if has_texts(job.judge) else None
    read_again = lineage.read_again if lineage else None
    return ChosenVersion(
        run,
        job,
        [each for each in found if (each.run_id, each.judge) == (run.id, name)],
        holdout.state_of(session, run.study_id, run.sample_id),
        has_unused_items(session, run),
        unjudged_items(session, run),
        read_again.run.id if read_again else run.id,
        lineage.newest_run if lineage and lineage.is_replaced(lineage.chosen) else None,
    )


def unreported_versions(session: Session, study_id: int) -> list[Run]:
    """The runs that are trying a new prompt, and have no report yet."""
    reported = select(StoredReport.run_id).filter_by(study_id=study_id)
    runs = select(Run).where(Run.study_id == study_id, Run.parent_id.is_not(None))
    runs = runs.where(Run.id.not_in(reported), Run.phase != Phase.SETUP)
    return list(session.scalars(runs.order_by(Run.id)))
