"""A pydantic model as the strict JSON Schema that servers can enforce."""

from functools import cache
from typing import Any

from pydantic import BaseModel

_KEPT = ("type", "enum", "description")
# Servers reject these, so they are told to the model in words and checked on our side.
_BOUNDS = (
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
    *("minLength", "maxLength", "minItems", "maxItems", "pattern"),
)


@cache
def wire_schema(model: type[BaseModel]) -> dict[str, Any]:
    """Without references, defaults or bounds; every field is required and no other is allowed."""
    schema = model.model_json_schema()
    return _strict(schema, schema.get("$defs", {}))


def _strict(node: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    if "$ref" in node:
        node = definitions[node["$ref"].rpartition("/")[2]] | node
    strict = {key: node[key] for key in _KEPT if key in node}
    if bounds := [f"{key} {node[key]}" for key in _BOUNDS if key in node]:
        strict["description"] = f"{node.get('description', '')} ({', '.join(bounds)})".lstrip()
    if "const" in node:
        strict["enum"] = [node["const"]]
    if choices := node.get("anyOf") or node.get("oneOf"):
        strict["anyOf"] = [_strict(choice, definitions) for choice in choices]
    if "items" in node:
        strict["items"] = _strict(node["items"], definitions)
    if node.get("type") == "object":
        fields = {name: _strict(field, definitions) for name, field in node.get("properties", {}).items()}
        strict |= {"properties": fields, "required": list(fields), "additionalProperties": False}
    return strict
