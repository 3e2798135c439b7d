"""Which human labels are in dispute. Of held-out items, a reader cannot look to find out."""

from blindcal.analysis.question import Question
from blindcal.messages import Message, message, plural, sentences

DISPUTED = plural(
    "holdout_disputed",
    "People disagree on {count:,} of the {total:,} labelled held-out items, and nobody has "
    "adjudicated it.",
    "People disagree on {count:,} of the {total:,} labelled held-out items, and nobody has "
    "adjudicated them.",
)
FIRST_LABEL = message(
    "holdout_disputed_first",
    "The first person’s label was used, so some of the judge’s errors may be that person’s.",
)
NAMED_RATER = message(
    "holdout_disputed_rater",
    "Only the labels of {rater} were used, so some of the judge’s errors may be that person’s.",
)
MAJORITY = message(
    "holdout_disputed_majority",
    "The majority label was used. Items left out because the raters were evenly split: {tied:,}.",
)


def disputed_items(question: Question) -> list[str]:
    answered = question.answers.items()
    return [key for key, some in answered if any(each.value != some[0].value for each in some)]


def about_disputes(question: Question) -> Message | None:
    """How many items have differing labels and no adjudicated label, and what stood in for it."""
    disputed = [key for key in disputed_items(question) if key not in question.adjudications]
    if not disputed:
        return None
    rule = question.config.human
    if rule.gold_rater:
        used = NAMED_RATER(rater=rule.gold_rater)
    elif rule.gold == "majority" and question.scheme.has_majority:
        used = MAJORITY(tied=sum(key not in question.gold for key in disputed))
    else:
        used = FIRST_LABEL
    return sentences(DISPUTED(count=len(disputed), total=len(question.answers)), used)
