"""A comparison of systems in sentences, for the report, the terminal and the library."""

from collections.abc import Mapping

from blindcal.analysis.phrases import difference_of_shares, estimate
from blindcal.analysis.systems.differences import Difference
from blindcal.analysis.systems.pairing import Pairing
from blindcal.analysis.systems.subsets import FEWEST_LABELS, Subset
from blindcal.answer_names import answer_name
from blindcal.messages import Message, message, plural, sentences
from blindcal.stats.figure import Figure

RATE = message("systems_rate_of", "rate of “{label}”")
MEAN = message("systems_mean_rating", "mean rating")
BETTER = message("systems_better", "{winner} is better than {loser}.")
HIGHER = message("systems_higher", "{higher} has a higher {measure} than {lower}.")
TOO_CLOSE = message(
    "systems_too_close", "{first} and {second} are too close to tell apart in their {measure}."
)
TOO_FEW = message(
    "systems_too_few_labels",
    "There are too few human labels for {few:and} to compare {first} with {second}. "
    "Each system needs at least {needed}.",
)
UNKNOWN = message("systems_not_comparable", "{first} cannot be compared with {second}.")
MORE = message("systems_more_labels", "About {more:,} more labelled items might settle it.")
HOPELESS = message("systems_hopeless", "Labelling the remaining items is unlikely to settle it.")
TOO_FEW_LEFT = message(
    "systems_too_few_left",
    "It might take about {more:,} more labelled items, and only {left:,} are unlabelled.",
)
ALL_LABELLED = message(
    "systems_all_labelled", "Every item is labelled, so only new items can settle it."
)
REVERSED = message(
    "systems_reversed",
    "The judge alone points the other way: it gives {system} the higher {measure}.",
)
UNCONFIRMED = message(
    "systems_unconfirmed",
    "The judge alone gives {system} the higher {measure}, but the human labels do not confirm it.",
)
LEANS_AWAY = message(
    "systems_leans_away",
    "The judge alone gives {system} the higher {measure}, but the corrected estimate points the "
    "other way.",
)
ONE_SYSTEM = message("systems_only_one", "Only one system is named, {system}, so none is compared.")
BEST = message("systems_best", "{system} is better than every other system compared.")
HIGHEST = message("systems_highest", "{system} has the highest {measure} of the systems compared.")
SOME_CLEAR = message("systems_some_clear", "Clear differences between systems: {clear} of {all}.")
NONE_CLEAR = message("systems_none_clear", "The systems are too close to tell apart.")
NONE_KNOWN = message("systems_none_known", "The systems cannot be compared yet.")
SOME_UNKNOWN = message(
    "systems_some_unknown", "Comparisons that lack the labels they need: {unknown} of {all}."
)
SOME_REVERSED = plural(
    "systems_some_reversed",
    "In {count} comparison, the judge alone points the other way.",
    "In {count} comparisons, the judge alone points the other way.",
)
FIGURES = message(
    "systems_figures",
    "Difference in the {measure} ({first} − {second}): {corrected} corrected, {raw} by the judge "
    "alone.",
)
ON_SHARED = message(
    "systems_on_shared_inputs", "Compared only on the {inputs:,} inputs that both systems answered."
)
NO_GROUPS = message(
    "systems_no_groups", "Not paired: no group column says which answers share an input."
)
OTHER_INPUTS = message(
    "systems_other_inputs",
    "Not paired: the systems mostly answered different inputs, which may differ in difficulty.",
)
FEW_PAIRS = message(
    "systems_few_pairs", "Not paired: too few inputs have human labels for both answers."
)
NO_FAILING_LABEL = message(
    "systems_no_failing_label",
    "No system is called better, because no label is known to be bad. Set "
    "“{setting.failing_label}” on the question, or name the labels pass and fail.",
)
UNNAMED = plural(
    "systems_unnamed",
    "{count:,} item names no system, and is left out of the comparison.",
    "{count:,} items name no system, and are left out of the comparison.",
)
TOO_MANY_SYSTEMS = message(
    "systems_too_many", "Of the {systems:,} systems, only the {most} with most items are compared."
)
TOO_MANY_LABELS = message(
    "systems_too_many_labels", "Only the {most} labels that the judge gives most are compared."
)
MISSING = message(
    "systems_missing_verdicts",
    "The judge gave no verdict on {counts:and}. The figures of the judge alone leave those items "
    "out, and the corrected figures include them.",
)
MISSING_OF = message("systems_missing_of", "{missing:,} of {items:,} items from {system}")


def measure(label: str | None) -> Message:
    return MEAN if label is None else RATE(label=answer_name(label))


def conclusion(it: Difference, few: list[str], unlabelled: int) -> Message:
    """`few` has the systems with too few labels."""
    names, what = {"first": it.first, "second": it.second}, measure(it.label)
    if few:
        return TOO_FEW(few=few, needed=FEWEST_LABELS, **names)
    if it.adjusted.sign is None:
        return sentences(UNKNOWN(**names), it.adjusted.note)
    if it.higher:
        found = HIGHER(higher=it.higher, lower=it.other_than(it.higher), measure=what)
        if it.winner:
            found = BETTER(winner=it.winner, loser=it.other_than(it.winner))
        doubt = REVERSED(system=it.judge_favours, measure=what) if it.is_reversed else None
        return sentences(found, doubt)
    doubt = (LEANS_AWAY if it.is_reversed else UNCONFIRMED)(system=it.judge_favours, measure=what)
    step = HOPELESS if unlabelled > 0 else ALL_LABELLED
    if (more := it.more_labels) and unlabelled > 0:
        step = MORE(more=more) if more <= unlabelled else TOO_FEW_LEFT(more=more, left=unlabelled)
    return sentences(TOO_CLOSE(measure=what, **names), doubt if it.judge_only.sign else None, step)


def summary(
    differences: list[Difference], systems: list[str], labels: list[str | None], best: str | None
) -> Message:
    if not differences:
        return ONE_SYSTEM(system=systems[0])
    if len(differences) == 1:
        return sentences(differences[0].conclusion)
    count, clear = len(differences), [each.higher for each in differences if each.higher]
    unknown = sum(each.adjusted.sign is None for each in differences)
    if unknown == count:
        return sentences(NONE_KNOWN, differences[0].conclusion)
    highest = next((name for name in systems if clear.count(name) == len(systems) - 1), None)
    if best:
        found = BEST(system=best)
        if len(systems) == 2:
            found = BETTER(winner=best, loser=differences[0].other_than(best))
    elif highest and len(labels) == 1:
        found = HIGHEST(system=highest, measure=measure(labels[0]))
    else:
        found = SOME_CLEAR(clear=len(clear), all=count) if clear or unknown else NONE_CLEAR
    flipped = sum(each.is_reversed for each in differences)
    return sentences(
        found,
        SOME_UNKNOWN(unknown=unknown, all=count) if unknown else None,
        SOME_REVERSED(count=flipped) if flipped else None,
    )


def figures(it: Difference) -> Message:
    def shown(figure: Figure) -> Message:
        return estimate(figure) if it.label is None else difference_of_shares(figure)

    return FIGURES(
        measure=measure(it.label),
        first=it.first,
        second=it.second,
        corrected=shown(it.corrected),
        raw=shown(it.judge_only),
    )


def basis(pairing: Pairing, *, has_groups: bool) -> Message | None:
    if pairing.is_paired:
        shared = int(pairing.shared.sum())
        return ON_SHARED(inputs=shared) if shared < max(pairing.answered) else None
    if not has_groups:
        return NO_GROUPS
    return FEW_PAIRS if pairing.has_same_inputs else OTHER_INPUTS


def missing_verdicts(systems: Mapping[str, Subset]) -> Message:
    return MISSING(
        counts=[
            MISSING_OF(missing=each.without_verdict, items=each.items, system=name)
            for name, each in systems.items()
            if each.without_verdict
        ]
    )
