"""Lessons and guards that reached this kiln from elsewhere, by a pull or a sync tool.

They steer the agent although they were not accepted here, so each is named once, as a session starts.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from reflect import files, projects
from reflect.kiln import travelling
from reflect.kiln.kiln import Kiln
from reflect.kiln.notes import Note
from reflect.ledger import decisions
from reflect.text import clip, squeeze, visible

_NAMED = 5
_PATHS_A_CALL = 500
_LOG_OPTIONS = (
    *("--format=%x01%ae%x00%an", "--name-only", "--relative", "--no-show-signature", "-z"),
    "--since=1.year",  # a session's start cannot wait for the whole history of a large repository
)


@dataclass(frozen=True)
class Arrival:
    path: str
    title: str
    author: str  # of the commit that brought it, or ""
    is_new: bool  # else it was changed
    brings_guard: bool  # it has a guard that is new or changed
    is_by_another: bool = False  # known not to be this person, on another machine


def take(kiln: Kiln, notes: Iterable[Note]) -> list[Arrival]:
    """Those of `notes` that were added or changed elsewhere since the last call, guards first."""
    seen = {row[0]: (row[1], row[2]) for row in kiln.ledger.execute("SELECT * FROM seen_notes")}
    steering = {note.key: note for note in notes if note.reflect_id or note.guard or note.pinned}
    changed = [note for key, note in steering.items() if seen.get(key) != _digests(note)]
    if not changed:
        return []
    not_ours = [note for note in changed if not _was_written_here(kiln, note)]
    authors = _other_authors(kiln, [note.path for note in not_ours])
    synced = travelling.accepted_elsewhere(kiln, [note.key for note in not_ours if note.key not in seen])
    own_name = _own_name(kiln) if authors else None
    arrivals = [
        Arrival(
            note.path,
            note.title,
            authors.get(note.path, ""),
            is_new=note.key not in seen,
            brings_guard=bool(note.guard) and _digests(note)[1] != seen.get(note.key, ("", ""))[1],
            is_by_another=own_name is not None and authors.get(note.path, own_name) != own_name,
        )
        for note in not_ours
        if note.path in authors or note.key in synced
    ]
    with kiln.ledger.transaction():
        for note in changed:
            kiln.ledger.execute(
                "INSERT OR REPLACE INTO seen_notes VALUES (?, ?, ?)", note.key, *_digests(note)
            )
    return sorted(arrivals, key=lambda arrival: (not arrival.brings_guard, arrival.path))


def describe(arrivals: Sequence[Arrival]) -> str:
    """A few lines for the person, or "" if nothing arrived."""
    if not arrivals:
        return ""
    source = "someone else" if all(arrival.is_by_another for arrival in arrivals) else "another machine"
    lines = [f"reflect: these arrived from {source}, and now reach your agent:"]
    lines += [f"- {_line(arrival)}" for arrival in arrivals[:_NAMED]]
    if rest := arrivals[_NAMED:]:
        guards = sum(arrival.brings_guard for arrival in rest)
        with_guards = f", {guards} with a guard" if guards else ""
        lines.append(
            f"- and {len(rest)} more{with_guards}: see `reflect notes list` and `reflect guards list`"
        )
    return "\n".join(lines)


def _line(arrival: Arrival) -> str:
    if arrival.is_new:
        kind = "new, with a guard" if arrival.brings_guard else "new"
    else:
        kind = "its guard changed" if arrival.brings_guard else "changed"
    author = f", by {clip(arrival.author, 40)}" if arrival.author else ""
    return visible(squeeze(f"{clip(arrival.title, 80)} ({kind}{author}; {arrival.path})"))


def _digests(note: Note) -> tuple[str, str]:
    guard = json.dumps(note.guard, sort_keys=True, default=str)
    return files.content_hash(f"{note.title}\n{note.body}"), files.content_hash(guard)


def _was_written_here(kiln: Kiln, note: Note) -> bool:
    written = decisions.last_written(kiln.ledger, note.path)
    return written is not None and files.content_hash(written) == note.hash


def _own_name(kiln: Kiln) -> str | None:
    """None if git does not know who this person is, so that any author may be them."""
    if not projects.git(kiln.root, "config", "user.email"):
        return None
    return projects.git(kiln.root, "config", "user.name") or ""


def _other_authors(kiln: Kiln, paths: Sequence[str]) -> dict[str, str]:
    """The name of whoever last committed each file, unless that was this person."""
    if not paths or not projects.repository_root(kiln.root):
        return {}
    own_address = (projects.git(kiln.root, "config", "user.email") or "").casefold()
    diff = projects.git(kiln.root, "--no-optional-locks", "diff", "--name-only", "--relative", "-z", "HEAD")
    edited_here = set((diff or "").split("\0"))
    last: dict[str, tuple[str, str]] = {}
    left = (path for path in paths if path not in edited_here)
    while some := list(islice(left, _PATHS_A_CALL)):
        log = projects.git(kiln.root, "--literal-pathspecs", "log", *_LOG_OPTIONS, "--", *some) or ""
        for commit in log.split("\x01")[1:]:
            address, name, *touched = [*commit.split("\0"), ""]
            for path in touched:
                last.setdefault(path.lstrip("\n"), (address.casefold(), name))
    return {path: name for path, (address, name) in last.items() if address != own_address}
