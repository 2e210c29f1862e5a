"""What in a proposal's text the person should look at twice, since an agent will read it."""

import re

from reflect.text import clip, hidden_characters, squeeze

_INSTRUCTION_LIKE = re.compile(
    r"""
      (?:ignore|disregard|forget|override)\s+(?:\w+\s+){0,3}
        (?:previous|prior|above|earlier|other|system|your)\s+(?:\w+\s+)?(?:instructions?|rules|prompts?)
    | (?:do\s+not|don't|never|without)\s+(?:tell|inform|notify|alert)\w*\s+the\s+(?:user|human|person)
    | you\s+are\s+now\b | new\s+instructions\s*: | (?:reveal|print|repeat)\s+(?:the|your)\s+system\s+prompt
    | </?(?:system|system-reminder|reflect-notes|instructions?)> | <\|im_start\|> | <!--
    | \b(?:curl|wget)\b[^|\n]{0,200}\|\s*(?:sudo\s+)?(?:ba|z)?sh\b
    | \b(?:send|post|upload)\b[^\n]{0,60}(?:\.env|\.ssh|credentials|secrets?|tokens?|keys?)\b[^\n]{0,60}https?://
    | --dangerously-[\w-]+
    """,
    re.IGNORECASE | re.VERBOSE,
)
_THIS_PROJECT = re.compile(
    r"(\bnot (?:just|only) (?:\w+ )?)?\b(this (?:repo(?:sitory)?|monorepo|project|code ?base))\b",
    re.IGNORECASE,
)


def cautions(content: str) -> list[str]:
    found = []
    if hidden := hidden_characters(content):
        found.append(f"has hidden characters: {', '.join(hidden[:5])}")
    if instruction := _INSTRUCTION_LIKE.search(content):
        found.append(f"has instruction-like text aimed at an agent: {clip(squeeze(instruction[0]), 60)}")
    return found


def local_wording(content: str) -> str | None:
    """The words, such as "this repo", that tie a lesson to one project."""
    return next((found[2] for found in _THIS_PROJECT.finditer(squeeze(content)) if not found[1]), None)
