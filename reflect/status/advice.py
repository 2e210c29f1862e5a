"""What to do about a note that was missed, ignored or never used, or whose guard only gets in the way."""

import shlex
import time
from dataclasses import dataclass

from reflect.errors import InputError
from reflect.guards.firings import Tally
from reflect.guards.guard import Guard, parse_guard
from reflect.guards.suggest import suggest_guard
from reflect.guards.triggers import REMIND
from reflect.lesson_body import lesson_of
from reflect.notes.guard_text import as_options
from reflect.notes.manage import NoteReport
from reflect.text import parse_timestamp

UNUSED_AFTER_DAYS = 14


@dataclass(frozen=True)
class Advice:
    path: str
    title: str
    times: int
    remedy: str


def missed(note: NoteReport) -> Advice:
    if not note.shared:
        remedy = "It is not shared, so no agent gets it. Check `private`, `ignore` and `share`."
    elif note.pinned:
        remedy = "It is pinned, so check that the hooks run: `reflect doctor`."
    else:
        remedy = f"Pin it with {_command('pin', note)}, or add the words that your prompts use."
    return Advice(note.path, note.title, note.missed_count, remedy)


def ignored(note: NoteReport) -> Advice:
    remedy = f"{_firmer_guard(note)} Or state it more plainly: {_command('edit', note)}."
    return Advice(note.path, note.title, note.ignored_count, remedy)


def in_the_way(note: NoteReport, tally: Tally) -> Advice:
    remedy = (
        f"The agent changed course after {tally.heeded} of {tally.heeded + tally.retried} stops. "
        f"Make it a reminder with {_command('guard', note, '--action remind')}, or remove it with --off."
    )
    return Advice(note.path, note.title, tally.fired, remedy)


def never_used(note: NoteReport) -> Advice:
    if time.time() - (parse_timestamp(note.accepted) or 0) < UNUSED_AFTER_DAYS * 86400:
        return Advice(note.path, note.title, 0, f"Too new to tell: give it {UNUSED_AFTER_DAYS} days.")
    return Advice(
        note.path, note.title, 0, f"Pin it if it always applies, or use {_command('retire', note)}."
    )


def is_unused(note: NoteReport) -> bool:
    """An imported rule reaches its agent through the file that it came from, which we do not see."""
    uses = (
        note.recalled_count + note.briefed_count + note.guarded_count + note.applied_count + note.missed_count
    )
    return note.kind == "lesson" and note.accepted is not None and not uses and not note.imported_from


def still_stops(note: NoteReport) -> bool:
    """Whether its guard, as it is now, does more than remind."""
    guard = _guard_of(note)
    return guard is not None and any(trigger.action != REMIND for trigger in guard.triggers())


def _guard_of(note: NoteReport) -> Guard | None:
    try:
        return parse_guard(note.guard)
    except InputError:
        return None


def _firmer_guard(note: NoteReport) -> str:
    guard = _guard_of(note)
    if guard is None:
        if suggested := suggest_guard(note.title, lesson_of(note.body)):
            return f"Give it a guard: {_command('guard', note, as_options(suggested))}."
        return (
            f"Name the action that it is about: {_command('guard', note)} with --command, --file or --finish."
        )
    if not note.guarded_count:
        return f"Its guard never fired, so it may name the wrong action: see {_command('guard', note)}."
    if not still_stops(note):
        return f"Let its guard stop the call: {_command('guard', note, '--action pause')}."
    if guard.action != "block" and (guard.command or guard.file):
        return f"If the call is never right, deny it every time: {_command('guard', note, '--action block')}."
    return f"Its guard may not cover every way to do it: see {_command('guard', note)}."


def _command(verb: str, note: NoteReport, options: str = "") -> str:
    return f"`reflect notes {verb} {shlex.quote(note.path)}{options and ' '}{options}`"
