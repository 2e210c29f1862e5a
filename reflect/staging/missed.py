"""Noticing that the person had to give a correction again, although a note already holds it."""

import os
import time
from collections.abc import Sequence

from reflect import agents
from reflect.kiln import travelling
from reflect.kiln.kiln import Kiln
from reflect.kiln.notes import Note
from reflect.kiln.sharing import is_shared
from reflect.kiln.submission import Submission
from reflect.ledger import usage
from reflect.retrieval.similarity import is_repeat, seems_opposed
from reflect.staging.decided import history_of
from reflect.staging.links import is_restated_by, notes_at, rule_of
from reflect.text import parse_timestamp
from reflect.transcripts.session import Session

_LIKELY = 0.5


def note_repeated(kiln: Kiln, draft: Submission, related: Sequence[Note], session: Session) -> Note | None:
    """Record a draft against the note that it surely restates, if there is one.

    Returns that note only if the wording is the same too. Otherwise the person says whether the two are one.
    """
    if draft.kind != "create":
        return None
    quote, project = draft.evidence[0].quote, kiln.project_named(draft.project)
    said = [draft.lesson] if draft.review.habit else [draft.lesson, quote]
    origins = [made.note for words in said for made in history_of(kiln).accepted_as(words)]
    for note in (*related, *notes_at(kiln, origins)):
        # A reference note that no agent gets was never meant as a rule for one.
        is_rule = is_shared(note, kiln.settings) or note.kind == "lesson"
        if not is_rule or not project.covers(note.project, note.root_commit):
            continue
        is_verbatim = is_repeat(draft.lesson, rule_of(note)) or (
            note.path in origins and not seems_opposed(draft.lesson, rule_of(note))
        )
        if not is_verbatim and not is_restated_by(draft, note):
            continue
        # A common request is worded by us, so its wording proves nothing about the person's words.
        if not draft.review.habit or (draft.confidence or 1) >= _LIKELY:
            record(kiln, note, session.id, quote, _last_written(session))
        return note if is_verbatim and is_shared(note, kiln.settings) else None  # else no agent has it yet
    return None


def record_in(kiln: Kiln, note: Note, session: Session, quote: str) -> None:
    """Count a repeat that a model has pointed out."""
    record(kiln, note, session.id, quote, _last_written(session))


def record(kiln: Kiln, note: Note, session: str, quote: str, when: float) -> None:
    """A session is a miss only if it came after the note, which one from a backlog did not."""
    accepted = history_of(kiln).acceptances(note.key)
    if any(session in made.sessions for made in accepted[:1]) or travelling.came_from(
        kiln, note.key, session
    ):
        return
    since = accepted[0].at if accepted else travelling.accepted_at(kiln, note.key)
    if since is None or when >= since - 1:
        usage.record_repeat(kiln.ledger, note.key, session, quote)
    else:
        usage.record(kiln.ledger, [note.key], "said", session, quote)


def said_at(session: Session) -> float:
    """When the person last spoke in a session."""
    times = [turn.time for turn in session.human_turns[-1:]] + [session.updated, session.started]
    return next(filter(None, map(parse_timestamp, times)), None) or _last_written(session)


def _last_written(session: Session) -> float:
    # A file that holds old sessions and new says nothing about them by its own time.
    shares_its_file = session.prompts_only or agents.named(session.format).many_sessions
    if shares_its_file and (updated := parse_timestamp(session.updated or session.started)):
        return updated
    try:
        return os.path.getmtime(session.source)
    except OSError:  # it came on stdin
        return time.time()
