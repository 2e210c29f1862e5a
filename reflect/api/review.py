"""Reviewing transcripts: each turn once, and a failure is never "nothing to save"."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from reflect import files, locations, projects, transcripts
from reflect.api.lessons import Lessons, preview_requests, propose_lessons
from reflect.errors import InputError, PausedError, ReflectError, TranscriptError
from reflect.kiln.kiln import Kiln
from reflect.ledger import reviews
from reflect.ledger.reviews import Status
from reflect.models.gateway import Preview
from reflect.redact import redact
from reflect.review.prepare import fingerprints, redacted
from reflect.text import counted
from reflect.transcripts.session import Session

ALREADY_REVIEWED = "already reviewed"
NOTHING_TO_SAVE = "nothing to save"
DRY_RUN = "dry run"


@dataclass(frozen=True)
class Outcome:
    id: str
    source: str
    status: Status
    reason: str = ""
    proposals: list[str] = field(default_factory=list)  # ids, including those merged into
    dropped: dict[str, int] = field(default_factory=dict)  # how many drafts, by reason
    warnings: list[str] = field(default_factory=list)
    paused: bool = False  # it failed because no model call can be made for now
    requests: list[Preview] = field(default_factory=list)  # in a dry run, what would be sent

    @property
    def is_dry_run(self) -> bool:
        return self.reason == DRY_RUN


def review_transcripts(
    kiln: Kiln, *paths: str | os.PathLike[str], again: bool = False, dry_run: bool = False
) -> list[Outcome]:
    return list(review_paths(kiln, paths, again=again, dry_run=dry_run))


def review_paths(
    kiln: Kiln, paths: Iterable[str | os.PathLike[str]], *, again: bool = False, dry_run: bool = False
) -> Iterator[Outcome]:
    """Review every session in these files and folders. A file that cannot be read is a failed outcome."""
    for path in map(Path, paths):
        found = list(transcripts.transcript_files(path)) if path.is_dir() else [path]
        any_read = False
        for file in found:
            for outcome in _review_file(kiln, file, named=file == path, again=again, dry_run=dry_run):
                any_read = True
                yield outcome
        if path.is_dir() and not any_read:
            yield Outcome(path.name, str(path), "failed", f"{path} holds no transcripts. Check the path.")


def _review_file(kiln: Kiln, file: Path, *, named: bool, again: bool, dry_run: bool) -> Iterator[Outcome]:
    try:
        for session in transcripts.read_sessions(file):
            yield review_session(kiln, session, again=again, dry_run=dry_run)
    except InputError as error:
        # A folder of transcripts may well hold a README too.
        stray = isinstance(error, TranscriptError) and not named
        yield Outcome(file.stem, os.path.abspath(file), "skipped" if stray else "failed", redact(str(error)))


def review_session(kiln: Kiln, session: Session, *, again: bool = False, dry_run: bool = False) -> Outcome:
    """Review the turns of a session that have not been reviewed, or with `again` all of them."""
    source = session.source if session.source == "-" else os.path.abspath(session.source)
    outcome = Outcome(session.id, source, "skipped", warnings=[redact(line) for line in session.warnings])
    try:
        kiln = kiln.for_folder(session.cwd or None)
        if not kiln.settings.enabled:
            return replace(outcome, reason="reflection is switched off: `enabled` is false")
        if elsewhere := _routed_elsewhere(kiln, session):
            return replace(outcome, reason=f"your config routes its project to {elsewhere}: use that kiln")
        # Only a second review of this very session waits here, so that it is not paid for twice.
        claim = kiln.data_folder / "claims" / f"{files.content_hash(session.id)[:3]}.lock"
        with files.locked(claim, wait=10 * kiln.settings.timeout, what="this session"):
            return _review(kiln, session, outcome, again=again, dry_run=dry_run)
    except ReflectError as error:
        paused = isinstance(error, PausedError)
        outcome = replace(outcome, status="failed", reason=redact(str(error)), paused=paused)
    if not dry_run:
        _record(kiln, session, outcome)
    return outcome


def _routed_elsewhere(kiln: Kiln, session: Session) -> str | None:
    if not session.cwd or str(kiln.root) in map(locations.nearest_kiln, locations.homes(session.cwd)):
        return None
    routed = locations.routed_kiln(session.cwd)
    return None if routed == str(kiln.root) else routed


def _review(kiln: Kiln, session: Session, outcome: Outcome, *, again: bool, dry_run: bool) -> Outcome:
    marks = fingerprints(session)
    done = set() if again else reviews.reviewed_among(kiln.ledger, marks.values())
    new = [place for place, mark in marks.items() if mark not in done]
    if done and not new:
        reviews.clear_failure(kiln.ledger, session.id)
        return replace(outcome, reason=ALREADY_REVIEWED)
    if reason := _reason_to_skip(kiln, session):
        outcome = replace(outcome, reason=reason)
        if not dry_run:
            _record(kiln, session, outcome)
        return outcome
    start = new[0] if done else 0
    if dry_run:
        return replace(outcome, reason=DRY_RUN, requests=preview_requests(kiln, redacted(session), start))
    outcome = _reviewed(outcome, propose_lessons(kiln, redacted(session), start))
    _record(kiln, session, outcome, marks.values())
    return outcome


def _reason_to_skip(kiln: Kiln, session: Session) -> str:
    turns, needed = len(session.human_turns), kiln.settings.min_turns
    if session.excluded:
        return session.excluded
    if turns < needed and not (kiln.settings.traces and session.task):  # an unattended run has only a trace
        return f"{counted(turns, 'human turn')}, and `min_turns` is {needed}"
    return "" if session.messages else "no messages"


def _reviewed(outcome: Outcome, lessons: Lessons) -> Outcome:
    return replace(
        outcome,
        status="reviewed",
        reason="" if lessons.staged or lessons.dropped else NOTHING_TO_SAVE,
        proposals=list(dict.fromkeys(lessons.staged)),
        dropped=dict(lessons.dropped),
    )


def _record(kiln: Kiln, session: Session, outcome: Outcome, turns: Iterable[str] = ()) -> None:
    project = projects.project_of(session.cwd, session.git_remote) if outcome.status == "reviewed" else None
    reviews.record(
        kiln.ledger,
        *(session.id, outcome.source, outcome.status, outcome.reason),
        agent=session.format,
        project=project,
        turns=list(turns),
    )
