"""Question types: how each is validated, asked, read and reduced. Pure: no database, no network."""

from typing import Annotated

from pydantic import Field, TypeAdapter

from blindcal.schemes.likert import Likert
from blindcal.schemes.multiselect import Multiselect
from blindcal.schemes.pairwise import Pairwise
from blindcal.schemes.single_choice import SingleChoice
from blindcal.schemes.span import Span

Kinds = SingleChoice | Likert | Multiselect | Span | Pairwise
AnyScheme = Annotated[Kinds, Field(discriminator="annotation_type")]

parse_scheme = TypeAdapter[AnyScheme](AnyScheme).validate_python
