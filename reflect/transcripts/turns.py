"""Cutting text into turns at the lines that name a speaker."""

import re
from collections.abc import Iterator

_FENCE = re.compile(r"^ {0,3}(`{3,}|~{3,})([^`\n]*)$", re.M)
_RULES = ("---", "***", "___")


def split_turns(
    text: str, header: re.Pattern[str], *, fenced: bool = True
) -> Iterator[tuple[re.Match[str], str]]:
    """Each match of `header` with the text up to the next. With `fenced`, code blocks hold no headers."""
    previous = None
    for found in headers(text, header) if fenced else header.finditer(text):
        if previous:
            yield previous, _without_rule(text[previous.end() : found.start()])
        previous = found
    if previous:
        yield previous, _without_rule(text[previous.end() :])


def headers(text: str, header: re.Pattern[str]) -> Iterator[re.Match[str]]:
    """The matches of `header` outside code blocks."""
    blocks = _code_blocks(text)
    block = next(blocks, None)
    for found in header.finditer(text):
        while block and block.stop <= found.start():
            block = next(blocks, None)
        if not block or found.start() not in block:
            yield found


def _code_blocks(text: str) -> Iterator[range]:
    """A fence that is never closed is no block, or a reply that was cut off would hide all later turns."""
    opening = None
    for fence in _FENCE.finditer(text):
        if opening is None:
            opening = fence
        elif fence[1].startswith(opening[1]):
            if not fence[2].strip():
                yield range(opening.start(), fence.end())
            opening = fence if fence[2].strip() else None


def unfenced(text: str) -> str:
    """What the first code block holds, or all of `text` if there is none."""
    block = next(_code_blocks(text), None)
    return text[block.start : block.stop].partition("\n")[2].rpartition("\n")[0] if block else text.strip()


def _without_rule(text: str) -> str:
    before, _, last = text.strip().rpartition("\n")
    return before.strip() if last in _RULES else text.strip()
