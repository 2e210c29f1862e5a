"""Private keys, also without their last line or inside a JSON string."""

import re
from collections.abc import Iterator

from reflect.redact._spans import Span

_BREAK = r"(?:[ \t]*+(?:\r?\n|\\{1,2}[rn])[ \t>#+\"']*+(?:\d++[\t→:][ \t]*+)?)"
_KEY_LABEL = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_KEY_START = re.compile(rf"-{{4,5}} ?BEGIN {_KEY_LABEL}|PuTTY-User-Key-File-\d: [\w-]+")
_KEY_END = re.compile(rf"-{{4,5}} ?END {_KEY_LABEL}|Private-MAC: \w+")
# Without its last line, a key ends where the text stops looking like one.
_KEY_BODY = re.compile(
    rf"(?:{_BREAK}*+(?:(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*+| ?[A-Za-z0-9+/=]{{16,}}+)"
    rf"|{_BREAK}++[A-Za-z0-9+/=]++(?=[\r\n\\]|\Z))*+"
)
_LONGEST_KEY = 16_000


def find(text: str) -> Iterator[Span]:
    if "PRIVATE KEY" not in text and "PuTTY" not in text:
        return
    ends = (found.end() for found in _KEY_END.finditer(text))
    closing = done = 0
    for header in _KEY_START.finditer(text):
        if header.start() < done:
            continue
        while closing <= header.end():
            closing = next(ends, len(text) + 1)
        if closing <= min(len(text), header.end() + _LONGEST_KEY):
            done = closing
        else:
            done = (_KEY_BODY.match(text, header.end()) or header).end()
        if done > header.end():
            yield Span(header.start(), done, "private-key")
