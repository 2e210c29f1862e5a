"""Writing and reading a lesson's body: its statement, then the reason, advice, occasion and links."""

import re
from collections.abc import Sequence

_WHY = "**Why:** "
_NEXT_TIME = "**Next time:** "
_OCCASION = "Said after the agent "
_RELATED = "Related: "
_OPENINGS = "|".join(map(re.escape, [_WHY, _NEXT_TIME, _OCCASION, f"{_RELATED}[["]))
_ADDITION = re.compile(rf"\n\n(?:{_OPENINGS})")
_CLOSING_LINKS = re.compile(rf"(?:\r?\n)+{_RELATED}\[\[[^\n]*\]\]\s*\Z")
_ONLY_LINKS = re.compile(rf"{_RELATED.strip()}(?:[ ,]*\[\[[^\[\]]*\]\])+\.?")


def compose(lesson: str, *, why: str = "", next_time: str = "") -> str:
    """A body from its parts. Empty ones are left out."""
    labelled = [(_WHY, why.strip()), (_NEXT_TIME, next_time.strip())]
    paragraphs = [lesson.rstrip(), *(label + words for label, words in labelled if words)]
    return "\n\n".join(paragraph for paragraph in paragraphs if paragraph)


def occasion(action: str) -> str:
    """The paragraph that says what the agent had just done, such as "ran `make`"."""
    return f"{_OCCASION}{action}."


def with_links(body: str, links: Sequence[str]) -> str:
    """The body with a closing line of wikilinks, if there are any."""
    return f"{body.rstrip()}\n\n{_RELATED}{', '.join(links)}" if links else body


def without_links(body: str) -> str:
    """The start of the body, up to its closing line of links or its trailing space."""
    return _CLOSING_LINKS.sub("", body).rstrip()


def is_links_line(line: str) -> bool:
    """Whether a line holds links to related notes and nothing else."""
    return bool(_ONLY_LINKS.fullmatch(line))


def lesson_of(body: str) -> str:
    """A lesson's statement, without the reason, advice, occasion and links that follow it."""
    return _ADDITION.split(body, maxsplit=1)[0]
