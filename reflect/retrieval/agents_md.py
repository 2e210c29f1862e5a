"""The block of lessons in a project's AGENTS.md or CLAUDE.md."""

import re
from collections.abc import Iterable
from urllib.parse import quote, unquote

from reflect.errors import InputError
from reflect.index.chunk import prose
from reflect.kiln.notes import Note
from reflect.kiln.outgoing import cleared_text
from reflect.markers import EXPORT_CLOSE, EXPORT_OPEN
from reflect.text import TextFile, squeeze

_OPENING = (
    f"{EXPORT_OPEN}\n## Lessons from earlier sessions\n\n"
    "<!-- Written by `reflect export`, which overwrites edits between its markers. -->\n\n"
)
_KEY = re.compile(r"<!-- reflect:note (\S+) -->")
_UNRATED = 0.5


def render_export(notes: Iterable[Note], max_chars: int) -> tuple[str, list[Note]]:
    """The block, and those of the cleared `notes` that fit in it whole."""
    room = max_chars - len(_OPENING) - len(EXPORT_CLOSE)
    if room < 0:
        raise InputError(
            f"An empty block is longer than {max_chars} characters.",
            remedy=f"Allow at least {max_chars - room}.",
        )
    included, entries = [], []
    for note in sorted(notes, key=_priority):
        entry = _entry(note)
        if len(entry) <= room:
            room -= len(entry)
            included.append(note)
            entries.append(entry)
    return _OPENING + "".join(entries) + EXPORT_CLOSE, included


def with_block(existing: bytes, block: str) -> bytes:
    """A file's bytes with its block replaced, or with one appended."""
    file = TextFile.parse(existing)
    old, newline = file.text, file.newline
    if file.to_bytes(old) != existing:
        raise InputError(f"The file is not valid {file.encoding.upper()}.", remedy="Save it as UTF-8.")
    new = block.replace("\n", newline).encode(file.encoding, "xmlcharrefreplace").decode(file.encoding)
    if span := _block_span(old):
        return file.to_bytes(old[: span[0]] + new + old[span[1] :])
    gap = 0 if not old or old.endswith(newline * 2) else 1 if old.endswith(newline) else 2
    return file.to_bytes(old + newline * gap + new + newline)


def keys_in(content: str) -> set[str]:
    """The keys of the notes in a file's block."""
    span = _block_span(content) or (0, 0)
    return {unquote(key, errors="surrogateescape") for key in _KEY.findall(content, *span)}


def without_block(content: str) -> str:
    start, end = _block_span(content) or (0, 0)
    return content[:start] + content[end:]


def _priority(note: Note) -> tuple[bool, float, str, str]:
    return not note.pinned, -(_UNRATED if note.confidence is None else note.confidence), note.title, note.key


def _entry(note: Note) -> str:
    key = quote(note.key, errors="surrogateescape").replace("--", "-%2D")
    lines = [f"- **{cleared_text(squeeze(note.title))}** <!-- reflect:note {key} -->"]
    lines += [f"  {line}".rstrip() for line in cleared_text(prose(note)).splitlines()]
    return "\n".join(lines) + "\n"


def _block_span(content: str) -> tuple[int, int] | None:
    opens, closes = _marker_positions(content, EXPORT_OPEN), _marker_positions(content, EXPORT_CLOSE)
    if not opens and not closes:
        return None
    if len(opens) != 1 or len(closes) != 1 or closes < opens:
        raise InputError(
            f"The file's markers are damaged: it needs one line {EXPORT_OPEN} and, after it, one line "
            f"{EXPORT_CLOSE}.",
            remedy="Repair them, or delete the block.",
        )
    return opens[0], closes[0] + len(EXPORT_CLOSE)


def _marker_positions(content: str, marker: str) -> list[int]:
    """A marker in backticks is somebody writing about it."""
    return [found.start() for found in re.finditer(f"{marker}(?<!`{marker})", content)]
