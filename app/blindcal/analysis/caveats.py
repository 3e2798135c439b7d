"""What a reader must know before trusting the figures."""

from collections import Counter
from collections.abc import Iterator

from blindcal.analysis.coverage import ReplyCounts, count_labels, count_replies
from blindcal.analysis.doubts import count_doubts
from blindcal.analysis.evidence import SMALL_SAMPLE, Evidence, JudgeFacts
from blindcal.analysis.phrases import TIMES
from blindcal.analysis.question import Question
from blindcal.answer_names import answer_name
from blindcal.config.scores import NOT_LISTED, takes_scores
from blindcal.formats.label_matching import is_number
from blindcal.judges.template_checks import unequal_views, unsent_images
from blindcal.messages import Message, message, plural
from blindcal.schemes.unreadable import describe_unreadable, fix_for
from blindcal.stats.selective import has_even_weights

MANY_SPLITS = MANY_RETRIES = 0.1
MANY_UNREADABLE = 0.05
FEWEST_MISSING = 3

INTERIM = message(
    "caveat_interim", "This report is interim: labelling is still open, so no judge can pass yet."
)
INTERIM_WITH_CHECKS = message(
    "caveat_interim_with_checks",
    "This report is interim: labelling is still open. A judge can pass only at a planned check.",
)
STALE = message("caveat_stale", "The calibration of {judge} is stale. {change}")
MISSING_CALLS = plural(
    "caveat_missing_calls",
    "The run went on without {count:,} call to {judge}, which failed or was not made.",
    "The run went on without {count:,} calls to {judge}, which failed or were not made.",
)
MODEL_CHANGED = message(
    "caveat_model_changed", "The model behind {judge} changed during the run: {models:commas}."
)
NO_SCHEMA = plural(
    "caveat_no_schema",
    "The server of {judge} rejected structured output, so {count:,} call went without it.",
    "The server of {judge} rejected structured output, so {count:,} calls went without it.",
)
MOVED = plural(
    "caveat_moved",
    "{judge} moved to a new address, which gave {count:,} reply. "
    "An admin said that it serves the same model. Blindcal cannot check that.",
    "{judge} moved to a new address, which gave {count:,} replies. "
    "An admin said that it serves the same model. Blindcal cannot check that.",
)
LATE_TOP_UP = message(
    "caveat_late_top_up",
    "The sample was enlarged from {before:,} to {after:,} items after results had been seen. "
    "The intervals do not allow for that: labelling until a judge passes makes a lucky pass "
    "likelier.",
)
HOLDOUT = plural(
    "caveat_holdout",
    "A test set of {count:,} item is held out. Only the figures that say so use it. "
    "When this report was built, it had been opened {times}.",
    "A test set of {count:,} items is held out. Only the figures that say so use it. "
    "When this report was built, it had been opened {times}.",
)
UNOPENED_HOLDOUT = plural(
    "caveat_unopened_holdout",
    "A test set of {count:,} item is held out, and no other figure uses it. "
    "When this report was built, it had not been opened.",
    "A test set of {count:,} items is held out, and no other figure uses it. "
    "When this report was built, it had not been opened.",
)
NO_HOLDOUT = message(
    "caveat_no_holdout",
    "No test set could be held out, because results on these items had been seen. "
    "Add items to the sample.",
)
RETIRED = plural(
    "caveat_retired_holdout",
    "An earlier held-out test set was retired. Its {count:,} item is no longer held out.",
    "An earlier held-out test set was retired. Its {count:,} items are no longer held out.",
)
TUNED_WITH_HOLDOUT = message(
    "caveat_tuned_with_holdout",
    "Tuned on these labels: {judges:and} came after results had been seen, so these figures "
    "may be overestimates. Test on the held-out set.",
)
TUNED = message(
    "caveat_tuned",
    "Tuned on these labels: {judges:and} came after results had been seen, so these figures "
    "may be overestimates. Test on a fresh sample, from the study's Improve page.",
)
EXAMPLES = plural(
    "caveat_examples",
    "Left out: {count:,} item used as examples in a prompt. If those were hard ones, the rest "
    "are easier than your data.",
    "Left out: {count:,} items used as examples in a prompt. If those were hard ones, the rest "
    "are easier than your data.",
)
DROPPED = message(
    "caveat_dropped", "{judge} was dropped from the run before labelling, and is not reported."
)
NO_LABELS = message(
    "caveat_no_labels",
    "No sampled item has a usable label yet. Label the sample, then build a new report.",
)
IDLE_GOLD_RATER = message(
    "caveat_idle_gold_rater",
    "No item has a human label: only the labels of {rater} count, and they have given none.",
)
ALL_TIED = message(
    "caveat_all_tied", "No item has a human label: the raters were evenly split on every one."
)
SMALL = plural(
    "caveat_small_sample",
    "With only {count:,} labelled item, every figure is rough. Go by the intervals.",
    "With only {count:,} labelled items, every figure is rough. Go by the intervals.",
)
TIES = message(
    "caveat_ties",
    "The raters were evenly split on {tied:,} of {labelled:,} items, which are left out. Those "
    "are the hard items, so the figures overestimate the judges.",
)
WEIGHTED = message(
    "caveat_weighted",
    "Some kinds of item were sampled more than others. Figures are weighted to match the whole "
    "data set and counts are not, so dividing the counts gives a different figure.",
)
GAP = message(
    "caveat_gap",
    "{gap} A stratum is a part of the data that is sampled on its own. No judge can pass until "
    "every stratum has labels.",
)
NOT_RANDOM = message(
    "caveat_not_random",
    "The labels were imported and cover {labelled:,} of {items:,} items. They are not known to "
    "be a random sample, so the figures and verdicts may not hold for the other items.",
)
UNBLINDED = plural(
    "caveat_unblinded",
    "Left out: {count:,} label that was not made blind.",
    "Left out: {count:,} labels that were not made blind.",
)
REVISED = plural(
    "caveat_revised",
    "Left out: {count:,} change to a label, made after its author had seen results. "
    "The earlier, blind label counts.",
    "Left out: {count:,} changes to labels, made after their authors had seen results. "
    "The earlier, blind labels count.",
)
DOUBTS_CHANGED = plural(
    "caveat_doubts_changed",
    "{count:,} human label was changed after a verdict was seen, of {sent:,} sent to "
    "adjudication. Labels on which the judge agreed were not checked, so the figures may "
    "overestimate the judge.",
    "{count:,} human labels were changed after a verdict was seen, of {sent:,} sent to "
    "adjudication. Labels on which the judge agreed were not checked, so the figures may "
    "overestimate the judge.",
)
DOUBTS_UNBLINDED = plural(
    "caveat_doubts_unblinded",
    "{count:,} human label was changed by an adjudicator who had seen the verdict. The final "
    "labels use that change, and the figures do not.",
    "{count:,} human labels were changed by an adjudicator who had seen the verdicts. The final "
    "labels use those changes, and the figures do not.",
)
CARRIED = plural(
    "caveat_carried",
    "{count:,} label was given under an earlier wording of the question.",
    "{count:,} labels were given under an earlier wording of the question.",
)
SKIPPED = plural(
    "caveat_skipped",
    "People skipped {count:,} item that nobody else has labelled. Skipped items are seldom "
    "typical, so the figures may not hold for them.",
    "People skipped {count:,} items that nobody else has labelled. Skipped items are seldom "
    "typical, so the figures may not hold for them.",
)
NO_MAJORITY = message(
    "caveat_no_majority",
    "Spans have no majority, so the human label is each item's first or adjudicated answer.",
)
SPLIT_VOTES = plural(
    "caveat_split_votes",
    "{judge} split its votes evenly on {split:,} of {count:,} item, so those verdicts are partly "
    "luck. A larger, odd k gives fewer.",
    "{judge} split its votes evenly on {split:,} of {count:,} items, so those verdicts are partly "
    "luck. A larger, odd k gives fewer.",
)
ASKED_AGAIN = message(
    "caveat_asked_again",
    "{judge} had to be asked again for {again:,} of its {votes:,} votes, because the first reply "
    "could not be read. Without such retries, it would give fewer readable votes.",
)
ASKED_IN_VAIN = message(
    "caveat_asked_in_vain",
    "{judge} had to be asked again for {again:,} of its {votes:,} votes, because the first reply "
    "could not be read. None of the second replies could be read either.",
)
UNREADABLE = message(
    "caveat_unreadable",
    "{count:,} of the {votes:,} votes of {judge} cannot be read ({cause}). {fix}",
)
BLIND_SPOT = message(
    "caveat_blind_spot",
    "{judge} gave no verdict on {missing:,} of the {having:,} items that people labelled "
    "“{label}”. Most figures leave those items out, and so overestimate the judge.",
)
NO_THRESHOLD = message("caveat_no_threshold", "{judge} has scores but no verdicts. {why}")
THRESHOLD_MOVED = message(
    "caveat_threshold_moved",
    "The fitted threshold of {judge} is now {now:g}. In run {run} it was {then:g}. These figures "
    "hold only at the new threshold, so set it wherever you use this judge.",
)
NO_JURY = message("caveat_no_jury", "{judge} has no verdicts. {why}")
THRESHOLD_OUTSIDE = message(
    "caveat_threshold_outside",
    "The threshold of {judge} is {value:g}, but its scores run from {low:g} to {high:g}, so every "
    "item gets the same verdict.",
)


def run_caveats(evidence: Evidence) -> Iterator[Message]:
    holdout = evidence.holdout
    if evidence.interim:
        design = evidence.settings.judge_calibration.design
        yield INTERIM_WITH_CHECKS if design.stops_early(evidence.sample.strategy) else INTERIM
    for judge in evidence.judges:
        if judge.stale:
            yield STALE(judge=judge.name, change=judge.stale)
        if judge.missing_calls:
            yield MISSING_CALLS(judge=judge.name, count=judge.missing_calls)
        if len(served := judge.provenance.served_models) > 1:
            yield MODEL_CHANGED(judge=judge.name, models=list(served))
        if unconstrained := judge.provenance.replies_without_schema:
            yield NO_SCHEMA(judge=judge.name, count=unconstrained)
        if moved := judge.provenance.replies_after_move:
            yield MOVED(judge=judge.name, count=moved)
        given = judge.provenance
        yield from unequal_views(judge.name, given.extra_columns, given.withheld_columns)
        yield from unsent_images(judge.name, given.items_with_images_withheld)
    if late := [each for each in evidence.sample.top_ups if each.after_results]:
        yield LATE_TOP_UP(before=late[0].before, after=late[-1].after)
    if holdout.items and holdout.openings:
        yield HOLDOUT(count=holdout.items, times=TIMES(count=holdout.openings))
    elif holdout.items:
        yield UNOPENED_HOLDOUT(count=holdout.items)
    elif evidence.settings.judge_calibration.design.test_share:
        yield NO_HOLDOUT
    if holdout.retired:
        yield RETIRED(count=holdout.retired)
    if evidence.tuned_judges:
        yield (TUNED_WITH_HOLDOUT if holdout.items else TUNED)(judges=evidence.tuned_judges)
    if evidence.example_count:
        yield EXAMPLES(count=evidence.example_count)
    for name in evidence.dropped_judges:
        yield DROPPED(judge=name)


def question_caveats(question: Question) -> Iterator[Message]:
    evidence, counts, human = question.evidence, count_labels(question), question.config.human
    if not counts.labelled:
        yield NO_LABELS
    elif not counts.gold:
        yield IDLE_GOLD_RATER(rater=human.gold_rater) if human.gold_rater else ALL_TIED
    elif counts.gold < SMALL_SAMPLE:
        yield SMALL(count=counts.gold)
    if counts.gold and question.has_many_ties:
        yield TIES(tied=counts.tied, labelled=counts.labelled)
    if counts.gold and not has_even_weights(question.gold_design):
        yield WEIGHTED
    if gap := question.gold_design.gap:
        yield GAP(gap=gap)
    if counts.labelled and not question.is_known_random:
        yield NOT_RANDOM(labelled=counts.labelled, items=len(evidence.items))
    if counts.unblinded_labels:
        yield UNBLINDED(count=counts.unblinded_labels)
    if counts.revised_labels:
        yield REVISED(count=counts.revised_labels)
    if (doubts := count_doubts(question)) and doubts.changed:
        yield DOUBTS_CHANGED(count=doubts.changed, sent=doubts.sent)
    if doubts and doubts.changed_unblinded:
        yield DOUBTS_UNBLINDED(count=doubts.changed_unblinded)
    if counts.carried_labels:
        yield CARRIED(count=counts.carried_labels)
    if counts.only_skipped:
        yield SKIPPED(count=counts.only_skipped)
    if human.gold == "majority" and not question.scheme.has_majority:
        yield NO_MAJORITY
    for judge in evidence.judges:
        if judge.is_jury and (why := question.why_no_verdicts(judge)):
            yield from [NO_JURY(judge=judge.name, why=why)] if question.gold else []
            continue
        replies = count_replies(question, judge)
        yield from list(_about_scores(question, judge)) or _unreadable(judge, replies)
        yield from _about_the_threshold(question, judge)
        yield from _blind_spots(question, judge)
        if replies.asked_again > MANY_RETRIES * replies.votes:
            caveat = ASKED_AGAIN if _has_a_retry_helped(question, judge) else ASKED_IN_VAIN
            yield caveat(judge=judge.name, again=replies.asked_again, votes=replies.votes)
        verdicts = question.verdicts(judge).values()
        if (split := sum(each.split for each in verdicts)) > MANY_SPLITS * len(verdicts):
            yield SPLIT_VOTES(judge=judge.name, split=split, count=len(verdicts))


def _has_a_retry_helped(question: Question, judge: JudgeFacts) -> bool:
    votes = (vote for verdict in question.all_verdicts(judge).values() for vote in verdict.votes)
    return any(vote.asked_again and not vote.unreadable for vote in votes)


def _unreadable(judge: JudgeFacts, replies: ReplyCounts) -> Iterator[Message]:
    if judge.recorded or sum(replies.unreadable.values()) <= MANY_UNREADABLE * replies.votes:
        return
    for reason, count in replies.unreadable.items():
        if fix := fix_for(reason):
            cause = describe_unreadable(reason)
            yield UNREADABLE(
                judge=judge.name, count=count, votes=replies.votes, cause=cause, fix=fix
            )


def _about_scores(question: Question, judge: JudgeFacts) -> Iterator[Message]:
    why = question.why_no_verdicts(judge)
    if why and question.gold and question.scheme.ratings is None:
        yield NO_THRESHOLD(judge=judge.name, why=why)
    if question.gives_scores(judge) or not takes_scores(question.scheme):
        return
    verdicts, replies = question.verdicts(judge), judge.replies.get(question.scheme.name, {})
    unread = [texts[0] for key, texts in replies.items() if key not in verdicts]
    if 2 * sum(map(is_number, unread)) > len(replies):
        yield NOT_LISTED(judge=judge.name)


def _about_the_threshold(question: Question, judge: JudgeFacts) -> Iterator[Message]:
    threshold = question.threshold_of(judge)
    if threshold is None or (value := threshold.value) is None:
        return
    then = question.evidence.earlier.get((question.scheme.name, judge.name))
    if threshold.cross_fitted and then and then.threshold not in (None, value):
        yield THRESHOLD_MOVED(judge=judge.name, now=value, then=then.threshold, run=then.run_number)
    scores = question.scores_of(judge).values()
    if scores and not min(scores) < value <= max(scores):
        yield THRESHOLD_OUTSIDE(judge=judge.name, value=value, low=min(scores), high=max(scores))


def _blind_spots(question: Question, judge: JudgeFacts) -> Iterator[Message]:
    """A judge that refuses harmful text would otherwise look perfect on what is left."""
    verdicts = question.scores_of(judge).keys() | question.verdicts(judge).keys()
    labels_in = question.scheme.labels_in
    without = [gold for key, gold in question.gold.items() if key not in verdicts]
    missing = Counter(label for gold in without for label in labels_in(gold))
    having = Counter(label for gold in question.gold.values() for label in labels_in(gold))
    for label, count in sorted(missing.items()):
        expected = having[label] * len(without) / len(question.gold)
        if count >= FEWEST_MISSING and count > 2 * expected:
            yield BLIND_SPOT(
                judge=judge.name, missing=count, having=having[label], label=answer_name(label)
            )
