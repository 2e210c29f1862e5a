"""Reviewing a backlog: newest first, a few sessions at a time, each in the kiln that it belongs to."""

import sys
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from queue import SimpleQueue

from reflect.api.review import ALREADY_REVIEWED, Outcome, review_session
from reflect.errors import ReflectError
from reflect.kiln.kiln import Kiln
from reflect.ledger import reviews, transcripts
from reflect.redact import redact
from reflect.text import parse_timestamp, timestamp
from reflect.transcripts import Session, read_sessions
from reflect.transcripts.discovery import Found
from reflect.triggers import log, routing
from reflect.triggers.backlog import MANY_SESSIONS, Scope, Transcript
from reflect.triggers.greeting import is_cap
from reflect.triggers.reviewers import Reviewers

_FOLDER_MAY_BE_LOST = ("gemini", "cursor")
_NO_FOLDER = "its folder is unknown, so your routes and `never_read` cannot be applied; use `reflect run`"


@dataclass
class _File:
    """What has become of one transcript's sessions so far."""

    transcript: Transcript
    open_parts: int = 1  # reviews under way, and the reading itself
    failure: str = ""
    held_back: bool = False  # by a pause, a limit or a filter of this run, so nothing is settled
    passed_over: bool = False  # by the settings
    active_until: float | None = None


@dataclass(frozen=True)
class _Review:
    file: _File
    kiln: Kiln
    session: Session

    @property
    def opening(self) -> str:
        """A fork starts as its parent does."""
        return next((message.text for message in self.session.human_turns), self.session.id)


class Sweep:
    """One run. Transcripts are read and recorded in the caller's thread; only reviews run in others."""

    def __init__(
        self, scope: Scope, *, unattended: bool = False, dry_run: bool = False, limit: int | None = None
    ) -> None:
        self.reviewers = Reviewers(scope, unattended=unattended)
        self.left = 0  # transcripts that the next sweep takes up
        self.done = 0  # transcripts that this one has finished with, those included
        self._scope, self._dry_run = scope, dry_run
        self._allowance = sys.maxsize if limit is None else limit
        self._running: list[_Review] = []
        self._results: SimpleQueue[tuple[_Review, Outcome]] = SimpleQueue()
        self._outcomes: deque[Outcome] = deque()

    def run(self, due: Sequence[Transcript]) -> Iterator[Outcome]:
        """Yields an outcome for each session that had something new."""
        for transcript in due:
            file = _File(transcript)
            for review in self._reviews_in(file):
                while self._running and not self._has_room_for(review):
                    self._collect()
                    yield from self._drain()
                self._start(review)
            self._close_part(file)
            yield from self._drain()
        while self._running:
            self._collect()
            yield from self._drain()

    def _drain(self) -> Iterator[Outcome]:
        while self._outcomes:
            yield self._outcomes.popleft()

    def _reviews_in(self, file: _File) -> Iterator[_Review]:
        found, folder = file.transcript.found, file.transcript.folder
        if self._allowance <= 0 or (folder and not self._kiln_for(file, folder)):
            file.held_back = True
            return
        try:
            for session in _sessions_in(found):
                session.cwd = session.cwd or folder
                if self._is_wanted(file, session) and (kiln := self._kiln_for(file, session.cwd)):
                    yield _Review(file, kiln, session)
        except Exception as error:  # one odd file must not end the sweep
            self._unreadable(file, error)

    def _is_wanted(self, file: _File, session: Session) -> bool:
        found, scope = file.transcript.found, self._scope
        has_boundaries = scope.kiln.settings.routes or scope.kiln.settings.never_read
        is_shared_file = found.agent in MANY_SESSIONS
        updated = (parse_timestamp(session.updated) if is_shared_file else None) or found.modified
        if routing.is_unread(session.cwd) or (is_shared_file and updated < scope.oldest):
            file.passed_over = True
        elif not scope.selects(session.cwd):
            file.passed_over = True
            file.held_back |= not is_shared_file  # whose filtered part has a record of its own
        elif not session.cwd and found.agent in _FOLDER_MAY_BE_LOST and has_boundaries:
            file.passed_over = True
            self._outcomes.append(Outcome(session.id, found.path, "skipped", _NO_FOLDER))
        elif file.transcript.ended or session.ended or max(time.time() - updated, 0) >= scope.idle_seconds:
            return True
        else:
            idle_at = updated + scope.idle_seconds
            file.active_until = min(file.active_until or idle_at, idle_at)
        return False

    def _kiln_for(self, file: _File, folder: str) -> Kiln | None:
        kiln = self.reviewers.kiln_for(folder)
        file.held_back |= kiln is None
        return kiln

    def _has_room_for(self, review: _Review) -> bool:
        if any(other.opening == review.opening for other in self._running):
            return False  # the turns that they share would be paid for twice
        return len(self._running) < min(self.reviewers.room(review.kiln), self._allowance)

    def _start(self, review: _Review) -> None:
        self.reviewers.check_queue(review.kiln)
        if self._allowance <= 0 or not self._kiln_for(review.file, review.session.cwd):
            review.file.held_back = True
            return
        review.file.open_parts += 1
        self._running.append(review)
        # As daemons, so that Ctrl-C does not wait for a model.
        threading.Thread(target=self._review, args=[review], daemon=True).start()

    def _review(self, review: _Review) -> None:
        session = review.session
        try:
            outcome = review_session(review.kiln, session, dry_run=self._dry_run)
        except Exception as error:
            outcome = Outcome(session.id, session.source, "failed", _reason(error))
        self._results.put((review, outcome))

    def _collect(self) -> None:
        review, outcome = self._results.get()
        self._running = [other for other in self._running if other is not review]
        file = review.file
        if outcome.paused:
            outcome = self._paused(review, outcome)
        elif outcome.status == "failed":
            file.failure = outcome.reason
            self.reviewers.failed(review.kiln)
        elif outcome.status == "reviewed":
            self.reviewers.succeeded(review.kiln)
        elif outcome.reason != ALREADY_REVIEWED and not review.session.excluded:
            file.passed_over = True
        if outcome.reason != ALREADY_REVIEWED:
            self._allowance -= outcome.status != "skipped" or outcome.is_dry_run
            self._outcomes.append(outcome)
        self._close_part(file)

    def _paused(self, review: _Review, outcome: Outcome) -> Outcome:
        self.reviewers.stop(review.kiln, outcome.reason)
        review.file.held_back = True
        if not is_cap(outcome.reason):
            return outcome
        # The user's own cap is no failure, so the record that says so is corrected.
        session = review.session
        reviews.record(
            review.kiln.ledger, session.id, outcome.source, "skipped", outcome.reason, agent=session.format
        )
        return replace(outcome, status="skipped")

    def _unreadable(self, file: _File, error: Exception) -> None:
        path, file.failure = file.transcript.found.path, _reason(error)
        self._outcomes.append(Outcome(Path(path).stem, path, "failed", file.failure))
        if not self._dry_run and (kiln := self._kiln_for(file, file.transcript.folder)):
            reviews.record(kiln.ledger, Path(path).stem, path, "failed", file.failure)

    def _close_part(self, file: _File) -> None:
        file.open_parts -= 1
        if file.open_parts:
            return
        self.left += file.held_back
        if not self._dry_run:
            self._record(file)
        self.done += 1

    def _record(self, file: _File) -> None:
        ledger, found = self._scope.kiln.ledger, file.transcript.found
        key, state = self._scope.key(found), transcripts.State(found.version, "reviewed")
        if file.failure:
            state = state._replace(agent=found.agent, folder=file.transcript.folder)
            transcripts.record_failure(ledger, key, state._replace(status="failed", reason=file.failure))
        elif file.held_back:
            return
        elif file.active_until:
            transcripts.record(ledger, key, state._replace(status="active", retry_at=file.active_until))
        elif file.passed_over:
            transcripts.record(ledger, key, state._replace(status="skipped", reason=self._scope.terms(found)))
        else:
            transcripts.record(ledger, key, state)


def _sessions_in(found: Found) -> Iterable[Session]:
    if found.agent != "aider":
        return read_sessions(Path(found.path))
    sessions = list(read_sessions(Path(found.path)))[::-1]
    for newest in sessions[:1]:  # Aider records only when a session starts
        newest.updated = timestamp(found.modified)
    return sessions


def _reason(error: Exception) -> str:
    return redact(str(error)) if isinstance(error, ReflectError | OSError) else log.describe_bug(error)


def run_unattended(
    scope: Scope, due: Sequence[Transcript], source: str, limit: int | None = None
) -> list[Outcome]:
    """With nobody watching: it pauses while too many proposals wait, and problems go to the log."""
    sweep = Sweep(scope, unattended=True, limit=limit)
    outcomes = list(sweep.run(due))
    failures = [
        f"{item.source}: {item.reason}" for item in outcomes if item.status == "failed" and not item.paused
    ]
    for line in (*failures, *sweep.reviewers.stops.values()):
        log.problem(source, line)
    return outcomes
