"""The one way out: whatever goes to an agent, a model, an embedding endpoint or an export passes here.

A note passes `cleared`, which applies trust, sharing, privacy and redaction. Text that is no note, such as
a transcript or a query, passes `cleared_text`. Clear text before you cut it: half a secret looks harmless.
"""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from typing import Literal

from reflect.errors import KilnError
from reflect.kiln.kiln import Kiln
from reflect.kiln.notes import Note
from reflect.kiln.sharing import is_shared
from reflect.redact import redact, secrets_in
from reflect.text import hidden_characters, well_formed, without_escapes

Exit = Literal["agent", "model", "embedder", "export"]

# Our own markers, and the tags in which agents' harnesses speak with authority.
_MARKER = re.compile(
    r"(?i)[<＜](?=\s{0,20}/?\s{0,20}(?:reflect-notes|system[-_]reminder)|!--\s{0,20}reflect)"
)
_NOTES_KEPT = 512
_LONGEST_KEPT = 20_000


def cleared(kiln: Kiln, note: Note, to: Exit) -> Note | None:
    """The note as it may be sent, or None if it must stay here. Its `path` and `key` are unchanged."""
    if not may_leave(kiln, note, to):
        return None
    clear = _cleared_parts if len(note.body) <= _LONGEST_KEPT else _cleared_parts.__wrapped__
    title, body = clear(note.title, note.body)
    return replace(note, title=title, body=body)


def all_cleared(kiln: Kiln, notes: Iterable[Note], to: Exit) -> list[Note]:
    """Those of `notes` that may be sent, cleared and in their order."""
    return [sendable for note in notes if (sendable := cleared(kiln, note, to))]


def may_leave(kiln: Kiln, note: Note, to: Exit) -> bool:
    """Whether `cleared` would pass the note. It costs no redaction, so use it to choose among many."""
    # A stranger's notes must not instruct an agent or a model. An export is a file that a person asks for.
    if to in ("agent", "model") and not kiln.trusted:
        return False
    if to in ("agent", "export") and (note.replaced_by or note.retired):
        return False
    return is_shared(note, kiln.settings)


def require_trusted(kiln: Kiln) -> None:
    """For a command whose whole job is to give notes to an agent, and which should say why it cannot."""
    if not kiln.trusted:
        raise KilnError(
            f"{kiln.root} may be a stranger's kiln, so its notes are not given to an agent.",
            remedy=f"If you trust it, run `reflect init {kiln.root}`.",
        )


def cleared_text(text: str) -> str:
    """Without private spans, secrets, hidden characters or anything that reads as the edge of a block."""
    return _MARKER.sub("&lt;", redact(_without_hidden(text)))


@lru_cache(maxsize=_NOTES_KEPT)
def _cleared_parts(title: str, body: str) -> tuple[str, str]:
    """Kept, since the same lessons come back and each takes a millisecond."""
    cleared_body = cleared_text(body)
    known = secrets_in(body) if cleared_body != body else set()  # the title may repeat one without its label
    return cleared_text(redact(title, known) if known else title), cleared_body


def _without_hidden(text: str) -> str:
    text = without_escapes(well_formed(text))
    # Taking one hidden character out can expose another, so this may take a second pass.
    while hidden := hidden_characters(text):
        text = text.translate({int(point[2:], 16): None for point in hidden})
    return text
