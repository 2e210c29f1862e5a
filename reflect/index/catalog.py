"""The notes in the catalog: writing them, reading them back and filtering them."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass

from reflect import files
from reflect.index import chunk, copies, keywords
from reflect.index.corpus import Filter
from reflect.index.database import Database
from reflect.kiln.notes import Note
from reflect.text import well_formed

SHARED = "is_shared(n.path, n.lesson, n.private) AND NOT n.copy"
# Of the files that hold one note, an agent gets the shared one with the shortest path.
_FOR_AGENTS = f"""NOT n.replaced AND {SHARED} AND NOT EXISTS (
    SELECT 1 FROM notes twin WHERE twin.identity = n.identity
    AND (length(twin.path), twin.path) < (length(n.path), n.path)
    AND NOT twin.replaced AND NOT twin.copy AND is_shared(twin.path, twin.lesson, twin.private))"""


@dataclass(frozen=True)
class Entry:
    """A note, taken apart before the write lock is taken."""

    note: Note
    stamp: str
    passages: list[str]
    columns: tuple[str, ...]

    @classmethod
    def of(cls, note: Note, stamp: str) -> "Entry":
        return cls(note, stamp, [well_formed(text) for text in chunk.chunks(note)], keywords.columns(note))


def write(db: Database, entry: Entry) -> None:
    path, row = os.fsencode(entry.note.path), _row(entry.note) | {"stamp": entry.stamp}
    number = db.value("SELECT id FROM notes WHERE path = ?", path)
    if number is not None:
        remove(db, number)
    db.execute(
        f"INSERT INTO notes (id, path, {', '.join(row)}) VALUES (?, ?, {_marks(row)})",
        number,
        path,
        *map(_storable, row.values()),
    )
    number = db.value("SELECT last_insert_rowid()")
    content = json.dumps(vars(entry.note), ensure_ascii=False).encode("utf-8", "surrogatepass")
    db.execute("INSERT INTO contents VALUES (?, ?)", number, content)
    db.execute(
        f"INSERT INTO words (rowid, {', '.join(keywords.COLUMNS)}) VALUES (?, {_marks(entry.columns)})",
        number,
        *map(_storable, entry.columns),
    )
    for text in entry.passages:
        db.execute("INSERT INTO passages VALUES (NULL, ?, ?, ?)", number, files.content_hash(text), text)


def remove(db: Database, number: int) -> None:
    for table, column in (("notes", "id"), ("contents", "id"), ("words", "rowid"), ("passages", "note")):
        db.execute(f"DELETE FROM {table} WHERE {column} = ?", number)


def read(db: Database, test: str, *values: object) -> list[Note]:
    rows = db.execute(
        f"SELECT note FROM notes n JOIN contents USING (id) WHERE {test} ORDER BY path", *values
    )
    try:
        return [Note(**json.loads(content)) for (content,) in rows]
    except (ValueError, TypeError) as error:
        raise db.damaged(error) from error


def mark_copies(db: Database) -> None:
    for note in read(db, "suspect"):
        originals = read(db, "path = ?", os.fsencode(copies.original_of(note.path) or ""))
        copy = any(copies.is_copy(note, original) for original in originals)
        db.execute("UPDATE notes SET copy = ?1 WHERE path = ?2 AND copy != ?1", copy, os.fsencode(note.path))


def folders(db: Database) -> set[str]:
    direct = {path.rpartition(b"/")[0] for (path,) in db.execute("SELECT path FROM notes")}
    names = [os.fsdecode(folder).split("/") for folder in direct]
    return {"/".join(parts[:end]) for parts in names for end in range(len(parts) + 1)}


def problems(db: Database) -> list[str]:
    rows = db.execute("SELECT path, problem FROM notes WHERE problem IS NOT NULL ORDER BY path")
    return [
        f"{os.fsdecode(path)} has front matter that is not valid ({problem}). It is indexed all the same."
        for path, problem in rows
    ]


def condition(where: Filter) -> tuple[str, list[object]]:
    """SQL about the table `notes n`, and its values."""
    tests: list[tuple[str, object]] = [
        ("n.project = ?", None if where.scoped else where.project),
        ("n.confidence >= ?", where.min_confidence),
        ("n.pinned = ?", where.pinned),
        ("n.task_type = ?", _folded(where.task_type)),
        ("n.domain = ?", _folded(where.domain)),
        ("n.complexity = ?", _folded(where.complexity)),
        ("n.quality >= ?", where.min_quality),
        *(("instr(n.tags, ?)", _tag(tag)) for tag in where.tags),
    ]
    clauses = [test for test, value in tests if value is not None]
    values = [value for _, value in tests if value is not None]
    if where.kinds:
        clauses.append(f"n.kind IN ({_marks(where.kinds)})")
        values += where.kinds
    if where.scoped:
        clauses.append("(n.project IS NULL OR n.project = ?)")
        values.append(where.project)
    if where.shared_only:
        clauses.append(_FOR_AGENTS)
    return " AND ".join(clauses) or "1", [_storable(value) for value in values]


def _row(note: Note) -> dict[str, object]:
    return {
        "hash": note.hash,
        "identity": copies.identity(note),
        "suspect": copies.original_of(note.path) is not None,
        "lesson": note.reflect_id is not None,
        "private": note.private,
        "replaced": note.replaced_by is not None,
        "pinned": note.pinned,
        "kind": note.kind,
        "project": note.project,
        "confidence": note.confidence,
        "tags": "".join(map(_tag, note.tags)),
        "task_type": _folded(note.trace.get("task_type")),
        "domain": _folded(note.trace.get("domain")),
        "complexity": _folded(note.trace.get("complexity")),
        "quality": _number(note.trace.get("quality", "")),
        "problem": note.problem,
    }


def _tag(tag: str) -> str:
    """Framed so that `a` is found in `a/b` and not in `ab`."""
    return f"\n{tag.lstrip('#').rstrip('/').casefold()}/"


def _folded(text: str | None) -> str | None:
    return text.casefold() if text else None


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def _marks(values: Iterable[object]) -> str:
    return ", ".join("?" for _ in values)


def _storable(value: object) -> object:
    return well_formed(value) if isinstance(value, str) else value
