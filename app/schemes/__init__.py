"""Question types: how each is validated, asked, read and reduced. Pure: no database, no network."""

from typing import Annotated

from pydantic import Field, TypeAdapter

from app.schemes.single_choice import SingleChoice

AnyScheme = Annotated[SingleChoice, Field(discriminator="annotation_type")]

parse_scheme = TypeAdapter[AnyScheme](AnyScheme).validate_python
