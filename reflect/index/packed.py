"""Data that apps pack into a note. It is no prose, so it is neither indexed nor given to an agent."""

import re

_ENCODED = r"[A-Za-z0-9+/=_-]"
# A drawing keeps its labels as text, and then its shapes in a section of their own.
_DRAWING = re.compile(
    r"(?ms)^(?:%%\s*)?#{1,2} Drawing\s*^```(?:compressed-)?json\s*$.*?(?:^```\s*(?:%%)?|\Z)"
)
_DRAWING_CLUTTER = re.compile(r"(?m)^==⚠ .*$|^#{1,2} (?:Excalidraw Data|Text Elements)$| \^[\w-]{8}$|^%%$")
_DATA_ADDRESS = re.compile(r"data:[\w.+-]{1,40}/[\w.+-]{1,80}(?:;[\w=-]{1,40}){0,3},[^\s\"')>]{100,}")
_ENCODED_RUN = re.compile(rf"(?<!{_ENCODED})(?:{_ENCODED}{{60,}}+\s*+)++")
_LEAST_RUN = 250  # longer than any hash, key id or path that somebody might search for


def without_packed_data(body: str) -> str:
    """`body` without Excalidraw's shapes, inline images and long runs of base64 or hexadecimal."""
    if " Drawing" in body and _DRAWING.search(body):
        body = _DRAWING_CLUTTER.sub("", _DRAWING.sub("", body))
    if len(body) < _LEAST_RUN:
        return body
    body = _DATA_ADDRESS.sub("", body)
    return _ENCODED_RUN.sub(lambda run: "\n" if _is_packed(run[0]) else run[0], body)


def _is_packed(run: str) -> bool:
    """A long rule of dashes, or a list of long names, has too few digits."""
    return len(run) >= _LEAST_RUN and sum(map(str.isdigit, run[:1000])) > len(run[:1000]) / 20
