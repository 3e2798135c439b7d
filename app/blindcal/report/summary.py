"""What the terminal and the library pick out of a report."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from blindcal.analysis.phrases import estimate
from blindcal.analysis.systems.wording import figures
from blindcal.decisions.cheapest import more_accurate
from blindcal.decisions.results import QuestionResult, RunResult
from blindcal.judges.estimate import money
from blindcal.messages import Message, message, sentences
from blindcal.number_formats import percent, score, with_interval
from blindcal.report.document import QuestionReport, ReportDocument
from blindcal.stats.figure import Figure

NO_JUDGES = message(
    "answer_no_judges", "This run has no judges, so the report covers the people only."
)
NO_GOLD = message("answer_no_gold", "There is no human label to compare the judges with yet.")
ONE_PASSES = message("answer_one_passes", "{judge} meets the requirements.")
NO_OTHER = message("answer_no_other", "It is the only judge that passes.")
SOME_PASS = message(
    "answer_some_pass",
    "{passed} of {judges} judges meet the requirements, and {best} is the best choice on this "
    "evidence.",
)
CHEAPER_PASSES = message(
    "answer_cheaper_passes",
    "{passed} of {judges} judges meet the requirements, and {best} is recommended for its cost.",
)
ONE_FAILS = message("answer_one_fails", "{judge} does not meet the requirements.")
ALL_FAIL = message("answer_all_fail", "No judge meets the requirements.")
ONE_UNSETTLED = message(
    "answer_one_unsettled",
    "It is not yet clear whether {judge} meets the requirements.",
)
UNSETTLED = message(
    "answer_unsettled", "It is not yet clear whether any judge meets the requirements."
)
OUT_OF_DATE = message("answer_stale", "This report no longer holds for {judges:and}.")
WARNING = message("verdict_warning", "Warning ({question}; {judges:commas}): {warning}")
WATCH_OUT = message("answer_watch_out", "Watch out: {text}")
WATCH_OUT_FOR = message("answer_watch_out_for", "Watch out for {judge}: {text}")
AUROC = message("answer_auroc", "The scores of {judge} have an AUROC of {auroc}.")
CUT = message("answer_threshold", "A score of {threshold} or more is “{positive}”.")
FITTED = message(
    "answer_threshold_fitted",
    "A score of {threshold} or more is “{positive}”. That threshold was fitted, so accuracy and "
    "kappa are cross-fitted.",
)
CHECKED = message("answer_checked", "{judge}: {reason}")
RULED_OUT = message("answer_ruled_out", "These clearly do not: {judges:and}.")
SYSTEMS = message("answer_systems", "Systems, from {judge} and the human labels: {summary}")
MORE_DIFFERENCES = message("answer_more_differences", "The report has all {count:,} differences.")
ADJUSTED = message(
    "answer_adjusted",
    "A difference counts as clear only after a Bonferroni correction for {count:,} comparisons. "
    "The intervals here are not adjusted, and the report has both.",
)
COSTS = message("answer_costs", "Cost of 1,000 items: {costs:commas}.")
COST = message("answer_cost", "{judge} {cost}")
ON_QUESTION = message("answer_on_question", "{question}: {text}")
GIVE_PRICES = message(
    "answer_give_prices", "To compare costs, add a price to {judges:and}, and run this again."
)
MOST_DIFFERENCES = 6


def answers(report: ReportDocument) -> Iterator[Message]:
    return _by_question(report, lambda question: [answer(question)])


def details(report: ReportDocument) -> Iterator[Message]:
    """What follows the table of judges."""
    yield from _by_question(report, about_checks, about_scores, about_juries, about_systems)
    yield from _by_question(report, about_cost)
    yield from verdict_warnings(report)
    yield from _by_question(report, lambda question: filter(None, [main_weakness(question)]))


def scores(report: ReportDocument) -> Iterator[Message]:
    return _by_question(report, about_scores)


def _by_question(
    report: ReportDocument, *parts: Callable[[QuestionReport], Iterable[Message]]
) -> Iterator[Message]:
    """With several questions, each line names its own."""
    for name, question in report.schemes.items():
        for line in (each for about in parts for each in about(question)):
            yield ON_QUESTION(question=name, text=line) if len(report.schemes) > 1 else line


def headline_rows(report: RunResult) -> list[dict[str, str]]:
    """A row per question and judge, best first. Every row has the same columns.

    Once the held-out test set has decided a verdict, the figures beside it are from that set.
    """
    rows = []
    plans = [each.early_stopping for each in report.schemes.values()]
    levels = {plan.level if plan else 0.95 for plan in plans}
    interval = f"{100 * levels.pop():g}% interval" if len(levels) == 1 else "interval"
    for name, question in report.schemes.items():
        key = question.section.headline
        title = question.section.headlines[key].lower().replace("f1", "F1")
        titles = {key: title, "spearman": "Spearman"}
        rows += [
            {
                "Question": name,
                "Judge": judge,
                "Verdict": result.verdict.standing,
                "Accuracy": _accuracy(found.accuracy_all, found.figure(own).n),
                f"Agreement ({interval})": f"{titles[own]} {with_interval(found.figure(own))}",
                "Items": f"{found.figure(own).n:,} of {found.basis.gold:,}"
                + (" held out" if result.sealed else ""),
            }
            for judge, result in question.by_merit
            for found, own in [(result.sealed or result, question.headline_of(result))]
        ]
    return rows


def _accuracy(figure: Figure, compared: int) -> str:
    """It counts a missing verdict as an error, so it can rest on more items than its row gives."""
    shown = percent(figure.value)
    return shown if figure.n in (0, compared) else f"{shown} of {figure.n:,}"


def about_scores(question: QuestionResult) -> Iterator[Message]:
    for name, judge in question.by_merit:
        if (found := judge.score) and found.positive and question.counts.gold:
            cut = found.note or (FITTED if found.source == "fitted" else CUT)(
                threshold=score(found.threshold or 0), positive=found.positive
            )
            yield sentences(AUROC(judge=name, auroc=estimate(found.auroc)), cut)
        if found and found.warning and name != question.by_merit[0][0]:  # the best has watch-outs
            yield WATCH_OUT_FOR(judge=name, text=found.warning)


def about_juries(question: QuestionResult) -> Iterator[Message]:
    for _, judge in question.by_merit:
        if judge.jury and (best := judge.jury.best_member):
            yield sentences(judge.jury_conclusion, best.evidence, best.passed_over)


def about_checks(question: QuestionResult) -> Iterator[Message]:
    """With early stopping, a verdict can rest on fewer labels than the judge's row does."""
    if question.early_stopping:
        for name, judge in question.by_merit:
            yield CHECKED(judge=name, reason=judge.verdict.reason)


def about_cost(question: QuestionReport) -> Iterator[Message]:
    """Without any price, cost comes up only where there is a choice between passing judges."""
    if not (advice := question.cost_advice):
        return
    costs = {name: judge.cost for name, judge in question.by_merit if judge.cost}
    known = [
        COST(judge=name, cost=money(cost.per_thousand_items))
        for name, cost in costs.items()
        if cost.per_thousand_items is not None
    ]
    passing = sum(judge.verdict.standing == "pass" for judge in question.judges.values())
    if known or passing > 1:
        unpriced = [name for name, cost in costs.items() if cost.lacks_price]
        listed = known and (len(known) > 1 or not advice.cheapest)
        yield sentences(
            advice.summary,
            more_accurate(question),
            COSTS(costs=known) if listed else None,
            GIVE_PRICES(judges=unpriced) if unpriced else None,
        )
    name = advice.cheapest or question.by_merit[0][0]
    if smallest := advice.smallest_k.get(name):
        yield smallest.summary


def about_systems(question: QuestionResult) -> Iterator[Message]:
    """By the judge to use. Of many differences, only the clear ones are spelt out."""
    found = ((name, judge) for name, judge in question.by_merit if judge.system_comparison)
    name, judge = next(found, (None, None))
    if not (judge and (comparison := judge.system_comparison)):
        return
    yield SYSTEMS(judge=name, summary=comparison.summary)
    tested = [each for each in judge.differences if each.label in comparison.labels]
    shown = tested if len(tested) <= MOST_DIFFERENCES else [each for each in tested if each.higher]
    for each in shown[:MOST_DIFFERENCES]:
        yield sentences(each.conclusion if len(tested) > 1 else None, figures(each), each.note)
    if len(tested) > MOST_DIFFERENCES:
        yield MORE_DIFFERENCES(count=len(tested))
    if comparison.comparisons > 1:
        yield ADJUSTED(count=comparison.comparisons)
    yield from comparison.notes


def verdict_warnings(report: RunResult) -> list[Message]:
    """Each sentence that qualifies a verdict, once, with the judges that it concerns."""
    concerned: dict[tuple[str, Message], list[str]] = {}
    for (scheme, name), verdict in report.verdicts.items():
        shared = report.schemes[scheme].sampling_warnings
        for warning in filter(None, [verdict.stale, *verdict.warnings, *shared]):
            concerned.setdefault((scheme, warning), []).append(name)
    return [
        WARNING(judges=names, question=scheme, warning=warning)
        for (scheme, warning), names in concerned.items()
    ]


def main_weakness(question: QuestionReport) -> Message | None:
    """The first thing to watch out for, unless a verdict's warning says it already."""
    warned = [text for judge in question.judges.values() for text in judge.verdict.warnings]
    for each in question.watch_outs:
        if each.text not in warned:
            if each.view == "humans":
                return WATCH_OUT(text=each.text)
            return WATCH_OUT_FOR(judge=question.by_merit[0][0], text=each.text)
    return None


def answer(question: QuestionResult) -> Message:
    """The finding, in a sentence or two."""
    statuses = {name: judge.verdict.standing for name, judge in question.by_merit}
    if not statuses:
        return NO_JUDGES
    if not question.counts.gold:
        return NO_GOLD
    stale = [name for name in statuses if statuses[name] == "stale"]
    current = {name: status for name, status in statuses.items() if name not in stale}
    several = CHEAPER_PASSES if question.chosen_for_cost else SOME_PASS
    return sentences(
        OUT_OF_DATE(judges=stale) if stale else None, _answer(current, several) if current else None
    )


def _answer(statuses: Mapping[str, str], several: Message) -> Message:
    passed, failed, undecided = (
        [name for name in statuses if statuses[name] == status]
        for status in ("pass", "fail", "inconclusive")
    )
    if len(passed) == 1:
        return sentences(ONE_PASSES(judge=passed[0]), NO_OTHER if len(statuses) > 1 else None)
    if passed:
        return several(passed=len(passed), judges=len(statuses), best=passed[0])
    if not undecided:
        return ONE_FAILS(judge=failed[0]) if len(failed) == 1 else ALL_FAIL
    unsettled = ONE_UNSETTLED(judge=undecided[0]) if len(undecided) == 1 else UNSETTLED
    return sentences(unsettled, RULED_OUT(judges=failed) if failed else None)
