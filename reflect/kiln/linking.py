"""The projects that a kiln's notes name, and linking two of them by hand."""

import os
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from reflect import files, projects
from reflect.errors import InputError, NotFoundError
from reflect.kiln.kiln import Kiln, current_folder
from reflect.kiln.notes import Note, read_note, walk_notes
from reflect.kiln.own_folder import require_no_link
from reflect.projects import checkouts, links

_FULL_NAME = re.compile(r"[^/\s]+(/[^/\s]+){2,}|[^/\s]+\.[^/\s]+/[^/\s]+|[0-9a-f]{40,64}")


@dataclass(frozen=True)
class NamedProject:
    project: str
    notes: int
    applies_here: bool
    linked: list[str]


def list_projects(kiln: Kiln) -> list[NamedProject]:
    """Every project that a note or a link names, and the current folder's. Those that apply come first."""
    here, notes = kiln.project_at(current_folder()), _scoped_notes(kiln)
    counts = Counter(note.project for note in notes if note.project)
    applying = {note.project for note in notes if here.covers(note.project, note.root_commit)}
    linked = list(links.links_in(kiln.root).values())
    names = {*counts, *filter(None, [here.name]), *(name for group in linked for name in group)}
    rows = [
        NamedProject(
            name,
            counts[name],
            applies_here=name in applying or here.covers(name),
            linked=sorted({other for group in linked if name in group for other in group} - {name}),
        )
        for name in names
    ]
    return sorted(rows, key=lambda row: (not row.applies_here, row.project))


def link_projects(kiln: Kiln, first: str, second: str = ".") -> list[str]:
    """Make each project's notes apply in the other. Each is a folder, a remote or a name."""
    names = [_name_of(kiln, first), _name_of(kiln, second)]
    if names[0] == names[1]:
        raise InputError(f"Both are {names[0]}.", remedy="Name two projects; see `reflect projects list`.")
    path, content = links.link_file(kiln.root, names)
    require_no_link(kiln.root, path)
    files.write_atomically(path, content)
    return names


def unlink_projects(kiln: Kiln, first: str, second: str = ".") -> list[str]:
    """Remove their link, and make each one's checkouts forget having had the other's name."""
    names = [_name_of(kiln, first), _name_of(kiln, second)]
    recorded = links.links_in(kiln.root) | links.links_in(kiln.root, links.FORKS)
    paths = [path for path, group in recorded.items() if set(group) == set(names)]
    for path in paths:
        require_no_link(kiln.root, path)
        files.remove(path)
    folders = [Path(folder) for name in names for folder in projects.folders_of(name)]
    forgotten = [checkouts.forget_names(folder, names) for folder in folders]
    if not paths and not any(forgotten):
        raise NotFoundError(
            f"{names[0]} and {names[1]} are not linked.", remedy="See `reflect projects list`."
        )
    return names


def _name_of(kiln: Kiln, given: str) -> str:
    folder = os.path.expanduser(given)
    if os.path.isdir(folder) and (given.startswith((".", "/", "~")) or os.path.exists(f"{folder}/.git")):
        if name := projects.project_of(folder):
            return name
        raise InputError(
            f"{os.path.abspath(folder)} is not in a git repository with a commit, so it is no project.",
            remedy="Run this in the project, or name both projects.",
        )
    if given == projects.UNKNOWN:
        raise InputError(
            "`unknown` is no project.", remedy="Give each such note one with `reflect notes scope`."
        )
    if remote := projects.normalise_remote(given):
        return remote
    if _FULL_NAME.fullmatch(given) and not given.startswith((".", "~")):
        return given.lower()
    matches = [row.project for row in list_projects(kiln) if projects.goes_by(row.project, given)]
    if len(matches) != 1:
        cause = f"`{given}` matches {' and '.join(matches)}." if matches else f"No project goes by `{given}`."
        raise NotFoundError(cause, remedy="Give its folder, or its full name from `reflect projects list`.")
    return matches[0]


def _scoped_notes(kiln: Kiln) -> list[Note]:
    notes = []
    for path, _ in walk_notes(kiln.root):
        with suppress(FileNotFoundError, InputError):
            notes.append(read_note(kiln.root, path))
    return [note for note in notes if note.project]
