"""Reconciling the catalog with the kiln's folder. It reads notes and never writes one."""

import math
import os
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from reflect import files, limits
from reflect.errors import BusyError, InputError, LedgerError, WriteError
from reflect.index import catalog
from reflect.index.database import Database
from reflect.index.progress import Progress
from reflect.kiln.kiln import Kiln
from reflect.kiln.notes import Skipped, require_mounted, walk_notes
from reflect.ledger import decisions, usage

_BATCH_SECONDS = 0.1
_QUICK_TO_READ = 100  # notes


@dataclass
class Changes:
    notes: int
    added: int = 0
    changed: int = 0
    removed: int = 0
    skipped: list[str] = field(default_factory=list)  # why a file or a folder was not read


def scan(
    db: Database, kiln: Kiln, *, again: bool = False, seconds: float = math.inf, progress: Progress
) -> Changes:
    """Take in what changed: lessons, then the newest. `again` reads every note; `seconds` limits it."""
    deadline = time.monotonic() + seconds
    known = _known(db)
    passed_over = Skipped()
    stamps = _stamps(kiln.root, passed_over)
    due = [path for path, stamp in stamps.items() if again or not stamp or known.get(path, ("",))[0] != stamp]
    gone = [path for path in known if path not in stamps and not passed_over.hides(path)]
    changes, total = Changes(len(stamps), skipped=passed_over.messages), len(due)
    if total > _QUICK_TO_READ:
        due = _lessons_last(kiln, due)
    while due and time.monotonic() < deadline:
        entries, touched = [], []
        end = time.monotonic() + _BATCH_SECONDS
        while due and time.monotonic() < end:
            path = due.pop()
            old_stamp, old_hash = known.get(path, (None, None))
            if (data := _read(kiln.root, path, changes.skipped)) is None:
                gone += [path] if old_hash else []
            elif again or files.content_hash(data) != old_hash:
                entries.append(catalog.Entry.of(path, data, stamps[path]))
                changes.added += old_hash is None
                changes.changed += old_hash not in (None, entries[-1].note.hash)
            elif stamps[path] != old_stamp:
                touched.append((stamps[path], os.fsencode(path), old_hash))
        _write(db, entries, touched)
        progress(total - len(due), total)
    require_mounted(kiln.root)
    _finish(db, kiln, gone)
    changes.removed = len(gone)
    return changes


def compare(db: Database | None, root: Path) -> tuple[int, set[str], list[str]]:
    """The number of notes, those that the catalog lacks, and why any cannot be read. Writes nothing."""
    known = _known(db) if db else {}
    count, stale = 0, set()
    skipped: list[str] = []
    passed_over = Skipped()
    for path, status in walk_notes(root, passed_over):
        count += 1
        stamp, digest = known.get(path, (None, None))
        if stamp == _stamp(status):
            continue
        is_new = digest is None and status.st_size <= limits.NOTE_BYTES and os.access(root / path, os.R_OK)
        data = b"" if is_new else _read(root, path, skipped)
        if data is not None and files.content_hash(data) != digest:
            stale.add(path)
    return count, stale, passed_over.messages + skipped


def _lessons_last(kiln: Kiln, paths: list[str]) -> list[str]:
    """Before a note is read, only the ledger and its folder can tell that it is a lesson."""
    accepted: set[str] = set()
    with suppress(LedgerError, WriteError, BusyError):  # the order is no reason to fail
        accepted = {each.note for history in decisions.provenance(kiln.ledger).values() for each in history}
    folder = f"{kiln.settings.notes_dir}/"
    return sorted(paths, key=lambda path: path in accepted or path.startswith(folder))


def _known(db: Database) -> dict[str, tuple[str, str]]:
    rows = db.execute("SELECT path, stamp, hash FROM notes")
    try:
        return {os.fsdecode(path): (stamp, digest) for path, stamp, digest in rows}
    except TypeError as error:
        raise db.damaged(error) from error


def _stamps(root: Path, passed_over: Skipped) -> dict[str, str]:
    """Oldest first. A file that could change again within one tick of its clock has the stamp ""."""
    require_mounted(root)
    now = time.time_ns()
    found = [
        (status.st_mtime_ns, path, "" if _is_recent(status, now) else _stamp(status))
        for path, status in walk_notes(root, passed_over)
    ]
    require_mounted(root)
    return {path: stamp for _, path, stamp in sorted(found)}


def _stamp(status: os.stat_result) -> str:
    # Tools can put a modification time back, but not a change time.
    return f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size}"


def _is_recent(status: os.stat_result, now: int) -> bool:
    tick = 50_000_000 if status.st_ctime_ns % 10_000_000 else 2_000_000_000
    return abs(now - status.st_ctime_ns) < tick


def _read(root: Path, path: str, skipped: list[str]) -> bytes | None:
    try:
        return files.read_bytes(root / path)
    except InputError as error:
        skipped.append(str(error).replace(f"{root}{os.sep}", "", 1))
    except FileNotFoundError:
        pass
    return None


def _write(db: Database, entries: list[catalog.Entry], touched: list[tuple[str, bytes, str]]) -> None:
    if not entries and not touched:
        return
    with db.writing():
        for values in touched:
            db.execute("UPDATE notes SET stamp = ? WHERE path = ? AND hash = ?", *values)
        for entry in reversed(entries):  # the newest gets the highest number, and is embedded first
            catalog.write(db, entry)
        if entries:
            db.put("settled", 0)
            db.advance("main")


def _finish(db: Database, kiln: Kiln, gone: list[str]) -> None:
    if not gone and db.get("settled"):
        return
    if renames := _renames(db, gone):
        with kiln.ledger.transaction():
            for new, old in renames.items():
                usage.rename(kiln.ledger, old, new)
    with db.writing():
        for path in gone:
            if (number := db.value("SELECT id FROM notes WHERE path = ?", os.fsencode(path))) is not None:
                catalog.remove(db, number)
        catalog.mark_copies(db)
        db.put("settled", 1)
        db.advance("main")


def _renames(db: Database, gone: list[str]) -> dict[str, str]:
    """New path to old, for the notes that the ledger knows by path."""
    later_twins = """SELECT new.path FROM notes old JOIN notes new ON new.hash = old.hash AND new.id > old.id
                     WHERE old.path = ? AND NOT old.lesson ORDER BY new.id DESC LIMIT 50"""
    renames: dict[str, str] = {}
    taken = set(gone)
    for old in gone:
        twins = [os.fsdecode(path) for (path,) in db.execute(later_twins, os.fsencode(old))]
        if free := [path for path in twins if path not in taken]:
            new = max(free, key=lambda path: os.path.basename(path) == os.path.basename(old))
            renames[new] = old
            taken.add(new)
    return renames
