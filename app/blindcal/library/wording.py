"""Advice in the library's terms: keywords in place of a command's flags."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from blindcal.errors import BlindcalError
from blindcal.messages import Message, message

IN_PYTHON = {
    "calls_still_pending": message(
        "calls_still_pending_in_python",
        "The run is paused, and every reply is kept. Fix the cause and call blindcal.run again. "
        "Or pass without_missing=True to try the failed calls once more, and then continue "
        "without them.",
    ),
    "can_ask_again": message(
        "can_ask_again_in_python",
        "To ask again only where a reply cannot be read, pass ask_again=True. "
        "Calls to make: {count:,}.",
    ),
    "can_show_unreadable": message(
        "can_show_unreadable_in_python",
        "To see the judge's words and an example of each group, pass show_unreadable=True. They "
        "could give a verdict away.",
    ),
    "json_other_lists": message(
        "json_other_lists_in_python",
        "It was read as one record. If the rows are in one of its lists ({lists:commas}), pass "
        "that list itself, or give its path to blindcal.audit with rows=.",
    ),
    "worker_stopped": message(
        "worker_stopped_in_python", "The worker stopped. Call blindcal.run again to continue."
    ),
    "config_study_namesake": message(
        "config_study_namesake_in_python",
        "Note: study id:{id} is also named “{name}”, but it was not made from a config, so this "
        'config gets a new study. To add to the existing study, pass study="id:{id}".',
    ),
    "study_name_ambiguous": message(
        "study_name_ambiguous_in_python",
        "Several studies are named “{name}”: {studies:and}. Choose one by its id, as in "
        'study="id:{example}".',
    ),
}
"""By the code of the message that the command gives. Both take the same parameters."""
SPELL_BOOLEANS = message(
    "spell_booleans_in_python",
    "{problem}\nTo say which labels True and False mean, set judge_calibration.spellings to a "
    'dict, as in {{True: "pass", False: "fail"}}.',
)


def in_python(said: Any) -> Any:
    """A message and those inside it. Users' own text is never changed."""
    if isinstance(said, list | tuple):
        return list(map(in_python, said))
    if not isinstance(said, Message):
        return said
    params = {name: in_python(value) for name, value in said.params.items()}
    return Message(IN_PYTHON.get(said.code, said).code, params)


@contextmanager
def errors_in_python() -> Iterator[None]:
    try:
        yield
    except BlindcalError as error:
        error.args = tuple(map(in_python, error.args))
        if _refuses_a_boolean(error.args):
            error.args = (SPELL_BOOLEANS(problem=error.message),)
        raise


def _refuses_a_boolean(said: object) -> bool:
    if isinstance(said, Message):
        if said.code == "label_not_offered":
            return said.params["given"].casefold() in ("true", "false")
        said = list(said.params.values())
    return isinstance(said, list | tuple) and any(map(_refuses_a_boolean, said))
