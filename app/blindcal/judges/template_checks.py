"""Which columns a judge's own messages or body give it, and what in them looks like a slip."""

from collections.abc import Collection, Iterator

from blindcal.config.judges import JudgeSettings
from blindcal.config.loading import VARIABLE
from blindcal.config.settings import Settings
from blindcal.errors import InputError
from blindcal.judges.study import StudySettings
from blindcal.judges.templates import names_in, strings_in
from blindcal.messages import Message, message, plural

NO_COLUMN = message(
    "template_without_column",
    "The request of {judge} names no column, so every item would get the same request. Put a "
    "column's name in braces where its text belongs, such as {example}.",
)
REFERENCE_NOT_PLACED = message(
    "template_lacks_reference",
    "{setting.reference_keys} of {judge} lists {column}, but nothing is added to a request that "
    "you wrote. Put {placeholder} where that column belongs, or remove it from the list.",
)
UNKNOWN_NAME = message(
    "template_name_unknown",
    "{placeholder} in the request of {judge} matches no column, so it is sent as typed.",
)
VARIABLE_IN_REQUEST = message(
    "template_holds_variable",
    "{variable} in the request of {judge} is sent as typed, because requests are not kept secret. "
    "Put a secret in {setting.api_key} or {setting.extra_headers}.",
)
SAME_FOR_QUESTIONS = message(
    "template_serves_questions",
    "{judge} gets one request for all {count} questions. Its answer must be a JSON object with a "
    "key for each question: {names:commas}.",
)
SEES_MORE = message(
    "judge_sees_more",
    "{judge} is given columns that people do not see: {columns:commas}. The judge and the people "
    "therefore decide on different evidence. Check that no such column holds the human label.",
)
SEES_LESS = message(
    "judge_sees_less",
    "People see columns that {judge} is not given: {columns:commas}. Some disagreement may come "
    "from that, and not from poor judging.",
)
IMAGES_NOT_SENT = plural(
    "judge_lacks_images",
    "{judge} judges {count:,} item without an image that people see, because its request does not "
    "name the image's column. To send the image, put that column's name in braces in the request.",
    "{judge} judges {count:,} items without images that people see, because its request does not "
    "name their column. To send the images, put that column's name in braces in the request.",
)


def with_named_columns(settings: Settings, columns: Collection[str]) -> Settings:
    """A request may name any column. Those that people do not see become its `reference_keys`."""

    def completed(own: JudgeSettings) -> JudgeSettings:
        if not own.template:
            return own
        study, names = StudySettings.of(settings, own.name), names_in(own.template)
        for column in own.reference_keys:
            if column not in names:
                raise InputError(
                    REFERENCE_NOT_PLACED(judge=own.name, column=column, placeholder=f"{{{column}}}")
                )
        shown = {*study.shown_keys, *study.standard_names}
        known = {*columns, *own.reference_keys}
        unshown = [name for name in names if name in known and name not in shown]
        if not (unshown or shown & set(names)):
            raise InputError(NO_COLUMN(judge=own.name, example=f"{{{study.text_key}}}"))
        return own.model_copy(update={"reference_keys": unshown})

    return settings.with_models(completed)


def unequal_views(judge: str, extra: list[str], withheld: list[str]) -> Iterator[Message]:
    if extra:
        yield SEES_MORE(judge=judge, columns=extra)
    if withheld:
        yield SEES_LESS(judge=judge, columns=withheld)


def unsent_images(judge: str, items: int) -> Iterator[Message]:
    if items:
        yield IMAGES_NOT_SENT(judge=judge, count=items)


def slips_in(own: JudgeSettings, study: StudySettings) -> Iterator[Message]:
    variables = [each for text in strings_in(own.sent_as_typed) for each in VARIABLE.finditer(text)]
    known = {*study.shown_keys, *study.standard_names, *own.reference_keys}
    for variable in {each[0] for each in variables if each[1] not in known}:
        yield VARIABLE_IN_REQUEST(variable=variable, judge=own.name)
    known |= {each[1] for each in variables}
    for name in names_in(own.template):
        if name.isidentifier() and name not in known:
            yield UNKNOWN_NAME(placeholder=f"{{{name}}}", judge=own.name)
