"""Computes `report.json` from the evidence."""

from dataclasses import fields, is_dataclass
from typing import Any

from app.report.caveats import question_caveats, run_caveats
from app.report.evidence import Evidence, JudgeFacts
from app.report.question import Question
from app.report.replies import count_replies
from app.report.requirements import decide
from app.report.sections import section_for
from app.stats.figure import Figure
from app.stats.proportion import proportion

FORMAT = 1


def build_report(evidence: Evidence) -> dict[str, Any]:
    schemes = {
        scheme.name: _measure_question(Question(evidence, scheme))
        for scheme in evidence.settings.schemes
    }
    return {"format": FORMAT, "run": _describe_run(evidence), "schemes": _plain(schemes)}


def _describe_run(evidence: Evidence) -> dict[str, Any]:
    """Names each setting that it takes, so that keys and addresses stay out of the report."""
    settings, config = evidence.settings, evidence.settings.judge_calibration
    strategy = evidence.sample.strategy
    return {
        "study": settings.annotation_task_name,
        "description": settings.task_description,
        "number": evidence.run_number,
        "started_at": evidence.started_at.isoformat(timespec="seconds"),
        "built_at": evidence.built_at.isoformat(timespec="seconds"),
        "interim": evidence.interim,
        "data_hash": evidence.data_hash,
        "item_count": len(evidence.items),
        "group_key": settings.item_properties.group_key,
        "response_keys": settings.item_properties.response_keys,
        "sample": {
            "strategy": strategy,
            "size": sum(item.stratum is not None for item in evidence.items),
            "strata": len(evidence.sample.strata),
            "seed": config.design.seed if strategy in ("random", "stratified") else None,
            "sample_only": config.sample_only,
        },
        "gold": {"rule": config.human.gold, "rater": config.human.gold_rater},
        "inconsistent_pairs": config.pairwise.inconsistent,
        "requirements": config.requirements.model_dump(),
        "judges": {
            judge.name: {
                "fingerprint": judge.fingerprint,
                "recorded": judge.recorded,
                "missing_calls": judge.missing_calls,
            }
            for judge in evidence.judges
        },
        "exposures": [
            vars(seen) | {"first_at": seen.first_at.isoformat(timespec="seconds")}
            for seen in evidence.exposures
        ],
        "warnings": list(run_caveats(evidence)),
    }


def _measure_question(question: Question) -> dict[str, Any]:
    scheme = question.scheme
    judges = {judge.name: _measure_judge(question, judge) for judge in question.evidence.judges}
    # Rounded, so that judges who differ only by the order of a weighted sum share a rank.
    scores = {name: round(judge["accuracy_all"].value or 0, 12) for name, judge in judges.items()}
    for name, judge in judges.items():
        ahead = sum(score > scores[name] for score in scores.values())
        judge["rank"] = ahead + 1 if question.gold else None
    return {
        "kind": scheme.kind,
        "annotation_type": scheme.annotation_type,
        "question": scheme.question,
        "labels": scheme.label_names,
        "counts": question.counts(),
        "warnings": list(question_caveats(question)),
        "judges": judges,
        **section_for(scheme.kind).measure_raters(question),
    }


def _measure_judge(question: Question, judge: JudgeFacts) -> dict[str, Any]:
    comparison = question.compare(judge)
    figures = {
        "coverage": proportion(comparison.answered, comparison.gold_design),
        "judged_coverage": _judged_coverage(question, judge),
        "replies": count_replies(question, judge),
        **section_for(question.scheme.kind).measure_judge(question, comparison),
    }
    return {**figures, "verdict": decide(question, comparison, figures)}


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
