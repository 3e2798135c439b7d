"""Describes a finding's fields in JSON schemas by their docstrings.

Pydantic's `use_attribute_docstrings` would parse their source whenever a command starts.
"""

import ast
import inspect
import sys
from functools import cache
from itertools import pairwise

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core.core_schema import DataclassSchema, ModelSchema

from blindcal.analysis.base import Finding


class WithFieldDocs(GenerateJsonSchema):
    def model_schema(self, schema: ModelSchema) -> JsonSchemaValue:
        made = super().model_schema(schema)
        return _described(made, schema["cls"]) if issubclass(schema["cls"], Finding) else made

    def dataclass_schema(self, schema: DataclassSchema) -> JsonSchemaValue:
        return _described(super().dataclass_schema(schema), schema["cls"])


def _described(schema: JsonSchemaValue, model: type) -> JsonSchemaValue:
    docstrings: dict[str, str | None] = {}
    for each in reversed(model.__mro__):
        if each.__module__.startswith("blindcal."):
            docstrings |= _field_docstrings(each.__module__).get(each.__name__, {})
    for name, field in schema.get("properties", {}).items():
        if docstring := docstrings.get(name):
            field.setdefault("description", docstring)
    return schema


@cache
def _field_docstrings(module: str) -> dict[str, dict[str, str | None]]:
    """By class and field."""
    return {
        node.name: {
            ast.unparse(field.target): _docstring_in(following)
            for field, following in pairwise([*node.body, None])
            if isinstance(field, ast.AnnAssign)
        }
        for node in ast.parse(inspect.getsource(sys.modules[module])).body
        if isinstance(node, ast.ClassDef)
    }


def _docstring_in(statement: ast.stmt | None) -> str | None:
    match statement:
        case ast.Expr(ast.Constant(str(text))):
            return inspect.cleandoc(text)
    return None
