"""Reviewing a backlog: newest first, a few sessions at a time, each in the kiln that it belongs to."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from queue import SimpleQueue

from reflect.api.review import ALREADY_REVIEWED, DRY_RUN, Outcome, review_session
from reflect.errors import KilnError, ReflectError
from reflect.kiln.kiln import Kiln, open_kiln
from reflect.kiln.queue import load_queue
from reflect.ledger import reviews, spending, transcripts
from reflect.redact import redact
from reflect.text import counted, parse_timestamp
from reflect.transcripts import Session, read_sessions
from reflect.triggers import log, routing
from reflect.triggers.backlog import MANY_SESSIONS, Scope, Transcript
from reflect.triggers.greeting import is_cap

_AT_ONCE = 3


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


@dataclass
class Sweep:
    """One run. Transcripts are read and recorded in the caller's thread; only reviews run in others."""

    scope: Scope
    unattended: bool = False
    dry_run: bool = False
    limit: int | None = None
    progress: Callable[[int, int], None] = lambda done, total: None
    stops: dict[str, str] = field(default_factory=dict, init=False)  # why some work was left
    left: int = field(default=0, init=False)  # transcripts that the next sweep takes up
    kilns: dict[str, Kiln] = field(default_factory=dict, init=False)  # those that were used

    def __post_init__(self) -> None:
        self._running: list[_Review] = []
        self._results: SimpleQueue[tuple[_Review, Outcome]] = SimpleQueue()
        self._outcomes: deque[Outcome] = deque()
        self._by_folder: dict[str, Kiln] = {}
        self._working: set[str] = set()  # accounts whose reviewer has answered
        self._counted = self._closed = self._total = 0

    def run(self, due: Sequence[Transcript]) -> Iterator[Outcome]:
        """Yields an outcome for each session that had something new."""
        self._total = len(due)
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
        if self._is_at_limit() or (folder and not self._kiln_for(file, folder)):
            file.held_back = True
            return
        try:
            for session in read_sessions(Path(found.path)):
                session.cwd = session.cwd or folder
                if self._is_wanted(file, session) and (kiln := self._kiln_for(file, session.cwd)):
                    yield _Review(file, kiln, session)
        except Exception as error:  # one odd file must not end the sweep
            self._unreadable(file, error)

    def _is_wanted(self, file: _File, session: Session) -> bool:
        found, scope = file.transcript.found, self.scope
        is_shared_file = found.agent in MANY_SESSIONS
        updated = (parse_timestamp(session.updated) if is_shared_file else None) or found.modified
        if routing.is_unread(session.cwd) or (is_shared_file and updated < scope.oldest):
            file.passed_over = True
        elif not scope.selects(session.cwd):
            file.held_back = True
        elif file.transcript.ended or session.ended or max(time.time() - updated, 0) >= scope.idle_seconds:
            return True
        else:
            idle_at = updated + scope.idle_seconds
            file.active_until = min(file.active_until or idle_at, idle_at)
        return False

    def _kiln_for(self, file: _File, folder: str) -> Kiln | None:
        """The kiln with the settings for `folder`, or None if it cannot take a session now."""
        root = self.scope.destination(folder)
        if root not in self.stops and folder not in self._by_folder:
            try:
                self.kilns[root] = self.kilns.get(root) or self._open(root)
                self._by_folder[folder] = self.kilns[root].for_folder(folder or None)
            except ReflectError as error:
                self.stops[root] = str(error)
        kiln = None if root in self.stops else self._by_folder[folder]
        if kiln and not kiln.settings.enabled:
            self.stops[f"{root} enabled"] = "Reflection is switched off: `enabled` is false."
        elif kiln and _account(kiln) not in self.stops:
            return kiln
        file.held_back = True
        return None

    def _open(self, root: str) -> Kiln:
        own = self.scope.kiln
        kiln = own if root == str(own.root) else open_kiln(root, **own.flags)
        if not kiln.trusted and (self.unattended or kiln is not own):
            raise KilnError(f"Sessions wait for the kiln {root}. Run `reflect init` on it.")
        return kiln

    def _has_room_for(self, review: _Review) -> bool:
        settings = review.kiln.settings
        if settings.reviewer == "builtin" or _account(review.kiln) not in self._working:
            return False  # threads would gain nothing, or a bad key would fail three times at once
        if any(other.opening == review.opening for other in self._running):
            return False  # the turns that they share would be paid for twice
        # Near a cap the order must be kept, so that what is left goes to the newest sessions.
        spent = spending.summary(review.kiln.ledger)
        room = [_AT_ONCE, settings.daily_calls - spent.calls_today]
        if spent.cost_today:
            room.append(int((settings.daily_spend / spent.cost_today - 1) * spent.calls_today))
        if self.limit is not None:
            room.append(self.limit - self._counted)
        return len(self._running) < min(room)

    def _is_at_limit(self) -> bool:
        return self.limit is not None and self._counted >= self.limit

    def _start(self, review: _Review) -> None:
        kiln = review.kiln
        if self.unattended and (pending := len(load_queue(kiln).pending)) >= kiln.settings.max_pending:
            self.stops[str(kiln.root)] = (
                f"Paused while {counted(pending, 'proposal')} wait in {kiln.root} (`max_pending`). "
                "Decide with `reflect proposals review`."
            )
        if self._is_at_limit() or not self._kiln_for(review.file, review.session.cwd):
            review.file.held_back = True
            return
        review.file.open_parts += 1
        self._running.append(review)
        # As daemons, so that Ctrl-C does not wait for a model.
        threading.Thread(target=self._review, args=[review], daemon=True).start()

    def _review(self, review: _Review) -> None:
        session = review.session
        try:
            outcome = review_session(review.kiln, session, dry_run=self.dry_run)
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
        elif outcome.status == "reviewed":
            self._working.add(_account(review.kiln))
        elif outcome.reason != ALREADY_REVIEWED and not review.session.excluded:
            file.passed_over = True
        if outcome.reason != ALREADY_REVIEWED:
            self._counted += outcome.status != "skipped" or outcome.reason == DRY_RUN
            self._outcomes.append(outcome)
        self._close_part(file)

    def _paused(self, review: _Review, outcome: Outcome) -> Outcome:
        self.stops[_account(review.kiln)] = outcome.reason
        review.file.held_back = True
        if not is_cap(outcome.reason):
            return outcome
        session = review.session
        reviews.record(
            review.kiln.ledger, session.id, outcome.source, "skipped", outcome.reason, agent=session.format
        )
        return replace(outcome, status="skipped")

    def _unreadable(self, file: _File, error: Exception) -> None:
        path, file.failure = file.transcript.found.path, _reason(error)
        self._outcomes.append(Outcome(Path(path).stem, path, "failed", file.failure))
        if not self.dry_run and (kiln := self._kiln_for(file, file.transcript.folder)):
            reviews.record(kiln.ledger, Path(path).stem, path, "failed", file.failure)

    def _close_part(self, file: _File) -> None:
        file.open_parts -= 1
        if file.open_parts:
            return
        self.left += file.held_back
        if not self.dry_run:
            self._record(file)
        self._closed += 1
        self.progress(self._closed, self._total)

    def _record(self, file: _File) -> None:
        ledger, (path, _, _, version) = self.scope.kiln.ledger, file.transcript.found
        if file.failure:
            transcripts.record_failure(ledger, path, version, file.failure)
        elif file.held_back:
            return
        elif file.active_until:
            transcripts.record(ledger, path, version, "active", retry_at=file.active_until)
        elif file.passed_over:
            transcripts.record(ledger, path, version, "skipped", self.scope.terms)
        else:
            transcripts.record(ledger, path, version, "reviewed")


def _account(kiln: Kiln) -> str:
    """A pause binds one reviewer in one kiln. Other routes carry on."""
    settings = kiln.settings
    return repr((kiln.root, settings.reviewer, settings.model, settings.base_url, settings.command))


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
    for line in (*failures, *sweep.stops.values()):
        log.problem(source, line)
    return outcomes
