"""Where a report came from: its facts, and the same as a paragraph for a paper."""

from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

from blindcal.analysis.caveats import run_caveats
from blindcal.analysis.evidence import Evidence
from blindcal.report.summary import headlines, ranked_judges
from blindcal.sampling.samples import TopUp
from blindcal.wording import counted, listed, with_interval

SAMPLES = {
    "random": "a simple random sample of {size} of the {all} (seed {seed})",
    "stratified": "a random sample of {size} of the {all}, stratified by {by} (seed {seed})",
    "all": "all {all}",
    "spot_check": "a spot check of {size} of the {all}: those flagged, and others at random",
    "imported": "the {size} of the {all} that imported labels cover",
}
GOLD_RULES = {
    "single": "each item's first label",
    "majority": "each item's most-voted label, with ties left out",
}
ENFORCED = [
    "Labelling and adjudication ran on a database connection that is refused every table of "
    "replies, verdicts, strata and unshown columns.",
    "The order of items, and the sides of pairs, came from seeds that owe nothing to verdicts.",
    "Every showing of judge output was recorded, and nobody could adjudicate an item whose verdict "
    "they had seen.",
]
NOT_RULED_OUT = [
    "An operator reads the database file, the output folder or a file of recorded verdicts.",
    "Someone is told a verdict, or asks the same model themselves.",
    "The shown text gives the judge's answer away.",
]


def describe_run(evidence: Evidence) -> dict[str, Any]:
    """Names each setting that it takes, so that keys and addresses stay out of the report."""
    settings, config = evidence.settings, evidence.settings.judge_calibration
    return {
        "study": settings.annotation_task_name,
        "description": settings.task_description,
        "number": evidence.run_number,
        "version": version("blindcal"),
        "started_at": evidence.started_at.isoformat(timespec="seconds"),
        "built_at": evidence.built_at.isoformat(timespec="seconds"),
        "interim": evidence.interim,
        "data_hash": evidence.data_hash,
        "canary": evidence.canary,
        "item_count": len(evidence.items),
        "group_key": settings.item_properties.group_key,
        "response_keys": settings.item_properties.response_keys,
        "sample": _describe_sample(evidence),
        "gold": _describe_gold(evidence),
        "inconsistent_pairs": config.pairwise.inconsistent,
        "epsilon": config.alt_test.epsilon,
        "requirements": config.requirements.model_dump(),
        "judges": {
            judge.name: {
                "fingerprint": judge.fingerprint,
                "recorded": judge.recorded,
                "missing_calls": judge.missing_calls,
                **judge.provenance,
            }
            for judge in evidence.judges
        },
        "seal": {"items": evidence.seal.items, "openings": evidence.seal.openings},
        "tuned_judges": evidence.tuned_judges,
        "dropped_judges": evidence.dropped_judges,
        "blinding": {"enforced": ENFORCED, "not_ruled_out": NOT_RULED_OUT},
        "exposures": [
            vars(seen) | {"first_at": seen.first_at.isoformat(timespec="seconds")}
            for seen in evidence.exposures
        ],
        "warnings": list(run_caveats(evidence)),
    }


def methods_paragraph(scheme: Mapping[str, Any], run: Mapping[str, Any]) -> str:
    counts, judges = scheme["counts"], ranked_judges(scheme)
    key, title = headlines(scheme)[0]
    origins = [
        f"{count:,} {origin}"
        for count, origin in (
            (counts["blind_labels"], "given in Blindcal without sight of any verdict"),
            (counts["imported_labels"], "imported, with unknown blinding"),
        )
        if count
    ]
    level = scheme["humans"]["level"]
    sentences = [
        f"On the question “{scheme['question']}”, we evaluated "
        + (listed([_describe_judge(name, run["judges"][name]) for name, _ in judges]) or "no judge")
        + ".",
        f"The reference sample was {run['sample']['description']}.",
        f"{counted(counts['raters'], 'rater')} labelled {counted(counts['labelled'], 'item')} "
        f"(labels: {listed(origins) or 'none'}).",
        f"The gold was {run['gold']['description']}, giving {counted(counts['gold'], 'item')}.",
    ]
    if carried := counts["carried_labels"]:
        sentences.append(f"Of the labels, {carried:,} were given under an earlier wording.")
    if level["value"] is not None:
        measure = "F1" if "f1" in scheme["humans"] else "Krippendorff's alpha"
        sentences.append(f"Among raters, {measure} was {with_interval(level)}.")
    if judges and counts["gold"]:
        results = [f"{with_interval(judge[key])} for {name}" for name, judge in judges]
        sentences.append(f"{title} against the gold was {listed(results)}.")
    sentences.append(
        "Intervals are 95%: Wilson's for unweighted accuracy, else smoothed Dirichlet draws"
        + (", weighted by stratum" if run["sample"]["strata"] > 1 else "")
        + (f", allowing for items that share a {run['group_key']}" if run["group_key"] else "")
        + f". The analysis used Blindcal {run['version']}"
        + (", while labelling was still open." if run["interim"] else ".")
    )
    return " ".join(sentences)


def _describe_sample(evidence: Evidence) -> dict[str, Any]:
    config, strategy = evidence.settings.judge_calibration, evidence.sample.strategy
    size = sum(item.stratum is not None for item in evidence.items)
    by = config.design.stratify_by or "a judge's verdict"
    return {
        "strategy": strategy,
        "size": size,
        "strata": len(evidence.sample.strata),
        "seed": config.design.seed if strategy not in ("all", "imported") else None,
        "sample_only": config.sample_only,
        "overlap": config.human.overlap,
        "top_ups": [vars(each) for each in evidence.sample.top_ups],
        "description": SAMPLES["all" if size == len(evidence.items) else strategy].format(
            size=f"{size:,}",
            all=counted(len(evidence.items), "item"),
            seed=config.design.seed,
            by=f"{by}, with rare strata oversampled" if config.design.oversample else by,
        )
        + _describe_top_ups(evidence.sample.top_ups),
    }


def _describe_top_ups(top_ups: list[TopUp]) -> str:
    if not top_ups:
        return ""
    when = "after" if any(each.after_results for each in top_ups) else "before"
    steps = listed([f"{each.before:,}" for each in top_ups])
    return f", topped up from {steps} {when} results were seen"


def _describe_gold(evidence: Evidence) -> dict[str, Any]:
    human = evidence.settings.judge_calibration.human
    rule = f"the labels of {human.gold_rater}" if human.gold_rater else GOLD_RULES[human.gold]
    if human.gold == "majority" and any(each.quotes_text for each in evidence.settings.schemes):
        rule += " (spans have no majority, and take the first answer)"
    if any(evidence.adjudications.values()):
        rule = f"an adjudicator's ruling where there is one, and otherwise {rule}"
    return {"rule": human.gold, "rater": human.gold_rater, "description": rule}


def _describe_judge(name: str, judge: Mapping[str, Any]) -> str:
    facts = ["recorded verdicts"] if judge["recorded"] else []
    facts += [model for model in judge.get("served_models", ()) if model != name]
    if judge.get("temperature") is not None:
        facts.append(f"temperature {judge['temperature']:g}")
    if "k" in judge:
        facts.append(f"k = {judge['k']}")
    return f"{name} ({', '.join(facts)})" if facts else name
