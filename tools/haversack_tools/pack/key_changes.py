"""Which keys of a definition differ between two versions, with values as a designer would write them."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from pydantic import BaseModel

from haversack_loot.tables.fields import time_as_text

# What tells the elements of a list apart, so that one added in the middle does not change all after it.
_LABELS = ("item", "tag", "table", "modifier", "value")


class KeyChange(NamedTuple):
    path: str
    old: Any
    new: Any
    """None stands for a key that is not there."""

    def __str__(self) -> str:
        return f"{self.path}: {as_text(self.old)} → {as_text(self.new)}"


def key_changes(old: Any, new: Any, path: tuple[str, ...] = ()) -> Iterator[KeyChange]:
    if (
        isinstance(old, BaseModel)
        and type(new) is type(old)
        and old.model_dump_json() == new.model_dump_json()
    ):
        return  # Most definitions. Unlike ==, this sees the order of a mapping.
    before, after = _parts(old), _parts(new)
    if before is None or after is None or type(old) is not type(new):
        if old != new:
            yield KeyChange(".".join(path), plain(old), plain(new))
        return
    for key in after | before:
        yield from key_changes(before.get(key), after.get(key), (*path, key))
    kept = [key for key in before if key in after], [key for key in after if key in before]
    # The order of a list decides what a seed rolls, and that of containers where items land.
    if kept[0] != kept[1] and (isinstance(old, list) or path[-1:] in (("containers",), ("slots",))):
        yield KeyChange(".".join((*path, "(order)")), *kept)


def as_text(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {as_text(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(as_text, value)) + "]"
    if value is None or isinstance(value, bool):
        return str(value).lower()
    return f"{value:.15g}" if isinstance(value, float) else str(value) or '""'


def _parts(value: Any) -> dict[str, Any] | None:
    """Returns the members of a model or a mapping, or by their labels the elements of a list of models."""
    if isinstance(value, BaseModel):
        fields = type(value).model_fields
        return {
            fields[key].alias or key: time_as_text(each) if each and key in ("since", "until") else each
            for key, each in value
        }
    if isinstance(value, Mapping):
        return dict(value)
    if not (isinstance(value, list) and value and isinstance(value[0], BaseModel)):
        return None
    parts, seen = {}, Counter[str]()
    for each in value:
        label = str(next(filter(None, (getattr(each, key, None) for key in _LABELS)), "(unnamed)"))
        seen[label] += 1
        parts[label if seen[label] == 1 else f"{label} ({seen[label]})"] = each
    return parts


def plain(value: Any) -> Any:
    """Returns a value as JSON would hold it, without the keys that are at their default."""
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", exclude_defaults=True)
    if isinstance(value, Mapping):
        return {key: plain(each) for key, each in value.items()}
    return [plain(each) for each in value] if isinstance(value, list | tuple) else value
