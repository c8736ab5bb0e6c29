"""The whole pack format: the two services' models, side by side."""

from functools import cache
from typing import Any

from pydantic import create_model

from haversack_inventory.schema import Catalog
from haversack_kit.schema import ContentModel
from haversack_loot.schema import Tables

Schema = dict[str, Any]

SCHEMA_KEY = "$schema"
SECTIONS = (*Catalog.model_fields, *Tables.model_fields)


@cache
def json_schema() -> Schema:
    sections: dict[str, Any] = {
        name: (field.annotation, {}) for name, field in (Catalog.model_fields | Tables.model_fields).items()
    }
    whole = create_model("Pack", __base__=ContentModel, **sections)
    schema = whole.model_json_schema()
    schema["properties"][SCHEMA_KEY] = {"type": "string", "description": "For editors; Haversack ignores it."}
    return {SCHEMA_KEY: "https://json-schema.org/draft/2020-12/schema", **schema, "title": "Haversack pack"}


def definition(name: str) -> Schema:
    found: Schema = json_schema()["$defs"][name]
    return found


def options(schema: Schema) -> list[Schema]:
    """The forms that a value may take, with references followed."""
    if "$ref" in schema:
        return options(definition(schema["$ref"].rpartition("/")[2]))
    if "anyOf" in schema:
        return [option for each in schema["anyOf"] for option in options(each)]
    return [schema]


def option(schema: Schema, kind: str) -> Schema | None:
    """The first form of a JSON type, such as "object"."""
    return next((each for each in options(schema) if each.get("type") == kind), None)
