"""The whole pack format: the two services' models and the pack's own directions, side by side."""

from functools import cache, cached_property
from typing import Any

from pydantic import create_model

from haversack_inventory.catalog.schema import Catalog
from haversack_kit.content.schema import ContentModel
from haversack_loot.tables.schema import Tables
from haversack_tools.pack.directions import Directions

Schema = dict[str, Any]

ANY = "any"
SCHEMA_KEY = "$schema"
SECTIONS = (*Catalog.model_fields, *Tables.model_fields)


@cache
def bare_schema() -> Schema:
    """The JSON Schema, without the descriptions of keys."""
    sections: dict[str, Any] = {
        name: (field.annotation, field.default)
        for name, field in (Catalog.model_fields | Tables.model_fields | Directions.model_fields).items()
    }
    whole = create_model("Pack", __base__=ContentModel, **sections)
    schema = whole.model_json_schema()
    schema["properties"][SCHEMA_KEY] = {"type": "string", "description": "For editors; Haversack ignores it."}
    return {SCHEMA_KEY: "https://json-schema.org/draft/2020-12/schema", **schema, "title": "Haversack pack"}


class Shape:
    """The forms that a value may take, read off its JSON Schema."""

    def __init__(self, schema: Schema) -> None:
        self.alternatives = _alternatives(schema)
        self.by_type: dict[str, Schema] = {
            each.get("type", ANY): each for each in reversed(self.alternatives)
        }

    @cached_property
    def ready_types(self) -> frozenset[type]:
        """Scalars of these types need no reading."""
        if not self.by_type.keys().isdisjoint(("integer", "number", "boolean")):
            return frozenset([int, float, bool])
        is_free_text = "string" in self.by_type and "enum" not in self.by_type["string"]
        return frozenset([str] if is_free_text else [])

    @cached_property
    def keys(self) -> dict[str, "Shape"]:
        """Those of a model. A mapping by id has `any_key` instead."""
        return {
            key: Shape(each) for key, each in self.by_type.get("object", {}).get("properties", {}).items()
        }

    @cached_property
    def any_key(self) -> "Shape | None":
        schema = self.by_type.get("object", {}).get("additionalProperties", True)
        return Shape(schema if isinstance(schema, dict) else {}) if schema is not False else None

    @cached_property
    def pair_end(self) -> "Shape | None":
        """For a size or a range."""
        return next(
            (Shape(each["prefixItems"][0]) for each in self.alternatives if "prefixItems" in each), None
        )

    @cached_property
    def element(self) -> "Shape | None":
        return next((Shape(each["items"]) for each in self.alternatives if "items" in each), None)


@cache
def shape_of(model: str = "") -> Shape:
    """That of a model, by its class name, or of the whole pack."""
    return Shape(bare_schema()["$defs"][model] if model else bare_schema())


def _alternatives(schema: Schema) -> list[Schema]:
    if "$ref" in schema:
        return _alternatives(bare_schema()["$defs"][schema["$ref"].rpartition("/")[2]])
    return (
        [each for option in schema["anyOf"] for each in _alternatives(option)]
        if "anyOf" in schema
        else [schema]
    )
