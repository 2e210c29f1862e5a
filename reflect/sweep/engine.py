"""Reviewing a backlog: newest first, a few sessions at a time, each in the kiln that it belongs to."""

import math
import sys
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum, auto
from pathlib import Path
from queue import SimpleQueue

from reflect import agents, log, routing
from reflect.errors import ReflectError
from reflect.kiln.kiln import Kiln
from reflect.ledger import reviews, transcripts
from reflect.ledger.reviews import Cause
from reflect.ledger.transcripts import State
from reflect.redact import redact
from reflect.review.run import Outcome, gathered, review_session
from reflect.sweep.backlog import Scope, Transcript
from reflect.sweep.pause import count_towards_pause
from reflect.sweep.reviewers import Reviewers
from reflect.text import parse_timestamp, timestamp
from reflect.transcripts import Session, read_sessions
from reflect.transcripts.discovery import Found

_FRESH_SECONDS = 2 * 86400  # an older session is part of a backlog
_NO_FOLDER = "its folder is unknown, so your routes and `never_read` cannot be applied; use `reflect run`"


class _Fate(IntEnum):
    """What became of a session. A transcript's fate is the highest among its sessions."""

    REVIEWED = auto()
    PASSED_OVER = auto()  # by the settings
    ACTIVE = auto()
    HELD_BACK = auto()  # by a pause, a limit or a filter of this run, so nothing is settled
    FAILED = auto()


@dataclass
class _File:
    """A transcript that is being worked on."""

    transcript: Transcript
    fate: _Fate = _Fate.REVIEWED
    open_parts: int = 1  # reviews under way, and the reading itself
    failure: str = ""  # the reason, if FAILED
    idle_at: float = math.inf  # when to look again, if ACTIVE

    def mark(self, fate: _Fate) -> None:
        self.fate = max(self.fate, fate)

    def fail(self, reason: str) -> None:
        self.fate, self.failure = _Fate.FAILED, reason


@dataclass(frozen=True)
class _Review:
    file: _File
    kiln: Kiln
    session: Session

    @property
    def opening(self) -> str:
        """A fork starts as its parent does."""
        return next((message.text for message in self.session.human_turns), self.session.id)

    @property
    def is_fresh(self) -> bool:
        """Whether it has just ended, as opposed to being history."""
        transcript = self.file.transcript
        age = time.time() - _last_written(transcript.found, self.session)
        return transcript.redo_since is None and (transcript.ended or age < _FRESH_SECONDS)

    @property
    def is_redo(self) -> bool:
        since, session = self.file.transcript.redo_since, self.session
        if since is None:
            return False
        return not transcripts.was_reviewed_since(self.kiln.ledger, session.id, session.source, since)


class Sweep:
    """One run. Transcripts are read and recorded in the caller's thread; only reviews run in others."""

    def __init__(
        self, scope: Scope, *, unattended: bool = False, dry_run: bool = False, limit: int | None = None
    ) -> None:
        self.reviewers = Reviewers(scope, unattended=unattended)
        self.left = 0  # transcripts that the next sweep takes up
        self.done = 0  # transcripts that this one has finished with, those included
        self._scope, self._dry_run, self._unattended = scope, dry_run, unattended
        self._allowance = sys.maxsize if limit is None else limit
        self._fresh: set[str] = set()  # the sessions whose proposals count towards `max_pending`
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

    def finish(self, outcomes: Iterable[Outcome], due: Sequence[Transcript]) -> list[Outcome]:
        """Gather each kiln's proposals. Returns the outcomes in the order of `due`."""
        places = {transcript.found.path: place for place, transcript in enumerate(due)}
        # Reviews that run side by side end in any order.
        ordered = sorted(outcomes, key=lambda outcome: places.get(outcome.source, len(due)))
        for root, kiln in self.reviewers.kilns.items():
            own = [at for at, item in enumerate(ordered) if self._scope.destination(item.folder) == root]
            before = {name for at in own for name in ordered[at].proposals}
            for at, outcome in zip(own, gathered(kiln, [ordered[at] for at in own]), strict=True):
                ordered[at] = outcome
                if outcome.id in self._fresh:
                    count_towards_pause(kiln, set(outcome.proposals) - before)
        return ordered

    def _drain(self) -> Iterator[Outcome]:
        while self._outcomes:
            yield self._outcomes.popleft()

    def _reviews_in(self, file: _File) -> Iterator[_Review]:
        found, folder = file.transcript.found, file.transcript.folder
        if self._allowance <= 0 or (folder and not self._kiln_for(file, folder)):
            file.mark(_Fate.HELD_BACK)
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
        agent = agents.named(found.agent)
        is_shared_file = agent.many_sessions
        updated = _last_written(found, session)
        if session.has_transcript:  # it is in a prompt history, and its transcript tells more
            return False
        if routing.is_unread(session.cwd) or (is_shared_file and updated < scope.oldest):
            file.mark(_Fate.PASSED_OVER)
        elif not scope.selects(session.cwd):
            # A shared file has a record for each filter (`Scope.key`), so other filters still find this.
            file.mark(_Fate.PASSED_OVER if is_shared_file else _Fate.HELD_BACK)
        elif not session.cwd and agent.folder_may_be_lost and has_boundaries:
            file.mark(_Fate.PASSED_OVER)
            self._outcomes.append(
                Outcome(session.id, found.path, "skipped", _NO_FOLDER, cause=Cause.NO_FOLDER)
            )
        elif file.transcript.ended or session.ended or max(time.time() - updated, 0) >= scope.idle_seconds:
            return True
        else:
            file.mark(_Fate.ACTIVE)
            file.idle_at = min(file.idle_at, updated + scope.idle_seconds)
        return False

    def _kiln_for(self, file: _File, folder: str) -> Kiln | None:
        kiln = self.reviewers.kiln_for(folder)
        if kiln is None:
            file.mark(_Fate.HELD_BACK)
        return kiln

    def _has_room_for(self, review: _Review) -> bool:
        if any(other.opening == review.opening for other in self._running):
            return False  # the turns that they share would be paid for twice
        return len(self._running) < min(self.reviewers.room(review.kiln), self._allowance)

    def _start(self, review: _Review) -> None:
        self.reviewers.check_queue(review.kiln)
        if self._allowance <= 0 or not self._kiln_for(review.file, review.session.cwd):
            review.file.mark(_Fate.HELD_BACK)
            return
        review.file.open_parts += 1
        self._running.append(review)
        # As daemons, so that Ctrl-C does not wait for a model.
        threading.Thread(target=self._review, args=[review], daemon=True).start()

    def _review(self, review: _Review) -> None:
        session = review.session
        try:
            outcome = review_session(review.kiln, session, again=review.is_redo, dry_run=self._dry_run)
        except Exception as error:
            outcome = Outcome(session.id, session.source, "failed", _reason(error), cause=Cause.ERROR)
        self._results.put((review, outcome))

    def _collect(self) -> None:
        review, outcome = self._results.get()
        self._running = [other for other in self._running if other is not review]
        if outcome.cause is not Cause.ALREADY_REVIEWED:
            self._account_for(review, outcome)
        self._close_part(review.file)

    def _account_for(self, review: _Review, outcome: Outcome) -> None:
        if outcome.paused:
            self.reviewers.stop(review.kiln, outcome.reason)
            review.file.mark(_Fate.HELD_BACK)
        elif outcome.status == "failed":
            self.reviewers.failed(review.kiln)
            review.file.fail(outcome.reason)
        elif outcome.status == "reviewed":
            self.reviewers.succeeded(review.kiln)
        elif outcome.cause is not Cause.EXCLUDED:
            review.file.mark(_Fate.PASSED_OVER)
        if self._unattended and review.is_fresh:
            self._fresh.add(outcome.id)
            count_towards_pause(review.kiln, outcome.proposals)
        if outcome.cause is Cause.DAILY_CAP:  # the user's own cap is no failure
            outcome = replace(outcome, status="skipped")
        if outcome.status != "skipped" or outcome.is_dry_run:
            self._allowance -= 1
        self._outcomes.append(outcome)

    def _unreadable(self, file: _File, error: Exception) -> None:
        path = file.transcript.found.path
        file.fail(_reason(error))
        self._outcomes.append(Outcome(Path(path).stem, path, "failed", file.failure, cause=Cause.UNREADABLE))
        if not self._dry_run and (kiln := self._kiln_for(file, file.transcript.folder)):
            reviews.record(kiln.ledger, Path(path).stem, path, "failed", file.failure, cause=Cause.UNREADABLE)

    def _close_part(self, file: _File) -> None:
        file.open_parts -= 1
        if file.open_parts:
            return
        if file.fate is _Fate.HELD_BACK:
            self.left += 1
        if not self._dry_run:
            self._record(file)
        self.done += 1

    def _record(self, file: _File) -> None:
        ledger, found = self._scope.kiln.ledger, file.transcript.found
        key, version = self._scope.key(found), found.version
        if file.transcript.redo_since is not None and file.fate < _Fate.HELD_BACK:
            transcripts.finish_redo(ledger, key)
        if file.fate is _Fate.FAILED:
            folder = file.transcript.folder
            failed = State(version, "failed", reason=file.failure, agent=found.agent, folder=folder)
            transcripts.record_failure(ledger, key, failed)
        elif file.fate is _Fate.ACTIVE:
            transcripts.record(ledger, key, State(version, "active", retry_at=file.idle_at))
        elif file.fate is _Fate.PASSED_OVER:
            skipped = State(version, "skipped", settings_hash=self._scope.settings_hash(found))
            transcripts.record(ledger, key, skipped)
        elif file.fate is _Fate.REVIEWED:
            transcripts.record(ledger, key, State(version, "reviewed"))


def _last_written(found: Found, session: Session) -> float:
    own_time = parse_timestamp(session.updated) if agents.named(found.agent).many_sessions else None
    return own_time or found.modified


def _sessions_in(found: Found) -> Iterable[Session]:
    if not agents.named(found.agent).dates_only_starts:
        return read_sessions(Path(found.path))
    sessions = list(read_sessions(Path(found.path)))[::-1]
    for newest in sessions[:1]:
        newest.updated = timestamp(found.modified)
    return sessions


def _reason(error: Exception) -> str:
    return redact(str(error)) if isinstance(error, ReflectError | OSError) else log.describe_bug(error)
