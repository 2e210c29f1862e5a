"""Taking a snapshot of the guards that apply in a folder."""

import json
import os
import time
from contextlib import suppress
from pathlib import Path

from reflect import config, files, locations, projects
from reflect.errors import WriteError
from reflect.guards import session_memory, snapshot
from reflect.guards.guard import Guard
from reflect.guards.guarded_notes import GuardedNote, read_guards
from reflect.guards.snapshot import Snapshot
from reflect.guards.triggers import FINISH, REMIND
from reflect.kiln import outgoing
from reflect.kiln.kiln import Kiln, open_kiln
from reflect.kiln.notes import MARKDOWN, Note, is_excluded, walk_notes
from reflect.retrieval.block import beyond_title
from reflect.text import clip, squeeze

# Each watched path costs every tool event about two microseconds.
_MOST_FOLDERS = 200
_MOST_OTHER_NOTES = 300
_CLOCK_TICK = 20_000_000  # nanoseconds by which a file's time may trail the clock
_TITLE_CHARS, _TEXT_CHARS = 240, 700
_KEPT_SECONDS = 30 * 86400


def take_snapshot(root: str, folder: str) -> Snapshot:
    """Read the kiln's guards afresh, and keep the result if the cache can be written."""
    taken = time.time_ns() - _CLOCK_TICK
    settings = [locations.user_config_file(), os.path.join(root, config.KILN_CONFIG)]
    sources = {path: snapshot.stamp(path) for path in (*settings, *projects.depends_on(folder, root))}
    kiln = open_kiln(root).for_folder(folder)
    changed = {path: status.st_ctime_ns for path, status in walk_notes(kiln.root)}
    candidates, others = [], []
    for path in sorted(changed, key=changed.__getitem__, reverse=True):
        full = os.path.join(root, path)
        if snapshot.mentions_guard(full):
            candidates.append(path)
            sources[full] = snapshot.stamp(full)
        else:
            others.append(full)
    guards = in_force(kiln, read_guards(kiln, candidates), folder) if kiln.settings.enabled else []
    triggers = [(trigger, note) for note, guard in guards for trigger in guard.triggers()]
    clues: dict[str, list[str]] = {}
    for trigger, _ in triggers:
        clues.setdefault(trigger.kind, []).extend(trigger.clues())
    head = {
        "setting": snapshot.setting_now(),
        "taken": taken,
        "project_root": os.path.realpath(projects.repository_root(folder) or folder),
        "sources": sources,
        "folders": _folders_to_watch(kiln),
        "other_notes": others[:_MOST_OTHER_NOTES],
        "clues": clues,
        "reminds_of_finish": any((each.kind, each.action) == (FINISH, REMIND) for each, _ in triggers),
    }
    rows = [[(trigger.kind, trigger.action, trigger.patterns), _lesson(note)] for trigger, note in triggers]
    data = f"{json.dumps(head)}\n{json.dumps(rows)}".encode()
    _keep(data, Path(snapshot.file_for(root, folder)))
    return Snapshot(data)


def in_force(kiln: Kiln, guarded: list[GuardedNote], folder: str) -> list[tuple[Note, Guard]]:
    """The guards that an agent working in `folder` meets, each with its note as the agent may see it."""
    project = kiln.project_at(folder)
    found: dict[str, tuple[Note, Guard]] = {}
    for each in guarded:
        applies = project.covers(each.note.project, each.note.root_commit)
        if each.guard and applies and (note := outgoing.cleared(kiln, each.note, "agent")):
            found.setdefault(note.key, (note, each.guard))
    return list(found.values())


def notes_in_force(kiln: Kiln, folder: str) -> list[Note]:
    """The notes whose guards apply in `folder`, as their files have them. The snapshot is then current."""
    guards = snapshot.load(str(kiln.root), folder)
    keys = {lesson.key for _, lesson in guards.guards()}
    paths = [Path(path) for path in guards.sources if path.lower().endswith(MARKDOWN)]
    guarded = read_guards(kiln, [path.relative_to(kiln.root).as_posix() for path in paths])
    return [each.note for each in guarded if each.note.key in keys]


def _lesson(note: Note) -> tuple[str, str, str]:
    return note.key, clip(squeeze(note.title), _TITLE_CHARS), clip(beyond_title(note), _TEXT_CHARS)


def _folders_to_watch(kiln: Kiln) -> list[str]:
    """Where accepted notes land, then the others, nearest to the root first."""
    folders = list(dict.fromkeys([str(kiln.root), os.path.normpath(kiln.root / kiln.settings.notes_dir)]))
    for folder in folders:
        if len(folders) >= _MOST_FOLDERS:
            break
        with suppress(OSError), os.scandir(folder) as listing:
            inside = [entry for entry in listing if entry.is_dir(follow_symlinks=False)]
            folders += [
                each.path for each in inside if not is_excluded(each.name) and each.path not in folders
            ]
    return folders[:_MOST_FOLDERS]


def _keep(data: bytes, path: Path) -> None:
    with suppress(WriteError):
        files.private_folder(path.parent)
        files.write_atomically(path, data, mode=0o600)
    # An expired snapshot is never used, and may hold a lesson that has since been made private or deleted.
    _remove_older(path.parent, snapshot.LIFETIME_SECONDS)
    _remove_older(Path(session_memory.folder()), _KEPT_SECONDS)


def _remove_older(folder: Path, seconds: float) -> None:
    for path in folder.glob("*.json"):
        with suppress(OSError):
            if path.stat().st_mtime < time.time() - seconds:
                path.unlink()
