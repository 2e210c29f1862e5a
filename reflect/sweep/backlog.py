"""Which transcripts await review. Finding that none does opens no transcript."""

import math
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from reflect import agents, files, locations, routing
from reflect.kiln.kiln import Kiln, current_folder, open_kiln
from reflect.ledger import transcripts
from reflect.ledger.transcripts import State
from reflect.transcripts import discovery
from reflect.transcripts.discovery import Found

_UNFINISHED = ("ended", "failed")
_DAY = 86400
_SKIPPING_RULES = 2  # raised when sessions that used to be passed over deserve another look


@dataclass(frozen=True)
class Filters:
    max_age: float | None = None  # seconds; `sweep_days` unless given
    agents: Sequence[str] = ()
    project: str | None = None  # a folder, or an identity's last parts such as `acme/shop`
    exclude: Sequence[str] = ()
    retry_failed: bool = False
    again: bool = False  # also what was reviewed before


@dataclass(frozen=True)
class Transcript:
    found: Found
    folder: str  # "" if unknown, or if it holds many projects
    ended: bool = False  # a hook said so
    redo_since: float | None = None  # reviews from before this time do not count


@dataclass
class Backlog:
    is_first: bool  # no sweep has recorded anything yet
    due: list[Transcript] = field(default_factory=list)  # newest first, then the prompt histories
    starts_again: bool = False  # `Filters.again` asked for a redo, and none is under way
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
        skipping = (_SKIPPING_RULES, settings.min_turns, settings.never_read, settings.routes)
        self._settings_hash = files.content_hash(repr(skipping))[:12]
        self._project = _Project(self.filters.project) if self.filters.project else None
        self._folders = self._project.roots if self._project else [current_folder()]
        self._excluded = [*self.filters.exclude, *map(locations.absolute, self.filters.exclude)]
        self._destinations: dict[str, str] = {}
        self._selected: dict[str, bool] = {}

    def destination(self, folder: str) -> str:
        """The root of the kiln that learns from sessions in `folder`."""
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
        if _holds_many(found) and (self._project or self.filters.exclude):
            return f"{found.path} {self._project and self._project.name} {sorted(self._excluded)}"
        return found.path

    def settings_hash(self, found: Found) -> str:
        """Stands for the settings under which a session is passed over. When it changes, we look again."""
        return f"{self._settings_hash} {self._days}" if _holds_many(found) else self._settings_hash

    def backlog(self, only: Callable[[Found], bool] | None = None) -> Backlog:
        """What awaits review, among the transcripts that pass `only`."""
        states, redo = transcripts.states(self.kiln.ledger), transcripts.to_redo(self.kiln.ledger)
        candidates = list(filter(only, self._candidates(states)))
        backlog = self._sorted_out(candidates, states, redo)
        if self.filters.again and all(transcript.redo_since is None for transcript in backlog.due):
            redo = dict.fromkeys(map(self.key, candidates), time.time())
            all_due = {path: state._replace(retry_at=0) for path, state in states.items()}
            return replace(self._sorted_out(candidates, all_due, redo), starts_again=True)
        return backlog

    def _sorted_out(
        self, candidates: list[Found], states: dict[str, State], redo: dict[str, float]
    ) -> Backlog:
        backlog, now = Backlog(is_first=not states), time.time()
        for found in candidates:
            known, redo_since = states.get(self.key(found)), redo.get(self.key(found))
            state = known if known and known.version == found.version else None
            ended = state is not None and state.status in (*_UNFINISHED, "reviewed")
            is_settled = state is not None and not self.is_due(found, state)
            if state and is_settled and state.status == "failed":
                backlog.failed[found.path] = state
            elif state and is_settled and redo_since is None:
                backlog.active += state.status == "active"
            elif not (ended or self._may_be_finished(found, now)):
                backlog.active += 1
            elif transcript := self.admitted(found, ended=ended, folder=known.folder if known else ""):
                backlog.due.append(replace(transcript, redo_since=redo_since))
        return backlog

    def start_again(self, due: Sequence[Transcript]) -> None:
        """Put these transcripts down for a redo, which later sweeps finish if this one cannot."""
        transcripts.start_redo(self.kiln.ledger, (self.key(transcript.found) for transcript in due))

    def admitted(self, found: Found, *, ended: bool, folder: str = "") -> Transcript | None:
        """Reads no more of the file than it takes to find its folder. `folder` is what a hook said."""
        from reflect.transcripts.session_folder import peek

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
        if not self.selects(folder) and (folder or not _holds_many(found)):
            return None
        return Transcript(found, folder, ended and not _holds_many(found))

    def _candidates(self, states: dict[str, State]) -> list[Found]:
        chosen, folders = self.filters.agents, [Path(folder) for folder in self._folders]
        usual = discovery.find_transcripts(agents=chosen, folders=folders, kiln=self.kiln.root)
        listed = {found.path for found in usual}
        named_by_hooks = [
            discovery.found_at(path, state.agent)
            for path, state in states.items()
            if state.status in _UNFINISHED and path not in listed and (not chosen or state.agent in chosen)
        ]
        recent = [found for found in (*usual, *named_by_hooks) if found and found.modified >= self.oldest]
        # A transcript tells more than the list of its prompts, so it is read first.
        return sorted(recent, key=lambda found: (bool(agents.named(found.agent).history_of), -found.modified))

    def is_due(self, found: Found, state: State) -> bool:
        """Whether a transcript that is unchanged since `state` was recorded needs another look."""
        if state.status == "skipped":
            return state.settings_hash != self.settings_hash(found)
        if state.status == "failed" and self.filters.retry_failed:
            return True
        return state.status == "ended" or (state.retry_at is not None and state.retry_at <= time.time())

    def _may_be_finished(self, found: Found, now: float) -> bool:
        is_idle = max(now - found.modified, 0) >= self.idle_seconds
        return is_idle or _holds_many(found) or agents.named(found.agent).says_when_ended


def _holds_many(found: Found) -> bool:
    """Whether the file holds many sessions, each of which is finished in its own time."""
    return agents.named(found.agent).many_sessions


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
    """The scope of a command that opened `kiln`; `chosen` if by `--kiln`."""
    root = str(kiln.root)
    named = root if chosen else routing.named_kiln()
    keeper = routing.keeper_for_sweep(current_folder(), root, named)
    if keeper != root:
        kiln = open_kiln(keeper, **kiln.flags)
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
    scope = scope_for(kiln, chosen=routing.find_kiln(current_folder()) != root)
    return [item.found for item in scope.backlog(only).due if scope.destination(item.folder) == root]
