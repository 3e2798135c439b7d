"""What has happened since a report was built, and the verdicts that follow from it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from blindcal.analysis.caveats import STALE, TUNED_WITH_HOLDOUT
from blindcal.analysis.cost import repriced
from blindcal.analysis.provenance import RunFacts
from blindcal.config.judges import Price
from blindcal.decisions.candidate import Candidate, of_a_member
from blindcal.decisions.results import JudgeResult, QuestionResult, RunResult
from blindcal.decisions.standing import verdict_on
from blindcal.messages import Message, message, plural
from blindcal.sampling.holdout_state import HoldoutState

DROP = message(
    "stale_spot_check",
    "The judge did clearly worse in a later spot check (run {run}). Run a full calibration on "
    "new items.",
)
CHANGED = message(
    "stale_batch",
    "The judge erred differently in the batch “{batch}”. Run a full calibration on new items.",
)
CHANGED_HOW = message(
    "stale_batch_how",
    "The judge erred differently in the batch “{batch}”. {direction} Run a full calibration on "
    "new items.",
)
RETIRED = message(
    "caveat_retired_since",
    "The held-out test set was retired after this report was built. Its figures no longer count, "
    "and are left out.",
)
OPENED = plural(
    "caveat_opened_since",
    "By now, the held-out test set has been opened {count:,} time.",
    "By now, the held-out test set has been opened {count:,} times.",
)
TUNED_AND_TESTED = message(
    "caveat_tuned_and_tested",
    "The verdict on {judges:and} comes from the held-out test set. Figures on the other items may "
    "be overestimates, because those items were used for tuning.",
)


@dataclass(frozen=True)
class Since:
    report: RunResult
    judges: Mapping[str, Candidate]
    """Each of the report's judges, as it is now."""
    holdout: HoldoutState
    spot_checks: Sequence[RunResult]
    """Those of the study's later runs."""
    changes: Mapping[tuple[str, str], tuple[str, Message | None]] = field(default_factory=dict)
    """By a question's wording and a judge's fingerprint, the batch that saw a change, and how."""
    prices: Mapping[str, Price | None] | None = None
    """By judge, where they may have been given or changed."""

    def result(self) -> RunResult:
        """The report's figures stay. Its verdicts and warnings are those of today."""
        run = self._run()
        schemes = {name: self._question(name, run) for name in self.report.schemes}
        stale = {
            name: judge.verdict.stale
            for scheme, question in schemes.items()
            for name, judge in question.judges.items()
            if judge.verdict.stale and not self.report.schemes[scheme].judges[name].basis.stale
        }
        warnings = [STALE(judge=name, change=change) for name, change in stale.items()]
        warnings += self._about_the_holdout()
        for each in run.warnings:
            is_on_tuning = each.code == TUNED_WITH_HOLDOUT.code
            warnings += _about_tuning(run, schemes) if is_on_tuning else [each]
        return RunResult(run=run.model_copy(update={"warnings": warnings}), schemes=schemes)

    @property
    def _is_retired(self) -> bool:
        """Items that were in a report are never held out again, so none can have replaced them."""
        return bool(self.report.run.seal.items and not self.holdout.items)

    def _run(self) -> RunFacts:
        run = self.report.run
        if not run.seal.items:
            return run
        news = {"retired": True} if self._is_retired else {"openings": self.holdout.openings}
        return run.model_copy(update={"seal": run.seal.model_copy(update=news)})

    def _about_the_holdout(self) -> Iterator[Message]:
        then = self.report.run.seal
        if self._is_retired:
            yield RETIRED
        elif then.items and self.holdout.openings != then.openings:
            yield OPENED(count=self.holdout.openings)

    def _question(self, scheme: str, run: RunFacts) -> QuestionResult:
        question = self.report.schemes[scheme]
        judges = self._repriced({name: self._judge(scheme, name) for name in question.judges})
        singles = _decided(question, judges, run).judges
        if not any(each.members for each in run.judges.values()):
            return question.model_copy(update={"judges": singles})
        judges = {name: self._inheriting(scheme, name, singles) for name in judges}
        return _decided(question, judges, run)

    def _inheriting(self, scheme: str, name: str, judges: Mapping[str, JudgeResult]) -> JudgeResult:
        """A jury is stale when a member is, or when a member that had no pass to lose fell."""
        judge, members = judges[name], self.report.run.judges[name].members
        stale = of_a_member({each: judges[each].basis.stale for each in members})
        changed = of_a_member({each: judges[each].verdict.stale for each in members})
        fell = of_a_member({each: self._drop(scheme, each, only_falls=True) for each in members})
        basis = judge.basis
        news = {
            "stale": basis.stale or stale,
            "changed": basis.changed or changed,
            "drop": basis.drop or fell,
        }
        return judge.model_copy(update={"basis": basis.model_copy(update=news)})

    def _repriced(self, judges: dict[str, JudgeResult]) -> dict[str, JudgeResult]:
        if self.prices is None:
            return judges
        costs = {name: each.cost for name, each in judges.items() if each.cost}
        juries = {name: e.members for name, e in self.report.run.judges.items() if e.members}
        return judges | {
            name: judges[name].model_copy(update={"cost": cost})
            for name, cost in repriced(costs, self.prices, juries).items()
        }

    def _judge(self, scheme: str, name: str) -> JudgeResult:
        judge = self.report.schemes[scheme].judges[name]
        change = self.judges[name].change_from(self.report.run.judges[name].served_models)
        news = {"stale": judge.basis.stale or change, "drop": self._drop(scheme, name)}
        own = self.report.schemes[scheme].wording, self.report.run.judges[name].fingerprint
        if own in self.changes:
            batch, how = self.changes[own]
            news["changed"] = (
                CHANGED_HOW(batch=batch, direction=how) if how else CHANGED(batch=batch)
            )
        sealed = None if self._is_retired else judge.sealed
        return judge.model_copy(
            update={"basis": judge.basis.model_copy(update=news), "sealed": sealed}
        )

    def _drop(self, scheme: str, name: str, *, only_falls: bool = False) -> Message | None:
        wording = self.report.schemes[scheme].wording
        for check in self.spot_checks:
            question = check.schemes.get(scheme)
            if not question or question.wording != wording:
                continue
            for other, found in question.judges.items():
                has_fallen = found.spot_check is not None and found.spot_check.outcome == "fell"
                is_worse = has_fallen if only_falls else found.has_dropped
                if is_worse and _is_same(self.report.run, name, check.run, other):
                    return DROP(run=check.run.number)
        return None


def _about_tuning(run: RunFacts, schemes: Mapping[str, QuestionResult]) -> Iterator[Message]:
    tested = [
        name
        for name in run.tuned_judges
        if not run.interim and all(each.judges[name].sealed for each in schemes.values())
    ]
    if untested := [name for name in run.tuned_judges if name not in tested]:
        yield TUNED_WITH_HOLDOUT(judges=untested)
    if tested:
        yield TUNED_AND_TESTED(judges=tested)


def _is_same(run: RunFacts, name: str, later: RunFacts, other: str) -> bool:
    then, now = run.judges[name], later.judges[other]
    if then.fingerprint == now.fingerprint:
        return True
    if then.members and {*then.members} == {*now.members}:
        return all(_is_same(run, each, later, each) for each in then.members)
    # Recorded verdicts on new items have a new fingerprint, so only the name can tell.
    return then.recorded and now.recorded and other == name


def _decided(
    question: QuestionResult, judges: Mapping[str, JudgeResult], run: RunFacts
) -> QuestionResult:
    question = question.model_copy(update={"judges": judges})
    decided = {
        name: judge.model_copy(update={"verdict": verdict_on(name, question, judge.sealed, run)})
        for name, judge in judges.items()
    }
    return question.model_copy(update={"judges": decided})
