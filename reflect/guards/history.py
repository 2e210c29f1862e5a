"""Trying guards on a project's recent sessions, so that a person sees what one would do before it is on."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from pathlib import Path

from reflect import projects, routing
from reflect.errors import InputError
from reflect.guards.guard import Guard
from reflect.guards.triggers import BLOCK, FINISH, REMIND, Call, Trigger, relative_to
from reflect.kiln.kiln import Kiln
from reflect.ledger import reviews
from reflect.projects.identity import folders_of
from reflect.redact import redact
from reflect.text import clip, counted, squeeze
from reflect.transcripts import discovery, read_sessions
from reflect.transcripts.session import Message, Session

_MOST_SESSIONS = 50
_MOST_BYTES = 200 * 2**20  # of transcripts; a few seconds' reading
_MOST_EXAMPLES = 3
_EXAMPLE_CHARS = 160
_ENOUGH_SESSIONS = 4
_NAGGING_RATE = 0.5  # stops a session
_STOP = Call()  # stands for the end of a turn in which a file was edited


@dataclass(frozen=True)
class GuardTest:
    sessions: int  # how many were tried
    fired: int = 0  # as it would have: a pause or a reminder at most once a session
    examples: list[str] = field(default_factory=list)
    nags: bool = False  # it would have stopped the agent more than once in every two sessions
    matched: int = 0  # calls and stops that it matched, whether or not it would have fired again

    def summary(self) -> str:
        if not self.sessions:
            return "This project has no past sessions to try it on."
        past = f"this project's last {counted(self.sessions, 'session')}"
        if not self.fired:
            return f"It would not have fired in {past}."
        warning = " That would nag: narrow it, or let it only remind." if self.nags else ""
        return f"It would have fired {counted(self.fired, 'time')} in {past}.{warning}"


def try_guards(kiln: Kiln, guards: Sequence[Guard], folder: str | os.PathLike[str]) -> list[GuardTest]:
    """What each guard would have done in the recent sessions of the project that holds `folder`."""
    folder = os.path.realpath(folder)
    past = _past_calls(_transcripts(kiln, folder), folder, kiln.root) if guards else ()
    return [_tried(guard, past) for guard in guards]


def folder_of(kiln: Kiln, project: str | None, here: str) -> str:
    """Where to try a guard of `project`: in `here` if it applies there, else in a checkout of it."""
    if project is None or kiln.project_at(here).covers(project):
        return here
    return next(iter(folders_of(project)), here)


def _tried(guard: Guard, past: tuple[list[Call], ...]) -> GuardTest:
    triggers = guard.triggers()
    fired = stopped = matched = 0
    examples: dict[str, None] = {}
    for calls in past:
        spent = set()
        for call in calls:
            trigger = next((trigger for trigger in triggers if _sets_off(call, trigger)), None)
            matched += trigger is not None
            if trigger and (trigger.action == BLOCK or trigger.action not in spent):
                spent.add(trigger.action)
                fired += 1
                stopped += trigger.action != REMIND
                if len(examples) < _MOST_EXAMPLES:
                    examples[_shown(call)] = None
    nags = len(past) >= _ENOUGH_SESSIONS and stopped > _NAGGING_RATE * len(past)
    return GuardTest(len(past), fired, list(examples), nags, matched)


def _sets_off(call: Call, trigger: Trigger) -> bool:
    return call is _STOP if trigger.kind == FINISH else call.sets_off(trigger)


def _shown(call: Call) -> str:
    if call is _STOP:
        return "finishing after an edit"
    return clip(squeeze(redact(call.line or f"edit {call.paths[0]}")), _EXAMPLE_CHARS)


def _transcripts(kiln: Kiln, folder: str) -> tuple[discovery.Found, ...]:
    """Newest first: those in the agents' usual places, and those that were reviewed from elsewhere."""
    here = kiln.project_at(folder)
    found = {
        each.path: each
        for record in reviews.records(kiln.ledger)
        if record.project and here.covers(record.project)
        if (each := discovery.found_at(record.source, record.agent))
    }
    for each in islice(discovery.in_project(folder), _MOST_SESSIONS):
        found[each.path] = each
    readable = [each for each in found.values() if not routing.is_unread_file(each.path)]
    return tuple(sorted(readable, key=lambda each: each.modified, reverse=True))


@lru_cache(maxsize=4)  # the review screen tries one guard after another on the same past
def _past_calls(transcripts: tuple[discovery.Found, ...], folder: str, root: Path) -> tuple[list[Call], ...]:
    past: dict[str, list[Call]] = {}
    read = 0
    for found in transcripts:
        if len(past) >= _MOST_SESSIONS or read > _MOST_BYTES:
            break
        with suppress(InputError, OSError):
            read += os.path.getsize(found.path)
            sessions = [each for each in read_sessions(Path(found.path)) if _counts(each, folder, root)]
            for session in sorted(sessions, key=lambda session: session.started, reverse=True):
                past.setdefault(session.id, list(_calls(session, folder)))
    return tuple(past.values())[:_MOST_SESSIONS]


def _counts(session: Session, folder: str, root: Path) -> bool:
    """A history of prompts holds no calls, and one file may hold many projects' sessions."""
    if (
        session.excluded
        or routing.is_unread(session.cwd)
        or (len(session.human_turns) == len(session.messages) and not session.guarded_calls)
    ):
        return False
    project = projects.project_of(session.cwd, session.git_remote)
    return projects.project_at(folder, root).covers(project)


def _calls(session: Session, folder: str) -> Iterator[Call]:
    """The events that the hook would have been sent."""
    worked_in = session.cwd or folder
    top = os.path.realpath(projects.repository_root(worked_in) or worked_in)

    def call_of(message: Message) -> Call:
        return Call(message.call if message.shell else "", relative_to(top, worked_in, list(message.edited)))

    yield from map(call_of, session.guarded_calls)
    has_edited = False
    for message in session.messages:
        if message.role == "human" and message.occasion == "prompt" and has_edited:
            has_edited = False
            yield _STOP
        elif message.shell or message.edited:
            has_edited |= bool(message.edited) and not message.rejected
            yield call_of(message)
    if has_edited:
        yield _STOP
