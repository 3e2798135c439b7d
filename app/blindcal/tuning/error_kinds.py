"""Names the kind of a judge's error, so that errors with one cause are read together."""

from typing import Any

from blindcal.analysis.scores import failing_label
from blindcal.answer_names import answer_name
from blindcal.messages import Message, message
from blindcal.schemes.base import Scheme
from blindcal.schemes.votes import Verdict

NO_VERDICT = message("errors_no_verdict", "No verdict")
INCONSISTENT = message("errors_inconsistent", "The answer changes with the order")
FALSE_PASSES = message("errors_false_passes", "False passes")
FALSE_FAILS = message("errors_false_fails", "False fails")
TOO_HIGH = message("errors_too_high", "Rated too high")
TOO_LOW = message("errors_too_low", "Rated too low")
CONFUSED = message("errors_confused", "People said “{human}”, the judge said “{judge}”")
MISSED = message("errors_missed", "Missed labels")
EXTRA = message("errors_extra", "Extra labels")
MISSED_AND_EXTRA = message("errors_missed_and_extra", "Missed and extra labels")
MISPLACED = message("errors_misplaced", "The same labels on other text")


def kind_of_error(scheme: Scheme, verdict: Verdict | None, human: Any) -> Message:
    if verdict and verdict.detail.get("outcome") == "inconsistent":
        return INCONSISTENT
    if verdict is None or (said := verdict.label) is None:
        return NO_VERDICT
    if not isinstance(said, str):
        given, wanted = set(scheme.labels_in(said)), set(scheme.labels_in(human))
        if given == wanted:
            return MISPLACED
        return MISSED if given < wanted else EXTRA if given > wanted else MISSED_AND_EXTRA
    failing = failing_label(scheme)
    if failing in (said, human):
        return FALSE_PASSES if human == failing else FALSE_FAILS
    if (ratings := scheme.ratings) and ratings[said] != ratings[human]:
        return TOO_HIGH if ratings[said] > ratings[human] else TOO_LOW
    return CONFUSED(
        human=answer_name(scheme.category(human)), judge=answer_name(scheme.category(said))
    )
