"""An entry of `annotation_schemes`."""

from typing import Annotated, get_args

from pydantic import BeforeValidator

from blindcal.schemes import AnyScheme, Kinds
from blindcal.strict import as_offered, choices_of

TYPE = "annotation_type"


def _with_its_type_as_offered(given: object) -> object:
    """The type picks the model, so no model can read it first."""
    if not isinstance(given, dict) or TYPE not in given:
        return given
    types = [name for kind in get_args(Kinds) for name in choices_of(kind, TYPE)]
    return given | {TYPE: as_offered(given[TYPE], types)}


Question = Annotated[AnyScheme, BeforeValidator(_with_its_type_as_offered)]
