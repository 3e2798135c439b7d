"""Requirements typed as KEY=VALUE, made into `judge_calibration.requirements`."""

from collections.abc import Iterable

from pydantic import ValidationError

from blindcal.config.problems import message_of
from blindcal.config.settings import Requirements
from blindcal.errors import InputError
from blindcal.formats.label_matching import LabelMatching, plain
from blindcal.formats.score_columns import score_in
from blindcal.formats.sheet.question import InferredScheme
from blindcal.messages import message

RECALL = "min_recall"
KEYS = ("min_kappa", "min_accuracy", "min_coverage", "min_auroc", "max_let_through")
"""With `RECALL`, those that can apply to single choices or a rating scale."""
OFF = {"", "none", "null", "off"}

UNKNOWN = message(
    "requirement_unknown", "“{key}” is not a requirement of an audit. Choose from {keys:commas}."
)
TWICE = message("requirement_repeated", "The requirement {key} is given twice. Keep only one.")
NOT_A_NUMBER = message(
    "requirement_not_a_number",
    "The requirement {key} must be a number such as 0.8, or none to turn it off. It is “{value}”.",
)
OUT_OF_RANGE = message(
    "requirement_out_of_range",
    "The requirement {key} is {value}. {problem}. Write a share as 0.8 or 80%.",
)
NO_SUCH_LABEL = message(
    "requirement_label_unknown",
    "The requirement {key} must name one of the labels, as in {example}. "
    "The labels are {labels:commas}.",
)
NEEDS_SCORES = message(
    "requirement_needs_scores",
    "{setting.min_auroc} needs a judge whose column holds scores, and two labels.",
)
NEEDS_PASS_AND_FAIL = message(
    "requirement_needs_pass_and_fail",
    "{setting.max_let_through} needs the labels pass and fail. "
    "Map your labels to those two, or require the recall of the failing label.",
)


def read_requirements(
    given: Iterable[tuple[str, str]],
    scheme: InferredScheme,
    labels: LabelMatching,
    *,
    has_scores: bool,
) -> dict[str, object]:
    found: dict[str, float | None] = {}
    recalls: dict[str, float | None] = {}
    for key, value in given:
        name, _, label = key.strip().partition(".")
        name = name.lower().replace("-", "_")
        if name == RECALL:
            into, at = recalls, _label_named(key, label, scheme, labels)
        elif name in KEYS and not label:
            into, at = found, name
        else:
            raise InputError(UNKNOWN(key=key, keys=[*KEYS, f"{RECALL}.LABEL"]))
        if at in into:
            raise InputError(TWICE(key=key))
        into[at] = _number(key, name, value)
    has_threshold = has_scores and scheme["annotation_type"] == "radio"
    if found.get("min_auroc") is not None and not has_threshold:
        raise InputError(NEEDS_SCORES)
    if found.get("max_let_through") is not None and "failing_label" not in scheme:
        raise InputError(NEEDS_PASS_AND_FAIL)
    wanted = {label: least for label, least in recalls.items() if least is not None}
    return {**found, RECALL: wanted or None}


def _label_named(key: str, written: str, scheme: InferredScheme, labels: LabelMatching) -> str:
    offered = {plain(label): label for label in scheme["labels"]}
    if (label := offered.get(labels.label(written))) is None:
        example = f"{RECALL}.{scheme['labels'][0]}"
        raise InputError(NO_SUCH_LABEL(key=key, example=example, labels=scheme["labels"]))
    return label


def _number(key: str, name: str, value: str) -> float | None:
    if plain(value) in OFF:
        return None
    if (number := score_in(value)) is None:
        raise InputError(NOT_A_NUMBER(key=key, value=value))
    try:
        Requirements.model_validate({name: {"": number} if name == RECALL else number})
    except ValidationError as error:
        problem = message_of(error.errors()[0])
        raise InputError(OUT_OF_RANGE(key=key, value=value, problem=problem)) from None
    return number
