"""Putting untrusted text into a prompt, so that it stays text."""

import re

from reflect.kiln.outgoing import cleared_text

_ESCAPED = re.compile("<|&(?=lt;|amp;|#64;|#36;)")
_ESCAPE = re.compile("&(?:lt|amp);")
_FILE_MENTION = re.compile(r"""(?<![A-Za-z0-9])@(?=\S)|@(?=[/~."'])""")
_SKILL_MENTION = re.compile(r"\$(?=\w)")


def quoted(tag: str, text: str) -> str:
    """`text` in `<tag>`, with every `<` inside escaped, so that it can neither close nor forge a tag."""
    # Cleared first: once escaped, a <private> span that is never closed would no longer be recognised.
    escaped = _ESCAPED.sub(lambda found: "&lt;" if found[0] == "<" else "&amp;", cleared_text(text))
    return f"<{tag}>\n{escaped}\n</{tag}>"


def unquoted(text: str) -> str:
    """The original of words that a model has copied out of a quoted block."""
    return _ESCAPE.sub(lambda found: "<" if found[0] == "&lt;" else "&", text)


def without_mentions(prompt: str, *, skills: bool) -> str:
    """Agents' programs replace `@path` with that file, and Codex replaces `$name` with that skill."""
    prompt = _FILE_MENTION.sub("&#64;", prompt)
    return _SKILL_MENTION.sub("&#36;", prompt) if skills else prompt


def with_mentions(reply: str) -> str:
    """Undoes `without_mentions` in words that a model has copied."""
    return reply.replace("&#64;", "@").replace("&#36;", "$")
