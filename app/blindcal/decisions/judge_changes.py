"""How a config's judge differs from the calibrated one of its name, as far as a report shows."""

from collections.abc import Iterable

from blindcal.decisions.results import RunResult
from blindcal.judges.base import Judge
from blindcal.messages import Message, message, sentences
from blindcal.schemes.base import Scheme

SETTINGS = message("gate_settings_changed", "These differ from run {run}: {keys:commas}.")
CALLABLE = message(
    "gate_callable_moved",
    "A function that is passed as a callable becomes another judge when it moves, as from a "
    "notebook to a script. Keep it in a file, and name it alike in both places, as in "
    "graders.py:grade.",
)


def changes_in(judge: Judge, scheme: Scheme, newest_first: Iterable[RunResult]) -> Message | None:
    report = next((each for each in newest_first if judge.name in each.run.judges), None)
    if report is None:
        return None
    then, now = report.run.judges[judge.name].model_dump(), judge.reported_settings()
    keys = [key for key in sorted(now) if then.get(key) != now[key]]
    if _has_other_threshold(judge, scheme, report):
        keys.append("threshold")
    functions = [str(each["function"]) for each in (then, now) if each.get("function")]
    has_callable = any(":" not in each for each in functions)
    said = SETTINGS(run=report.run.number, keys=keys) if keys else None
    return sentences(said, CALLABLE) if has_callable and keys in ([], ["function"]) else said


def _has_other_threshold(judge: Judge, scheme: Scheme, report: RunResult) -> bool:
    question, scoring = report.schemes.get(scheme.name), judge.study.scoring
    score = question.judges[judge.name].score if question else None
    if not (scoring and score and score.source):
        return False
    return scoring.threshold_on(scheme) != (score.threshold if score.source == "fixed" else "auto")
