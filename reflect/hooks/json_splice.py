"""Adding to and removing from a JSON file by splicing its text, so that layout and comments stay."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

Keys = Sequence[str | int]

_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|//[^\r\n]*|/\*.*?(?:\*/|\Z)', re.S)
_SEPARATORS = re.compile(r"[ \t\r\n,:]*")
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class _Span:
    key: str | int
    start: int  # of its key, in an object
    value: int
    end: int


def parse(source: str) -> Any:
    """Raises `ValueError`. Comments are allowed, as Gemini CLI allows them."""
    return json.loads(_without_comments(source))


def text_at(source: str, keys: Keys) -> str:
    span = _locate(_without_comments(source), keys)
    return source[span.value : span.end]


def replace(source: str, keys: Keys, text: str) -> str:
    span = _locate(_without_comments(source), keys)
    return source[: span.value] + text + source[span.end :]


def append(source: str, keys: Keys, value: object, name: str | None = None) -> str:
    """Add to the end of the array at `keys`, or under `name` to the object there."""
    plain = _without_comments(source)
    container = _locate(plain, keys)
    members = _members(plain, container)
    label = "" if name is None else f"{json.dumps(name)}: "
    if "\n" not in plain.strip() and parse(source):  # a file on one line stays on one
        outer, added = "", " " * bool(members) + label + json.dumps(value)
    else:
        step = found[1] if (found := re.search(r'\n([ \t]+)"', plain)) else "  "
        outer = ("\r\n" if "\r\n" in source else "\n") + step * len(keys)
        added = f"\n{label}{json.dumps(value, indent=step)}".replace("\n", outer + step)
    if members:
        return f"{source[: members[-1].end]},{added}{source[members[-1].end :]}"
    inside = source[container.value + 1 : container.end - 1]
    return source[: container.value + 1] + added + (inside or outer) + source[container.end - 1 :]


def remove(source: str, keys: Keys) -> str:
    """The reverse of `append`."""
    plain = _without_comments(source)
    container = _locate(plain, keys[:-1])
    members = _members(plain, container)
    gone = _member(members, keys[-1])
    start = len(source[: gone.start].rstrip())
    if plain[start - 1].isspace():  # a comment, which needs its line break
        start = gone.start
    cuts = [(start, gone.end)]
    if len(members) > 1:
        place = members.index(gone)
        comma = plain.index(",", members[place - 1].end if place else gone.end)
        cuts.append((comma, comma + 1))
    for start, end in sorted(cuts, reverse=True):
        source = source[:start] + source[end:]
    return source


def _without_comments(source: str) -> str:
    """Every character keeps its place."""
    return _STRING_OR_COMMENT.sub(
        lambda found: found[0] if found[0][0] == '"' else re.sub(r"[^\n]", " ", found[0]), source
    )


def _locate(plain: str, keys: Keys) -> _Span:
    start = len(plain) - len(plain.lstrip())
    span = _Span("", start, start, len(plain.rstrip()))
    for key in keys:
        span = _member(_members(plain, span), key)
    return span


def _member(members: list[_Span], key: str | int) -> _Span:
    return [member for member in members if member.key == key][-1]  # of a repeated key, the last counts


def _members(plain: str, container: _Span) -> list[_Span]:
    members: list[_Span] = []
    start = _skip(plain, container.value + 1)
    while start < container.end - 1:
        key, value = len(members), start
        if plain[container.value] == "{":
            key, after = _DECODER.raw_decode(plain, start)
            value = _skip(plain, after)
        members.append(_Span(key, start, value, _DECODER.raw_decode(plain, value)[1]))
        start = _skip(plain, members[-1].end)
    return members


def _skip(plain: str, start: int) -> int:
    return found.end() if (found := _SEPARATORS.match(plain, start)) else start
