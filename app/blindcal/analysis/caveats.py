"""What a reader must know before trusting the figures."""

from collections import Counter
from collections.abc import Iterator

from blindcal.analysis.evidence import SMALL_SAMPLE, Evidence, JudgeFacts
from blindcal.analysis.question import Question
from blindcal.stats.selective import has_even_weights
from blindcal.wording import counted, listed

MANY_SPLITS = 0.1
FEWEST_MISSING = 3


def run_caveats(evidence: Evidence) -> Iterator[str]:
    if evidence.interim:
        yield "This report is interim: labelling is still open, so no judge can pass yet."
    for judge in evidence.judges:
        if judge.stale:
            yield f"The calibration of {judge.name} is stale. {judge.stale}"
        if judge.missing_calls:
            yield f"The run went on without {counted(judge.missing_calls, 'call')} to {judge.name}."
        if len(served := judge.provenance.get("served_models", ())) > 1:
            yield f"The model behind {judge.name} changed during the run: {', '.join(served)}."
        if unconstrained := judge.provenance.get("replies_without_schema"):
            yield (
                f"The server of {judge.name} rejected structured output, so "
                f"{counted(unconstrained, 'call')} went without it."
            )
    if late := [each for each in evidence.sample.top_ups if each.after_results]:
        yield (
            f"The sample was topped up from {late[0].before:,} to {late[-1].after:,} items after "
            "results had been seen. The intervals do not allow for that: labelling until a "
            "judge passes makes a lucky pass likelier."
        )
    if sealed := evidence.seal.items:
        yield (
            f"A test set of {counted(sealed, 'item')} is sealed, and has been opened "
            f"{counted(evidence.seal.openings, 'time')}. Every other figure leaves it out."
        )
    elif evidence.settings.judge_calibration.design.test_share:
        yield "Nothing could be sealed: results on these items had been seen. Top the sample up."
    if retired := evidence.seal.retired:
        yield f"Retired as leaked, and open since: {counted(retired, 'item')} once sealed."
    if evidence.tuned_judges:
        remedy = "the sealed test set" if sealed else "a fresh blind sample, from the run's page"
        yield (
            f"Tuned on these labels: {listed(evidence.tuned_judges)} came after results on them "
            f"had been seen, so these figures may flatter. For an honest one, use {remedy}."
        )
    if anchors := evidence.example_count:
        yield (
            f"Left out: {counted(anchors, 'item')} used as examples in a prompt. If those were "
            "hard ones, the rest are easier than your data."
        )
    for name in evidence.dropped_judges:
        yield f"{name} was dropped from the run before labelling, and is not reported."


def question_caveats(question: Question) -> Iterator[str]:
    evidence, counts = question.evidence, question.counts()
    if not counts["labelled"]:
        yield "No sampled item has a usable label yet. Label the sample, then build a new report."
    elif not counts["gold"]:
        rater = evidence.settings.judge_calibration.human.gold_rater
        cause = f"the gold rater, {rater}, has labelled none" if rater else "every vote is tied"
        yield f"No item has a gold label: {cause}."
    elif counts["gold"] < SMALL_SAMPLE:
        yield (
            f"With only {counted(counts['gold'], 'gold item')}, every figure is rough. "
            "Go by the intervals, and label more to narrow them."
        )
    if counts["gold"] and question.has_many_ties:
        yield (
            f"People tied on {counts['tied']:,} of {counted(counts['labelled'], 'item')}, which "
            "have no gold. Those are the hard ones, so the figures flatter the judges."
        )
    if counts["gold"] and not has_even_weights(question.gold_design):
        yield (
            "Some kinds of item were sampled more than others. Figures are weighted back to the "
            "whole data, and counts are plain, so one does not divide out to the other."
        )
    if gap := question.gold_design.gap:
        yield f"{gap} No judge can pass until every stratum has labels."
    if counts["labelled"] and not question.is_known_random:
        yield (
            f"The labels were imported and cover {counts['labelled']:,} of "
            f"{counted(len(evidence.items), 'item')}. They are not known to be a random sample, "
            "so the figures and verdicts may not hold for the other items."
        )
    if unblinded := counts["unblinded_labels"]:
        yield f"Left out: {counted(unblinded, 'label')} whose author was no longer blind."
    if carried := counts["carried_labels"]:
        yield f"Carried over: {counted(carried, 'label')} given under an earlier wording."
    if skipped := counts["only_skipped"]:
        yield (
            f"People skipped {counted(skipped, 'item')} that nobody else has labelled. Skipped "
            "items are seldom typical, so the figures may not hold for them."
        )
    if question.scheme.quotes_text and question.config.human.gold == "majority":
        yield "Spans have no majority: the gold is each item's first answer, or a ruling on it."
    for judge in evidence.judges:
        yield from _blind_spots(question, judge)
        verdicts = question.verdicts(judge).values()
        if (split := sum(each.split for each in verdicts)) > MANY_SPLITS * len(verdicts):
            yield (
                f"{judge.name} split its votes evenly on {split:,} of "
                f"{counted(len(verdicts), 'item')}, so those verdicts are partly luck. "
                "A larger, odd k gives fewer."
            )


def _blind_spots(question: Question, judge: JudgeFacts) -> Iterator[str]:
    """A judge that refuses harmful text would otherwise look perfect on what is left."""
    verdicts, labels_in = question.verdicts(judge), question.scheme.labels_in
    without = [gold for key, gold in question.gold.items() if key not in verdicts]
    missing = Counter(label for gold in without for label in labels_in(gold))
    having = Counter(label for gold in question.gold.values() for label in labels_in(gold))
    for label, count in sorted(missing.items()):
        expected = having[label] * len(without) / len(question.gold)
        if count >= FEWEST_MISSING and count > 2 * expected:
            yield (
                f"{judge.name} gave no verdict on {count:,} of the {having[label]:,} items whose "
                f"gold is “{label}”. Most figures leave those out, and so flatter it."
            )
