"""The controls for settings that change no answer, which a run's own page offers too."""

from blindcal.config.judges import Price
from blindcal.config.problems import Location
from blindcal.config.settings import JudgeCalibration
from blindcal.judges.kinds.model import ModelSettings
from blindcal.messages import message
from blindcal.web.wizard.controls import Control, PartOfOptional, bind
from blindcal.web.wizard.document import CALIBRATION, Document

MODELS = (*CALIBRATION, "models")
LIMITS = (
    Control("max_concurrency", message("field_max_concurrency", "Calls at once")),
    Control(
        "requests_per_minute",
        message("field_requests_per_minute", "Calls a minute"),
        message("hint_requests_per_minute", "Leave it empty for no limit."),
    ),
    Control("timeout", message("field_timeout", "Time-out, in seconds")),
)
CONTEXT = Control(
    "num_ctx",
    message("field_num_ctx", "Context, in tokens"),
    message("hint_num_ctx", "An item that is too long fails. No item is cut short."),
)
PRICE = (
    PartOfOptional(
        "input",
        message("field_price_input", "Price of a million input tokens"),
        message("hint_price_input", "Needed to show the cost."),
    ),
    PartOfOptional(
        "output",
        message("field_price_output", "Price of a million output tokens"),
        message("hint_price_output", "In any one currency."),
    ),
)
BUDGET = bind(
    JudgeCalibration,
    CALIBRATION,
    Control(
        "budget",
        message("field_budget", "Budget"),
        message("hint_budget", "The judges pause at this cost. Each judge needs a price."),
    ),
)


def limits_of(judge: Document, at: Location) -> list[Control]:
    context = [CONTEXT] if judge.get("endpoint_type") == "ollama" else []
    return bind(Price, (*at, "price"), *PRICE) + bind(ModelSettings, at, *LIMITS, *context)
