"""The titles and sentences of what to watch out for."""

from blindcal.analysis.bias.traits import OWN_FAMILY
from blindcal.messages import message

WEAK_LABEL = message("watch_weak_label", "Weak on one label")
WEAK_SLICE = message("watch_weak_slice", "Weak on one slice")
BIAS = message("watch_bias", "Bias")
POSITION_BIAS = message("watch_position_bias", "Position bias")
BOTH_ORDERS = message("watch_both_orders", "Needs both orders")
UNSTABLE = message("watch_unstable", "Unstable on a swap")
RATERS = message("watch_raters", "Raters disagree")
UNCHECKED = message("watch_unchecked", "One rater")
MISSING = message("watch_missing", "Missing verdicts")
OVERCONFIDENT = message("watch_overconfident", "Overconfident")
RATE = message("watch_rate", "Wrong rate")
RANKING = message("watch_ranking", "Wrong ranking")
RULES = message("watch_rules", "Misses rule failures")
DIRECTION = message("watch_direction", "Check the direction")
BASELINE = message("watch_baseline", "Accuracy misleads")

COUNTED = message("watch_counted", "{part:,} of {whole:,}")
OUT_OF = message("watch_out_of", "measured on {items}")
LOW_PRECISION = message(
    "watch_low_precision",
    "When the judge says “{label}”, people agree only {share:percent} of the time ({basis}).",
)
LOW_RECALL = message(
    "watch_low_recall",
    "When people say “{label}”, the judge agrees only {share:percent} of the time ({basis}).",
)
LOW_SPAN_PRECISION = message(
    "watch_low_span_precision",
    "People marked only {share:percent} of the spans that the judge marked “{label}” ({basis}).",
)
LOW_SPAN_RECALL = message(
    "watch_low_span_recall",
    "The judge finds only {share:percent} of the spans that people marked “{label}” ({basis}).",
)
SHARED = message(
    "watch_shared",
    "All {judges} judges make the same error on {shared:,} of the other {errors:,} items, so "
    "check whether the human labels are wrong.",
)
WRONG_RATE = message(
    "watch_wrong_rate",
    "The judge gives “{label}” to {raw:percent} of all items. Corrected with the human labels, "
    "that is {corrected}.",
)
COUNTS_NO_LABEL = message(
    "watch_counts_no_label",
    "The judge’s own rate counts an item without a verdict as not having this label.",
)
WRONG_MEAN = message(
    "watch_wrong_mean",
    "The judge’s mean rating is {raw:number}. Corrected with the human labels, it is {corrected}.",
)
BAD_SLICE = message(
    "watch_bad_slice",
    "Where {column} is “{value}”, the judge agrees with people on only {share:percent} "
    "({basis}), against {overall:percent} overall.",
)
FAVOURS = message(
    "watch_favours",
    "The judge favours {cause} more than people do, by {points:.0f} percentage points.",
)
DISFAVOURS = message(
    "watch_disfavours",
    "The judge favours {cause} less than people do, by {points:.0f} percentage points.",
)
HAVING = {
    "length": message("watch_longer_items", "longer items"),
    "headings": message("watch_items_with_headings", "items with headings"),
    "lists": message("watch_items_with_lists", "items with lists"),
    "bold": message("watch_items_with_bold", "items with bold text"),
    OWN_FAMILY: message("watch_items_of_its_family", "answers from its own model family"),
}
MORE_OFTEN = message(
    "watch_more_often",
    "On {items}, the judge says “{labels:and}” more often than people do. The bias is "
    "{points:.0f} percentage points.",
)
LESS_OFTEN = message(
    "watch_less_often",
    "On {items}, the judge says “{labels:and}” less often than people do. The bias is "
    "{points:.0f} percentage points.",
)
FIRST = message(
    "watch_first", "The judge gives {share:percent} of its votes to the answer shown first."
)
SECOND = message(
    "watch_second", "The judge gives {share:percent} of its votes to the answer shown second."
)
ONE_ORDER = message(
    "watch_one_order",
    "The jury's verdict weighs both orders of a pair, so keep asking its members in both. From one "
    "order alone, its vote would change on {share:percent} of pairs when they are swapped "
    "({basis}).",
)
FLIPS = message(
    "watch_flips",
    "The verdict changes on {share:percent} of pairs when the answers are swapped ({basis}).",
)
SHAKY_LABEL = message(
    "watch_shaky_label",
    "People disagree most often on “{label}”: in {share:percent} of pairs of raters ({basis}).",
)
BY_CHANCE = message(
    "watch_by_chance",
    "The raters’ F1 does not allow for chance. Krippendorff’s alpha does, and is only {alpha}.",
)
NO_SECOND_RATER = message(
    "watch_no_second_rater",
    "Each item has one human label, so nothing shows how reliable those labels are.",
)
NO_VERDICT = message(
    "watch_no_verdict",
    "The judge gave no verdict on {share:percent} of the labelled items ({basis}).",
)
SUREST = message(
    "watch_surest",
    "Even when all its votes agree, the judge is wrong {share:percent} of the time ({basis}).",
)
REVERSES = message(
    "watch_reverses",
    "The judge ranks {below} above {above}, and people rank them the other way round.",
)
OVERLOOKS = message(
    "watch_overlooks",
    "The judge favoured an answer that breaks a rule in {count:,} of {of:,} verdicts.",
)
AS_ACCURATE = message(
    "watch_as_accurate",
    "Always answering “{label}” would score {baseline:percent}, and this judge scores "
    "{accuracy:percent}.",
)
