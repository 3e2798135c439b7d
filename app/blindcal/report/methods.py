"""How a question was measured, as a paragraph for a paper."""

from collections.abc import Iterator, Mapping

from blindcal.analysis.findings import Performance
from blindcal.analysis.looks import EarlyStopping
from blindcal.analysis.phrases import ITEMS, TIMES, estimate
from blindcal.analysis.provenance import JudgeIdentity, RunFacts
from blindcal.decisions.results import JudgeResult, QuestionResult
from blindcal.messages import Message, message, plural, sentences, verbatim
from blindcal.number_formats import score

JUDGES = message("methods_judges", "On the question “{question}”, we evaluated {judges:and}.")
NO_JUDGE = message("methods_no_judge", "On the question “{question}”, we evaluated no judge.")
JUDGE = message("methods_judge", "{name} ({facts:commas})")
RECORDED = message("methods_recorded", "recorded verdicts")
TEMPERATURE = message("methods_temperature", "temperature {temperature:g}")
SAMPLE = message("methods_sample", "The reference sample was {sample}.")
RATERS = plural(
    "methods_raters",
    "{count:,} rater labelled {items} (labels: {origins:and}).",
    "{count:,} raters labelled {items} (labels: {origins:and}).",
)
BLIND = message("methods_blind_labels", "{labels:,} given in Blindcal without sight of any verdict")
IMPORTED = message("methods_imported_labels", "{labels:,} imported, with unknown blinding")
NO_LABELS = message("methods_no_labels", "none")
GOLD = message("methods_gold", "The reference label was {rule}, giving {items}.")
CARRIED = message(
    "methods_carried", "Of the labels, {labels:,} were given under an earlier wording."
)
PRACTICE = plural(
    "methods_practice",
    "The study had a practice round of {items} with an admin's answers, in which {count:,} rater "
    "took part; practice answers count in no figure.",
    "The study had a practice round of {items} with an admin's answers, in which {count:,} raters "
    "took part; practice answers count in no figure.",
)
SET_ASIDE = message(
    "methods_practice_left_out",
    "We set aside {items} of the data for practice, outside the sample and every figure.",
)
HUMAN_F1 = message("methods_human_f1", "Among raters, F1 was {estimate}.")
HUMAN_ALPHA = message("methods_human_alpha", "Among raters, Krippendorff's alpha was {estimate}.")
RESULTS = message("methods_results", "{title} against the reference labels was {results:and}.")
RESULT = message("methods_result", "{estimate} for {judge}")
PARTIAL_RESULT = message(
    "methods_partial_result", "{estimate} for {judge} (on the {items} with a verdict)"
)
TUNED = message(
    "methods_tuned",
    "We tuned {judges:and} after seeing results on these labels, so those figures may be "
    "overestimates.",
)
HELD_OUT = message(
    "methods_held_out", "These counts and figures leave out a held-out test set of {items}."
)
HELD_OUT_RESULTS = message(
    "methods_held_out_results",
    "{title} on the held-out test set was {results:and}. That set was opened {times}.",
)
AUROC = message(
    "methods_auroc", "The scores of {judge} had an AUROC of {auroc}, by Bayesian bootstrap."
)
RANKS = message(
    "methods_ranks",
    "Against the mean rating, the scores of {judge} had a Spearman correlation of {rho} and a "
    "Kendall's tau-b of {tau}.",
)
JURY = message("methods_jury", "a jury of {members:and}")
JURY_FROZEN = message(
    "methods_jury_frozen", "The weights of {judge} were fitted in an earlier run."
)
JURY_OF_CHOICES = message(
    "methods_jury_choices",
    "{judge} weighted its members' votes by penalised multinomial logistic regression on the "
    "human labels; its agreement was measured by five-fold cross-fitting.",
)
JURY_OF_RATINGS = message(
    "methods_jury_ratings",
    "{judge} weighted its members' standardised ratings by ridge regression on the human labels, "
    "and matched the quantiles of the result to theirs; its agreement was measured by five-fold "
    "cross-fitting.",
)
THRESHOLDS = {
    "fixed": message("methods_threshold_fixed", "Its threshold was fixed at {threshold}."),
    "frozen": message(
        "methods_threshold_frozen", "Its threshold of {threshold} was fitted in an earlier run."
    ),
    "fitted": message(
        "methods_threshold_fitted",
        "Its threshold of {threshold} maximised kappa; its agreement was measured by five-fold "
        "cross-fitting, with intervals that also span the in-sample ones.",
    ),
}
SUBSETS = message(
    "methods_subsets", "The judge's figure for each subset was corrected from its own human labels."
)
PAIRED = message(
    "methods_paired",
    "Differences between systems on the same inputs were estimated by prediction-powered "
    "inference (PPI++) on the paired differences.",
)
UNPAIRED = message(
    "methods_unpaired", "Unpaired differences between systems used Newcombe's method."
)
ADJUSTED = message(
    "methods_adjusted",
    "A difference was called clear only after a Bonferroni correction for {count:,} comparisons.",
)
INTERVALS = message(
    "methods_intervals",
    "Intervals are 95%. They are Wilson's for unweighted accuracy, and otherwise come from "
    "{method:commas}.",
)
WIDER_INTERVALS = message(
    "methods_wider_intervals",
    "Intervals are {level:g}%. They are Wilson's for unweighted accuracy, and otherwise come from "
    "{method:commas}.",
)
CHECKS = message(
    "methods_checks",
    "Labelling could stop early. The requirements were tested only at planned checks, on the "
    "first {sizes:and} items in a seeded random order, with two-sided intervals of {levels:and}.",
)
DECIDED = message("methods_decided", "{judge} was decided at the check on {items}.")
DRAWS = message(
    "methods_draws",
    "a Bayesian bootstrap (the observed counts, slightly smoothed, are redrawn at random many "
    "times)",
)
WEIGHTED = message("methods_weighted", "weighted by stratum")
GROUPED = message("methods_grouped", "allowing for items that share a {column}")
VERSION = message("methods_version", "The analysis used Blindcal {version}.")
VERSION_INTERIM = message(
    "methods_version_interim",
    "The analysis used Blindcal {version}, while labelling was still open.",
)


def methods_paragraph(question: QuestionResult, run: RunFacts) -> Message:
    counts, humans, section = question.counts, question.humans, question.section
    judges = [_describe_judge(name, run.judges[name]) for name, _ in question.ranked]
    origins = [
        origin(labels=count)
        for origin, count in ((BLIND, counts.blind_labels), (IMPORTED, counts.imported_labels))
        if count
    ]
    parts = [
        (JUDGES if judges else NO_JUDGE)(question=question.question, judges=judges),
        SAMPLE(sample=run.sample.description),
        RATERS(
            count=counts.raters, items=ITEMS(count=counts.labelled), origins=origins or [NO_LABELS]
        ),
        GOLD(rule=run.gold.description, items=ITEMS(count=counts.gold)),
    ]
    if counts.carried_labels:
        parts.append(CARRIED(labels=counts.carried_labels))
    if run.practice and run.practice.items:
        parts.append(PRACTICE(count=run.practice.raters, items=ITEMS(count=run.practice.items)))
    if run.practice and run.practice.left_out:
        parts.append(SET_ASIDE(items=ITEMS(count=run.practice.left_out)))
    if humans.level.value is not None:
        parts.append((HUMAN_F1 if humans.f1 else HUMAN_ALPHA)(estimate=estimate(humans.level)))
    if judges and counts.gold:
        if results := _results(dict(question.ranked), section.headline):
            parts.append(RESULTS(title=section.headlines[section.headline], results=results))
        parts += [part for name, judge in question.ranked for part in _about_scores(name, judge)]
        parts += _about_juries(question)
        parts += _about_subsets(question.by_merit[0][1])
    parts += _about_tuning(question, run)
    method = [DRAWS]
    if run.sample.strata > 1:
        method.append(WEIGHTED)
    if run.group_key:
        method.append(GROUPED(column=run.group_key))
    version = (VERSION_INTERIM if run.interim else VERSION)(version=run.version)
    if plan := question.early_stopping:
        intervals = WIDER_INTERVALS(level=100 * plan.level, method=method)
        return sentences(*parts, *_about_checks(question, plan), intervals, version)
    return sentences(*parts, INTERVALS(method=method), version)


def _results(judges: Mapping[str, Performance], headline: str) -> list[Message]:
    return [
        (PARTIAL_RESULT if judge.basis.compared < judge.basis.gold else RESULT)(
            estimate=estimate(judge.figure(headline)),
            judge=name,
            items=ITEMS(count=judge.basis.compared),
        )
        for name, judge in judges.items()
        if not (judge.is_only_ranked or judge.basis.unfitted)
    ]


def _about_tuning(question: QuestionResult, run: RunFacts) -> Iterator[Message]:
    if run.tuned_judges:
        yield TUNED(judges=run.tuned_judges)
    if run.seal.items:
        yield HELD_OUT(items=ITEMS(count=run.seal.items))
    section, times = question.section, TIMES(count=run.seal.openings)
    tested = {name: judge.sealed for name, judge in question.ranked if judge.sealed}
    if results := _results(tested, section.headline):
        title = section.headlines[section.headline]
        yield HELD_OUT_RESULTS(title=title, results=results, times=times)


def _about_checks(question: QuestionResult, plan: EarlyStopping) -> Iterator[Message]:
    yield CHECKS(
        sizes=[f"{each.items:,}" for each in plan.checks],
        levels=[f"{100 * each.level:g}%" for each in plan.checks],
    )
    for name, judge in question.ranked:
        if judge.verdict.decided_at:
            yield DECIDED(judge=name, items=ITEMS(count=judge.verdict.decided_at))


def _about_subsets(judge: JudgeResult) -> Iterator[Message]:
    if judge.systems or judge.slices:
        yield SUBSETS
    for paired in sorted({each.paired for each in judge.differences}, reverse=True):
        yield PAIRED if paired else UNPAIRED
    if (found := judge.system_comparison) and found.comparisons > 1:
        yield ADJUSTED(count=found.comparisons)


def _about_juries(question: QuestionResult) -> Iterator[Message]:
    fitted = JURY_OF_RATINGS if question.kind == "likert" else JURY_OF_CHOICES
    for name, judge in question.ranked:
        if judge.jury and judge.jury.fit:
            yield (fitted if judge.jury.fitted_on else JURY_FROZEN)(judge=name)


def _about_scores(name: str, judge: JudgeResult) -> Iterator[Message]:
    if (found := judge.score) is None:
        return
    if judge.is_only_ranked:
        yield RANKS(judge=name, rho=estimate(judge.spearman), tau=estimate(found.kendall))
        return
    yield AUROC(judge=name, auroc=estimate(found.auroc))
    if found.threshold is not None and found.source:
        yield THRESHOLDS[found.source](threshold=score(found.threshold))


def _describe_judge(name: str, judge: JudgeIdentity) -> Message:
    facts: list[str] = [RECORDED] if judge.recorded else []
    facts += [JURY(members=judge.members)] if judge.members else []
    facts += [model for model in judge.served_models if model != name]
    if judge.temperature is not None:
        facts.append(TEMPERATURE(temperature=judge.temperature))
    if judge.k is not None:
        facts.append(f"k = {judge.k}")
    return JUDGE(name=name, facts=facts) if facts else verbatim(name)
