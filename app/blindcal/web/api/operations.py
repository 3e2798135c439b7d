"""Declares each route once, for both Flask and the OpenAPI document."""

import re
from collections.abc import Callable
from functools import cache, wraps
from importlib.metadata import version
from typing import Any, NamedTuple, TypeVar

from flask import Blueprint, request
from flask.typing import ResponseReturnValue
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from blindcal.accounts.access import allow
from blindcal.accounts.models import Role
from blindcal.config.loading import parse
from blindcal.errors import InputError
from blindcal.web.api.bodies import Error

blueprint = Blueprint("api", __name__, url_prefix="/api/v1")

View = TypeVar("View", bound=Callable[..., Any])
PAGING = {"after": "integer", "limit": "integer"}


class Operation(NamedTuple):
    method: str
    path: str
    view: Callable[..., Any]
    takes: type[BaseModel] | None
    gives: type[BaseModel]
    query: dict[str, str]


OPERATIONS: list[Operation] = []


def operation(
    route: str,
    *roles: Role,
    takes: type[BaseModel] | None = None,
    gives: type[BaseModel],
    query: dict[str, str] | None = None,
) -> Callable[[View], View]:
    """The view gets the checked `body`, and returns a model or a plain document."""
    method, path = route.split()

    def declare(view: View) -> View:
        @wraps(view)
        def respond(**arguments: Any) -> ResponseReturnValue:
            if takes:
                arguments["body"] = parse(takes, json_body(), "The request")
            result = view(**arguments)
            return result.model_dump(mode="json") if isinstance(result, BaseModel) else result

        blueprint.add_url_rule(path, view_func=allow(*roles)(respond), methods=[method])
        OPERATIONS.append(Operation(method, path, view, takes, gives, query or {}))
        return view

    return declare


def json_body() -> dict[str, Any]:
    body = request.get_json(force=True, silent=True) if request.get_data() else {}
    if not isinstance(body, dict):
        raise InputError("The body must be a JSON object.")
    return body


@cache
def openapi() -> dict[str, Any]:
    models: dict[Any, None] = dict.fromkeys(
        [Error, *(model for each in OPERATIONS for model in (each.takes, each.gives) if model)]
    )
    references, schemas = models_json_schema(
        [(model, "validation") for model in models], ref_template="#/components/schemas/{model}"
    )

    def content(model: type[BaseModel]) -> dict[str, Any]:
        return {"content": {"application/json": {"schema": references[model, "validation"]}}}

    paths: dict[str, Any] = {}
    for each in OPERATIONS:
        path = re.sub(r"<\w+:(\w+)>", r"{\1}", each.path)
        ids = [
            {"name": name, "in": "path", "required": True, "schema": {"type": "integer"}}
            for name in re.findall(r"{(\w+)}", path)
        ]
        query = [
            {"name": name, "in": "query", "schema": {"type": kind}}
            for name, kind in each.query.items()
        ]
        paths.setdefault(path, {})[each.method.lower()] = {
            "operationId": each.view.__name__,
            "summary": each.view.__doc__,
            "parameters": ids + query,
            **({"requestBody": content(each.takes)} if each.takes else {}),
            "responses": {
                "200": {"description": "Done.", **content(each.gives)},
                "default": {"description": "The cause, and the fix.", **content(Error)},
            },
        }
    return {
        "openapi": "3.1.0",
        "info": {"title": "Blindcal", "version": version("blindcal")},
        "servers": [{"url": blueprint.url_prefix}],
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": schemas["$defs"],
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }
