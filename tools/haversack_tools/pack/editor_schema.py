"""The pack format as a JSON Schema for editors, where each key is described by its field's docstring.

Pydantic can read those docstrings too, but it does so at every import, which slows each command's start.
"""

import ast
import copy
import inspect
from collections.abc import Iterator
from itertools import pairwise

import haversack_inventory.catalog.schema
import haversack_kit.content.new_items
import haversack_loot.tables.fields
import haversack_loot.tables.schema
import haversack_tools.pack.directions
from haversack_kit.content.schema import ContentModel
from haversack_tools.pack.schema import Schema, bare_schema


def json_schema() -> Schema:
    schema = copy.deepcopy(bare_schema())
    models: dict[str, type[ContentModel]] = {}
    written: dict[str, dict[str, str]] = {}
    for module in (
        haversack_kit.content.new_items,
        haversack_inventory.catalog.schema,
        haversack_loot.tables.fields,
        haversack_loot.tables.schema,
        haversack_tools.pack.directions,
    ):
        for each in ast.parse(inspect.getsource(module)).body:
            if isinstance(each, ast.ClassDef):
                models[each.name], written[each.name] = (
                    getattr(module, each.name),
                    dict(_field_docstrings(each)),
                )
    for name in written.keys() & schema["$defs"].keys():
        for base in reversed(models[name].__mro__):
            for key, text in written.get(base.__name__, {}).items():
                written_as = models[name].model_fields[key].alias or key
                schema["$defs"][name]["properties"][written_as]["description"] = text
    return schema


def _field_docstrings(model: ast.ClassDef) -> Iterator[tuple[str, str]]:
    for statements in pairwise(model.body):
        match statements:
            case ast.AnnAssign(target=ast.Name(id=key)), ast.Expr(value=ast.Constant(value=str(text))):
                yield key, inspect.cleandoc(text)
