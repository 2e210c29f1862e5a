"""Finding the notes that carry a guard. It reads the folder, since a guard must not wait for the index."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from reflect.errors import InputError
from reflect.guards.guard import Guard, parse_guard
from reflect.guards.snapshot import mentions_guard
from reflect.kiln.kiln import Kiln
from reflect.kiln.notes import Note, read_note, walk_notes


@dataclass(frozen=True)
class GuardedNote:
    note: Note
    guard: Guard | None
    problem: str = ""  # why its `guard` field cannot be used


def guarded_notes(kiln: Kiln) -> list[GuardedNote]:
    """Every note with a `guard` field, whether or not it is shared or applies here."""
    paths = (path for path, _ in walk_notes(kiln.root))
    return read_guards(kiln, [path for path in paths if mentions_guard(os.path.join(kiln.root, path))])


def read_guards(kiln: Kiln, paths: Iterable[str]) -> list[GuardedNote]:
    """Shortest path first, so that a note comes before a copy that a sync tool left of it."""
    notes = []
    for path in sorted(paths, key=lambda path: (len(path), path)):
        with suppress(FileNotFoundError, InputError):
            notes.append(read_note(kiln.root, path))
    return [_parsed(note) for note in notes if note.guard]


def _parsed(note: Note) -> GuardedNote:
    try:
        return GuardedNote(note, parse_guard(note.guard))
    except InputError as error:
        return GuardedNote(note, None, str(error))
