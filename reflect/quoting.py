"""Putting other people's text into a note, so that it stays text."""

import re

from reflect.text import clip, squeeze


def line(content: str, length: int) -> str:
    return clip(squeeze(content), length)


def code(content: str, length: int) -> str:
    """An inline code span, whatever backticks `content` holds."""
    content = line(content, length)
    ticks = "`" * (_longest_ticks(content) + 1)
    return f"{ticks} {content} {ticks}" if "`" in content else f"`{content}`"


def fenced(content: str) -> str:
    ticks = "`" * max(_longest_ticks(content) + 1, 3)
    return f"{ticks}\n{content.strip()}\n{ticks}"


def _longest_ticks(content: str) -> int:
    return max(map(len, re.findall("`+", content)), default=0)
