"""Reviewing transcripts: each turn once, and a failure is never "nothing to save"."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from reflect import agents, files, projects, routing, transcripts
from reflect.errors import DailyCapError, InputError, PausedError, ReflectError, TranscriptError
from reflect.kiln.kiln import Kiln
from reflect.ledger import reviews
from reflect.ledger.reviews import Cause, Status
from reflect.models.gateway import Preview, open_model
from reflect.redact import redact
from reflect.review.floor import bars_of
from reflect.review.lessons import Lessons, Review, gather_hints, preview_requests, propose_lessons
from reflect.review.remember import asked_to_remember
from reflect.staging.missed import said_at
from reflect.staging.regroup import Regrouped
from reflect.staging.settling import settle
from reflect.text import counted
from reflect.transcripts import templates
from reflect.transcripts.prepare import fingerprints, redacted
from reflect.transcripts.session import Session

_FEED_THE_HINTS = (Cause.TOO_SHORT, Cause.PROMPTS_ONLY)


@dataclass(frozen=True)
class Outcome:
    """What became of one session."""

    id: str
    source: str
    status: Status
    reason: str = ""
    proposals: list[str] = field(default_factory=list)  # ids, including those merged into
    dropped: dict[str, int] = field(default_factory=dict)  # how many drafts, by reason
    warnings: list[str] = field(default_factory=list)
    paused: bool = False  # it failed because no model call can be made for now
    requests: list[Preview] = field(default_factory=list)  # in a dry run, what would be sent
    cause: Cause = Cause.NONE  # `reason`, for a program
    hints: int = 0  # doubtful drafts that were kept quietly
    project: str | None = None
    folder: str = ""  # where the session took place, which chooses the settings of its route
    uses_model: bool = False  # a model reviewed it
    drift: str = ""  # a sign that the agent's format has changed, the same for all its sessions

    @property
    def is_dry_run(self) -> bool:
        return self.cause is Cause.DRY_RUN


def review_transcripts(
    kiln: Kiln, *paths: str | os.PathLike[str], again: bool = False, dry_run: bool = False
) -> list[Outcome]:
    """Review the sessions in these files and folders, and stage their lessons.

    `again` includes turns that were reviewed before. `dry_run` only reports what a model would be sent.
    """
    return gathered(kiln, list(review_paths(kiln, paths, again=again, dry_run=dry_run)))


def gathered(kiln: Kiln, outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Finish a run: one model call for each project that gained something settles its doubtful pairs.

    Returns the outcomes with the proposals that hold their lessons now. A failure is only a warning.
    """
    outcomes = list(outcomes)
    latest = {
        item.project: number
        for number, item in enumerate(outcomes)
        if item.uses_model and (item.proposals or item.hints)
    }
    for project, number in latest.items():
        try:
            routed = kiln.for_folder(outcomes[number].folder or None)
            if model := open_model(routed.settings, routed.ledger):
                regrouped = settle(routed, model, project, bars_of(routed))
                outcomes = [_following(item, regrouped) for item in outcomes]
        except ReflectError as error:
            warning = f"Similar proposals were not compared, and nothing is lost. {redact(str(error))}"
            outcomes[number] = replace(outcomes[number], warnings=[*outcomes[number].warnings, warning])
    return outcomes


def _following(outcome: Outcome, regrouped: Regrouped) -> Outcome:
    if not outcome.hints and regrouped.replaced.isdisjoint(outcome.proposals):
        return outcome
    kept = [name for name in outcome.proposals if name not in regrouped.replaced]
    added = [proposal.id for proposal in regrouped.proposals if outcome.id in proposal.sessions]
    return replace(outcome, proposals=list(dict.fromkeys([*kept, *added])))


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
            reason = f"{path} holds no transcripts. Check the path."
            yield Outcome(path.name, str(path), "failed", reason, cause=Cause.UNREADABLE)


def _review_file(kiln: Kiln, file: Path, *, named: bool, again: bool, dry_run: bool) -> Iterator[Outcome]:
    try:
        for session in transcripts.read_sessions(file):
            yield review_session(kiln, session, again=again, dry_run=dry_run)
    except InputError as error:
        # A folder of transcripts may well hold a README too.
        stray = isinstance(error, TranscriptError) and not named
        status: Status = "skipped" if stray else "failed"
        yield Outcome(file.stem, os.path.abspath(file), status, redact(str(error)), cause=Cause.UNREADABLE)


def review_session(kiln: Kiln, session: Session, *, again: bool = False, dry_run: bool = False) -> Outcome:
    """Review the turns of a session that have not been reviewed, or with `again` all of them."""
    source = session.source if session.source == "-" else os.path.abspath(session.source)
    warnings = [redact(line) for line in session.warnings]
    outcome = Outcome(
        session.id, source, "skipped", warnings=warnings, folder=session.cwd, drift=redact(session.drift)
    )
    try:
        kiln = kiln.for_folder(session.cwd or None)
        if not kiln.settings.enabled:
            return replace(
                outcome, cause=Cause.DISABLED, reason="reflection is switched off: `enabled` is false"
            )
        if elsewhere := routing.routed_elsewhere(session.cwd, str(kiln.root)):
            reason = f"your config routes its project to {elsewhere}: use that kiln"
            return replace(outcome, cause=Cause.ROUTED_ELSEWHERE, reason=reason)
        # Only a second review of this very session waits here, so that it is not paid for twice.
        claim = kiln.data_folder / "claims" / f"{files.content_hash(session.id)[:3]}.lock"
        with files.locked(claim, wait=10 * kiln.settings.timeout, what="this session"):
            return _review(kiln, session, outcome, again=again, dry_run=dry_run)
    except ReflectError as error:
        outcome = _failed(outcome, error)
    if not dry_run:
        _record(kiln, session, outcome)
    return outcome


def _review(kiln: Kiln, session: Session, outcome: Outcome, *, again: bool, dry_run: bool) -> Outcome:
    marks = fingerprints(session)
    start = _first_new(kiln, marks, again=again)
    history_of = agents.named(session.format).history_of
    if start is None or (history_of and reviews.was_read_in_full(kiln.ledger, session.id, history_of)):
        reviews.clear_failure(kiln.ledger, session.id)
        return replace(outcome, cause=Cause.ALREADY_REVIEWED, reason="already reviewed")
    skipped = _skipped(kiln, session, outcome)
    if skipped and dry_run:
        return skipped
    if skipped and (skipped.cause not in _FEED_THE_HINTS or not session.human_turns):
        _record(kiln, session, skipped)
        return skipped
    project = projects.project_of_session(session.cwd, session.git_remote, session.branch, session.visited)
    review = Review(kiln, _prepared(kiln, session, dry_run=dry_run), start, project, marks)
    if dry_run:
        return replace(outcome, cause=Cause.DRY_RUN, reason="dry run", requests=preview_requests(review))
    if skipped:
        outcome, turns = _hinted(review, skipped, again=again)
    else:
        outcome = replace(outcome, uses_model=kiln.settings.reviewer != "builtin")
        outcome, turns = _reviewed(outcome, propose_lessons(review)), list(marks.values())
    outcome = replace(outcome, project=project)
    _record(kiln, session, outcome, turns)
    return outcome


def _first_new(kiln: Kiln, marks: dict[int, str], *, again: bool) -> int | None:
    """Where the turns that are not on record start, or None if all are."""
    done = set() if again else reviews.reviewed_among(kiln.ledger, marks.values())
    return next((place for place, mark in marks.items() if mark not in done), None) if done else 0


def _skipped(kiln: Kiln, session: Session, outcome: Outcome) -> Outcome | None:
    turns, needed = len(session.human_turns), kiln.settings.min_turns
    if session.excluded:
        return replace(outcome, cause=Cause.EXCLUDED, reason=session.excluded)
    if turns < needed and not (kiln.settings.traces and session.task):  # an unattended run has only a trace
        reason = f"{counted(turns, 'human turn')}, and `min_turns` is {needed}"
        return replace(outcome, cause=Cause.TOO_SHORT, reason=reason)
    if session.prompts_only and kiln.settings.reviewer != "builtin":
        return replace(
            outcome, cause=Cause.PROMPTS_ONLY, reason="only its prompts are left, so it feeds the hints"
        )
    return None if session.messages else replace(outcome, cause=Cause.EMPTY, reason="no messages")


def _prepared(kiln: Kiln, session: Session, *, dry_run: bool) -> Session:
    """Redacted, and without the long texts that other sessions were sent too, which are templates."""
    session = redacted(session)  # first, since a paragraph that goes may hold the start of a private span
    marks = templates.paragraph_marks(session)
    repeated = reviews.sent_in_other_sessions(kiln.ledger, session.id, marks, keep=not dry_run)
    return templates.without_repeats(session, repeated)


def _hinted(review: Review, skipped: Outcome, *, again: bool) -> tuple[Outcome, list[str]]:
    """Its turns get marks of their own, so that the session is still reviewed in full if it grows."""
    marks = {place: f"hinted:{mark}" for place, mark in review.marks.items()}
    start = _first_new(review.kiln, marks, again=again)
    if start is None:
        return skipped, []
    review = replace(review, start=max(start, review.start))
    lessons = gather_hints(review)
    if asked_to_remember(review.session, review.start):
        return _reviewed(replace(skipped, cause=Cause.NONE, reason=""), lessons), list(marks.values())
    return replace(skipped, proposals=lessons.staged, hints=lessons.hints), list(marks.values())


def _reviewed(outcome: Outcome, lessons: Lessons) -> Outcome:
    outcome = replace(outcome, status="reviewed", hints=lessons.hints)
    if not lessons.staged and not lessons.dropped:
        return replace(outcome, cause=Cause.NOTHING_TO_SAVE, reason="nothing to save")
    return replace(outcome, proposals=list(dict.fromkeys(lessons.staged)), dropped=dict(lessons.dropped))


def _failed(outcome: Outcome, error: ReflectError) -> Outcome:
    paused = isinstance(error, PausedError)
    cause = Cause.PAUSED if paused else Cause.ERROR
    if isinstance(error, DailyCapError):
        cause = Cause.DAILY_CAP
    return replace(outcome, status="failed", cause=cause, reason=redact(str(error)), paused=paused)


def _record(kiln: Kiln, session: Session, outcome: Outcome, turns: Iterable[str] = ()) -> None:
    # Whoever asked for this review did not get it, but in the kiln's history their own cap is no failure.
    status = "skipped" if outcome.cause is Cause.DAILY_CAP else outcome.status
    reviews.record(
        kiln.ledger,
        session.id,
        outcome.source,
        status,
        outcome.reason,
        cause=outcome.cause,
        agent=session.format,
        project=outcome.project,
        said_at=said_at(session),
        turns=list(turns),
    )
