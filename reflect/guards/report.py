"""Listing a kiln's guards with their record, and trying them on the past."""

import os
from contextlib import suppress
from dataclasses import dataclass

from reflect.errors import InputError, NotFoundError
from reflect.guards import firings
from reflect.guards.compiling import in_force
from reflect.guards.guard import Guard, parse_guard
from reflect.guards.guarded_notes import guarded_notes
from reflect.guards.history import folder_of, try_guards
from reflect.kiln import queue
from reflect.kiln.kiln import Kiln, current_folder
from reflect.kiln.lookup import find_note
from reflect.kiln.notes import Note
from reflect.kiln.proposal import Proposal

_Folder = str | os.PathLike[str] | None


@dataclass(frozen=True)
class GuardReport:
    path: str
    title: str
    project: str | None
    guard: dict[str, object]
    summary: str  # the guard in words, or why it cannot be used
    in_force: bool  # an agent in this folder meets it
    fired: int
    stopped: int
    heeded: int
    in_the_way: bool


@dataclass(frozen=True)
class TriedGuard:
    title: str
    guard: dict[str, object]
    summary: str
    sessions: int
    fired: int
    matched: int
    examples: list[str]
    nags: bool
    verdict: str


def list_guards(kiln: Kiln, *, folder: _Folder = None) -> list[GuardReport]:
    """Every note with a guard, by path, with how often it fired and whether it applies in `folder`."""
    guarded = guarded_notes(kiln)
    applying = {note.path for note, _ in in_force(kiln, guarded, os.fspath(folder or current_folder()))}
    tallies = firings.tally(kiln.ledger)
    reports = []
    for each in sorted(guarded, key=lambda each: each.note.path):
        note, tally = each.note, tallies.get(each.note.key, firings.Tally())
        reports.append(
            GuardReport(
                path=note.path,
                title=note.title,
                project=note.project,
                guard=each.guard.as_fields() if each.guard else {},
                summary=each.guard.describe() if each.guard else each.problem or "It names no action.",
                in_force=note.path in applying,
                fired=tally.fired,
                stopped=tally.stopped,
                heeded=tally.heeded,
                in_the_way=tally.is_in_the_way,
            )
        )
    return reports


def replay_guards(kiln: Kiln, name: str | None = None, *, folder: _Folder = None) -> list[TriedGuard]:
    """Try a note's or a proposal's guard on the project's past sessions, or else every guard in force."""
    where = os.fspath(folder or current_folder())
    if name is None:
        titled = [(note.title, guard) for note, guard in in_force(kiln, guarded_notes(kiln), where)]
    else:
        lesson = _find(kiln, name)
        titled, where = [(lesson.title, _guard_of(lesson))], folder_of(kiln, lesson.project, where)
    tests = try_guards(kiln, [guard for _, guard in titled], where)
    return [
        TriedGuard(title, guard.as_fields(), guard.describe(), **vars(test), verdict=test.summary())
        for (title, guard), test in zip(titled, tests, strict=True)
    ]


def _find(kiln: Kiln, name: str) -> Note | Proposal:
    with suppress(NotFoundError):
        return find_note(kiln.root, name)
    with suppress(NotFoundError):
        return queue.find(kiln, name)
    raise NotFoundError(
        f"No single note or proposal goes by {name!r}.",
        remedy="`reflect guards list` and `reflect proposals list` show their names.",
    )


def _guard_of(lesson: Note | Proposal) -> Guard:
    if guard := parse_guard(lesson.guard):
        return guard
    raise InputError(
        f"{lesson.title!r} has no guard.",
        remedy="Give it one on the review screen, or with `reflect notes guard`.",
    )
