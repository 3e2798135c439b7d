"""Question types: how each is validated, asked, read and reduced. Pure: no database, no network.

May import `stats`.
"""

from typing import Annotated

from pydantic import Field, TypeAdapter

from app.schemes.likert import Likert
from app.schemes.multiselect import Multiselect
from app.schemes.pairwise import Pairwise
from app.schemes.single_choice import SingleChoice
from app.schemes.span import Span

Kinds = SingleChoice | Likert | Multiselect | Span | Pairwise
AnyScheme = Annotated[Kinds, Field(discriminator="annotation_type")]

parse_scheme = TypeAdapter[AnyScheme](AnyScheme).validate_python
