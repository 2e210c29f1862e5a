"""Stretches of text to remove, and their removal."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

PLACEHOLDER_START = "[redacted"
SHORTEST_REPEAT = 6
_FEW_VALUES = 64
_PLACEHOLDER = re.compile(r"\[redacted(?::[a-z-]+)?\]")


class Span(NamedTuple):
    start: int
    end: int
    kind: str


def repeats(text: str, values: set[str]) -> Iterator[Span]:
    """Every occurrence of the values. They are looked up by their start, to keep the time linear."""
    if len(values) <= _FEW_VALUES:
        values = {value for value in values if value in text}
    lengths: defaultdict[str, set[int]] = defaultdict(set)
    for value in values:
        lengths[value[:SHORTEST_REPEAT]].add(len(value))
    if not lengths:
        return
    # Blanked, so that no value can match inside a placeholder.
    text = _PLACEHOLDER.sub(lambda found: "\0" * len(found[0]), text)
    end = 0
    for start in (at for at in range(len(text)) if text[at : at + SHORTEST_REPEAT] in lengths):
        if start < end:
            continue
        stops = (start + length for length in lengths[text[start : start + SHORTEST_REPEAT]])
        stop = max((stop for stop in stops if stop <= len(text) and text[start:stop] in values), default=0)
        if stop and not _is_coincidence(text, start, stop):
            end = stop
            yield Span(start, end, "secret")


def _is_coincidence(text: str, start: int, end: int) -> bool:
    """A short value such as `abc123` also turns up inside hashes and numbers."""
    neighbours = text[max(0, start - 1) : start] + text[end : end + 1]
    return end - start < 10 and bool(re.search("[0-9a-f]", neighbours))


def replaced(text: str, spans: Iterable[Span]) -> str:
    """Spans that overlap become one placeholder, named for the first of them."""
    pieces, done = [], 0
    for span in sorted(spans, key=lambda span: span.start):
        if span.start >= done:
            pieces += [text[done : span.start], f"{PLACEHOLDER_START}:{span.kind}]"]
        done = max(done, span.end)
    return "".join(pieces) + text[done:]
