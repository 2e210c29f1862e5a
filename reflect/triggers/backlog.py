"""Which transcripts await review. Finding that none does opens no transcript."""

import math
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from reflect import files, locations
from reflect.kiln.kiln import Kiln, current_folder, open_kiln
from reflect.ledger import transcripts
from reflect.ledger.transcripts import State
from reflect.transcripts import discovery
from reflect.transcripts.discovery import Found
from reflect.triggers import routing

# One file holds many sessions, and each is finished in its own time.
MANY_SESSIONS = ("opencode", "aider")
_SAYS_WHEN_ENDED = ("crucible",)
_UNFINISHED = ("ended", "failed")
_DAY = 86400


@dataclass(frozen=True)
class Filters:
    max_age: float | None = None  # seconds; `sweep_days` unless given
    agents: Sequence[str] = ()
    project: str | None = None  # a folder, or an identity's last parts such as `acme/shop`
    exclude: Sequence[str] = ()
    retry_failed: bool = False


@dataclass(frozen=True)
class Transcript:
    found: Found
    folder: str  # "" if unknown, or if it holds many projects
    ended: bool = False  # a hook said so


@dataclass
class Backlog:
    is_first: bool  # no sweep has recorded anything yet
    due: list[Transcript] = field(default_factory=list)  # newest first
    active: int = 0  # not yet finished or idle
    failed: dict[str, State] = field(default_factory=dict)  # resting before a retry, or given up


class Scope:
    """What a sweep may take. `kiln` gets the sessions that no other kiln claims, and keeps the record."""

    def __init__(self, kiln: Kiln, filters: Filters | None = None, *, named: str | None = None) -> None:
        self.kiln, self.filters, self._named = kiln, filters or Filters(), named
        settings = kiln.settings
        days = self.filters.max_age / _DAY if self.filters.max_age is not None else settings.sweep_days
        self.oldest = time.time() - days * _DAY
        self.idle_seconds = settings.idle_minutes * 60
        self._days = float(days)
        self._terms = files.content_hash(repr((settings.min_turns, settings.never_read, settings.routes)))[
            :12
        ]
        self._project = _Project(self.filters.project) if self.filters.project else None
        self._folders = self._project.roots if self._project else [current_folder()]
        self._excluded = [*self.filters.exclude, *map(locations.absolute, self.filters.exclude)]
        self._destinations: dict[str, str] = {}
        self._selected: dict[str, bool] = {}

    def destination(self, folder: str) -> str:
        if folder not in self._destinations:
            own = str(self.kiln.root)
            self._destinations[folder] = routing.destination(folder, self._named, own) or own
        return self._destinations[folder]

    def selects(self, folder: str) -> bool:
        """Whether this run's filters admit sessions in `folder`."""
        if folder not in self._selected:
            in_project = self._project is None or self._project.holds(folder)
            self._selected[folder] = in_project and not routing.matches(folder, self._excluded)
        return self._selected[folder]

    def key(self, found: Found) -> str:
        """A filter takes only part of a file of many sessions, so that part gets a record of its own."""
        if found.agent in MANY_SESSIONS and (self._project or self.filters.exclude):
            return f"{found.path} {self._project and self._project.name} {sorted(self._excluded)}"
        return found.path

    def terms(self, found: Found) -> str:
        """Stands for the settings under which a session is passed over. When it changes, we look again."""
        return f"{self._terms} {self._days}" if found.agent in MANY_SESSIONS else self._terms

    def backlog(self, only: Callable[[Found], bool] | None = None) -> Backlog:
        states, now = transcripts.states(self.kiln.ledger), time.time()
        backlog = Backlog(is_first=not states)
        for found in filter(only, self._candidates(states)):
            known = states.get(self.key(found))
            state = known if known and known.version == found.version else None
            ended = state is not None and state.status in _UNFINISHED
            if state and not self.is_due(found, state):
                backlog.active += state.status == "active"
                if state.status == "failed":
                    backlog.failed[found.path] = state
            elif not (ended or self._may_be_finished(found, now)):
                backlog.active += 1
            elif transcript := self.admitted(found, ended=ended, folder=known.folder if known else ""):
                backlog.due.append(transcript)
        return backlog

    def admitted(self, found: Found, *, ended: bool, folder: str = "") -> Transcript | None:
        """Reads no more of the file than it takes to find its folder. `folder` is what a hook said."""
        from reflect.transcripts.peeking import peek

        if routing.is_unread_file(found.path):
            return None
        # An old Gemini CLI gives only a hash of the folder, which these may match.
        candidates = [
            *self._folders,
            *(locations.absolute(route.path) for route in self.kiln.settings.routes),
        ]
        folder = peek(Path(found.path), found.agent, candidates).folder or folder
        if routing.is_unread(folder):
            return None
        if not self.selects(folder) and (folder or found.agent not in MANY_SESSIONS):
            return None
        return Transcript(found, folder, ended and found.agent not in MANY_SESSIONS)

    def _candidates(self, states: dict[str, State]) -> list[Found]:
        agents, folders = self.filters.agents, [Path(folder) for folder in self._folders]
        usual = discovery.find_transcripts(agents=agents, folders=folders, kiln=self.kiln.root)
        listed = {found.path for found in usual}
        named_by_hooks = [
            discovery.found_at(path, state.agent)
            for path, state in states.items()
            if state.status in _UNFINISHED and path not in listed and (not agents or state.agent in agents)
        ]
        recent = [found for found in (*usual, *named_by_hooks) if found and found.modified >= self.oldest]
        return sorted(recent, key=lambda found: found.modified, reverse=True)

    def is_due(self, found: Found, state: State) -> bool:
        if state.status == "skipped":
            return state.reason != self.terms(found)
        if state.status == "failed" and self.filters.retry_failed:
            return True
        return state.status == "ended" or (state.retry_at is not None and state.retry_at <= time.time())

    def _may_be_finished(self, found: Found, now: float) -> bool:
        is_idle = max(now - found.modified, 0) >= self.idle_seconds
        return is_idle or found.agent in MANY_SESSIONS or found.agent in _SAYS_WHEN_ENDED


class _Project:
    """A folder with its repository's worktrees, or every clone with a given identity."""

    def __init__(self, name: str) -> None:
        from reflect.projects import repository_root, worktrees_of

        folder = locations.absolute(name)
        is_folder = os.path.isdir(folder) or name.startswith(("/", "~", "."))
        self._identity = "" if is_folder else name
        self.name = folder if is_folder else f"/{name.lower()}"
        repository = repository_root(folder) if is_folder else None
        # A home folder that is kept in git is not one project.
        in_repository = repository and str(repository) != locations.absolute("~")
        self.roots = worktrees_of(repository) if repository and in_repository else [folder]

    def holds(self, folder: str) -> bool:
        if not folder:
            return False
        if self._identity:
            from reflect.projects import goes_by, project_of

            return goes_by(project_of(folder), self._identity) or goes_by(folder, self._identity)
        return any(locations.is_within(os.path.realpath(folder), root) for root in self.roots)


def scope_for(kiln: Kiln, filters: Filters | None = None, *, chosen: bool = False) -> Scope:
    """The scope of a command that opened `kiln`; `chosen` if by `--kiln`.

    Standing in a routed project must not send every other session to its kiln: those go to the default one.
    """
    root, default = str(kiln.root), locations.default_kiln()
    named = root if chosen else locations.named_kiln()
    if not named and locations.routed_kiln(current_folder()) and default and routing.is_trusted(default):
        kiln = open_kiln(default, **kiln.flags)
    return Scope(kiln.for_folder(None), filters, named=named)


def waiting(kiln: Kiln) -> list[Found]:
    """The finished transcripts that a sweep would review for this kiln, newest first."""
    return _waiting(kiln, None)


def expiring(kiln: Kiln, days: float = 5) -> list[Found]:
    """The waiting transcripts that their agent will delete within `days`."""
    soon = time.time() + days * _DAY
    return _waiting(kiln, lambda found: (discovery.expires_at(found) or math.inf) <= soon)


def _waiting(kiln: Kiln, only: Callable[[Found], bool] | None) -> list[Found]:
    root = str(kiln.root)
    scope = scope_for(kiln, chosen=locations.find_kiln(current_folder()) != root)
    return [item.found for item in scope.backlog(only).due if scope.destination(item.folder) == root]
