"""Taking values out of JSON that no schema vouches for. A value of the wrong type counts as absent."""

import json
from typing import Any
from urllib.parse import unquote

from reflect.text import timestamp

Record = dict[str, Any]
_TEXT_PARTS = ("", "text", "Text", "input_text", "output_text", "summary_text", "reasoning_text")
_MILLISECONDS_FROM = 1e11  # as seconds, this would be the year 5138


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def mapping(value: object) -> Record:
    return value if isinstance(value, dict) else {}


def sequence(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def mappings(value: object) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def first_string(record: Record, *keys: str) -> str:
    for key in keys:
        value = record.get(key)
        if value and isinstance(value, str):
            return value
    return ""


def parts(content: object) -> list[Record]:
    """A message's content as a list of parts, whether it was a string, one part or a mixed list."""
    if isinstance(content, str):
        return [{"text": content}]
    items = content if isinstance(content, list) else [content]
    return [{"text": item} if isinstance(item, str) else mapping(item) for item in items]


def texts(content: object) -> list[str]:
    found = (part.get("text") for part in parts(content) if string(part.get("type")) in _TEXT_PARTS)
    return [text for text in found if text and isinstance(text, str)]


def text_of(content: object) -> str:
    return content if isinstance(content, str) else "\n".join(texts(content))


def as_text(value: object) -> str:
    """A tool's result of any shape."""
    if value is None or isinstance(value, str):
        return value or ""
    return text_of(value) or json.dumps(value, ensure_ascii=False)


def embedded(value: object) -> Record:
    """An object that may have been stored as a string of JSON."""
    if not isinstance(value, str | bytes):
        return mapping(value)
    try:
        return mapping(json.loads(value, strict=False))
    except (ValueError, RecursionError):
        return {}


def time_of(value: object) -> str:
    """ISO 8601, from itself or from seconds or milliseconds since the epoch."""
    if isinstance(value, str):
        return value if value[4:5] == "-" and value.isascii() else ""
    if not isinstance(value, int | float) or isinstance(value, bool) or not value > 0:
        return ""
    seconds = value // 1000 if value > _MILLISECONDS_FROM else value
    return timestamp(seconds) if seconds <= _MILLISECONDS_FROM else ""


def path_of(value: object) -> str:
    """A path, from itself or from a `file:` address. Another address is none on this machine."""
    text = string(value)
    if text.startswith("file://"):
        return unquote(text.removeprefix("file://"))
    return "" if "://" in text else text


def branch(nodes: dict[str, Record], leaf: str, parent_key: str) -> list[Record]:
    """The path from the root of a tree of messages to `leaf`, as far as it is unbroken."""
    path: dict[str, Record] = {}
    while leaf in nodes and leaf not in path:
        path[leaf] = nodes[leaf]
        leaf = string(nodes[leaf].get(parent_key))
    return list(reversed(path.values()))


def is_failure(exit_code: object) -> bool:
    """A missing code is none, and one may be written as text."""
    return bool(exit_code) and exit_code != "0"
