"""What a person has wrapped in `<private>`."""

import re
from collections.abc import Iterator

from reflect.redact._spans import Span

# Editors escape the brackets, and people guess at the syntax.
_TAG = re.compile(
    r"""(?ix)
    (?P<opening> \\?<(?:!--)? | &lt; | [＜\[] ) [ \t]{0,4} (?P<slash>\\?/)? [ \t]{0,4} private
    (?P<rest> [\s:][^<>\[\]＞]{0,200}? )?
    (?: --> | \\?> | &gt; | [＞\]] )
    """
)


def private_spans(text: str) -> Iterator[Span]:
    """Spans nest. A plain `<private>` that is never closed runs to the end.

    Any other spelling, which may be code such as `List<private Foo>`, counts only if it is closed.
    """
    opened: list[re.Match[str]] = []
    for tag in _tags(text):
        if not tag["slash"]:
            opened.append(tag)
        elif opened:
            # A look-alike inside a span must not use up its closing tag.
            while len(opened) > 1 and not _is_plain(opened[-1]):
                opened.pop()
            yield Span(opened.pop().start(), tag.end(), "private")
    if unclosed := next(filter(_is_plain, opened), None):
        yield Span(unclosed.start(), len(text), "private")


def has_stray_closing_tag(text: str) -> bool:
    """Whether a span ends that never began, so that nobody can say what it was meant to hide."""
    tags = [tag for tag in _tags(text) if tag["slash"] and tag["opening"] != "["]
    ends = {span.end for span in private_spans(text)} if tags else set()
    return any(tag.end() not in ends and not _is_in_backticks(tag) for tag in tags)


def _tags(text: str) -> Iterator[re.Match[str]]:
    return (tag for tag in _TAG.finditer(text) if tag["slash"] or not _is_in_backticks(tag))


def _is_plain(tag: re.Match[str]) -> bool:
    rest = (tag["rest"] or "").strip()
    return tag["opening"] in ("<", "\\<") and (not rest or "=" in rest)


def _is_in_backticks(tag: re.Match[str]) -> bool:
    return tag.string[tag.start() - 1 : tag.start()] == "`" == tag.string[tag.end() : tag.end() + 1]
