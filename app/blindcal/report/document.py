"""Computes `report.json` from the evidence."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any

import numpy as np

from blindcal.analysis.agreement import section_for
from blindcal.analysis.alt_test import Replacement
from blindcal.analysis.auto_accept import measure_autonomy, with_frozen_choices
from blindcal.analysis.bias.audit import audit_biases
from blindcal.analysis.breakdowns import break_down, funnel
from blindcal.analysis.caveats import question_caveats
from blindcal.analysis.disagreements import Disagreement, find_disagreements, most_telling
from blindcal.analysis.evidence import Evidence, JudgeFacts
from blindcal.analysis.humans import measure_people
from blindcal.analysis.leaderboard import commonest_gold, constant_judge, lead_of, ranks
from blindcal.analysis.provenance import describe_run, methods_paragraph
from blindcal.analysis.question import Comparison, Question
from blindcal.analysis.rates import measure_rates
from blindcal.analysis.replies import count_replies
from blindcal.analysis.rules import measure_rules, overlooked_failures
from blindcal.analysis.spot_check import measure_spot_check
from blindcal.analysis.systems.head_to_head import measure_head_to_head
from blindcal.analysis.systems.ranking import Tournament
from blindcal.decisions.advice import advise
from blindcal.decisions.requirements import decide, final_verdict
from blindcal.stats.figure import Figure
from blindcal.stats.means import mean_score
from blindcal.stats.proportion import proportion

FORMAT = 1


def build_report(evidence: Evidence) -> dict[str, Any]:
    return build_with_disagreements(evidence)[0]


def build_with_disagreements(
    evidence: Evidence,
) -> tuple[dict[str, Any], dict[str, list[Disagreement]]]:
    """The report, which holds a bounded number of disagreements, and all of them by question."""
    run = describe_run(evidence)
    schemes, disagreements = {}, {}
    for scheme in evidence.settings.schemes:
        question = Question(evidence, scheme)
        comparisons = {judge.name: question.compare(judge) for judge in evidence.judges}
        found = _plain(_measure_question(question, comparisons))
        for judge in found["judges"].values():
            judge["verdict"] = final_verdict(question.config.requirements, scheme.kind, judge, run)
        disagreements[scheme.name] = listed = find_disagreements(question, comparisons.values())
        found["disagreements"] = {
            "count": sum(int((~each.right).sum()) for each in comparisons.values()),
            "on_finished_items": len(listed),
            "shown": most_telling(listed),
        }
        found["advice"] = list(advise(found, run))
        found["methods"] = methods_paragraph(found, run)
        schemes[scheme.name] = found
    return {"format": FORMAT, "run": run, "schemes": schemes}, disagreements


def _measure_question(question: Question, comparisons: dict[str, Comparison]) -> dict[str, Any]:
    scheme = question.scheme
    raters = section_for(scheme.kind).measure_raters(question)
    raters["humans"] |= measure_people(question, raters["humans"])
    replacement = Replacement(question)
    judges = {
        name: _measure_judge(question, comparison)
        | {"alt_test": replacement.test(comparison.judge)}
        for name, comparison in comparisons.items()
    }
    for name, rank in ranks(question, judges).items():
        judges[name]["rank"] = rank
    if question.is_pairwise:
        people = Tournament.of_people(question)
        raters["humans"] |= people.measure()
        for judge in question.evidence.judges:
            judges[judge.name] |= Tournament.of_judge(question, judge).measure(people)
            judges[judge.name]["head_to_head"] = measure_head_to_head(question, judge)
    original = replace(question, adjudicated=False)
    for name, comparison in comparisons.items():
        before = _measure_headlines(original, comparison.judge) if question.rulings else None
        judges[name]["before_adjudication"] = before
    return {
        "kind": scheme.kind,
        "annotation_type": scheme.annotation_type,
        "question": scheme.question,
        "wording": scheme.wording,
        "labels": scheme.label_names,
        "counts": question.counts(),
        "warnings": list(question_caveats(question)),
        "judges": judges,
        "rules": measure_rules(question),
        "lead": lead_of(judges, comparisons),
        "baseline": _measure_baseline(question, replacement) if judges and question.gold else None,
        **raters,
    }


def _measure_judge(question: Question, comparison: Comparison) -> dict[str, Any]:
    judge = comparison.judge
    figures = {
        "coverage": proportion(comparison.answered, comparison.gold_design),
        "judged_coverage": _judged_coverage(question, judge),
        "replies": count_replies(question, judge),
        "funnel": funnel(question, judge),
        "breakdowns": break_down(question, comparison),
        **_measure_agreement(question, comparison),
        **measure_rates(question, judge),
        "biases": audit_biases(question, judge),
        "overlooked_rules": overlooked_failures(question, judge),
    }
    figures["spot_check"] = measure_spot_check(question, judge, figures["accuracy_all"])
    figures["calibration"] |= measure_autonomy(question, comparison)
    opened = question.evidence.seal.results.get(judge.fingerprint, {})
    sealed, k = opened.get(question.scheme.wording), judge.provenance.get("k")
    is_this_version = sealed and sealed.get("k", k) == k
    return _with_basis(question, comparison, figures) | {
        "sealed": sealed if is_this_version else None
    }


def measure_sealed(
    question: Question, judge: JudgeFacts, chosen: Mapping[str, Any]
) -> dict[str, Any]:
    """`chosen` is its calibration on the open items, which stays as it is."""
    comparison = question.compare(judge)
    figures = _measure_agreement(question, comparison) | {
        "judged_coverage": _judged_coverage(question, judge)
    }
    figures["calibration"] = with_frozen_choices(question, comparison, chosen)
    found = _with_basis(question, comparison, figures) | {"k": judge.provenance.get("k")}
    return found | {"verdict": decide(question.config.requirements, question.scheme.kind, found)}


def _with_basis(
    question: Question, comparison: Comparison, figures: dict[str, Any]
) -> dict[str, Any]:
    found: dict[str, Any] = _plain(figures)
    is_tuned = comparison.judge.name in question.evidence.tuned_judges
    found["basis"] = {
        "gold": len(question.gold),
        "compared": len(comparison.keys),
        "groups": comparison.design.group_count,
        "gap": comparison.design.gap,
        "interim": question.evidence.interim,
        # Examples chosen before any result was seen take no errors away on purpose.
        "examples": question.evidence.example_count if is_tuned else 0,
        "stale": comparison.judge.stale,
    }
    return found


def _measure_agreement(question: Question, comparison: Comparison) -> dict[str, Any]:
    figures = section_for(question.scheme.kind).measure_judge(question, comparison)
    overall = mean_score(comparison.over_all_gold(comparison.credit), comparison.gold_design)
    # With no verdict missing the two are one figure, and must show one interval.
    same = figures.get("accuracy") if comparison.answered.all() else None
    if not question.scheme.quotes_text:
        for label, scores in figures["per_label"].items():
            scores["recall_all"] = _recall_of_all(question, comparison, label)
    return figures | {"accuracy_all": same or overall}


def _recall_of_all(question: Question, comparison: Comparison, label: str) -> Figure:
    """Of every item whose gold has the label, so that a missing verdict is a miss."""
    labels_in = question.scheme.labels_in
    wanted = np.array([label in labels_in(gold) for gold in question.gold.values()], bool)
    given = np.array([label in labels_in(each.label) for each in comparison.verdicts], bool)
    return proportion(comparison.over_all_gold(given)[wanted], comparison.gold_design[wanted])


def _measure_baseline(question: Question, replacement: Replacement) -> dict[str, Any]:
    judge = constant_judge(question, commonest_gold(question))
    figures = _measure_headlines(question, judge)
    return {"label": judge.name, "alt_test": replacement.test(judge), **figures}


def _measure_headlines(question: Question, judge: JudgeFacts) -> dict[str, Any]:
    figures = _measure_agreement(question, question.compare(judge))
    kept = ("accuracy_all", *section_for(question.scheme.kind).HEADLINES)
    return {key: figures[key] for key in kept}


def _judged_coverage(question: Question, judge: JudgeFacts) -> Figure:
    asked, verdicts = question.asked_of(judge), question.verdicts(judge)
    if not asked:
        return Figure(note="No item was judged.")
    share = sum(item.key in verdicts for item in asked) / len(asked)
    return Figure(share, n=len(asked), note="A count of all judged items, so it has no interval.")


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_plain(each) for each in value]
    return value
