"""Declares each route once. Its view's signature gives the models that it takes and returns."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pkgutil import resolve_name
from typing import TypeVar, get_type_hints

from flask import Blueprint, Response, jsonify, request
from pydantic import BaseModel

from blindcal.accounts.access import allow
from blindcal.accounts.models import Role
from blindcal.config.loading import parse
from blindcal.errors import InputError
from blindcal.messages import message

View = TypeVar("View", bound=Callable[..., BaseModel | Response])

THE_REQUEST = message("the_request", "The request")


@dataclass(frozen=True)
class Operation:
    name: str
    summary: str
    method: str
    prefix: str
    path: str
    body: type[BaseModel] | None
    query: type[BaseModel] | None
    gives: type[BaseModel] | str
    takes: str | None
    """The media type of a body that is a file."""

    @property
    def response(self) -> type[BaseModel]:
        return resolve_name(self.gives) if isinstance(self.gives, str) else self.gives


class Routes:
    def __init__(self, name: str, prefix: str) -> None:
        self.blueprint = Blueprint(name, __name__, url_prefix=prefix)
        self.operations: list[Operation] = []
        self._prefix = prefix

    def operation(
        self, route: str, *roles: Role, gives: str | None = None, takes: str | None = None
    ) -> Callable[[View], View]:
        """The view gets its `body` and `query` checked.

        `gives` names, as `module:class`, the model of a view that sends a stored document.
        It is imported only for the OpenAPI document, since the report's models load NumPy.
        """
        method, path = route.split()

        def declare(view: View) -> View:
            hints = get_type_hints(view)
            body, query = hints.get("body"), hints.get("query")

            @wraps(view)
            def respond(**arguments: object) -> Response:
                if body:
                    arguments["body"] = parse(body, _json_body(), THE_REQUEST)
                if query:
                    arguments["query"] = parse(query, request.args.to_dict(), THE_REQUEST)
                result = view(**arguments)
                if isinstance(result, Response):
                    return result
                return jsonify(result.model_dump(mode="json"))

            self.blueprint.add_url_rule(path, view_func=allow(*roles)(respond), methods=[method])
            name, summary, response = view.__name__, view.__doc__ or "", gives or hints["return"]
            self.operations.append(
                Operation(name, summary, method, self._prefix, path, body, query, response, takes)
            )
            return view

        return declare


def _json_body() -> dict[str, object]:
    body = request.get_json(force=True, silent=True) if request.get_data() else {}
    if not isinstance(body, dict):
        raise InputError(message("body_not_an_object", "The body must be a JSON object."))
    return body
