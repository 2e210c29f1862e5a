"""Recognising the copies that sync tools leave beside a note."""

import re

from reflect import files
from reflect.kiln.notes import Note

# Syncthing; Dropbox, Nextcloud and Obsidian Sync; ownCloud; Seafile.
_CONFLICT = re.compile(
    r"(?i)(?:\.sync-conflict-\d{8}-\d{6}(?:-\w+)?| \([^/]*?conflicted copy[^/]*\)|_conflict-\d{8}-\d{6}"
    r"| \(SFConflict [^/]*\))(?=\.\w+\Z)"
)
# iCloud, Google Drive and file managers. People number their notes this way too, so the text must agree.
_NUMBERED = re.compile(r"(?i)(?: - copy| copy(?: \d+)?| \d{1,2}| ?\(\d{1,2}\))(?=\.\w+\Z)")
_WORDS_IN_COMMON = 0.7


def original_of(path: str) -> str | None:
    """The note that `path` would be a copy of, going by its name."""
    original = _CONFLICT.sub("", path)
    if original == path:
        original = _NUMBERED.sub("", path)
    return None if original == path else original


def is_copy(note: Note, original: Note) -> bool:
    if _CONFLICT.search(note.path):
        return True
    if note.reflect_id and original.reflect_id:
        return note.reflect_id == original.reflect_id
    ours, theirs = set(note.body.lower().split()), set(original.body.lower().split())
    return len(ours & theirs) >= _WORDS_IN_COMMON * max(len(ours), len(theirs))


def identity(note: Note) -> str:
    """The same for two files that hold one note, whatever their names."""
    if note.reflect_id:
        return files.content_hash(repr((note.reflect_id, note.title, note.project)))
    return note.hash
