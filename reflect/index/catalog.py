"""The notes in the catalog: writing them, reading them back and filtering them."""

import json
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass

from reflect import files
from reflect.index import chunk, copies, keywords
from reflect.index.corpus import Filter
from reflect.index.database import Database
from reflect.kiln.document import Document
from reflect.kiln.notes import Note, parse_note
from reflect.projects.marks import marks_answered
from reflect.text import well_formed

_TEMPLATE_NAME = re.compile(r"(?i)(?<![a-z])templates?(?![a-z])")
_PLACEHOLDER = re.compile(r"\{\{|\{%|<%|\$\{")
SHARED = "is_shared(n.path, n.lesson, n.private) AND NOT n.copy"
# Of the files that hold one note, an agent gets the shared one with the shortest path.
_FOR_AGENTS = f"""NOT n.withdrawn AND {SHARED} AND NOT EXISTS (
    SELECT 1 FROM notes twin WHERE twin.identity = n.identity
    AND (length(twin.path), twin.path) < (length(n.path), n.path)
    AND NOT twin.withdrawn AND NOT twin.copy AND is_shared(twin.path, twin.lesson, twin.private))"""


@dataclass(frozen=True)
class Entry:
    """A note, taken apart before the write lock is taken."""

    note: Note
    stamp: str
    passages: list[str]
    columns: tuple[str, ...]
    problem: str | None

    @classmethod
    def of(cls, path: str, data: bytes, stamp: str) -> "Entry":
        note = parse_note(path, data)
        passages = [well_formed(text) for text in chunk.chunks(note)]
        problem = note.problem if note.problem and not _is_template(path, data) else None
        return cls(note, stamp, passages, keywords.columns(note), problem)


def write(db: Database, entry: Entry) -> None:
    path, row = (
        os.fsencode(entry.note.path),
        _row(entry.note) | {"stamp": entry.stamp, "problem": entry.problem},
    )
    number = db.value("SELECT id FROM notes WHERE path = ?", path)
    if number is not None:
        remove(db, number)
    db.execute(
        f"INSERT INTO notes (id, path, {', '.join(row)}) VALUES (?, ?, {_placeholders(row)})",
        number,
        path,
        *map(_storable, row.values()),
    )
    number = db.value("SELECT last_insert_rowid()")
    # A guard is as YAML gave it, so it may hold a date or a key that is no string.
    fields = json.dumps(vars(entry.note), ensure_ascii=False, default=str, skipkeys=True)
    content = fields.encode("utf-8", "surrogatepass")
    db.execute("INSERT INTO contents VALUES (?, ?)", number, content)
    db.execute(
        f"INSERT INTO words (rowid, {', '.join(keywords.COLUMNS)}) VALUES (?{', ?' * len(entry.columns)})",
        number,
        *map(_storable, entry.columns),
    )
    sizes = db.value("SELECT sz FROM words_docsize WHERE id = ?", number)
    db.execute("UPDATE notes SET length = ? WHERE id = ?", _sum_of_varints(sizes), number)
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
        clauses.append(f"n.kind IN ({_placeholders(where.kinds)})")
        values += where.kinds
    if where.scoped or where.project:
        marks = where.marks or sorted(marks_answered([where.project] if where.project else []))
        ways = ["n.marks IS NULL"] * where.scoped + ["instr(n.marks, ?)"] * len(marks)
        clauses.append(f"({' OR '.join(ways)})")
        values += map(_mark, marks)
    if where.shared_only:
        clauses.append(_FOR_AGENTS)
    return " AND ".join(clauses) or "1", [_storable(value) for value in values]


def _is_template(path: str, data: bytes) -> bool:
    """A template's front matter is valid only once an app has filled it in."""
    return bool(_TEMPLATE_NAME.search(path) or _PLACEHOLDER.search(Document.parse(data).header))


def _row(note: Note) -> dict[str, object]:
    return {
        "hash": note.hash,
        "identity": copies.identity(note),
        "suspect": copies.original_of(note.path) is not None,
        "lesson": note.reflect_id is not None,
        "private": note.private,
        "withdrawn": note.replaced_by is not None or note.retired,
        "pinned": note.pinned,
        "kind": note.kind,
        "marks": None if note.project is None else "".join(map(_mark, sorted(note.marks))),
        "confidence": note.confidence,
        "tags": "".join(map(_tag, note.tags)),
        "task_type": _folded(note.trace.get("task_type")),
        "domain": _folded(note.trace.get("domain")),
        "complexity": _folded(note.trace.get("complexity")),
        "quality": _number(note.trace.get("quality", "")),
    }


def _sum_of_varints(data: bytes) -> int:
    """FTS5 keeps each column's number of tokens in seven bits a byte. A set top bit says that more follow."""
    total = number = 0
    for byte in data:
        number = number << 7 | byte & 0x7F
        if byte < 0x80:
            total, number = total + number, 0
    return total


def _tag(tag: str) -> str:
    """Framed so that `a` is found in `a/b` and not in `ab`."""
    return f"\n{tag.lstrip('#').rstrip('/').casefold()}/"


def _mark(mark: str) -> str:
    return f"\n{mark}\n"


def _folded(text: str | None) -> str | None:
    return text.casefold() if text else None


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def _placeholders(values: Iterable[object]) -> str:
    return ", ".join("?" for _ in values)


def _storable(value: object) -> object:
    return well_formed(value) if isinstance(value, str) else value
