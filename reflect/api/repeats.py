"""Noticing that the person had to give a correction again, although a note already holds it."""

import os
import time

from reflect.api.staging import related_notes, rule_of
from reflect.kiln.kiln import Kiln
from reflect.kiln.notes import Note
from reflect.kiln.sharing import is_shared
from reflect.kiln.submission import Submission
from reflect.ledger import decisions, usage
from reflect.recall.similar import is_repeat, reverses
from reflect.text import parse_timestamp
from reflect.transcripts.session import Session

# One such file holds old sessions and new, so its own time says nothing about them.
_ARCHIVES = ("aider", "chatgpt", "claude-ai", "opencode")


def note_repeated(kiln: Kiln, submission: Submission, session: Session) -> Note | None:
    """Record a lesson against the note that it restates.

    Returns that note only if the wording is the same too. Otherwise the person says whether the two are one.
    """
    if submission.kind != "create":
        return None
    quote = submission.evidence[0].quote
    provenance = decisions.provenance(kiln.ledger)
    notes = [note for note in related_notes(kiln, submission) if note.project in (None, submission.project)]
    for note in notes:
        wordings = [
            rule_of(note),
            *(said for made in provenance.get(note.key, []) for said in made.quotes),
        ]
        if is_repeat(submission.lesson, wordings[0]) or (
            any(is_repeat(quote, said) for said in wordings) and not reverses(submission.lesson, wordings[0])
        ):
            record(kiln, note, session, quote)
            return note if is_shared(note, kiln.settings) else None  # else no agent has the rule yet
    if notes and not reverses(submission.lesson, rule_of(notes[0])):
        record(kiln, notes[0], session, quote)
    return None


def record(kiln: Kiln, note: Note, session: Session, quote: str) -> None:
    """A session counts only if it came after the note, which one from a backlog did not."""
    accepted = decisions.provenance(kiln.ledger).get(note.key, [])
    if not any(made.session == session.id for made in accepted[:1]) and (
        not accepted or _last_written(session) >= accepted[0].at - 1
    ):
        usage.record_repeat(kiln.ledger, note.key, session.id, quote)


def _last_written(session: Session) -> float:
    if session.format in _ARCHIVES and (updated := parse_timestamp(session.updated or session.started)):
        return updated
    try:
        return os.path.getmtime(session.source)
    except OSError:  # it came on stdin
        return time.time()
