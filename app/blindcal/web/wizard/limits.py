"""The controls for settings that change no answer, which a run's own page offers too."""

from blindcal.config.judges import JudgeSettings, Price
from blindcal.config.loading import Location
from blindcal.config.settings import JudgeCalibration
from blindcal.web.wizard.controls import Control, PartOfOptional, bind
from blindcal.web.wizard.document import CALIBRATION, Document

MODELS = (*CALIBRATION, "models")
LIMITS = (
    Control("max_concurrency", "Calls at once"),
    Control("requests_per_minute", "Calls a minute", "Empty: no limit."),
    Control("timeout", "Time-out, in seconds"),
)
CONTEXT = Control("num_ctx", "Context, in tokens", "An item that does not fit fails; none is cut.")
PRICE = (
    PartOfOptional("input", "Price of a million input tokens", "Empty: no cost is shown."),
    PartOfOptional("output", "Price of a million output tokens", "In any one currency."),
)
BUDGET = bind(
    JudgeCalibration,
    CALIBRATION,
    Control("budget", "Budget", "The judges pause once they have spent this. Empty: no limit."),
)


def limits_of(judge: Document, at: Location) -> list[Control]:
    context = [CONTEXT] if judge.get("endpoint_type") == "ollama" else []
    return bind(Price, (*at, "price"), *PRICE) + bind(JudgeSettings, at, *LIMITS, *context)
