"""Putting untrusted text into a prompt, so that it stays text."""

import re

from reflect.redact import redact

_ESCAPED = re.compile("<|&(?=lt;|amp;)")
_ESCAPE = re.compile("&(?:lt|amp);")


def quoted(tag: str, text: str) -> str:
    """`text` in `<tag>`, with every `<` inside escaped, so that it can neither close nor forge a tag."""
    # Redacted first: once escaped, a <private> span would no longer be recognised.
    escaped = _ESCAPED.sub(lambda found: "&lt;" if found[0] == "<" else "&amp;", redact(text))
    return f"<{tag}>\n{escaped}\n</{tag}>"


def unquoted(text: str) -> str:
    """The original of words that a model has copied out of a quoted block."""
    return _ESCAPE.sub(lambda found: "<" if found[0] == "&lt;" else "&", text)
