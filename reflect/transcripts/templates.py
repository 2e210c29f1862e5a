"""Long text that comes again in another session, word for word, is a template or a paste.

A button, a timer or a saved prompt sends it, so it is no sign that the person had to repeat themselves.
The caller remembers which session had each mark first.
"""

import re
from collections.abc import Collection
from dataclasses import replace

from reflect.files import content_hash
from reflect.transcripts.session import Message, Session

LEFT_OUT = "[repeated text left out]"
# People do send their own requests again, from the prompt history, but those are shorter.
_LONG = 300
_MOST_PARAGRAPHS = 200
_PARAGRAPH_BREAK = re.compile(r"\n[ \t]*\n")
_VARYING = re.compile(r"[\s\d]+")  # a timer's prompt differs in its dates and counts


def paragraph_marks(session: Session) -> set[str]:
    """A mark for each paragraph of each long human turn."""
    return {_mark(paragraph) for message in session.messages for paragraph in _paragraphs(message)}


def without_repeats(session: Session, seen_elsewhere: Collection[str]) -> Session:
    """Keeps what the person added to a template, and every message's place."""
    return replace(session, messages=[_own_part(message, seen_elsewhere) for message in session.messages])


def _own_part(message: Message, seen: Collection[str]) -> Message:
    paragraphs = _paragraphs(message)
    own = [paragraph for paragraph in paragraphs if _mark(paragraph) not in seen]
    if sum(map(len, paragraphs)) - sum(map(len, own)) < _LONG:
        return message
    return replace(message, text="\n\n".join(own).strip() or LEFT_OUT)


def _paragraphs(message: Message) -> list[str]:
    is_long = message.role == "human" and len(message.text) >= _LONG
    return _PARAGRAPH_BREAK.split(message.text, _MOST_PARAGRAPHS) if is_long else []


def _mark(paragraph: str) -> str:
    return content_hash(_VARYING.sub("", paragraph))[:16]
