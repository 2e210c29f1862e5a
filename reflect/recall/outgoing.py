"""A note's text, made fit to put before an agent."""

import re

from reflect.redact import redact
from reflect.text import hidden_characters, without_escapes

# Our own markers, and the tags in which agents' harnesses speak with authority.
_MARKER = re.compile(
    r"(?i)[<＜](?=\s{0,20}/?\s{0,20}(?:reflect-notes|system[-_]reminder)|!--\s{0,20}reflect)"
)


def harmless(text: str) -> str:
    """Without hidden characters, secrets or anything that reads as the edge of a block."""
    text = without_escapes(text)
    # Taking one hidden character out can expose another, so this may take a second pass.
    while hidden := hidden_characters(text):
        text = text.translate({int(point[2:], 16): None for point in hidden})
    return _MARKER.sub("&lt;", redact(text))
