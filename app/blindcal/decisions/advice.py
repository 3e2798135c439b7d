"""What to do next, drawn from a question's findings as `report.json` holds them."""

from collections.abc import Iterator, Mapping
from typing import Any

from blindcal.report.summary import biases_of, by_merit, ranked_judges, too_many_flips
from blindcal.wording import listed, number, percent

FEWEST_ERRORS = 5
DOMINANT_SHARE = 0.4
FEWEST_IN_A_SLICE = 10
TO_CONFIRM = {
    "stale": ("Recalibrate", "is no longer the model that was measured. See the study's page."),
    "sealed": ("Open the seal", "passes on the open items. If it is your choice, test it."),
    "examples": ("Draw a fresh blind sample", "is untested on the kind of item that it got wrong."),
}

Advice = dict[str, str]


def advise(scheme: Mapping[str, Any], run: Mapping[str, Any]) -> Iterator[Advice]:
    if not scheme["counts"]["labelled"]:
        return
    yield from _about_the_rubric(scheme)
    if scheme["judges"] and scheme["counts"]["gold"]:
        name, best = by_merit(scheme)[0]
        yield from _about_spot_checks(scheme)
        yield from _about_the_verdict(name, best, scheme, run)
        if best["verdict"]["status"] != "pass" and not best["verdict"]["withheld"]:
            yield from _about_its_errors(name, best)
        yield from _about_its_slices(name, best)
        yield from _about_its_biases(name, best)
    if not scheme["humans"]["level"]["n"]:
        yield _advice(
            "Add a second rater",
            "With one label an item, a person's slip and the judge's error look the same.",
        )


def _advice(action: str, why: str) -> Advice:
    return {"action": action, "why": why}


def _about_the_rubric(scheme: Mapping[str, Any]) -> Iterator[Advice]:
    humans = scheme["humans"]
    if humans["is_shaky"]:
        yield _advice(
            "Sharpen the rubric",
            f"People agree with one another at only {number(humans['level']['value'])}. Read the "
            "items that split them, and say in the guidelines how to decide those.",
        )
        if len(scheme["labels"]) > 2:
            yield _advice(
                "Split the question",
                "If the labels mix several qualities, ask a yes-or-no question about each.",
            )


def _about_the_verdict(
    name: str, judge: Mapping[str, Any], scheme: Mapping[str, Any], run: Mapping[str, Any]
) -> Iterator[Advice]:
    verdict, least = judge["verdict"], run["requirements"]["min_coverage"]
    if verdict["status"] == "pass" and scheme["humans"]["is_shaky"]:
        yield _advice("Then measure again", f"{name} passes, but against gold that is not firm.")
    elif verdict["status"] == "pass":
        yield _advice(
            f"Use {name}", "Calibrate again when its model, its prompt or your data changes."
        )
    elif verdict["withheld"]:
        action, why = TO_CONFIRM[verdict["withheld"]]
        yield _advice(action, f"{name} {why}")
    elif (judge["judged_coverage"]["value"] or 0) < (least or 0):
        yield _advice(
            "Get more verdicts from the judge",
            f"{name} left too many items without one. Raise max_tokens if replies were cut off, "
            "or ask for the answer in a plainer form.",
        )
    elif verdict["status"] == "fail" and not scheme["humans"]["is_shaky"]:
        yield _advice(
            "Change the judge",
            f"Even {name} falls short, and more labels will not change that. Try a stronger "
            "model or a clearer prompt; a new run reuses these labels.",
        )
    elif run["interim"] and verdict["status"] == "inconclusive":
        yield _advice("Finish the labelling", "Only a closed sample can pass a judge.")
    elif more := verdict["labels_needed"]:
        left = run["item_count"] - scheme["counts"]["labelled"]
        short = " The data has too few left, so start a new run with more." if left < more else ""
        chance = f"About {more:,} more items have an even chance of settling {name}."
        yield _advice("Label more", chance + short)


def _about_its_errors(name: str, judge: Mapping[str, Any]) -> Iterator[Advice]:
    if "confusion" not in judge:
        return
    labels = judge["confusion"]["labels"]
    errors = [
        (count, labels[row], labels[column])
        for row, counts in enumerate(judge["confusion"]["counts"])
        for column, count in enumerate(counts)
        if row != column
    ]
    total, (count, gold, verdict) = sum(each[0] for each in errors), max(errors)
    if count >= max(FEWEST_ERRORS, DOMINANT_SHARE * total):
        yield _advice(
            "Add anchor examples",
            f"In {count:,} of its {total:,} errors, {name} says “{verdict}” where the gold is "
            f"“{gold}”. Put an example from each side of that line in its prompt.",
        )


def _about_its_slices(name: str, judge: Mapping[str, Any]) -> Iterator[Advice]:
    for breakdown in judge["breakdowns"]:
        parts = {
            value: figure
            for value, figure in breakdown["accuracy"].items()
            if figure["low"] is not None and figure["n"] >= FEWEST_IN_A_SLICE
        }
        if breakdown["kind"] == "slice" and parts:
            worst = min(parts, key=lambda value: parts[value]["high"])
            if parts[worst]["high"] < max(figure["low"] for figure in parts.values()):
                yield _advice(
                    "Split the question",
                    f"{name} does clearly worse where {breakdown['by']} is “{worst}”. Give those "
                    "items a question or guidelines of their own.",
                )


def _about_spot_checks(scheme: Mapping[str, Any]) -> Iterator[Advice]:
    for name, judge in ranked_judges(scheme):
        if (check := judge["spot_check"]) and check["outcome"] == "fell":
            yield _advice(
                "Run a full calibration",
                f"{name} is right on {percent(judge['accuracy_all']['value'])} of items, clearly "
                f"below the {percent(check['before']['value'])} of run {check['run']}.",
            )


def _about_its_biases(name: str, judge: Mapping[str, Any]) -> Iterator[Advice]:
    if flips := too_many_flips(judge):
        yield _advice(
            "Change the prompt",
            f"{name} changes its answer on {percent(flips)} of pairs when they are swapped. "
            "Have it assess each answer alone before it compares them, and let it say tie.",
        )
    if found := [title.lower() for title in biases_of(judge)]:
        yield _advice(
            "Mind its bias",
            f"{name} is swayed by {listed(found)}. Do not compare systems that differ in that "
            "way by its verdicts alone; use the corrected figures.",
        )
