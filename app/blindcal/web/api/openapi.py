"""The OpenAPI document and the two files' schemas, generated from the models."""

import re
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version

from flask import Blueprint, Response, jsonify
from pydantic import BaseModel
from pydantic.json_schema import JsonSchemaMode, models_json_schema

from blindcal.accounts.access import public
from blindcal.config.settings import Settings
from blindcal.web.api import aliases, batches, doubts, searches, team, versions, views
from blindcal.web.api.bodies import Error
from blindcal.web.api.field_docs import WithFieldDocs
from blindcal.web.api.operations import Operation

blueprint = Blueprint("openapi", __name__, url_prefix=views.PREFIX)

Use = tuple[type[BaseModel], JsonSchemaMode]


@blueprint.get("/openapi.json")
@public
def description() -> Response:
    return jsonify(_document())


@blueprint.get("/schemas/<any(config, report, batch):name>.json")
@public
def schema(name: str) -> Response:
    from blindcal.analysis.batches.result import BatchResult  # NumPy is slow to load
    from blindcal.report.document import ReportDocument

    if name == "config":
        return jsonify(Settings.model_json_schema())
    model = BatchResult if name == "batch" else ReportDocument
    return jsonify(model.model_json_schema(mode="serialization", schema_generator=WithFieldDocs))


@cache
def _document() -> Mapping[str, object]:
    operations = [
        each
        for part in (views, team, batches, doubts, searches, versions, aliases)
        for each in part.routes.operations
    ]
    uses: list[Use] = [(Error, "serialization")]
    for each in operations:
        uses.append((each.response, "serialization"))
        if each.body:
            uses.append((each.body, "validation"))
    references, schemas = models_json_schema(
        uses, ref_template="#/components/schemas/{model}", schema_generator=WithFieldDocs
    )
    reference_of = {use: references[use] for use in uses}
    paths: dict[str, dict[str, object]] = {}
    for each in operations:
        path = re.sub(r"<\w+:(\w+)>", r"{\1}", each.path)
        paths.setdefault(path, {})[each.method.lower()] = _describe(each, reference_of)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Blindcal", "version": version("blindcal")},
        "servers": [{"url": views.PREFIX}],
        "security": [{"token": []}, {"key": []}],
        "paths": paths,
        "components": {
            "schemas": schemas["$defs"],
            "securitySchemes": {
                "token": {"type": "http", "scheme": "bearer"},
                "key": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
            },
        },
    }


def _describe(operation: Operation, references: Mapping[Use, object]) -> Mapping[str, object]:
    def content(model: type[BaseModel], mode: JsonSchemaMode) -> dict[str, object]:
        return {"content": {"application/json": {"schema": references[model, mode]}}}

    ids = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "integer"}}
        for name in re.findall(r"<int:(\w+)>", operation.path)
    ]
    fields = operation.query.model_json_schema()["properties"] if operation.query else {}
    query = [
        {"name": name, "in": "query", "description": field.pop("description"), "schema": field}
        for name, field in fields.items()
    ]
    described: dict[str, object] = {
        "operationId": operation.name,
        "summary": operation.summary,
        "parameters": ids + query,
        "responses": {
            "200": {"description": "Done.", **content(operation.response, "serialization")},
            "default": {"description": "The cause, and the fix."} | content(Error, "serialization"),
        },
    }
    if operation.body:
        described["requestBody"] = content(operation.body, "validation")
    if operation.takes:
        described["requestBody"] = {"content": {operation.takes: {}}}
    if operation.prefix != views.PREFIX:
        described["servers"] = [{"url": operation.prefix}]
    return described
