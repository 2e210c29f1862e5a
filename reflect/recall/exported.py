"""The block of lessons in a project's AGENTS.md or CLAUDE.md."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote

from reflect import files, projects
from reflect.errors import InputError
from reflect.index.chunk import prose
from reflect.kiln.notes import Note
from reflect.markers import EXPORT_CLOSE, EXPORT_OPEN
from reflect.recall.outgoing import harmless
from reflect.text import decode, detect_encoding, squeeze

_OPENING = (
    f"{EXPORT_OPEN}\n## Lessons from earlier sessions\n\n"
    "<!-- Written by `reflect export`, which overwrites edits between its markers. -->\n\n"
)
_KEY = re.compile(r"<!-- reflect:note (\S+) -->")
_UNRATED = 0.5


def render_export(notes: Iterable[Note], max_chars: int) -> tuple[str, list[Note]]:
    """The block and the notes in it. A lesson that does not fit whole is left out."""
    room = max_chars - len(_OPENING) - len(EXPORT_CLOSE)
    if room < 0:
        raise InputError(
            f"An empty block is longer than {max_chars} characters. Allow at least {max_chars - room}."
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
    encoding, mark = detect_encoding(existing if b"\0" in existing[:512] else existing + b"\n")
    content = existing[len(mark) :]
    # Latin-1 maps bytes to characters one to one, so even damaged bytes come back as they were.
    carrier = "latin-1" if encoding in ("utf-8", "cp1252") else encoding
    try:
        old = content.decode(carrier, "surrogatepass")
    except UnicodeDecodeError:
        raise InputError(f"The file is not valid {encoding.upper()}. Save it as UTF-8.") from None
    newline = found[0] if (found := re.search(r"\r\n|\r|\n", old)) else "\n"
    new = block.replace("\n", newline).encode(encoding, "xmlcharrefreplace").decode(carrier)
    if span := _block_span(old):
        changed = old[: span[0]] + new + old[span[1] :]
    else:
        gap = 0 if not old or old.endswith(newline * 2) else 1 if old.endswith(newline) else 2
        changed = old + newline * gap + new + newline
    return mark + changed.encode(carrier, "surrogatepass")


def exported_keys(folder: str | Path) -> set[str]:
    """The keys of the notes that an agent working in `folder` has already read in its instruction files."""
    keys: set[str] = set()
    for path in projects.instruction_files(folder):
        with suppress(InputError, FileNotFoundError):  # at worst, a lesson is given twice
            content = decode(files.read_bytes(path))
            if span := _block_span(content):
                keys.update(unquote(key, errors="surrogateescape") for key in _KEY.findall(content, *span))
    return keys


def _priority(note: Note) -> tuple[bool, float, str, str]:
    return not note.pinned, -(_UNRATED if note.confidence is None else note.confidence), note.title, note.key


def _entry(note: Note) -> str:
    key = quote(note.key, errors="surrogateescape").replace("--", "-%2D")
    lines = [f"- **{harmless(squeeze(note.title))}** <!-- reflect:note {key} -->"]
    lines += [f"  {line}".rstrip() for line in harmless(prose(note)).splitlines()]
    return "\n".join(lines) + "\n"


def _block_span(content: str) -> tuple[int, int] | None:
    opens, closes = _marker_positions(content, EXPORT_OPEN), _marker_positions(content, EXPORT_CLOSE)
    if not opens and not closes:
        return None
    if len(opens) != 1 or len(closes) != 1 or closes < opens:
        raise InputError(
            f"The file's markers are damaged: it needs one line {EXPORT_OPEN} and, after it, one line "
            f"{EXPORT_CLOSE}. Repair them, or delete the block."
        )
    return opens[0], closes[0] + len(EXPORT_CLOSE)


def _marker_positions(content: str, marker: str) -> list[int]:
    """A marker in backticks is somebody writing about it."""
    return [found.start() for found in re.finditer(f"{marker}(?<!`{marker})", content)]
